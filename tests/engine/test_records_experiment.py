"""experiments/records.py, and the cases and the table that it made."""

import json
import re
from importlib import import_module
from pathlib import Path

from click.testing import CliRunner

import kcsearch
from kcsearch.bounds import most_moved

ROOT = Path(__file__).parents[2]


def test_the_manual_lists_just_the_kept_cases_and_calls_only_a_bound_proven():
    cases = map(json.loads, (ROOT / "experiments/records.jsonl").read_text().splitlines())
    expected = []
    for case in cases:
        n, d, k = len(case["before"]), len(case["before"][0]), case["k"]
        status = "proven best" if case["moved"] == most_moved(n, d, k) else "best found"
        expected.append((f"{n:,}, {d}, {k}", str(case["moved"]), str(most_moved(n, d, k)), status))
    rows = re.findall(
        r"\| ([\d, ]+) \| (\d+) \| (\d+) \| (proven best|best found) \|", (ROOT / "docs/search.md").read_text()
    )
    assert rows == expected != []


def test_a_quick_run_writes_its_record_and_its_plot(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    arguments = ["--quick", "--workers", "0", "--out", tmp_path]
    result = CliRunner().invoke(import_module("records").main, arguments, catch_exceptions=False)
    (record,) = kcsearch.records(tmp_path / "records.db")
    assert f"| 1,000, 2, 4 | {record['moved']} | 750 | best found |" in result.stdout
    assert json.loads((tmp_path / "records.jsonl").read_text())["id"] == record["id"]
    assert (tmp_path / "budget.png").read_bytes().startswith(b"\x89PNG")
