from contextlib import closing
from datetime import UTC, datetime

import kcsearch
from kcsearch.store.database import Writer
from kcsearch.store.effort import add_effort
from kcsearch.store.filters import find_search
from kcsearch.store.writing import store_cases, write_cases
from tests.store.samples import made_up, store_batch

CELL = (7, 2, 2)


def spend(db, search, trials, cases=()):
    """So many trials of half a second each on one cell, of which the last found these cases."""

    def work(connection):
        search_id = find_search(connection, search)
        add_effort(connection, search_id, [CELL] * trials, trials / 2)
        write_cases(connection, [(case, trials) for case in cases], search_id)

    store_batch(db, search, [])
    with closing(Writer(db)) as writer:
        writer.transact(work)


def test_a_record_has_its_bound_its_effort_and_its_age(db):
    best = made_up(1, n=7, moved=2)
    spend(db, "a", 10, [made_up(0, n=7, moved=1)])
    spend(db, "a", 20, [made_up(2, n=7, moved=2, strength=0.01)])
    spend(db, "a", 30, [best])  # stronger, but it moves no more
    spend(db, "b", 40)
    (row,) = kcsearch.records(db)
    assert (row["id"], row["bound"], row["trials"], row["trials_since"]) == (best.id, 3, 100, 70)
    assert kcsearch.records(db, sort="strength", min_moved=2)[0]["trials_since"] == 40
    assert row["worker_seconds"] == 50
    assert abs(datetime.now(UTC) - datetime.fromisoformat(row["improved"])).total_seconds() < 1800
    assert kcsearch.records(db, search="a")[0]["trials"] == 60


def test_the_table_says_which_cells_are_still_open(cli):
    spend("kcsearch.db", "a", 10)
    assert "at n=7 d=2 k=2, after 10 trials" in cli("records", "-n", 7).stderr
    spend("kcsearch.db", "a", 10, [made_up(0, n=7, moved=2)])
    assert cli("records", "-n", 7).stderr == ""
    spend("kcsearch.db", "a", 10, [made_up(1, n=7, moved=3)])
    assert "every cell has met its bound" in cli("records", "-n", 7).stderr


def test_only_proven_violations_are_records_unless_others_are_asked_for(db):
    violation = made_up(0, moved=1)
    consistent = made_up(1, n=6, verdict="consistent", moved=0, immune=True)
    unproven = made_up(2, verdict="unproven", moved=2)
    store_cases([violation, consistent, unproven], db)
    for choice, expected in [
        ({}, violation),
        ({"sort": "moved"}, violation),
        ({"verdict": "consistent"}, consistent),
        ({"immune": True}, consistent),
    ]:
        assert [row["id"] for row in kcsearch.records(db, **choice)] == [expected.id]


def test_status_says_when_every_cell_has_met_its_bound(cli):
    kcsearch.search(n=[4, 6], d=2, k=2, name="open", trials=1, workers=0)
    kcsearch.search(n=12, d=2, k=2, name="settled", trials=8, workers=0)
    rows = kcsearch.status()
    assert [row["cells"] for row in rows] == [2, 1]
    (record,) = kcsearch.records(search="settled")
    assert rows[1]["trials_since"] == record["trials_since"] == rows[1]["trials"] - record["improved_trial"] - 1
    assert cli("status").stderr == "In 'settled', every cell has met its bound: no more trials can move more points.\n"
