import csv
import io
import json
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import kcsearch
from kcsearch import InputError
from kcsearch.arrays import integers
from kcsearch.space import families
from kcsearch.store import queries
from kcsearch.store.filters import FILTERS, USUAL_FAMILIES, Filters
from kcsearch.store.writing import store_cases
from tests.store.samples import made_up, store_batch


def ids(rows):
    return [row["id"] if isinstance(row, dict) else row.id for row in rows]


def varied(count=150):
    rng = np.random.default_rng(0)
    return [
        made_up(
            seed,
            n=rng.integers(4, 8),
            d=rng.integers(1, 3),
            verdict=str(rng.choice(["violation", "consistent", "unproven"])),
            moved=rng.integers(3),  # a NumPy integer, which SQLite would take for bytes
            strength=rng.integers(4) / 4,
            hit_rate=rng.random() if seed % 5 else None,
            alpha=rng.random(),
            spacing=rng.random(),
            gamma=4 * rng.random() if seed % 7 else None,
            immune=[None, True, False][seed % 3],
            geometry=str(rng.choice(["sites", "arcs"])),
            transform=str(rng.choice(["fold", "gravitational", "generalized-gravitational"])),
        )
        for seed in range(count)
    ]


def best_first(cases):
    return sorted(cases, key=lambda c: (c.verdict == "violation", c.moved, c.strength, c.id), reverse=True)


def test_filters_and_orders_agree_with_python(db):
    stored = varied()
    assert store_cases(stored, db) == len(stored)
    checks = [
        ({}, lambda c: True),
        ({"verdict": ["consistent", "unproven"]}, lambda c: c.verdict != "violation"),
        ({"n": "5:6", "d": 2, "k": (2, 3)}, lambda c: c.n in (5, 6) and c.d == 2),
        ({"n": "7:", "geometry": "arcs"}, lambda c: c.n == 7 and c.geometry == "arcs"),
        ({"transform": "gravitational"}, lambda c: c.transform == "gravitational"),
        ({"family": ("arcs", "fold")}, lambda c: c.geometry == "arcs" or c.transform == "fold"),
        ({"min_moved": 1, "max_strength": 0.5}, lambda c: c.moved >= 1 and c.strength <= 0.5),
        ({"max_moved": 0, "max_hit_rate": 0.3}, lambda c: c.moved == 0 and (c.hit_rate or 1) <= 0.3),
        ({"min_alpha": 0.5, "min_gamma": 2}, lambda c: c.alpha >= 0.5 and (c.gamma or 0) >= 2),
        ({"n": [4, 6]}, lambda c: c.n in (4, 6)),
        ({"n": (4, 6)}, lambda c: c.n <= 6),
        ({"n": range(4, 6)}, lambda c: c.n < 6),
        ({"min_spacing": 0.5, "max_share": 0.25}, lambda c: c.spacing >= 0.5 and 4 * c.moved <= c.n),
        ({"immune": False}, lambda c: not c.immune),
    ]
    for filters, keep in checks:
        expected = ids(best_first(filter(keep, stored)))
        assert expected and ids(kcsearch.cases(db, **filters)) == ids(kcsearch.list_cases(db, **filters)) == expected
    keys = {
        "hit-rate": lambda c: c.hit_rate or 9,
        "gamma": lambda c: -(c.gamma or 0),
        "spacing": lambda c: -c.spacing,
        "share": lambda c: -c.moved / c.n,
    }
    for sort, key in keys.items():
        assert ids(kcsearch.list_cases(db, sort=sort, limit=40)) == ids(sorted(best_first(stored), key=key)[:40])
    winners = {(c.n, c.d, c.k): c.id for c in reversed(best_first(stored)) if c.verdict == "violation"}
    assert ids(kcsearch.records(db)) == [winners[shape] for shape in sorted(winners)]
    assert pd.DataFrame(kcsearch.list_cases(db)).moved.sum() == sum(c.moved for c in stored)


def test_type_checkers_know_every_filter():
    assert set(Filters.__annotations__) == set(FILTERS)


