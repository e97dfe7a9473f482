"""What must hold of one call, whatever the rules for ties, empty clusters and stopping.

Each check allows for rounding. Past that it asks whether a usual stopping tolerance explains the difference, and if so
reports `converged`, which is tolerated, in place of a broken contract.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.auditor.problem import Problem, plain, squared_distances
from kcsearch.auditor.targets import PREDICTED_ROWS
from kcsearch.auditor.worker import Outcome
from kcsearch.partitions import means

SINGLE, DOUBLE = 2.0**-23, 2.0**-52
ROUNDINGS = 32  # allowed in one distance or mean, besides those of a long sum
STOPPING = 1e-4  # the loosest usual tolerance: on the squared step over the variance, or on the relative fall in cost
LEAST_STEP = 1e-5  # an absolute tolerance this small, 1e-10 on the squared step, is harmless on usual data
DOUBTS = 8  # if over 2**DOUBTS labellings may have come before the last step, one is taken to explain the centres
STRAY = 5  # an unused centre may lie this many widths outside the box around the points and the start


class Fault(NamedTuple):
    check: str
    message: str
    after: str = ""  # the printed test's lines after the call
    before: str = ""  # and before it. If they end in a colon, the call and `inside` are that block
    inside: str = ""


class Habits(NamedTuple):
    """What the target showed on a few plain inputs."""

    single: bool  # it computes in float32, whatever it is given
    keeps_empty: bool  # it leaves a centre without points where it is


def faults(problem: Problem, outcome: Outcome, habits: Habits) -> Iterator[Fault]:
    if outcome.failure == "hang":
        before = "import faulthandler\nfaulthandler.dump_traceback_later(10, exit=True, file=2)"
        yield Fault("hang", outcome.message, "faulthandler.cancel_dump_traceback_later()", before)
        return
    if outcome.failure:
        yield Fault(outcome.failure, outcome.message)
        return
    for name in outcome.changed[:1]:
        yield Fault("untouched", f"it wrote to {name}", f"assert np.array_equal({name}, kept)", f"kept = {name}.copy()")
    if malformed := _malformed(problem, outcome):
        yield malformed
        return
    result = Result(problem, outcome, habits)
    checks = result.nearest, result.means, result.cost, result.clusters, result.stays, result.predict
    found = [fault for check in checks for fault in check()]
    astray = any(fault.check in ("nearest", "means") for fault in found)  # then no tolerance is the cause of the rest
    yield from (fault for fault in found if not (astray and "converged" in fault.check))


def _malformed(problem: Problem, outcome: Outcome) -> Fault | None:
    (n, d), k = problem.arrays.X.shape, problem.k
    if outcome.centers.shape != (k, d):
        message = f"the centres have shape {outcome.centers.shape}, not {(k, d)}"
        return Fault("clusters", message, "assert np.shape(centers) == (k, X.shape[1])")
    if not np.isfinite(outcome.centers).all():
        return Fault("finite", "a centre is NaN or infinite", "assert np.isfinite(centers).all()")
    if not _are_labels(outcome.labels, n, k):
        test = "assert np.shape(labels) == (len(X),) and set(labels) <= set(range(k))"
        return Fault("labels", f"the labels are not {n} numbers from 0 to {k - 1}", test)
    return None


def _are_labels(labels: Floats, n: int, k: int) -> bool:
    return labels.shape == (n,) and bool(((labels >= 0) & (labels < k) & (labels == labels.round())).all())


def _show(values: Floats) -> str:
    return str(plain(values.round(12))) if values.size <= 4 else f"{str(plain(values[:4]))[:-1]}, ...]"


class Result:
    """A well-formed result, with what rounding and early stopping can explain."""

    def __init__(self, problem: Problem, outcome: Outcome, habits: Habits) -> None:
        self.problem, self.outcome, self.habits, self.centers = problem, outcome, habits, outcome.centers
        X, _, weights = problem.arrays
        self.X, self.labels = X.astype(float), outcome.labels.astype(int)
        self.weights = np.ones(len(X)) if weights is None else weights.astype(float)
        self.sizes = np.bincount(self.labels, self.weights, problem.k)
        self.squares = squared_distances(self.X, self.centers)
        self.own = self.squares[np.arange(len(X)), self.labels]
        self.real_cost = float(self.weights @ self.own)

        # Differences may always be held in float32, but the shift must cost no more than storing a centre does.
        epsilon = SINGLE if habits.single or problem.dtype == "float32" else DOUBLE
        reach = np.linalg.norm(self.X - problem.shift * 2.0**problem.scale, axis=1).max()
        self.sum_error = ROUNDINGS * SINGLE + len(X) * epsilon
        self.center_error = ROUNDINGS * SINGLE * reach + (8 + len(X)) * epsilon * np.linalg.norm(self.X, axis=1).max()
        self.square_error = ROUNDINGS * SINGLE * reach**2

    def error(self, squares: Floats) -> Floats:
        """Of squared distances to centres."""
        return self.square_error + self.center_error * (2 * np.sqrt(squares) + self.center_error)

    @cached_property
    def cost_error(self) -> float:
        return float(self.weights @ self.error(self.own)) + self.sum_error * self.real_cost

    @cached_property
    def settled(self) -> bool:
        """Whether the start was a fixed point of Lloyd's algorithm, and by more than rounding."""
        if self.problem.start is None:
            return False
        squares = squared_distances(self.X, self.problem.arrays.init.astype(float))  # type: ignore[union-attr]
        rows, start = np.arange(len(self.X)), self.problem.start.repeat(self.problem.copies)
        own = squares[rows, start]
        squares[rows, start] = np.inf
        return bool((squares.min(axis=1) > own + 2 * self.error(own)).all())

    @cached_property
    def steps(self) -> Floats:
        """(k,): how far each centre may have been moving when a usual tolerance stopped the run."""
        if self.settled and (self.labels == np.repeat(self.problem.start, self.problem.copies)).all():  # type: ignore[arg-type]
            return np.zeros(self.problem.k)
        variance = max(self.X.var(axis=0).sum(), LEAST_STEP**2 / STOPPING)
        return np.sqrt(STOPPING * np.maximum(variance, self.real_cost / np.where(self.sizes, self.sizes, np.inf)))

    def nearest(self) -> Iterator[Fault]:
        excess = self.own - self.squares.min(axis=1) - 2 * self.error(self.own)
        if excess.max() > 0:
            best = self.squares.argmin(axis=1)
            lead = np.sqrt(self.own) - np.sqrt(self.squares.min(axis=1)) - self.steps[self.labels] - self.steps[best]
            wrong = (excess > 0) & (lead > 0)
            row = int((wrong if wrong.any() else excess).argmax())
            yield self._not_nearest("nearest" if wrong.any() else "converged", "labels", self.labels, row, row)

    def predict(self) -> Iterator[Fault]:
        predicted, rows = self.outcome.predicted, np.arange(len(self.X))[::-2]
        if predicted is None:
            return
        if not _are_labels(predicted, len(rows), self.problem.k):
            test = f"assert np.shape(predicted) == (len({PREDICTED_ROWS}),) and set(predicted) <= set(range(k))"
            yield Fault("predict", "predict does not return one label a row", test)
            return
        own = self.squares[rows, predicted.astype(int)]
        excess = own - self.squares[rows].min(axis=1) - 2 * self.error(own)
        if excess.max() > 0:
            place = int(excess.argmax())
            yield self._not_nearest("predict", "predicted", predicted.astype(int), place, int(rows[place]))

    def _not_nearest(self, check: str, name: str, labels: Labels, place: int, row: int) -> Fault:
        given, best = self.centers[labels[place]], self.centers[self.squares[row].argmin()]
        slack = 2 * self.error(self.squares[row, labels[place]])
        return Fault(
            check,
            f"the point {_show(self.X[row])} is given the centre {_show(given)}, but {_show(best)} is nearer",
            f"squares = ((X[{row}] - np.asarray(centers, dtype=float)) ** 2).sum(axis=1)\n"
            f"assert squares[{name}[{place}]] <= squares.min() + {slack:.3g}",
        )

    def means(self) -> Iterator[Fault]:
        off = self._off(self.labels)
        if off.max() > 0:
            explained = self._stopped_early()
            j = int((off if explained else off - self.steps).argmax())
            exact = np.average(self.X, axis=0, weights=self.weights * (self.labels == j))
            weights = "" if self.problem.weights is None else ", weights=weights[members]"
            yield Fault(
                "converged" if explained else "means",
                f"the centre {_show(self.centers[j])} is not the mean of its points, {_show(exact)}",
                "for j in set(labels):\n"
                "    members = np.asarray(labels) == j\n"
                f"    mean = np.average(X[members].astype(float), axis=0{weights})\n"
                f"    assert np.linalg.norm(centers[j] - mean) <= {self.center_error:.3g}",
            )

    def _off(self, labels: Labels) -> Floats:
        """(k,): how far each centre is from its mean under `labels`, beyond rounding."""
        exact = means(self.X - self.X[0], labels, self.weights, self.problem.k) + self.X[0]
        return np.nan_to_num(np.linalg.norm(self.centers - exact, axis=1)) - self.center_error

    def _stopped_early(self) -> bool:
        """Whether the centres are within a last small step of the means of labels that such a step could have had."""
        distances = np.sqrt(self.squares)
        possible = distances - self.steps <= (np.sqrt(self.own) + self.steps[self.labels])[:, None]
        doubtful = np.flatnonzero((possible.sum(axis=1) > 1) & self.steps.any())
        if np.log2(possible[doubtful].sum(axis=1)).sum() > DOUBTS:
            return True
        labels = self.labels.copy()
        for earlier in product(*map(np.flatnonzero, possible[doubtful])):
            labels[doubtful] = earlier
            if (self._off(labels) <= self.steps).all():
                return True
        return False

    def cost(self) -> Iterator[Fault]:
        reported = self.outcome.cost
        if reported is not None and not abs(reported - self.real_cost) <= self.cost_error:
            last_step = 0 < reported - self.real_cost <= self.cost_error + self.sizes @ self.steps**2
            yield Fault(
                "cost+converged" if last_step else "cost",
                f"it reports cost {reported:.9g}, but its centres and labels give {self.real_cost:.9g}",
                f"assert abs(cost - {cost_code(self.problem)}) <= {self.cost_error:.3g}",
            )

    def clusters(self) -> Iterator[Fault]:
        unused = self.centers[self.sizes == 0]
        if not len(unused):
            return
        X, init, _ = self.problem.arrays
        given = self.X if init is None else np.vstack([X, init])
        strays = np.abs(unused - given[0]).max(axis=1) > (STRAY + 1) * np.ptp(given, axis=0).max()
        drawn_twice = init is None and len(X) == self.problem.k > len(np.unique(self.centers, axis=0))
        if strays.any():
            check, message = "clusters", f"an empty cluster's centre is sent to {_show(unused[strays.argmax()])}"
        elif drawn_twice and self.habits.keeps_empty:  # or else a random refill may have landed on a centre
            check, message = "clusters", "it has as many distinct points as clusters, and returns one centre twice"
        else:
            check, message = (
                "empty",
                f"only {self.problem.k - len(unused)} of the {self.problem.k} clusters have points",
            )
        yield Fault(check, message, "assert len(set(labels)) == k")

    def stays(self) -> Iterator[Fault]:
        if self.settled:
            init = self.problem.arrays.init.astype(float)  # type: ignore[union-attr]
            began = float(self.weights @ squared_distances(self.X, init).min(axis=1))
            if self.real_cost > began + 2 * self.cost_error:
                yield Fault(
                    "stays",
                    f"from a fixed point of cost {began:.9g} it goes up to {self.real_cost:.9g}",
                    f"assert {cost_code(self.problem)} <= {began + 2 * self.cost_error:.9g}",
                )


def cost_code(problem: Problem) -> str:
    squares = "((X - np.asarray(centers, dtype=float)[labels]) ** 2)"
    return f"{squares}.sum()" if problem.weights is None else f"weights @ {squares}.sum(axis=1)"
