"""No slip in a connection string may show its password, make it a file's name, or send it to another server."""

import traceback

import pytest

import kcsearch
from kcsearch import InputError, RunError
from kcsearch.store.writing import store_cases
from tests.store.conftest import PASSWORD
from tests.store.samples import made_up

SECRET = "hunter2"
# Each is refused before any connection is tried.
MALFORMED = [
    "'postgresql://kc:{secret}@{server}/postgres'",
    '"postgresql://kc:{secret}@{server}/postgres"',
    "jdbc:postgresql://{server}/postgres?user=kc&password={secret}",
    "KCSEARCH_DB=postgresql://kc:{secret}@{server}/postgres",
    "postgresql//kc:{secret}@{server}/postgres",
    "postgresql:/kc:{secret}@{server}/postgres",
    "postgresql:kc:{secret}@{server}",
    "postgresql:///kc:{secret}@{server}/postgres",
    "postgresql:\\\\kc:{secret}@{server}\\postgres",
    "postgresql%3A%2F%2Fkc%3A{secret}%40localhost.db",
    "postgresql://kc:{secret}/postgres",
    "postgresql://kc:{secret}{server}/postgres",
    "postgresql://kc:a@{secret}@{server}/postgres",
    "postgresql://kc:a@b?{secret}@{server}/postgres",
    "postgresql://kc:a@b/{secret}@{server}/postgres",
    "postgresql://kc:{secret}%00@{server}/postgres",
    "postgresql://kc:{secret}@127.0.0.1:/postgres",
    "postgresql://kc:{secret}@127.0.0.1:0/postgres",
    "postgresql://kc:{secret}@127.0.0.1/{port}/postgres",
    "postgresql://kc@{server}/postgres?pwd={secret}",
    "postgresql://kc@{server}/postgres?password={secret}@b",
    "postgresql://kc@{server}/postgres?password:{secret}",
    "postgresql://kc@/postgres?host=127.0.0.1&port={secret}",
    "mysql://kc:{secret}@{server}/x",
    "sqlite:///x.db?password={secret}",
    "sqlite://kc:{secret}@/x.db",
    "sqlite:///kc:{secret}@localhost",
    "kc:{secret}@{server}",
    "kc:{secret}@example.db",
    "kc/{secret}@localhost",
    "{server}:postgres:kc:{secret}",
    "host=127.0.0.1 port={port} password={secret}",
    "host = 127.0.0.1 password = {secret} dbname = x.db",
    "Host=127.0.0.1;Port={port};Password={secret}",
    "Server=127.0.0.1;Pasword={secret}",
    '{{"password": "{secret}"}}',
]
# Each names our own server, and then the client or the server repeats a part of it.
REFUSED = [
    "postgresql://kc:{secret}@{server}/postgres",
    " postgresql://kc:{secret}@{server}/postgres\n",
    "postgresql://kc;{secret}@{server}/postgres",
    "postgresql://kc@{secret}@{server}/postgres",
    "postgresql://{secret}:kc@{server}/postgres",
    "postgresql://kc:{right}@{server}/postgres&password={secret}",
    "postgresql://kc@{server}/postgres?password={secret}",
    "postgresql://kc@{server}/postgres?sslmode=disable?password={secret}",
    "postgresql://kc@{server}/postgres?connect_timeout=5;password={secret}",
]


@pytest.fixture
def fill(postgres, monkeypatch):
    """Fills in a template. Meanwhile, a connection to anything but our own server fails the test before it is made."""
    connect = postgres.psycopg.connect

    def only_ours(*args, **options):
        if not args:  # from the store, and not from the fixture
            assert (options.get("host"), options.get("port")) == ("127.0.0.1", postgres.port)
            assert "\0" not in "".join(map(str, options.values()))
        return connect(*args, **options)

    monkeypatch.setattr(postgres.psycopg, "connect", only_ours)
    server = f"127.0.0.1:{postgres.port}"
    return lambda template: template.format(secret=SECRET, right=PASSWORD, server=server, port=postgres.port)


