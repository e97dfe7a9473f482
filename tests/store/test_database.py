import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import kcsearch
from kcsearch import InputError
from kcsearch.store import tables
from kcsearch.store.database import reading
from tests.store.samples import execute, made_up, store_batch


def test_the_migrations_build_exactly_the_tables(db):
    kcsearch.add_cases([], db)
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
    script = (
        "import sys, kcsearch, tests.store.samples as s; kcsearch.add_cases(map(s.made_up, range(50)), sys.argv[1])"
    )
    command = [sys.executable, "-c", script, db]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: subprocess.run(command, check=True, cwd=Path(__file__).parents[2]), range(2)))
    assert len(kcsearch.list_cases(db)) == 50


def test_a_reader_in_mid_stream_blocks_no_writer(db):
    kcsearch.add_cases(map(made_up, range(150)), db)
    stream = kcsearch.cases(db)
    next(stream)
    store_batch(db, "a", [made_up(150)])
    assert (len(list(stream)), len(kcsearch.list_cases(db))) == (149, 151)


def test_a_newer_schema_is_refused(db):
    kcsearch.add_cases([], db)
    execute(db, "UPDATE kcsearch_version SET version_num = '0999'")
    for use in (lambda: kcsearch.list_cases(db), lambda: kcsearch.add_cases([], db)):
        with pytest.raises(InputError, match="newer kcsearch"):
            use()


def test_a_database_of_another_program_is_refused(db):
    execute(db, "CREATE TABLE trials (x INTEGER)")
    with pytest.raises(InputError, match="not a kcsearch database"):
        kcsearch.add_cases([], db)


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


def test_readers_make_no_file(cli, tmp_path):
    for command in (["list"], ["show", "ab"], ["export"], ["status"], ["records"], ["sql", "SELECT 1"]):
        assert cli(*command).exit_code == 2
    assert list(tmp_path.iterdir()) == []
    kcsearch.add_cases([made_up(0)])
    assert cli("list").exit_code == 0
    assert list(tmp_path.iterdir()) == [tmp_path / "kcsearch.db"]


def test_a_read_only_folder_can_be_read_and_not_written():
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "x.db")
        kcsearch.add_cases([made_up(0)], db)
        kcsearch.list_cases(db)  # imports all that it needs while it may
        db.chmod(0o444)
        db.parent.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            assert len(kcsearch.list_cases(db)) == 1
            with pytest.raises(InputError, match=r"x\.db"):
                kcsearch.add_cases([made_up(1)], db)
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


def test_passwords_are_never_shown(cli, postgres):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nobody, server = (f"127.0.0.1:{port}" for port in (closed.getsockname()[1], postgres.port))
        for url in (
            f"postgresql://kc:hunter2@{nobody}/x",
            f"postgresql://kc:hunter2@{server}/postgres",
            f"postgresql://kc@{server}/postgres?password=hunter2",
            f"postgresql://kc:a@hunter2@{server}/postgres",
            "postgresql://kc:hunter2/postgres",
            f"mysql://kc:hunter2@{nobody}/x",
            f"postgresql:/kc:hunter2@{nobody}/x",
            f"host=127.0.0.1 port={postgres.port} password=hunter2",
        ):
            for command in (["list", "--db"], ["search", "--workers", 0, "--db"], ["import"])[: 2 + (":" in url)]:
                result = cli(*command, url)
                assert (result.exit_code in (2, 4), result.stderr.count("\n")) == (True, 1)
                assert "hunter2" not in result.output
