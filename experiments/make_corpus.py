"""Makes the corpus that ships with the package. From the repository's root: python -m experiments.make_corpus

Seeded searches find cases, a harvest makes candidates of every kind from them, and each candidate is tried on the
faulty implementations in tests/auditor. Those are kept that catch the faults which the fewest others catch.
"""

import argparse
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import kcsearch
from kcsearch.fixtures.contract.plan import fixture_groups
from kcsearch.fixtures.fixture import SHIPPED, USUAL_KINDS
from tests.auditor import bounds_slips, design_slips, option_slips, slips
from tests.auditor.in_process import first_fault, subject_of

SEARCHES = [
    {"n": "6:16", "d": "1:3", "k": "2:4", "objective": "strength", "trials": 60},
    {"n": "6:16", "d": "1:3", "k": "2:4", "objective": "hardness", "trials": 60},
    {"n": "6:16", "d": 1, "k": "2:4", "objective": "hardness", "trials": 20},
    {"n": "60:300", "d": "1:2", "k": "5:12", "objective": "hardness", "geometry": "blobs", "trials": 24},
]
# How many candidates to harvest, of which kinds, from which cases.
HARVESTS = [
    (80, USUAL_KINDS, {"n": "1:16"}),
    (16, USUAL_KINDS, {"n": "1:16", "d": 1}),
    (20, ["seeding"], {"d": "2:3"}),
    (4, ["seeding"], {"d": 1}),
    (10, ["near-tie", "far"], {"n": "1:16", "d": "2:3"}),
    (10, ["near-tie", "far"], {"n": "1:16", "d": 1}),
    (8, ["large"], {}),
]
CATCHERS = 2  # wanted for each fault, so that no catch rests on one lucky fixture
# Each kind keeps so many fixtures, and one more on a line, where there is one. The audit's rates need several traps.
LEAST_OF_A_KIND = defaultdict(lambda: 4, {"trap": 8, "seeding": 10})


def candidates(db, is_quick):
    """Lists of fixtures that stay together: the sides of a pair, or a single one."""
    for search in SEARCHES[:1] if is_quick else SEARCHES:
        kcsearch.search(db=db, workers=0, **search | ({"trials": 8} if is_quick else {}))
    units = defaultdict(dict)
    for limit, kinds, filters in [(4, USUAL_KINDS, {})] if is_quick else HARVESTS:
        for fixture in kcsearch.harvest(db, limit=limit, kinds=kinds, **filters):
            units[fixture.pair or fixture.id][fixture.id] = fixture
    return [list(unit.values()) for unit in units.values()]


def catches(unit, subjects):
    """The names of the faulty implementations that fail on these fixtures."""
    groups = fixture_groups([fixture.to_json() for fixture in unit])
    return {name for name, subject in subjects.items() if first_fault(subject, groups)}


def chosen(units, caught):
    """The places of the units to keep: a greedy cover of the faults, then the best of each kind that is short."""
    catchers = Counter(name for names in caught for name in names)
    kept = []

    def worth(place, most):
        covered = Counter(name for other in kept for name in caught[other])
        return sum(1 / catchers[name] for name in caught[place] if covered[name] < most)

    def keep_best(places, most):
        best = max((place for place in places if place not in kept), key=partial(worth, most=most), default=None)
        if best is None or not worth(best, most):
            return False
        kept.append(best)
        return True

    while keep_best(range(len(units)), CATCHERS):
        pass
    for kind in dict.fromkeys(unit[0].kind for unit in units):
        places = [place for place, unit in enumerate(units) if unit[0].kind == kind]
        while sum(len(units[place]) for place in kept if place in places) < LEAST_OF_A_KIND[kind]:
            if not keep_best(places, len(units)):
                break
        on_a_line = [place for place in places if units[place][0].X.shape[1] == 1]
        if not set(on_a_line) & set(kept):
            keep_best(on_a_line, len(units))
    return kept


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a few fixtures, into results/")
    parser.add_argument("--db", help="keep the searches here, and resume them")
    arguments = parser.parse_args()
    modules = [slips] if arguments.quick else [slips, design_slips, option_slips, bounds_slips]
    subjects = {name: subject_of(getattr(module, name)) for module in modules for name in module.SLIPS}
    target = Path("results/corpus.jsonl") if arguments.quick else SHIPPED
    with TemporaryDirectory() as folder:
        units = candidates(arguments.db or Path(folder, "corpus.db"), arguments.quick)
        caught = [catches(unit, subjects) for unit in units]
        kept = chosen(units, caught)
        fixtures = [fixture for place in kept for fixture in units[place]]
        kinds = [unit[0].kind for unit in units]
        fixtures.sort(key=lambda fixture: kinds.index(fixture.kind))
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(kcsearch.write_fixtures(fixtures, folder, "jsonl").read_bytes())
    print(f"{len(fixtures)} fixtures of {sum(map(len, units))} in {target}")
    for kind in dict.fromkeys(kinds):
        places = [place for place in kept if kinds[place] == kind]
        own = set().union(*(caught[place] for place in places))
        others = set().union(*(caught[place] for place in kept if place not in places))
        count = sum(len(units[place]) for place in places)
        print(f"{kind}: {count} fixtures catch {len(own)} of {len(subjects)} faults, {len(own - others)} of them alone")


if __name__ == "__main__":
    main()