@pytest.mark.parametrize("template", MALFORMED + REFUSED)
def test_a_mistyped_database_is_neither_shown_nor_made(template, fill, cli, tmp_path):
    text = fill(template)
    for command in (["list", "--db"], ["import"]):
        result = cli(*command, text)
        assert (result.exit_code, result.stderr.count("\n")) == (2 if template in MALFORMED else 4, 1)
        assert SECRET not in result.output and PASSWORD not in result.output
    with pytest.raises((InputError, RunError)) as caught:
        store_cases([made_up(0)], text)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "list {url}",
        "{url}",
        "--db={url} list",
        "list --db{url}",
        "list -db {url}",
        "show {url}",
        "list --search {url}",
        "list --limit {url}",
        "export -o {url}",
        "export -o password={secret}",
        "verify {url}",
        "verify kc:{secret}@{server}/postgres",
        "export -o kc:{secret}@{server}",
        "verify postgresql://kc:{secret}{server}/postgres",
        "export -o Server=127.0.0.1;Uid=kc;Secret={secret}",
        "list --db host=127.0.0.1 password={secret}",
        "list --db host=127.0.0.1 password = {secret}",
        "list --db postgresql://kc: {secret}@{server}/postgres",
    ],
)
def test_a_password_in_the_wrong_place_is_not_shown(command, fill, cli, tmp_path):
    store_cases([made_up(0)])
    result = cli(*fill(command.replace("{url}", REFUSED[0])).split())
    assert (result.exit_code, SECRET in result.output) == (2, False)
    assert [path.name for path in tmp_path.iterdir()] == ["kcsearch.db"]


def test_a_failed_connection_names_its_cause(fill, postgres):
    for template, cause in [
        (REFUSED[0], f"port {postgres.port}: password authentication failed"),
        ("postgresql://kc:{right}@{server}/missing", "database does not exist"),
    ]:
        with pytest.raises(RunError, match=cause):
            kcsearch.list_cases(fill(template))


def test_unusual_names_of_files_still_work(tmp_path):
    folder = tmp_path / "me@example.org" / "lr=0.1,at=10:00"
    folder.mkdir(parents=True)
    for name in ("k=3.db", "run@2.sqlite", "10:00.db", "no suffix", "bypass=1.db"):
        store_cases([made_up(0)], folder / name)
        assert list(kcsearch.cases(f"sqlite:///{folder / name}")) == [made_up(0)]
    (folder / "k=3.db").rename(folder / "k=3")
    assert list(kcsearch.cases(folder / "k=3")) == [made_up(0)]


def slips(text):
    """Every text that is one keystroke away and still holds the secret."""
    for i in range(len(text) + 1):
        start = text[:i]
        edits = [start + text[i + 1 :], start + text[i + 1 : i + 2] + text[i : i + 1] + text[i + 2 :], text[i:], start]
        edits += [start + key + text[i + skip :] for key in " :;/\\@?&=#%'.x" for skip in (0, 1)]
        yield from (edit for edit in edits if SECRET in edit and len(edit) >= len(text) - 16)


@pytest.mark.parametrize(
    "text",
    [
        f"postgresql://kc:{SECRET}@db.invalid:1/cases.db",
        f"postgresql://kc@db.invalid:1/cases?sslmode=disable&password={SECRET}",
        f"host=db.invalid password={SECRET} dbname=cases.db",
    ],
)
def test_no_slip_of_one_key_shows_the_password(text, tmp_path, monkeypatch):
    psycopg = pytest.importorskip("psycopg")

    def echo(**options):
        """Stands in for the client, since a slip may name any host. It repeats all that it was given."""
        raise psycopg.OperationalError(f"connection failed: {options}")

    monkeypatch.setattr(psycopg, "connect", echo)
    monkeypatch.chdir(tmp_path)
    for slip in set(slips(text)):
        with pytest.raises((InputError, RunError)) as caught:
            kcsearch.list_cases(slip)
        assert SECRET not in str(caught.value), slip
