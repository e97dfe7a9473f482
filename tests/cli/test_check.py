import json
from pathlib import Path

import numpy as np

from kcsearch import add_cases, check
from tests.proof.examples import arcs


def verify(cli, *records):
    return cli("verify", "-", input="".join(json.dumps(record) + "\n" for record in records))


def test_check_store_shrink_verify(cli):
    for name, side in zip(("before.txt", "after.txt"), arcs(), strict=True):
        np.savetxt(name, side)
    checked = cli("check", "before.txt", "after.txt", "-k", 2, "--db", "x.db", "--format", "json")
    case = json.loads(checked.stdout)
    assert (checked.exit_code, case["verdict"], case["moved"]) == (0, "violation", 1) and "rounding" in checked.stderr
    small = json.loads(cli("shrink", case["id"], "--db", "x.db", "--format", "json").stdout)
    assert len(small["before"]) == 4 and small["id"] in cli("export", "--db", "x.db").stdout
    assert verify(cli, case, small).exit_code == 0
    assert cli("shrink", "feed", "--db", "x.db").exit_code == 2


def test_check_exit_codes(cli):
    np.savetxt("x.txt", np.random.default_rng(0).random((300, 6)))
    assert cli("check", "x.txt", "x.txt", "-k", 7, "--timeout", 0).exit_code == 3
    assert cli("check", "x.txt", "-", "-k", 2, input="1\n2\n").exit_code == 2
    assert cli("check", "-", "-", "-k", 2, input="1\n2\n").exit_code == 2
    Path("y.txt").write_text("0\n1\n9\n")
    result = cli("check", "y.txt", "-", "-k", 2, input="0\n2\n9\n")
    assert result.exit_code == 0 and "invalid" in result.stdout and "points 0 and 1" in result.stdout


def test_check_writes_no_huge_case_after_its_timeout(cli, monkeypatch):
    monkeypatch.setattr("kcsearch.cli.check.MOST_AFTER_THE_TIMEOUT", 100)
    np.save("x.npy", np.random.default_rng(0).normal(size=(300, 6)))
    result = cli("check", "x.npy", "x.npy", "-k", 7, "--timeout", 0, "--format", "json", "--db", "x.db")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["verdict"], record["n"]) == (3, "unproven", 300)
    assert "before" not in record and not Path("x.db").exists()


def test_check_gives_its_verdict_even_if_it_cannot_be_stored(cli):
    Path("x.txt").write_text("0\n1\n9\n")
    result = cli("check", "x.txt", "x.txt", "-k", 2, "--db", "no-such-folder/x.db")
    assert result.exit_code == 2 and "Consistent, proven" in result.stdout
    assert [cli("check", "x.txt", "x.txt", "-k", 2, "--db", slip).exit_code for slip in ("", "-")] == [2, 2]


def test_check_gives_costs_and_names_in_the_users_units(cli):
    Path("x.csv").write_text("length,width\n0.1,0.5\n0.3,0.5\n7.5,0.9\n")
    table = cli("check", "x.csv", "x.csv", "-k", 2).stdout
    assert "0.02" in table.split()
    assert json.loads(cli("check", "x.csv", "x.csv", "-k", 2, "--format", "json").stdout)["column_names"] == [
        "length",
        "width",
    ]


def test_shrink_keeps_a_bound_and_refuses_one_that_the_case_does_not_meet(cli):
    case = check([0, 10, 20, 500, 510], [0, 10, 20, 600, 610], 2)
    add_cases([case])
    small = json.loads(cli("shrink", case.id, "--where", "alpha>=0.4", "--format", "json").stdout)
    assert sorted(small["labels_before"]) == [0, 0, 1, 1]
    refused = cli("shrink", case.id, "--where", "alpha>=0.5")
    assert refused.exit_code == 2
    assert "its alpha is 0.4" in refused.stderr