def test_a_search_knows_the_names_that_a_filter_takes_unseen():
    assert set(USUAL_FAMILIES["geometry"]) <= {"data", *families.GEOMETRIES}
    for name in USUAL_FAMILIES["transform"]:
        assert set(name.split("+")) <= {families.FREE, *families.TRANSFORMS}


def test_a_case_comes_back_exactly(db):
    case = made_up(0, before=integers([[10**40 + i, -i] for i in range(5)]), scale=Fraction(1, 10**30), note="'; --")
    store_cases([case], db)
    assert kcsearch.get_case(case.id[:6].upper(), db).to_json() == case.to_json()
    assert [json.loads(line) for line in kcsearch.export(db)] == [case.to_json()]
    store_cases([made_up(1, strength=0.1 + 0.2, gamma=float("inf"), geometry="\"Γ'%s")], db)
    (row,) = kcsearch.list_cases(db, sort="newest", limit=1)
    assert (row["strength"], row["gamma"], row["geometry"]) == (0.1 + 0.2, None, "\"Γ'%s")


def test_only_a_proof_replaces_a_case_and_only_an_unproven_one(db):
    proven = made_up(0)
    unproven = replace(proven, verdict="unproven", moved=2)
    store_batch(db, "a", [unproven])
    assert store_cases([unproven], db) == 0
    assert store_cases([unproven, proven, unproven], db) == 1
    assert store_cases([unproven, replace(proven, verdict="tie")], db) == 0
    (row,) = kcsearch.list_cases(db, search="a")
    assert (row["verdict"], row["moved"]) == ("violation", 1)
    assert kcsearch.get_case(proven.id, db).to_json() == proven.to_json()


def test_similar_cases_are_listed_once_and_all_exported(db, monkeypatch):
    monkeypatch.setattr(queries, "OVERSHOOT", 2)  # so that the first query ends among the copies
    case = made_up(0)
    worse = made_up(1, strength=0.01)
    store_cases([worse, *(replace(case, before=-s * case.before, after=-s * case.after) for s in range(1, 9))], db)
    for limit in (2, None):
        assert [row["strength"] for row in kcsearch.list_cases(db, limit=limit)] == [0.1, 0.01]
    assert len(list(kcsearch.cases(db))) == 9
    assert kcsearch.list_cases(db, limit=0) == []


def test_a_case_found_twice_is_stored_once_and_shows_under_both(db):
    shared = made_up(0)
    own = made_up(1)
    store_batch(db, "a", [shared])
    assert set(store_batch(db, "b", [shared, own])) == {shared.id, own.id}
    assert store_batch(db, "b", [shared, own]) == []
    assert ids(kcsearch.cases(db, search="a")) == [shared.id]
    assert sorted(ids(kcsearch.cases(db, search="b"))) == sorted(ids(kcsearch.cases(db))) == sorted([shared.id, own.id])
    assert [(row["trials"], row["violations"]) for row in kcsearch.status(db)] == [(2, 1), (3, 2)]
    assert len(kcsearch.sql("SELECT * FROM findings", db)) == 3


def test_the_earlier_trial_describes_a_case_whichever_is_stored_first(db):
    case = made_up(0)
    for number in (1, 0, 2):
        store_batch(db, "a", [replace(case, transform=f"t{number}")], number, first=10 * number)
    assert kcsearch.get_case(case.id, db).transform == "t0"
    assert kcsearch.sql("SELECT transform, trial FROM cases", db) == [{"transform": "t0", "trial": 0}]


def test_views_status_and_progress(db):
    cases = [made_up(seed, strength=strength) for seed, strength in enumerate([0.2, 0.1, 0.3, 0.25])]
    for number, case in enumerate(cases):
        store_batch(db, "a", [case], number, 2 * number)
    first, second = kcsearch.sql("SELECT * FROM trials WHERE batch = 1 ORDER BY number", db)
    assert json.loads(first.pop("params"))["x"] == 0
    assert list(first.values()) == ["a", 2, 1, 5, 2, 2, "sites", "fold", 0.1, 10, cases[1].id, None, None]
    assert (second["score"], second["case_id"], second["error"]) == (None, None, "ValueError: 'no'")
    totals = kcsearch.sql("SELECT seed, trials, errors, candidates, score, spec ->> 'objective' AS o FROM searches", db)
    assert list(totals[0].values()) == ["7", 8, 4, 40, 0.3, "moved"]
    assert kcsearch.sql("SELECT 1 AS a, avg(n) AS a FROM cases WHERE verdict LIKE 'v%'", db) == [{"a": 1, "a_2": 5}]
    (row,) = kcsearch.status(db)
    assert (row["state"], row["best"], row["rate"]) == ("running", cases[2].id, 2)
    assert [(row["trials"], row["score"]) for row in kcsearch.progress(db)] == [(2, 0.2), (6, 0.3), (8, 0.3)]


