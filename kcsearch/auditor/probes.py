"""Ways to put one problem to the target: once, twice, with several seeds, or with few and many restarts."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kcsearch.arrays import Floats
from kcsearch.auditor.checks import Fault, Habits, cost_code, faults
from kcsearch.auditor.problem import Problem, squared_distances
from kcsearch.auditor.reference import every_start
from kcsearch.auditor.runner import Runner
from kcsearch.auditor.targets import OTHER_ROWS
from kcsearch.auditor.worker import Outcome

Probe = Callable[[Problem], Iterator[Fault]]

CLEARLY = 1.001  # one cost is worse than another only past this factor, which is above rounding and stopping
# If WINS of SINGLES single runs beat a result, then MANY restarts miss them all by chance less than once in a million.
FEW, MANY, SINGLES, WINS = 12, 128, 12, 5
REPEATS = 100  # in the printed test, as a small input may repeat by chance
PAIRS = np.array([[0.0], [1], [63], [64]])


class Probes:
    def __init__(self, run: Runner) -> None:
        self.run = run
        if run.target.estimator and not self._takes_centers():
            del run.target.keywords["init"]
        single = self._error(PAIRS) == 0 and 1e-9 < self._error(PAIRS * 1.01 + 0.1) < 1e-3
        stranded = Problem(PAIRS, 2, init=np.array([[0.0], [999]]))
        self.habits = Habits(single, run.target.takes(stranded) and 999 in np.ravel(run(stranded).centers))

    def _takes_centers(self) -> bool:
        """False for an estimator whose `init` names a method and nothing else."""
        started = Problem(PAIRS, 2, init=PAIRS[::2])
        refused = self.run.target.takes(started) and self.run(started).message.startswith(("ValueError", "InvalidPar"))
        return not refused or self.run(Problem(PAIRS, 2)).failure is not None

    def _error(self, points: Floats) -> float:
        """In two plain means. Float32 makes none if it holds the points, and a telling one if it does not."""
        problem = Problem(points + 1024, 2, start=np.array([0, 0, 1, 1]))
        centers = self.run(problem if self.run.target.takes(problem) else replace(problem, start=None)).centers
        if np.shape(centers) != (2, 1):
            return np.inf
        return float(np.abs(np.sort(centers, axis=0) - problem.centers).max())

    def once(self, problem: Problem) -> Iterator[Fault]:
        return faults(problem, self.run(problem), self.habits)

    def twice(self, problem: Problem) -> Iterator[Fault]:
        first = self.run(problem)
        self.run(replace(problem, X=problem.X[::-1] / 2 + 1))  # as OTHER_ROWS
        second = self.run(problem)
        if self._usable(problem, first) and self._usable(problem, second):
            pairs = set(zip(first.labels.tolist(), second.labels.tolist(), strict=True))
            if not len(pairs) == len(set(first.labels)) == len(set(second.labels)):
                yield Fault(
                    "repeat",
                    f"two calls with seed {problem.seed} give two partitions",
                    before=f"runs = []\nfor X in [X, {OTHER_ROWS}] * {REPEATS}:",
                    inside="runs.append(np.equal.outer(labels, labels))",
                    after="assert all((run == runs[0]).all() for run in runs[::2])",
                )

    def reseeded(self, problem: Problem) -> Iterator[Fault]:
        """With a cluster for each point, the labels show the order in which the seeding drew the rows.

        A deterministic seeding may ignore the seed. It starts at an end of the rows, in the middle, or at a point that
        the data decide. Only a generator with a fixed seed starts at the same odd row whatever the points are.
        """
        n = len(problem.X)
        runs = [replace(problem, seed=turn, X=np.roll(problem.X, turn, axis=0)) for turn in range(6)]
        firsts = {tuple(np.flatnonzero(self.run(run).labels == 0)) for run in runs}
        if (
            problem.k == n
            and len(firsts) == 1
            and firsts <= {(row,) for row in range(1, n - 1) if abs(2 * row - n) > 2}
        ):
            yield Fault(
                "seed",
                f"it starts from row {firsts.pop()[0]} whatever the seed and the points are: is the seed ignored?",
                before="firsts = set()\nfor seed in range(20):",
                inside="firsts.add(list(labels).index(0))",
                after="assert len(firsts) > 1",
            )

    def restarted(self, problem: Problem) -> Iterator[Fault]:
        """More restarts must not lose to single runs. Each stage is run only if the cheaper one before it suspects."""
        few = self.cost(replace(problem, restarts=FEW))
        if problem.k != 2 or not few > CLEARLY * every_start(problem.X[None]).costs.min():
            return
        singles = [self._sums(replace(problem, restarts=1, seed=seed)) for seed in range(SINGLES)]
        common, common_length = singles[np.argsort([cost for cost, _ in singles])[WINS - 1]]
        if not few > CLEARLY * common:
            return
        many, length = self._sums(problem)
        # Where the plain distances tie, a target that ranks by them fails only by luck, and the example would mislead.
        if many > CLEARLY * common and not np.isclose(length, common_length):
            yield Fault(
                "restarts",
                f"{MANY} restarts give cost {many:.9g}, but {WINS} of {SINGLES} single runs reach {common:.9g}",
                before=f"costs = []\nfor restarts, seed in [(restarts, seed)] + [(1, s) for s in range({SINGLES})]:",
                inside=f"costs.append({cost_code(problem)})",
                after=f"assert costs[0] <= {CLEARLY} * min(costs[1:])",
            )

    def cost(self, problem: Problem) -> float:
        """Of the centres that come back, whatever is reported; NaN, which fails every comparison, if there are none."""
        return self._sums(problem)[0]

    def _sums(self, problem: Problem) -> tuple[float, float]:
        outcome = self.run(problem)
        if not self._usable(problem, outcome):
            return np.nan, np.nan
        squares = squared_distances(problem.arrays.X, outcome.centers).min(axis=1)
        return float(squares.sum()), float(np.sqrt(squares).sum())

    @staticmethod
    def _usable(problem: Problem, outcome: Outcome) -> bool:
        n, d = problem.arrays.X.shape
        return np.shape(outcome.centers) == (problem.k, d) and np.shape(outcome.labels) == (n,)
