"""`search --from`."""

import json

import pytest

import kcsearch

FLAGS = ["search", "--workers", 0, "--format", "json"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A database whose best case one trial of `blobs` could never reach, and that case."""
    db = tmp_path_factory.mktemp("source") / "source.db"
    return db, kcsearch.get_case(kcsearch.search(db=db, n=30, d=3, k=3, trials=1, workers=0).best, db)


@pytest.mark.parametrize("kind", ["id", "database", "file", "spec"])
def test_a_search_takes_the_shape_of_its_start_and_never_ends_below_it(source, cli, tmp_path, kind):
    db, case = source
    (tmp_path / "one.jsonl").write_text(json.dumps(case.to_json()))
    (tmp_path / "s.toml").write_text('from = "one.jsonl"')
    if kind == "id":
        kcsearch.add_cases(case)
    given = {"id": ["--from", case.id[:8]], "database": ["--from", db], "file": ["--from", "one.jsonl"]}
    flags = [*FLAGS, *given.get(kind, ["--spec", "s.toml"]), "--geometry", "blobs", "--trials", 1]
    summary = json.loads(cli(*flags).stdout)
    assert summary["best"] == case.id
    assert kcsearch.sql("SELECT n, d, k FROM trials") == [{"n": 30, "d": 3, "k": 3}]
    assert json.loads(cli(*flags).stdout) == summary  # it resumes


def test_a_start_of_another_shape_is_lifted_at_once_and_is_not_stored(source, cli):
    db, case = source
    summary = json.loads(cli(*FLAGS, "--from", db, "-n", 33, "-d", 4, "-k", 6, "--trials", 1).stdout)
    (lifted,) = kcsearch.cases()
    assert (lifted.id, lifted.n, lifted.d, lifted.k, lifted.moved) == (summary["best"], 33, 4, 6, case.moved)


def test_a_start_that_fails_the_hypothesis_is_not_stored(source, cli):
    cli(*FLAGS, "--from", source[0], "--where", "alpha>=0.2", "--trials", 2)
    assert source[1].alpha < 0.2 and all(case.alpha >= 0.2 for case in kcsearch.cases())


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"moved": 29}, "moved"), ({"verdict": "consistent"}, "no proven violation"), (None, "no file")],
)
def test_a_bad_start_is_refused_and_changes_nothing(source, cli, tmp_path, change, cause):
    if change:
        (tmp_path / "one.jsonl").write_text(json.dumps(source[1].to_json() | change))
    result = cli(*FLAGS, "--from", "one.jsonl", "--trials", 1)
    assert (result.exit_code, cause in result.stderr.splitlines()[-1]) == (2, True)
    assert not (tmp_path / "kcsearch.db").exists()
