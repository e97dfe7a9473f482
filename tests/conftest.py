import pytest
from click.testing import CliRunner
from hypothesis import settings

from kcsearch.cli import main

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in an empty folder: cli("solve", "x.csv", "-k", 2).stdout"""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KCSEARCH_DB", raising=False)
    return lambda *args, **options: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)
