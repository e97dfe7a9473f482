import os
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

import kcsearch
from kcsearch import InputError
from kcsearch.store import queries, tables
from kcsearch.store.database import Writer, reading
from kcsearch.store.writing import store_cases, write_cases
from tests.store.samples import execute, made_up, store_batch


def test_the_migrations_build_exactly_the_tables(db):
    store_cases([], db)
    with reading(db) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": tables.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []
    assert ScriptDirectory(Path(tables.__file__).with_name("migrations")).get_current_head() == tables.REVISION


def test_the_docs_name_every_column_of_every_view(db):
    store_batch(db, "a", [made_up(0)])
    page = (Path(__file__).parents[2] / "docs/database.md").read_text()
    for view in ("cases", "case_json", "findings", "searches", "trials"):
        (line,) = (line for line in page.splitlines() if line.startswith(f"| `{view}` |"))
        assert [name for name in kcsearch.sql(f"SELECT * FROM {view}", db)[0] if f"`{name}`" not in line] == []


def test_writers_may_race_to_make_the_database(db):
    script = "import sys, tests.store.samples as s; s.store_cases(map(s.made_up, range(50)), sys.argv[1])"
    command = [sys.executable, "-c", script, db]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: subprocess.run(command, check=True, cwd=Path(__file__).parents[2]), range(2)))
    assert len(kcsearch.list_cases(db)) == 50


def test_a_reader_in_mid_stream_blocks_no_writer(db):
    store_cases(map(made_up, range(150)), db)
    stream = kcsearch.cases(db)
    next(stream)
    store_batch(db, "a", [made_up(150)])
    assert (len(list(stream)), len(kcsearch.list_cases(db))) == (149, 151)


def test_a_newer_schema_is_refused(db):
    store_cases([], db)
    execute(db, "UPDATE kcsearch_version SET version_num = '0999'")
    for use in (lambda: kcsearch.list_cases(db), lambda: store_cases([], db)):
        with pytest.raises(InputError, match="newer kcsearch"):
            use()


def test_a_database_of_another_program_is_refused(db):
    execute(db, "CREATE TABLE trials (x INTEGER)")
    with pytest.raises(InputError, match="not a kcsearch database"):
        store_cases([], db)


@pytest.mark.parametrize("content", [b"\n", b"x,y\n" * 500, None])
def test_a_file_of_another_kind_is_left_as_it_is(cli, tmp_path, content):
    path = tmp_path / "kcsearch.db"
    path.write_bytes(content) if content else execute(path, "CREATE TABLE notes (x)")
    before = path.read_bytes()
    for command in (["list"], ["sql", "SELECT 1"], ["search", "--workers", 0]):
        result = cli(*command)
        assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
        assert "not a kcsearch database" in result.stderr
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("log", ["wal", "shm", "journal"])
def test_no_database_is_made_where_sqlite_would_delete_it(tmp_path, log):
    with pytest.raises(InputError, match="for a log"):
        store_cases([made_up(0)], f"kcsearch.db-{log}")
    assert list(tmp_path.iterdir()) == []


def test_readers_make_no_file(cli, tmp_path):
    for command in (["list"], ["show", "ab"], ["export"], ["status"], ["records"], ["sql", "SELECT 1"]):
        assert cli(*command).exit_code == 2
    assert list(tmp_path.iterdir()) == []
    store_cases([made_up(0)])
    assert cli("list").exit_code == 0
    assert list(tmp_path.iterdir()) == [tmp_path / "kcsearch.db"]


def test_a_read_only_folder_can_be_read_and_not_written():
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "x.db")
        store_cases([made_up(0)], db)
        kcsearch.list_cases(db)  # imports all that it needs while it may
        db.chmod(0o444)
        db.parent.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            assert len(kcsearch.list_cases(db)) == 1
            with pytest.raises(InputError, match=r"x\.db"):
                store_cases([made_up(1)], db)
        finally:
            os.seteuid(user)


