"""The long run: the most points moved in some cells, beside their bounds, and how hard records rise with the budget.

It writes records.jsonl and budget.png to --out, and prints the table of docs/search.md. Run it again with more
--trials to go on, or with --address on a cluster.
"""

from itertools import accumulate

import click
from paper import axes, experiment, print_table, save_cases

import kcsearch
from kcsearch.bounds import most_moved

HARD = [(1000, 2, 4), (200, 1, 5), (36, 2, 6)]
EASY = [(31, 1, 2), (12, 2, 2), (40, 2, 3), (200, 2, 3), (40, 2, 4), (200, 3, 4), (100, 10, 5)]
EASY_SHARE = 0.15  # of the trials


def name_of(shape):
    return "records-{}-{}-{}".format(*shape)


def search(shape, db, **budget):
    """Run or resume the search of one cell, and return its record, if it has one."""
    n, d, k = shape
    families = {"geometry": ["simplex", "sites"] if d > 1 else "sites", "transform": "free"}
    summary = kcsearch.search(n=n, d=d, k=k, name=name_of(shape), db=db, **families, **budget)
    return kcsearch.get_case(summary.best, db) if summary.violations else None


def row_of(case, db):
    bound = most_moved(case.n, case.d, case.k)
    (record,) = kcsearch.records(db, n=case.n, d=case.d, k=case.k)
    rises = moved_by_trial((case.n, case.d, case.k), db)
    return {
        "n, d, k": f"{case.n:,}, {case.d}, {case.k}",
        "moved": case.moved,
        "bound": bound,
        "this is the": "proven best" if case.moved == bound else "best found",
        "trials": f"{record['trials']:,}",
        "reached after": f"{rises.index(case.moved) + 1:,}",
    }


def moved_by_trial(shape, db):
    """The record after each trial."""
    rows = kcsearch.sql(
        "SELECT coalesce(c.moved, 0) AS moved FROM trials t"
        " LEFT JOIN cases c ON c.id = t.case_id AND c.verdict = 'violation'"
        f" WHERE t.search = '{name_of(shape)}' ORDER BY t.number",
        db,
    )
    return list(accumulate((row["moved"] for row in rows), max))


def plot(shapes, db, path):
    chart = axes(xscale="log", xlabel="trials", ylabel="the record, as a share of the bound n − ⌈n/k⌉")
    for shape in shapes:
        shares = [moved / most_moved(*shape) for moved in moved_by_trial(shape, db)]
        chart.step(range(1, len(shares) + 1), shares, where="post", label="n={}, d={}, k={}".format(*shape))
    chart.set_ylim(0, 1)
    chart.legend(loc="lower right")
    chart.figure.savefig(path)


@experiment
@click.option("--trials", default=1000, help="For each hard cell.")
@click.option("--workers", type=int, help="As for `kcsearch search`.")
@click.option("--address", help="As for `kcsearch search`.")
def main(quick, out, trials, **where):
    db = out / "records.db"
    hard = HARD[:1] if quick else HARD
    budgets = dict.fromkeys(hard, 2 if quick else trials)
    if not quick:
        budgets |= dict.fromkeys(EASY, round(EASY_SHARE * trials))
    found = [search(shape, db, trials=budget, **where) for shape, budget in budgets.items()]
    cases = sorted(filter(None, found), key=lambda case: (case.d, case.k, case.n))
    print_table([row_of(case, db) for case in cases])
    save_cases(cases, out / "records.jsonl")
    plot(hard, db, out / "budget.png")


if __name__ == "__main__":
    main()
