"""Judging a user's own pair."""

import time
from dataclasses import replace

from kcsearch.case import Case
from kcsearch.errors import InputError
from kcsearch.partitions import canonical
from kcsearch.points import Columns, PointsLike, common_scale, read_points
from kcsearch.proof.judge import check_sides, decide, describe, measured, shown
from kcsearch.proof.optimum import optimum
from kcsearch.proof.repair import repair
from kcsearch.proof.transform import worst_pair


def check(
    before: PointsLike,
    after: PointsLike,
    k: int,
    *,
    timeout: float | None = 60,
    columns: Columns = None,
    exact: bool = False,
) -> Case:
    """Judge two point sets, row i being the same point in both, with `timeout` seconds for the proofs.

    A pair that misses being a Γ-transform only by float rounding is replaced by the nearest exact pair, unless `exact`
    is set. The case then holds that pair, and its note says so.
    """
    if isinstance(before, str) and isinstance(after, str) and before == after == "-":
        raise InputError("only one side can come from standard input")
    (X, Y), scale = common_scale([read_points(before, columns), read_points(after, columns)])
    check_sides(X, Y, k)
    started = time.monotonic()
    first = optimum(X, k, work=None, timeout=timeout)
    gamma = canonical(first.labels)
    miss = None if exact or first.unique is False else worst_pair(X, Y, gamma)
    mended = miss and repair(X, Y, scale, gamma, miss)
    if timeout is not None:
        timeout = max(timeout - (time.monotonic() - started), 0)
    if not miss or not mended:
        return measured(decide(X, Y, k, scale=scale, work=None, timeout=timeout, first=first), thorough=True)
    known = first if mended.side == "after" else None
    case = decide(mended.before, mended.after, k, scale=scale, work=None, timeout=timeout, hint=gamma, first=known)
    note = (
        f"the pair misses being a Γ-transform only by float rounding: {describe(miss, scale)}; judged the nearest "
        f"exact pair instead, moving no coordinate of `{mended.side}` by more than {shown(mended.shift * scale, 2)}"
    )
    return measured(replace(case, note=f"{case.note}; {note}" if case.note else note), thorough=True)
