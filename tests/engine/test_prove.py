import json
from dataclasses import replace

import numpy as np
import pytest

import kcsearch
from kcsearch.store.writing import store_cases
from tests import naive
from tests.proof.examples import judge

BEFORE = np.array([[0, 0], [-2, -1], [-1, 1], [2, 0]])
FOLDED = np.array([[0, 0], [-2, -1], [-1, -1], [2, 0]])


def left_open(before, after, k=2):
    """As a search with too small a budget stores it."""
    case = replace(judge(before, after, k, work=0), geometry="sites", transform="fold")
    assert case.verdict == "unproven"
    return case


@pytest.mark.parametrize("workers", [0, 1])
def test_unproven_cases_get_their_true_verdicts(cli, workers):
    cases = {
        "violation": left_open(BEFORE, FOLDED),
        "consistent": left_open(BEFORE, BEFORE),
        "invalid": left_open(BEFORE, 2 * BEFORE),
    }
    store_cases(cases.values())
    result = cli("prove", "--workers", workers, "--format", "json")
    assert result.exit_code == 0
    counts = {"tried": 3, "violations": 1, "consistent": 1, "ties": 0, "invalid": 1, "unproven": 0}
    assert json.loads(result.stdout) == counts
    for verdict, case in cases.items():
        stored = kcsearch.get_case(case.id)
        assert (stored.verdict, stored.geometry, stored.transform) == (verdict, "sites", "fold")
        assert stored.cost_after == naive.ranking(case.after, 2)[0][0]
    assert kcsearch.prove().tried == 0


def test_filters_choose_and_a_case_that_is_still_too_hard_stays_unproven(cli):
    noise = np.random.default_rng(0).integers(0, 1000, (200, 12))
    store_cases([left_open(noise, noise, 6), left_open(BEFORE, FOLDED)])
    assert cli("prove", "--workers", 0, "--timeout", 1e-9, "-k", 6).exit_code == 3
    assert [row["verdict"] for row in kcsearch.list_cases()] == ["unproven", "unproven"]
    assert kcsearch.prove(workers=0, sort="n", limit=1).violations == 1


@pytest.mark.parametrize("flags", [("--timeout", 0), ("--timeout", "nan"), ("--verdict", "tie"), ("--db", "absent.db")])
def test_bad_usage_is_refused(cli, flags):
    store_cases([])
    assert cli("prove", *flags).exit_code == 2
