"""Each theorem as a hypothesis, the searches that attack it, and what came of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from kcsearch.claiming import hypotheses
from kcsearch.claiming.contractions import Contraction, WholePoints, along_axes, by_one_factor, step_by_step
from kcsearch.engine.driver import Watcher
from kcsearch.engine.search import search
from kcsearch.errors import InputError
from kcsearch.measures.hypothesis import Hypothesis
from kcsearch.store.location import Location
from kcsearch.store.queries import list_cases


class Claim(NamedTuple):
    """That there is a violation which meets a hypothesis, or that there is none."""

    statement: str
    hypothesis: Hypothesis
    searches: Sequence[dict[str, Any]]  # keywords of `search`, each of which also gets the hypothesis as `where`
    exists: bool = False


_VARIED: dict[str, Any] = {"n": "4:24", "d": "1:3", "k": "2:3"}
_WHOLE: dict[str, Any] = {"n": "4:10", "d": "2:3", "k": "2:3", "geometry": WholePoints()}
_GAPS = [
    _VARIED | {"geometry": "separated", "fixed": {"gap": 1.0}},  # at the gap of Theorem 10
    _VARIED | {"objective": "gap", "geometry": "sites", "transform": "free"},  # widening the gap of violations
]

CLAIMS = {
    "4": Claim(
        "consistent on a line",
        hypotheses.Dimensions(1),
        [{"n": "8:12", "d": 1, "k": 3, "geometry": "sites", "transform": "free"}],
    ),
    "4-ordered": Claim(
        "consistent on a line, if the order is kept",
        hypotheses.KeepsOrder(),
        [_WHOLE | {"d": 1, "transform": Contraction(step_by_step)}, _VARIED | {"d": 1, "transform": "monotone"}],
    ),
    "5": Claim("not consistent in 3-D", hypotheses.Dimensions(3), [{"n": "4:24", "d": 3, "k": 2}], exists=True),
    "6": Claim("not consistent in 2-D", hypotheses.Dimensions(2), [{"n": "4:24", "d": 2, "k": 2}], exists=True),
    "7": Claim(
        "consistent under gravitational transforms",
        hypotheses.Gravitational(),
        [_WHOLE | {"transform": Contraction(by_one_factor)}],
    ),
    "8": Claim(
        "consistent under generalized ones",
        hypotheses.GeneralizedGravitational(),
        [_WHOLE | {"transform": Contraction(along_axes)}],
    ),
    "9": Claim("clusters with gap g are optimal", hypotheses.GapAfter(), _GAPS),
    "10": Claim("consistent with gap g plus the radii", hypotheses.GapBefore(), _GAPS),
}


def claims(
    theorems: Sequence[str | int] | str | int = (),
    *,
    db: Location = None,
    trials: int = 100,
    seed: int = 0,
    workers: int | None = None,
    address: str | None = None,
    watcher: Watcher | None = None,
) -> list[dict[str, Any]]:
    """Attack the theorems of Kłopotek and Kłopotek with searches. The same call resumes.

    Parameters
    ----------
    theorems
        Some of 4, "4-ordered", 5, 6, 7, 8, 9 and 10. The default is all.
    db
        Where to store the searches. The default is $KCSEARCH_DB, or else kcsearch.db.
    trials
        For each search. A larger number extends them.
    seed
        Of the searches.
    workers, address, watcher
        As for `search`, but by default it runs in this process.

    Returns
    -------
    list of dict
        A row for each theorem. Its `outcome` is "confirmed" or "refuted" by the stored `case`. Otherwise it is
        "survived" (for a claim that violations exist, "not found") after so many `trials` and `candidates`, and
        `consistent` counts the stored cases that meet the hypothesis and are proven consistent.

    Examples
    --------
    >>> import kcsearch
    >>> (row,) = kcsearch.claims([6], trials=8)
    >>> row["claim"], row["outcome"]
    ('not consistent in 2-D', 'confirmed')
    """
    names = [str(theorems)] if isinstance(theorems, str | int) else list(map(str, theorems or CLAIMS))
    for name in names:
        if name not in CLAIMS:
            raise InputError(f"there is no claim {name!r}; choose from {', '.join(CLAIMS)}")
    if workers is None and address is None:
        workers = 0  # starting Ray for each search would take longer than the default trials
    settings = {"trials": trials, "seed": seed, "workers": workers, "address": address, "watcher": watcher}
    return [_attack(name, db, settings) for name in dict.fromkeys(names)]


def _attack(theorem: str, db: Location, settings: dict[str, Any]) -> dict[str, Any]:
    claim = CLAIMS[theorem]
    summaries = []
    for number, keywords in enumerate(claim.searches, start=1):
        name = f"theorem-{theorem}-search-{number}-seed-{settings['seed']}"
        summaries.append(search(name=name, db=db, where=claim.hypothesis, **keywords, **settings))
    smallest = list_cases(db, search=[summary.name for summary in summaries], verdict="violation", sort="n", limit=1)
    if_found, otherwise = ("confirmed", "not found") if claim.exists else ("refuted", "survived")
    return {
        "theorem": theorem,
        "claim": claim.statement,
        "outcome": if_found if smallest else otherwise,
        "case": smallest[0]["id"] if smallest else None,
        "trials": sum(summary.trials for summary in summaries),
        "candidates": sum(summary.candidates for summary in summaries),
        "consistent": sum(summary.consistent for summary in summaries),
    }
