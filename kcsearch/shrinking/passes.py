"""Shrinking a case: fewest points first, then fewest dimensions, then the smallest integers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kcsearch.arrays import Labels, magnitude
from kcsearch.case import Case
from kcsearch.deadline import Deadline
from kcsearch.errors import InputError
from kcsearch.measures.hypothesis import Bound, Hypothesis, Where, as_hypotheses
from kcsearch.measures.statistics import measured
from kcsearch.shrinking.annealing import anneal
from kcsearch.shrinking.lattice import lower_integers
from kcsearch.shrinking.shrinker import Shrinker, has_twins
from kcsearch.shrinking.sites import reshape

if TYPE_CHECKING:
    from kcsearch.store.location import Location

MOST_DELETIONS = 60  # tries for each size of chunk, and for the axes
ROUNDABLE_STRENGTHS = Fraction(3, 100), Fraction(7, 100)
LARGEST_DIGIT = 9
ANNEALINGS = 3  # where one can succeed, about every second does
MOST_FOR_ONE_DIGIT = 14  # points; more seldom fit on so coarse a grid
SMALL_CHUNK = 4  # from here down every size is tried, as a hypothesis may allow only some numbers of points
TIE_SIZES = 3  # how many of the smallest sizes of a tie are tried directly


class _Test(NamedTuple):
    """A function as a hypothesis."""

    holds: Callable[[Case], bool]


def shrink(
    id: str | Case, db: "Location" = None, *, where: Where = None, progress: Callable[[str], object] | None = None
) -> Case:
    """Store and return the simplest case within reach of a given one that has the same k and verdict.

    Parameters
    ----------
    id
        A case, or the id of a stored one.
    db
        The database. The default is $KCSEARCH_DB, or else kcsearch.db.
    where
        Hypotheses that the case meets and the result must meet too: texts such as "share>=0.5", or objects with a
        method `holds(case)`.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    Case

    Examples
    --------
    >>> import kcsearch
    >>> case = kcsearch.check([0, 10, 20, 500, 510], [0, 10, 20, 600, 610], k=2)
    >>> small = kcsearch.shrink(case, where="alpha>=0.4")
    >>> small.n, kcsearch.get_case(small.id).verdict
    (4, 'consistent')
    """
    from kcsearch.store.queries import get_case
    from kcsearch.store.writing import add_cases, store_cases

    hypotheses = as_hypotheses(where)
    case = get_case(id, db)
    result = shrink_case(case, where=hypotheses, progress=progress)
    if result is not case:
        store_cases([result], db)
    elif case is id:
        add_cases([case], db)  # nothing has proven this one yet
    return result


def shrink_case(
    case: Case | str,
    keep: Callable[[Case], bool] | None = None,
    effort: float = 1.0,
    *,
    where: Where = None,
    db: "Location" = None,
    progress: Callable[[str], object] | None = None,
) -> Case:
    """The simplest case within reach of a given one that has the same k and verdict. It is not stored.

    Every step is proven in full, more than k points always remain, and the same call always gives the same result.

    Parameters
    ----------
    case
        A case, or the id of a stored one.
    keep
        A test that every step must pass.
    effort
        Scales how long it goes on trying.
    where
        Hypotheses that the case meets and the result must meet too: texts such as "share>=0.5", or objects with a
        method `holds(case)`. A text also steers the shrinking, so it reaches further than the same test as `keep`.
    db
        The database in which to look up an id.
    progress
        Gets a line of text about once a second.

    Returns
    -------
    Case
        `case` itself if nothing simpler was found.

    Examples
    --------
    >>> import kcsearch
    >>> before = [[0, 0], [-200, -100], [-100, 100], [200, 0]]
    >>> after = [[0, 0], [-200, -100], [-100, -100], [200, 0]]
    >>> small = kcsearch.shrink_case(kcsearch.check(before, after, k=2))
    >>> small.verdict, int(abs(small.before).max())
    ('violation', 2)
    """
    hypotheses = as_hypotheses(where)
    if not isinstance(case, Case):
        from kcsearch.store.queries import get_case  # slow to import

        case = get_case(case, db)
    if case.verdict == "unproven":
        raise InputError(f"case {case.id} is unproven, so it has no verdict to keep; run `kcsearch prove` first")
    if not 0 <= effort < np.inf:
        raise InputError(f"the effort must be a finite number of at least 0, not {effort}")
    for hypothesis in hypotheses:
        _require(case, hypothesis)

    conditions = [*hypotheses, _Test(keep)] if keep else list(hypotheses)
    deadline = Deadline(progress=progress)
    smallest = _fewest_points(Shrinker(case, conditions, deadline), effort)
    best = lower_integers(Shrinker(smallest, conditions, deadline), effort)
    if hypotheses and case.verdict == "violation" and best.n <= MOST_FOR_ONE_DIGIT and not _has_one_digit(best):
        best = _with_one_digit(case, best, conditions, deadline, effort) or best
    if best is case:
        return case
    origin = f"shrunk from {case.id}"
    return replace(
        best if best.alpha is not None else measured(best),
        # A case file may repeat a point only in a record with a scale, so a case that still does so keeps its own.
        scale=case.scale if has_twins(best.before, best.after) else None,
        geometry=case.geometry,
        transform=case.transform,
        note=f"{best.note}; {origin}" if best.note else origin,
    )


def _fewest_points(shrinker: Shrinker, effort: float) -> Case:
    """Take away points and dimensions until no pass can."""
    shape = None
    while shrinker.best.before.shape != shape:
        shape = shrinker.best.before.shape
        if shrinker.best.verdict == "violation":
            reshape(shrinker, effort)
        if shrinker.best.verdict == "tie":
            _pick_few_points(shrinker)
        _delete_points(shrinker)
        _delete_axes(shrinker)
    return shrinker.best


def _with_one_digit(
    case: Case, smallest: Case, conditions: list[Hypothesis], deadline: Deadline, effort: float
) -> Case | None:
    """A violation with one-digit coordinates, on as few points as `smallest` or else on a few more.

    Under hypotheses, the fewest points often leave so thin a margin that only large integers can hold it. Shrinking
    `case` again under one more bound leaves more room.
    """
    if on_grid := _annealed(smallest, conditions, deadline, effort):
        return on_grid
    if _has_one_digit(case):
        return case
    demands = [Bound("strength", at_least=True, value=strength) for strength in ROUNDABLE_STRENGTHS]
    if case.moved > smallest.moved:
        demands.append(Bound("moved", at_least=True, value=Fraction(smallest.moved + 1)))
    for demand in demands:
        roomy = _fewest_points(Shrinker(case, [*conditions, demand], deadline), effort / 2)
        if roomy.n > MOST_FOR_ONE_DIGIT:
            continue
        result = lower_integers(Shrinker(roomy, conditions, deadline), effort)
        if _has_one_digit(result):
            return result
        if on_grid := _annealed(result, conditions, deadline, effort):
            return on_grid
    return None


def _annealed(case: Case, conditions: list[Hypothesis], deadline: Deadline, effort: float) -> Case | None:
    """A violation of as many points with one-digit coordinates, if annealing finds one."""
    shrinker = Shrinker(case, conditions, deadline)
    if any(anneal(shrinker, LARGEST_DIGIT, effort) for _ in range(ANNEALINGS)):
        return lower_integers(shrinker, effort)
    return None


def _has_one_digit(case: Case) -> bool:
    return max(magnitude(case.before), magnitude(case.after)) <= LARGEST_DIGIT


def _require(case: Case, hypothesis: Hypothesis) -> None:
    if hypothesis.holds(case):
        return
    if isinstance(hypothesis, Bound):
        cause = f"{hypothesis}: its {hypothesis.name} is {hypothesis.value_of(case):.6g}"
    else:
        cause = f"the hypothesis {type(hypothesis).__name__}"
    raise InputError(f"case {case.id} does not meet {cause}; shrinking only keeps what already holds")


def _pick_few_points(shrinker: Shrinker) -> None:
    """A tie seldom survives one deletion after another, but a few of its points are often a tie by themselves."""
    case = shrinker.best
    for size in range(case.k + 1, case.n)[:TIE_SIZES]:
        for _ in range(MOST_DELETIONS):
            if _offer_rows(shrinker, shrinker.random.choice(case.n, size, replace=False)):
                return


def _delete_points(shrinker: Shrinker) -> None:
    """Random chunks, ever smaller. What is left of a Γ-transform is one too, if what is left of Γ stays optimal."""
    fewest = shrinker.best.k + 1
    chunk = shrinker.best.n // 2
    while chunk and shrinker.best.n > fewest:
        n = shrinker.best.n
        chunk = min(chunk, n - fewest)
        order = shrinker.random.permutation(n)
        starts = range(0, n, chunk)[:MOST_DELETIONS]
        if not any(_offer_rows(shrinker, np.delete(order, slice(start, start + chunk))) for start in starts):
            chunk = chunk // 2 if chunk > SMALL_CHUNK else chunk - 1


def _offer_rows(shrinker: Shrinker, rows: Labels) -> bool:
    case = shrinker.best
    rows = np.sort(rows)
    return shrinker.offer(case.before[rows], case.after[rows], case.labels_before[rows])


def _delete_axes(shrinker: Shrinker) -> None:
    while shrinker.best.d > 1:
        case = shrinker.best
        offers = (shrinker.offer(case.before[:, axes], case.after[:, axes], case.labels_before) for axes in _axes(case))
        if not any(offers):
            return


def _axes(case: Case) -> Iterator[Labels]:
    """The widest 1, 2, 4, … axes, and then all but one."""
    widths = np.maximum(np.ptp(case.before, axis=0), np.ptp(case.after, axis=0))
    widest_first = np.argsort(-widths, kind="stable")
    for power in range((case.d - 1).bit_length()):
        yield widest_first[: 2**power]
    for place in range(case.d)[::-1][:MOST_DELETIONS]:
        yield np.delete(widest_first, place)
