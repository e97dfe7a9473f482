import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from kcsearch import InputError
from kcsearch.outputs import check_outputs, replacing


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "backup").write_text("good")
    with pytest.raises(OSError, match="backup"), replacing("backup") as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"backup": "good"}


def test_a_link_is_followed_and_the_permissions_stay(tmp_path):
    private = tmp_path / "private"
    private.touch(mode=0o600)
    (tmp_path / "link").symlink_to(private)
    with replacing("link") as temporary:
        temporary.write_text("new")
    assert private.read_text() == "new"
    assert private.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["cases.bin", "link", "cases.bin-wal", "cases.bin-shm", "cases.bin-journal"])
def test_a_database_and_its_logs_are_refused_under_any_name(tmp_path, name):
    with closing(sqlite3.connect("cases.bin")) as database:
        database.execute("CREATE TABLE t (x)")
    (tmp_path / "link").symlink_to("cases.bin")
    with pytest.raises(InputError, match="database"):
        check_outputs(name)


def test_an_input_is_refused_through_a_hard_link(tmp_path):
    (tmp_path / "points.csv").write_text("1\n")
    os.link("points.csv", "other.csv")
    with pytest.raises(InputError, match="an input"):
        check_outputs("other.csv", inputs=[None, [[1]], "postgresql://host/db", "points.csv"])


def test_two_outputs_of_one_name_are_refused():
    with pytest.raises(InputError, match="another output"):
        check_outputs("f", None, "./f")


def test_a_device_is_written_directly():
    with replacing(os.devnull) as path:
        assert str(path) == os.devnull


def test_a_loop_of_links_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="loop of links"):
        check_outputs("loop")


def test_a_dash_is_the_standard_input(tmp_path):
    (tmp_path / "points.csv").write_text("1\n")
    code = "from kcsearch.outputs import check_outputs; check_outputs('points.csv', inputs=['-'])"
    with (tmp_path / "points.csv").open() as points:
        assert b"an input" in subprocess.run([sys.executable, "-c", code], stdin=points, capture_output=True).stderr


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_a_file_to_which_the_shell_appends_keeps_its_text(tmp_path, name):
    (tmp_path / "log").write_text("precious\n")
    code = f"from kcsearch.outputs import replacing\nwith replacing({name!r}) as path: path.write_text('new')"
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "precious\nnew"
