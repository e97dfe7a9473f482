import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

PASSWORD = "s3cret-" + secrets.token_hex(4)


class Postgres:
    """A private server on loopback. It is our own child process, so that it can be restarted or crashed."""

    def __init__(self, programs, folder):
        import psycopg

        self.psycopg = psycopg
        self.programs = programs
        self.folder = folder
        self.user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}  # it refuses to run as root
        if self.user:
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        options = ["-U", "kc", "-A", "password", "--pwfile", folder / "password", "-E", "UTF8", "--no-sync"]
        subprocess.run([programs / "initdb", *options, folder / "data"], check=True, capture_output=True, **self.user)

    def url(self, name):
        return f"postgresql://kc:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def start(self):
        options = ["-D", self.folder / "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        self.process = subprocess.Popen([self.programs / "postgres", *options], stderr=subprocess.DEVNULL, **self.user)
        while self.process.poll() is None:
            try:
                return self.psycopg.connect(self.url("postgres")).close()
            except self.psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError("PostgreSQL did not start")

    def crash(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        with self.psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def new_schema(self):
        """It serves as an empty database, and is far quicker to make and to delete."""
        name = f"test_{secrets.token_hex(4)}"
        with self.psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url('postgres')}?options=-csearch_path%3D{name}"


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("no PostgreSQL server is installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(found[-1].parent, Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """A database with nothing in it yet, of each kind in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "cases?#%20 .db")
    return request.getfixturevalue("postgres").new_schema()