def test_sql_changes_nothing(db, tmp_path):
    store_batch(db, "a", [made_up(0)])
    for statement in (
        "DELETE FROM kc_body",
        "WITH x AS (SELECT 1) DELETE FROM kc_body RETURNING json",
        "SELECT 1; COMMIT; DELETE FROM kc_body",
        "DROP VIEW cases",
        "CREATE TEMP TABLE t (x INTEGER)",
        "PRAGMA query_only = OFF",
        "SET TRANSACTION READ WRITE",
        f"ATTACH '{tmp_path}/new.db' AS other",
        f"VACUUM INTO '{tmp_path}/new.db'",
        "COMMIT",
        "SELECT * FROM nothing_here",
        "",
    ):
        with pytest.raises(InputError, match="read-only query"):
            kcsearch.sql(statement, db)
    assert len(kcsearch.sql("SELECT * FROM cases JOIN case_json USING (id);", db)) == 1
    assert not (tmp_path / "new.db").exists()


def test_a_file_off_the_local_disks_gets_no_write_ahead_log(tmp_path, monkeypatch):
    def journal(path):
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute("PRAGMA journal_mode").fetchone()[0]

    home = tmp_path / "home"
    (home / "scratch").mkdir(parents=True)
    (tmp_path / "link.db").symlink_to(home / "linked.db")
    mounts = {"/": "ext4"}
    listed = lambda all: [SimpleNamespace(mountpoint=place, fstype=kind) for place, kind in mounts.items()]  # noqa: E731
    monkeypatch.setattr(psutil, "disk_partitions", listed)
    store_cases([made_up(0)], home / "moved.db")
    assert journal(home / "moved.db") == "wal"
    for kind in ("nfs4", "lustre", "fuse.sshfs", "one not yet invented"):
        mounts |= {str(home): kind, str(home / "scratch"): "xfs"}
        for path in (home / "moved.db", home / "new.db", tmp_path / "link.db"):
            store_cases([made_up(1)], path)
            assert (journal(path), kcsearch.get_case(made_up(1).id, path)) == ("delete", made_up(1))
    store_cases([], home / "scratch" / "local.db")
    assert journal(home / "scratch" / "local.db") == "wal"


def test_off_the_local_disks_a_loop_over_cases_may_write(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [SimpleNamespace(mountpoint="/", fstype="nfs")])
    monkeypatch.setattr(queries, "STREAM", 10)
    store_cases(map(made_up, range(150)), tmp_path / "x.db")
    stream = kcsearch.cases(tmp_path / "x.db")
    next(stream)
    store_cases([made_up(150)], tmp_path / "x.db")
    assert len(list(stream)) == 149


def test_an_empty_schema_is_a_database_of_its_own(postgres):
    for fill in (lambda db: execute(db, "CREATE TABLE cases (x INTEGER)"), lambda db: store_cases([made_up(0)], db)):
        public = postgres.new_database()
        fill(public)
        execute(public, "CREATE SCHEMA mine")
        mine = f"{public}?options=-csearch_path%3Dmine,public"
        store_batch(mine, "a", [made_up(1)])
        assert kcsearch.sql("SELECT id FROM cases", mine) == [{"id": made_up(1).id}]
    assert list(kcsearch.cases(public)) == [made_up(0)]


def test_a_database_in_sql_ascii_gives_text(postgres):
    db = postgres.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0 LOCALE 'C'")
    store_batch(db, "größe", [made_up(0, geometry="Γ", note="Γ")])
    (row,) = kcsearch.list_cases(db, geometry="Γ")
    assert (row["search"], kcsearch.get_case(row["id"], db).note) == ("größe", "Γ")
    assert kcsearch.sql("SELECT name FROM searches", db) == [{"name": "größe"}]


def test_no_statement_outlives_its_transaction_as_pgbouncer_needs(postgres):
    with closing(Writer(postgres.new_database())) as writer:
        for seed in range(10):
            writer.transact(partial(write_cases, found=[(made_up(seed), None)]))
        count = text("SELECT count(*) FROM pg_prepared_statements")
        assert writer.transact(lambda connection: connection.scalar(count)) == 0
