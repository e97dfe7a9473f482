from types import SimpleNamespace

import numpy as np
import pytest

from kcsearch import check
from kcsearch.deadline import PIECE, Deadline, OutOfTime


def test_a_step_that_would_not_fit_is_not_begun():
    Deadline(1000).step("short", needs=1)
    Deadline().step("endless", needs=1e99)
    with pytest.raises(OutOfTime, match="long"):
        Deadline(1000).step("long", needs=2000)


def test_only_large_arrays_go_in_pieces_that_can_be_given_up():
    large = np.arange(3 * PIECE).reshape(-1, 3)
    assert np.array_equal(Deadline().by_rows("adding", np.add, large, large), 2 * large)
    assert Deadline(0).by_rows("adding", np.add, large[:1], large[:1]).tolist() == [[0, 2, 4]]
    with pytest.raises(OutOfTime):
        Deadline(0).by_rows("adding", np.add, large, large)


def test_check_reports_a_long_scan_and_gives_it_up_at_its_deadline(monkeypatch):
    """The clock stands still until the scan of the transform reports, and then jumps past the limit."""
    clock = [0.0]
    lines = []

    def progress(line):
        lines.append(line)
        clock[0] += 100 * ("%" in line and "transform" in line)

    monkeypatch.setattr("kcsearch.deadline.time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr("kcsearch.deadline.REPORT_SECONDS", 0)
    X = np.random.default_rng(0).integers(1000, size=(50_000, 2)) + np.arange(50_000)[:, None] % 2 * [10**6, 0]
    case = check(X, X[:, ::-1], 2, progress=progress)
    assert case.verdict == "unproven"
    assert "the check of the transform ran out" in case.note
    assert case.spacing is None
