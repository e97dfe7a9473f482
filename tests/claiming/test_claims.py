import json

import pytest

import kcsearch
from kcsearch.checker import check as standalone
from kcsearch.claiming.claims import CLAIMS

LINE = [-85, -54, -52, -51, -49, -18, 34, 86], [-85, -54, -52, -51, -53, -84, 34, 86]


def test_the_true_theorems_hold_and_the_same_command_resumes(cli):
    command = "claims", "4-ordered", 5, 6, 7, 8, 9, 10, "--trials", 8, "--format", "json"
    rows = json.loads(cli(*command).stdout)
    assert [row["outcome"] for row in rows] == ["survived", "confirmed", "confirmed", *["survived"] * 4]
    assert all(row["candidates"] > 0 for row in rows)
    assert [kcsearch.get_case(row["case"]).d for row in rows if row["case"]] == [3, 2]
    assert json.loads(cli(*command).stdout) == rows


def test_theorem_4_is_refuted_by_a_case_that_enumeration_confirms(tmp_path):
    (row,) = kcsearch.claims([4], db=tmp_path / "claims.db", trials=50)
    assert row["outcome"] == "refuted"
    case = kcsearch.get_case(row["case"], tmp_path / "claims.db")
    assert (case.d, standalone.check(case.to_json())) == (1, "ok: violation")


@pytest.mark.parametrize("theorem", CLAIMS)
def test_a_fold_on_a_line_settles_only_theorem_4(theorem):
    assert CLAIMS[theorem].settles(kcsearch.check(*LINE, 3)) == (theorem == "4")


def test_an_unknown_theorem_is_refused(cli, tmp_path):
    result = cli("claims", 11)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "no claim '11'" in result.stderr
