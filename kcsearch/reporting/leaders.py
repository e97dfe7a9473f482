"""Which cases the report holds: the leaders by each measure, in the whole database and in each cell."""

from collections import defaultdict
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, func, or_, select

from kcsearch.fields import MEASURES
from kcsearch.store.filters import Filters
from kcsearch.store.queries import LISTED, best_rows, fetch
from kcsearch.store.tables import BEST, cases

MAX_ROWS = 800  # a row with its picture takes about 3 kB
ENOUGH_ROWS = 300  # with fewer leaders, the next cases of `kcsearch list` are added, so a small database is held whole
TOP = 10  # leaders in the whole database, by each measure

# The measures of the table, each with the end that leads. In one cell, `share` ranks as `moved` does.
LEADING = {name: MEASURES[name].first for name in ("moved", "strength", "spacing", "alpha", "gamma", "hit_rate")}
OVERALL = LEADING | {"share": "highest", "n": "lowest"}

Row = dict[str, Any]


class Selection(NamedTuple):
    """The rows of the report's table."""

    rows: list[Row]  # as `list_cases` gives them, with `leads`: the measures in which the case leads its cell
    overall: dict[str, str]  # for each measure, the id of the violation that leads the whole database
    in_every_cell: list[str]  # the measures whose leader is held for every cell


def select_cases(connection: Connection) -> Selection:
    """Up to MAX_ROWS cases, the most important first."""
    ids: dict[str, None] = {}  # an ordered set
    overall = {}
    for measure in OVERALL:
        rows = best_rows(connection, Filters(verdict="violation"), measure, TOP)
        ids |= dict.fromkeys(row["id"] for row in rows)
        if rows and rows[0][measure] is not None:
            overall[measure] = rows[0]["id"]
    for filters, sort in ((Filters(verdict="consistent"), "hit_rate"), (Filters(verdict="unproven"), "best")):
        ids |= dict.fromkeys(row["id"] for row in best_rows(connection, filters, sort, TOP))

    leads = defaultdict(list)
    in_every_cell = []
    for measure, leaders in _cell_leaders(connection).items():
        for id in leaders:
            leads[id].append(measure)
            if len(ids) < MAX_ROWS:
                ids[id] = None
        if all(id in ids for id in leaders):
            in_every_cell.append(measure)

    for row in best_rows(connection, Filters(), "best", ENOUGH_ROWS):
        if len(ids) < ENOUGH_ROWS:
            ids[row["id"]] = None
    rows = [dict(row, leads=", ".join(leads[row["id"]])) for row in fetch(connection, LISTED, iter(ids))]
    return Selection(rows, overall, in_every_cell)


def _cell_leaders(connection: Connection) -> dict[str, list[str]]:
    """For each measure, the id of each cell's leading violation. Two scans serve all the measures."""
    cell = cases.c.n, cases.c.d, cases.c.k
    extremes = [
        (func.max if end == "highest" else func.min)(cases.c[name]).label(name) for name, end in LEADING.items()
    ]
    best = select(*cell, *extremes).where(cases.c.violation).group_by(*cell).subquery()
    same_cell = and_(*(column == best.c[column.name] for column in cell))
    leading = [(cases.c[name] == best.c[name]).label(name) for name in LEADING]
    query = select(cases.c.id, *cell, *leading).join(best, same_cell).where(cases.c.violation, or_(*leading))
    found: dict[str, dict[tuple[int, int, int], str]] = {name: {} for name in LEADING}
    for id, n, d, k, *flags in connection.execute(query.order_by(*BEST)):
        for name, leads in zip(LEADING, flags, strict=True):
            if leads:
                found[name].setdefault((n, d, k), id)
    return {name: list(leaders.values()) for name, leaders in found.items()}
