"""`kcsearch harvest` and `kcsearch generate`."""

from typing import Any

import click

import kcsearch
from kcsearch.cli.audit import nature_option
from kcsearch.cli.common import main, say
from kcsearch.cli.options import db_option, filter_options
from kcsearch.errors import InputError

FORMATS = click.Choice(["pytest", "jsonl", "npz", "csv"])
output_option = click.option("--output", "-o", default="fixtures", metavar="DIR", help="The folder to write into.")


@main.command()
@click.option("--format", "form", type=FORMATS, default="pytest")
@output_option
@click.option("--limit", type=int, default=30, help="The most fixtures; a pair counts as two.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    help="violation, consistent, trap, empty, duplicates, tie, weights or generated; or, made only if named, seeding, "
    "near-tie, far or large. Repeatable.",
)
@click.option("--shipped", is_flag=True, help="Write the whole corpus that comes with kcsearch; needs no database.")
@click.option("--against", metavar="TARGET", help="Search for the proven sets on which this k-means does worst.")
@nature_option
@filter_options
@db_option
def harvest(
    db: str,
    form: str,
    output: str,
    limit: int,
    kinds: tuple[str, ...],
    shipped: bool,
    against: str | None,
    nature: tuple[str, ...],
    **filters: Any,
) -> None:
    """Write small, hard and varied test fixtures from the stored cases."""
    from kcsearch.fixtures.writers import check_destination

    check_destination(output, form)  # before the work, not after it
    has_filters = any(value not in (None, ()) for value in filters.values())
    if against is not None:
        if shipped or has_filters or set(kinds) - {"aimed"}:
            raise InputError("--against makes new sets, so it takes neither --shipped, --kind nor filters")
        fixtures = _aimed_fixtures(against, limit, nature)
    elif nature:
        raise InputError("--nature describes the target of --against; a pytest file has its own NATURE, at its top")
    elif not shipped:
        fixtures = kcsearch.harvest(db, limit=limit, kinds=kinds, progress=_announce, **filters)
    elif has_filters:
        raise InputError("the filters choose stored cases, so --shipped takes only --kind")
    else:
        fixtures = kcsearch.corpus(kinds=kinds)
    if not fixtures:
        raise InputError("no such fixture is shipped" if shipped else f"{against} never missed, so nothing was written")
    click.echo(kcsearch.write_fixtures(fixtures, output, form))


def _aimed_fixtures(target: str, limit: int, nature: tuple[str, ...]) -> list["kcsearch.Fixture"]:
    found = kcsearch.worst_cases(target, limit=limit, nature=nature, progress=lambda worst: _announce(worst.fixture))
    for worst in found:
        say(f"{worst.fixture.id}: the optimum in {worst.hit_rate:.0%} of runs, with a mean loss of {worst.loss:.1%}")
    return [worst.fixture for worst in found]


@main.command()
@click.argument("case_id", metavar="[ID]", required=False)
@click.option("--theorem", type=int, default=8, help="With an ID: 7, 8 or 10.")
@click.option("-n", type=int, help="Without an ID: the number of points.")
@click.option("-d", type=int, default=2, help="Without an ID: the number of dimensions.")
@click.option("-k", type=int, default=2, help="Without an ID: the number of clusters.")
@click.option("--count", type=click.IntRange(1), default=1, help="How many data sets.")
@click.option("--seed", type=int, default=0)
@click.option("--format", "form", type=FORMATS, default="npz")
@output_option
@db_option
def generate(
    case_id: str | None,
    theorem: int,
    n: int | None,
    d: int,
    k: int,
    count: int,
    seed: int,
    form: str,
    output: str,
    db: str,
) -> None:
    """Write data sets with a known optimum: transforms of the stored case ID, or well-separated clusters."""
    if case_id is not None and n is None:
        fixtures = kcsearch.derive(case_id, theorem, count, seed, db=db)
    elif case_id is None and n is not None:
        fixtures = (kcsearch.separated(n, d, k, seed + index) for index in range(count))
    else:
        raise InputError("give either the ID of a case or -n")
    click.echo(kcsearch.write_fixtures(fixtures, output, form))


def _announce(fixture: "kcsearch.Fixture") -> None:
    say(f"  {fixture.kind}: n={len(fixture.X)}, d={fixture.X.shape[1]}, k={fixture.k}")
