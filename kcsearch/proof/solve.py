"""The exact optimum of a user's points, in their own units."""

from collections.abc import Callable

from kcsearch.errors import InputError
from kcsearch.points import Columns, PointsLike, read_points
from kcsearch.proof.solver.portfolio import Optimum, Progress, optimum


def solve(
    points: PointsLike,
    k: int,
    *,
    timeout: float | None = 60,
    columns: Columns = None,
    progress: Callable[[Progress], None] | None = None,
) -> Optimum:
    """The cheapest partition of `points` (a file or an array) into k clusters, with a proof if time allows.

    After `timeout` seconds (None is no limit) it returns the best partition found and a lower bound, with `proven`
    false. `progress` is called about once a second.
    """
    if timeout is not None and not timeout >= 0:
        raise InputError(f"the timeout must be 0 seconds or more, not {timeout}")
    given = read_points(points, columns)
    unit = given.scale**2

    def report(state: Progress) -> None:
        if progress:
            progress(Progress(state.seconds, state.cost * unit, state.lower_bound * unit))

    found = optimum(given.integers, k, work=None, timeout=timeout, progress=report)
    runner_up = found.runner_up and found.runner_up * unit
    return found._replace(cost=found.cost * unit, lower_bound=found.lower_bound * unit, runner_up=runner_up)