def test_bad_questions_name_their_cause(db):
    store_cases(varied(40), db)
    for filters in ({"verdict": "good"}, {"n": "9:3"}, {"sort": "size"}, {"search": "x"}, {"limit": -1}, {"size": 1}):
        with pytest.raises(InputError, match=r"good|9:3|size|'x'|-1"):
            kcsearch.list_cases(db, **filters)
    for filters in ({"geometry": "site"}, {"transform": "fold+rotat"}, {"family": "fols"}, {"geometry": "fold"}):
        with pytest.raises(InputError, match="unknown"):
            kcsearch.list_cases(db, **filters)
    for filters in ({"geometry": "blobs"}, {"transform": "rotate+free"}, {"family": "monotone"}, {"geometry": "data"}):
        assert kcsearch.list_cases(db, **filters) == []
    with pytest.raises(InputError, match="must be a number"):
        kcsearch.list_cases(db, min_gamma=float("nan"))
    for id in ("", "%", "0" * 16):
        with pytest.raises(InputError, match="there is no case"):
            kcsearch.get_case(id, db)
    starts = [case.id[0] for case in varied(40)]
    with pytest.raises(InputError, match="several"):
        kcsearch.get_case(max(starts, key=starts.count), db)


def test_commands_write_each_format(cli):
    name = '=HYPERLINK("x"), [bold]<b>'
    store_batch("kcsearch.db", name, [made_up(0, strength=-0.5), made_up(1)])
    rows = kcsearch.list_cases()
    assert json.loads(cli("list", "--format", "json").stdout) == rows
    assert [json.loads(line) for line in cli("list", "--format", "jsonl").stdout.splitlines()] == rows
    sheet = list(csv.DictReader(io.StringIO(cli("list", "--format", "csv").stdout)))
    assert [(row["search"], row["strength"]) for row in sheet] == [(f"'{name}", "0.1"), (f"'{name}", "-0.5")]
    assert name in cli("status").stdout
    assert rows[1]["id"] not in cli("list", "--min-strength", 0, "-n", "4:5").stdout
    assert rows[0]["id"] in cli("records").stdout
    assert json.loads(cli("show", rows[0]["id"], "--format", "json").stdout) == made_up(1).to_json()
    assert str(made_up(1).after[4].tolist()) in cli("show", rows[0]["id"]).stdout
    assert cli("sql", "SELECT count(*) AS c FROM cases", "--format", "csv").stdout.split() == ["c", "2"]


def test_a_failed_export_overwrites_nothing(cli, tmp_path):
    store_cases([made_up(0)])
    assert cli("export", "-o", "out.jsonl").exit_code == 0
    assert cli("export", "-o", "out.jsonl", "--verdict", "good").exit_code == 2
    assert cli("export", "-o", "out.jsonl", "--geometry", "site").exit_code == 2
    assert cli("export", "-o", "./kcsearch.db").exit_code == 2
    assert (tmp_path / "out.jsonl").read_text() == cli("export").stdout != ""


def test_queries_load_nothing_heavy(tmp_path):
    store_cases([made_up(0)], tmp_path / "x.db")
    command = [sys.executable, "-X", "importtime", "-m", "kcsearch", "list", "--db", tmp_path / "x.db"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "sqlalchemy" in imports
    assert not {"ray", "numba", "optuna", "alembic", "scipy", "pydantic", "numpy"} & set(imports)


def test_an_empty_list_of_shapes_does_not_mean_all(tmp_path):
    store_cases([made_up(0)], tmp_path / "a.db")
    with pytest.raises(InputError, match="k is empty"):
        kcsearch.list_cases(tmp_path / "a.db", k=[])
