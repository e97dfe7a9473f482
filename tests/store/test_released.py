"""What a released version stored must open, whole, in this one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import kcsearch


@pytest.mark.parametrize("dump", sorted(Path(__file__).with_name("released").glob("*.sql")), ids=lambda path: path.stem)
def test_a_released_database_is_resumed_read_and_verified(dump, tmp_path):
    db = tmp_path / "old.db"
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(dump.read_text("utf-8"))
        stored = [text for (text,) in connection.execute("SELECT json FROM kc_body")]
    assert kcsearch.search(db=db, name="released", n="6:9", trials=10, workers=0).trials == 10
    assert len(kcsearch.sql("SELECT * FROM trials", db)) == 10
    for record in map(json.loads, stored):
        assert kcsearch.get_case(record["id"], db).to_json() == record
    (tmp_path / "old.jsonl").write_text("\n".join(stored))
    assert kcsearch.verify(tmp_path / "old.jsonl").confirmed == len(stored) > 0
