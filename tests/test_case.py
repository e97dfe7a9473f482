import json
import pickle
from dataclasses import fields, replace
from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import kcsearch
from kcsearch import Case, InputError
from kcsearch.record import Record
from tests.store.samples import made_up

BEFORE = [[0.0, 0.0], [-0.2, -0.1], [-0.1, 0.1], [0.2, 0.0]]
AFTER = [[0.0, 0.0], [-0.2, -0.1], [-0.1, -0.1], [0.2, 0.0]]


@pytest.fixture(scope="module")
def case():
    return kcsearch.check(BEFORE, AFTER, k=2)


def test_it_equals_itself_after_any_reload(case, tmp_path):
    kcsearch.add_cases([case], tmp_path / "x.db")
    copies = [kcsearch.get_case(case.id, tmp_path / "x.db"), Case.from_json(json.loads(case.json_text))]
    copies.append(pickle.loads(pickle.dumps(case)))
    assert {case, *copies} == {case}
    assert [copy.to_json() for copy in copies] == [case.to_json()] * 3
    assert case not in (replace(case, verdict="tie"), replace(case, after=case.after + 1), case.id, None)


def test_it_speaks_the_users_units(case):
    assert (case.points_before.tolist(), case.points_after.tolist()) == (BEFORE, AFTER)
    assert case.user_cost_before == kcsearch.solve(BEFORE, 2).cost == Fraction(4, 100)
    assert case.user_cost_after == kcsearch.solve(AFTER, 2).cost
    frame = replace(case, column_names=["length", "width"]).to_frame()
    assert frame[["length_after", "width_after"]].to_numpy().tolist() == AFTER
    assert frame.index[frame.moved].tolist() == case.moved_rows == [0]


def test_its_moved_rows_do_not_depend_on_how_the_clusters_are_numbered(case):
    assert replace(case, labels_after=1 - case.labels_after).moved_rows == [0]


def test_it_shows_briefly_and_as_a_picture(case):
    assert repr(case) == f"<Case {case.id}: violation, n=4 d=2 k=2, 1 moved>"
    assert case._repr_png_().startswith(b"\x89PNG")


def test_the_adjusted_rand_index_is_scikit_learns():
    for seed in range(20):
        before, after = np.random.default_rng(seed).integers(0, 3, (2, 9))
        case = made_up(seed, n=9, labels_before=before, labels_after=after)
        assert case.to_json()["adjusted_rand_index"] == pytest.approx(adjusted_rand_score(before, after))


def test_its_json_has_only_plain_finite_numbers():
    text = made_up(0, moved=np.int64(1), gamma=np.inf, hit_rate=np.nan).json_text
    assert json.loads(text, parse_constant=pytest.fail)["moved"] == 1


def test_every_field_is_validated_and_explained():
    names = {field.name for field in fields(Case)}
    assert names < Record.model_fields.keys()
    explained = [line.split(" : ")[0].strip() for line in Case.__doc__.splitlines() if " : " in line]
    assert set(", ".join(explained).split(", ")) == names


def test_add_cases_stores_no_verdict_on_trust(case, tmp_path):
    db = tmp_path / "x.db"
    consistent = kcsearch.check(BEFORE, BEFORE, k=2)
    for false in (replace(consistent, verdict="violation"), replace(case, moved=2), made_up(0), case.id):
        with pytest.raises(InputError):
            kcsearch.add_cases([case, false], db)
    assert not db.exists()
    assert kcsearch.add_cases(replace(case, spacing=None), db) == 1
    assert kcsearch.list_cases(db)[0]["spacing"] == pytest.approx(1 / 17**0.5)
