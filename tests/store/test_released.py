"""What a released version stored must open, whole, in this one."""

import json
import os
import re
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import kcsearch
from kcsearch import InputError
from tests.store.samples import execute

DUMPS = Path(__file__).with_name("released")


def records_in(dump):
    quoted = re.findall(r"""'(\{"format".*\})'\);""", dump.read_text("utf-8"))
    return [json.loads(text.replace("''", "'")) for text in quoted]


def restore(dump, db):
    if "postgresql" in dump.name:
        execute(db, dump.read_text("utf-8"))
        return
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(dump.read_text("utf-8"))
        connection.execute("PRAGMA journal_mode=WAL")


@pytest.fixture(params=sorted(DUMPS.glob("*.sql")), ids=lambda path: path.stem)
def released(request, tmp_path):
    """A database as the release left it, and the records of its cases."""
    dump = request.param
    db = request.getfixturevalue("postgres").new_database() if "postgresql" in dump.name else tmp_path / "old.db"
    restore(dump, db)
    return db, records_in(dump)


def test_a_query_opens_it_whole_and_gives_every_case_its_spacing(released, tmp_path):
    db, stored = released
    rows = {row["id"]: row for row in kcsearch.list_cases(db, distinct=False)}
    assert len(rows) == len(stored) > 0
    for record in stored:
        case = kcsearch.get_case(record["id"], db)
        assert case.to_json().items() >= record.items()
        spacing = min(distances.min() / distances.max() for distances in map(pdist, (case.before, case.after)))
        assert rows[case.id]["spacing"] == case.spacing == pytest.approx(spacing, rel=1e-12)
        index = adjusted_rand_score(case.labels_before, case.labels_after)
        assert rows[case.id]["adjusted_rand_index"] == pytest.approx(index)
    (tmp_path / "all.jsonl").write_text("\n".join(kcsearch.export(db)))
    assert kcsearch.verify(tmp_path / "all.jsonl").confirmed == len(stored)


def test_its_search_resumes_and_its_effort_counts(released):
    db, _ = released
    assert kcsearch.search(db=db, name="released", n="6:9", trials=10, workers=0).trials == 10
    trials = kcsearch.sql("SELECT n, d, k FROM trials", db)
    assert len(trials) == 10
    for row in kcsearch.records(db):
        assert row["trials"] == trials.count({name: row[name] for name in "ndk"}) > row["trials_since"]


def test_importing_from_it_changes_nothing_there(released, tmp_path):
    db, stored = released
    assert kcsearch.import_cases(db, tmp_path / "new.db").stored == len(stored)
    execute(db, "ALTER TABLE kc_case ADD COLUMN spacing INTEGER")  # fails if an upgrade has added it


def test_a_read_only_file_opens_and_stays_as_it_is():
    dump = DUMPS / "0.2.0.sqlite.sql"
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "old.db")
        for path in (db, Path(folder, "twin.db")):
            restore(dump, path)
        expected = kcsearch.list_cases(Path(folder, "twin.db"))  # this also imports all that is needed, while it may
        content = db.read_bytes()
        db.chmod(0o444)
        db.parent.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            assert kcsearch.list_cases(db) == expected
        finally:
            os.seteuid(user)
        assert db.read_bytes() == content


def test_a_role_that_may_only_read_is_told_who_must_upgrade(postgres):
    db = postgres.new_database()
    restore(DUMPS / "0.2.0.postgresql.sql", db)
    execute(db, "CREATE ROLE guest; GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest")
    as_guest = f"{db}?options=-crole%3Dguest"
    with pytest.raises(InputError, match="owner must"):
        kcsearch.list_cases(as_guest)
    expected = kcsearch.records(db)
    assert kcsearch.records(as_guest) == expected
