"""Each theorem, the searches that attack it, and what came of them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kcsearch.case import Case
from kcsearch.claiming import hypotheses
from kcsearch.engine.driver import Watcher
from kcsearch.engine.search import search
from kcsearch.errors import InputError
from kcsearch.proof.separation import separation
from kcsearch.store.location import Location
from kcsearch.store.queries import cases

_VARIED = {"n": "4:24", "d": "1:3", "k": "2:3"}
SEARCHES: dict[str, dict[str, Any]] = {
    "line": {"n": "8:12", "d": 1, "k": 3, "geometry": ["sites"], "transform": ["free"]},
    "monotone": _VARIED | {"d": 1, "transform": ["monotone"]},
    "space": {"n": "4:24", "d": 3, "k": 2},
    "plane": {"n": "4:24", "d": 2, "k": 2},
    "gravitational": _VARIED | {"transform": ["gravitational"]},
    "generalized": _VARIED | {"transform": ["generalized-gravitational"]},
    "at-the-gap": _VARIED | {"geometry": ["separated"], "fixed": {"gap": 1.0}},
    "widest-gap": _VARIED | {"objective": "gap", "geometry": ["sites"], "transform": ["free"]},
}


class Claim(NamedTuple):
    statement: str
    searches: tuple[str, ...]
    settles: Callable[[Case], bool]  # whether a proven violation decides the claim
    exists: bool = False  # True: it says that violations exist; False: that none does


CLAIMS = {
    "4": Claim("consistent on a line", ("line",), lambda case: case.d == 1),
    "4-ordered": Claim("consistent on a line, if the order is kept", ("monotone",), hypotheses.keeps_order),
    "5": Claim("not consistent in 3-D", ("space",), lambda case: case.d == 3, exists=True),
    "6": Claim("not consistent in 2-D", ("plane",), lambda case: case.d == 2, exists=True),
    "7": Claim("consistent under gravitational transforms", ("gravitational",), hypotheses.is_gravitational),
    "8": Claim("consistent under generalized ones", ("generalized",), hypotheses.is_generalized_gravitational),
    "9": Claim(
        "clusters with gap g are optimal",
        ("at-the-gap", "widest-gap"),
        lambda case: separation(case.after, case.labels_before).theorem_9,  # Γ is not optimal there
    ),
    "10": Claim(
        "consistent with gap g plus the radii",
        ("at-the-gap", "widest-gap"),
        lambda case: separation(case.before, case.labels_before).theorem_10,
    ),
}


def claims(
    theorems: Sequence[str | int] = (),
    *,
    db: Location = None,
    trials: int = 100,
    seed: int = 0,
    workers: int | None = None,
    address: str | None = None,
    watcher: Watcher | None = None,
) -> list[dict[str, Any]]:
    """Attack the theorems (by default all of `CLAIMS`) with searches of `trials` trials each, stored in `db`.

    A row's `outcome` is "confirmed" or "refuted" by the stored `case`, or else "survived" (for a claim that violations
    exist, "not found") after so many `candidates`. The same call resumes, and more `trials` extend the searches.
    """
    if unknown := set(map(str, theorems)) - CLAIMS.keys():
        raise InputError(f"there is no claim {min(unknown)!r}; choose from {', '.join(CLAIMS)}")
    chosen = {theorem: CLAIMS[theorem] for theorem in map(str, theorems or CLAIMS)}
    if workers is None and address is None:
        workers = 0  # starting Ray for each search would take longer than the default trials
    shared: dict[str, Any] = {"db": db, "trials": trials, "seed": seed, "workers": workers, "address": address}
    done = {
        name: search(name=f"claims-{name}-{seed}", watcher=watcher, **shared, **SEARCHES[name])
        for name in dict.fromkeys(name for claim in chosen.values() for name in claim.searches)
    }
    rows = []
    for theorem, claim in chosen.items():
        summaries = [done[name] for name in claim.searches]
        violations = cases(db, search=[summary.name for summary in summaries], verdict="violation", sort="n")
        case = next(filter(claim.settles, violations), None)
        settled, unsettled = ("confirmed", "not found") if claim.exists else ("refuted", "survived")
        row = {"theorem": theorem, "claim": claim.statement, "outcome": settled if case else unsettled}
        totals = {name: sum(getattr(summary, name) for summary in summaries) for name in ("trials", "candidates")}
        rows.append(row | {"case": case.id if case else None} | totals)
    return rows
