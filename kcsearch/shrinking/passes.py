"""The simplest case within reach of a given one: fewest points, then dimensions, then the smallest integers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kcsearch.arrays import Labels
from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.measures.statistics import measured
from kcsearch.shrinking.lattice import lower_integers
from kcsearch.shrinking.sites import reshape
from kcsearch.shrinking.state import Shrinker, has_twins

MOST_DELETIONS = 60  # tries for each size of chunk, and for the axes


def shrink_case(case: Case, keep: Callable[[Case], bool] | None = None, effort: float = 1.0) -> Case:
    """A proven case with the same k and verdict that is no more complex, and the same one every time.

    Every step is judged in full, and must satisfy `keep` if that is given. More than k points always remain.
    `effort` scales how long it goes on trying.
    """
    if case.verdict == "unproven":
        raise InputError(f"case {case.id} is unproven, so it has no verdict to keep; run `kcsearch prove` first")
    shrinker, size = Shrinker(case, keep), None
    while size != (size := shrinker.best.before.shape):
        if case.verdict == "violation":
            reshape(shrinker, effort)
        _delete_points(shrinker)
        _delete_axes(shrinker)
    lower_integers(shrinker, effort)
    if shrinker.best is case:
        return case
    best = shrinker.best if keep else measured(shrinker.best)
    note = "; ".join(filter(None, [best.note, f"shrunk from {case.id}"]))
    scale = case.scale if has_twins(best.before) or has_twins(best.after) else None
    return replace(best, scale=scale, geometry=case.geometry, transform=case.transform, note=note)


def _delete_points(shrinker: Shrinker) -> None:
    """Random chunks, ever smaller. What is left of a Γ-transform is one too, if what is left of Γ stays optimal."""
    case = shrinker.best
    for size in range(case.k + 1, min(case.k + 4, case.n)):  # a tie seldom survives one deletion after another
        picks = (np.sort(shrinker.random.choice(case.n, size, replace=False)) for _ in range(MOST_DELETIONS))
        if case.verdict == "tie" and any(_offer_rows(shrinker, case, rows) for rows in picks):
            break
    chunk = shrinker.best.n // 2
    while chunk and (case := shrinker.best).n > case.k + 1:
        chunk = min(chunk, case.n - case.k - 1)
        order = shrinker.random.permutation(case.n)
        rests = (np.sort(np.delete(order, slice(i, i + chunk))) for i in range(0, case.n, chunk)[:MOST_DELETIONS])
        if not any(_offer_rows(shrinker, case, rows) for rows in rests):
            chunk //= 2


def _offer_rows(shrinker: Shrinker, case: Case, rows: Labels) -> bool:
    return shrinker.offer(case.before[rows], case.after[rows], case.labels_before[rows])


def _delete_axes(shrinker: Shrinker) -> None:
    """Keep the widest axes only, or else drop one."""
    while (case := shrinker.best).d > 1:
        axes = np.argsort(-np.ptp(case.before, axis=0), kind="stable")
        widest = [axes[: 2**power] for power in range((case.d - 1).bit_length())]
        choices = widest + [np.delete(axes, i) for i in range(case.d)[::-1][:MOST_DELETIONS]]
        if not any(shrinker.offer(case.before[:, kept], case.after[:, kept], case.labels_before) for kept in choices):
            return
