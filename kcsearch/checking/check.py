"""Judging a user's own pair."""

import time
from dataclasses import replace

from kcsearch.case import Case
from kcsearch.checking.repair import repair
from kcsearch.errors import InputError
from kcsearch.measures.statistics import measured
from kcsearch.partitions import canonical
from kcsearch.points import Columns, PointsLike, common_scale, read_points
from kcsearch.proof.solver.portfolio import optimum
from kcsearch.proof.transform import worst_pair
from kcsearch.proof.verdict import check_sides, decide, describe
from kcsearch.rounding import shown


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
    repaired = None
    if miss and (mended := repair(X, Y, scale, gamma, miss)) is not None:
        repaired = (
            f"the pair misses being a Γ-transform only by float rounding: {describe(miss, scale)}; judged the nearest "
            f"exact pair instead, moving no coordinate after by over {shown(int(abs(mended - Y).max()) * scale, 2)}"
        )
        Y = mended
    if timeout is not None:
        timeout = max(timeout - (time.monotonic() - started), 0)
    case = measured(decide(X, Y, k, scale=scale, work=None, timeout=timeout, first=first), thorough=True)
    return replace(case, note="; ".join(filter(None, [case.note, repaired])) or None)
