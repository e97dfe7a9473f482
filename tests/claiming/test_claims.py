import json

import numpy as np
import pytest

import kcsearch
from kcsearch.claiming.claims import CLAIMS
from kcsearch.claiming.contractions import UNIT, Contraction
from tests.proof.examples import assert_true_violation

TRIALS = 12
LINE = [-85, -54, -52, -51, -49, -18, 34, 86], [-85, -54, -52, -51, -53, -84, 34, 86]


class Anything:
    def holds(self, case):
        return True


def fold(offsets, least_factor, rng):
    is_folded = np.arange(offsets.shape[1]) == rng.integers(offsets.shape[1])
    return UNIT * np.where(is_folded, abs(offsets), offsets)


class ATenthOfTheGap:
    def holds(self, case):
        return kcsearch.separation(case.before, case.labels_before).share_10 > 0.1


def test_a_theorem_survives_on_cases_that_meet_its_hypothesis_and_the_command_resumes(cli):
    command = "claims", "4-ordered", 7, 8, 10, "--trials", TRIALS, "--format", "json"
    rows = json.loads(cli(*command).stdout)
    assert [row["outcome"] for row in rows] == ["survived"] * 4
    for row in rows:
        met = list(kcsearch.cases(search=f"theorem-{row['theorem']}-search-1-seed-0"))
        assert 0 < len(met) <= row["consistent"]
        assert all(map(CLAIMS[row["theorem"]].hypothesis.holds, met))
    assert json.loads(cli(*command).stdout) == rows


@pytest.mark.parametrize(
    "theorem, hypothesis, change",
    [("7", Anything(), {"transform": Contraction(fold)}), ("10", ATenthOfTheGap(), {})],
    ids=["folds", "a tenth of the gap"],
)
def test_as_many_trials_refute_a_weaker_hypothesis(theorem, hypothesis, change, tmp_path, monkeypatch):
    claim = CLAIMS[theorem]
    monkeypatch.setitem(CLAIMS, theorem, claim._replace(hypothesis=hypothesis, searches=[claim.searches[-1] | change]))
    assert kcsearch.claims(theorem, db=tmp_path / "claims.db", trials=TRIALS)[0]["outcome"] == "refuted"


def test_theorem_4_is_refuted_and_theorems_5_and_6_are_confirmed(tmp_path):
    db = tmp_path / "claims.db"
    rows = kcsearch.claims([4], db=db, trials=40) + kcsearch.claims([5, 6], db=db, trials=4)
    cases = [kcsearch.get_case(row["case"], db) for row in rows]
    assert [row["outcome"] for row in rows] == ["refuted", "confirmed", "confirmed"]
    assert [case.d for case in cases] == [1, 3, 2]
    assert_true_violation(kcsearch.shrink_case(cases[0], effort=0.5))


@pytest.mark.parametrize("theorem", CLAIMS)
def test_a_fold_on_a_line_meets_only_the_hypothesis_of_theorem_4(theorem):
    assert CLAIMS[theorem].hypothesis.holds(kcsearch.check(*LINE, 3)) == (theorem == "4")


def test_an_unknown_theorem_is_refused(cli, tmp_path):
    result = cli("claims", 11)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "no claim '11'" in result.stderr
