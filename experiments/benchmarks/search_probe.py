"""Runs searches on one core, and prints when each proved which violations. It works with release 0.2.0 too.

Each line of standard input holds the JSON of one run: `search`, the arguments; `seconds`, its CPU time; and perhaps
`enough`, a value of the objective at which it stops. Each line of output holds the run's `rises`, its `summary`, and
in `stored` the cell and the points moved of each violation in its database.
"""

import json
import signal
import sys
import time
from tempfile import TemporaryDirectory

import kcsearch


class Run:
    """Watches one search. Releases report their cases at different intervals, so it times each proof itself."""

    def __init__(self, search, seconds, enough=float("inf")):
        self.search = search
        self.seconds = seconds
        self.enough = enough
        self.rises = []  # CPU seconds, the value of the objective, and the cell
        self.best = {}
        self.started = time.process_time()

    def proven(self, case):
        if case.verdict != "violation" or (isinstance(self.search["n"], int) and case.n != self.search["n"]):
            return
        value = getattr(case, self.search.get("objective", "moved")) or 0  # a measure is None until it is taken
        cell = case.n, case.d, case.k
        elapsed = time.process_time() - self.started
        if value > self.best.get(cell, 0) and elapsed <= self.seconds and self.is_wanted(case):
            self.best[cell] = value
            self.rises.append((elapsed, value, cell))

    def is_wanted(self, case):
        return all(kcsearch.Bound.parse(bound).holds(case) for bound in self.search.get("where", ()))

    def note(self, message):
        pass

    def update(self, progress):
        """It may be called from another thread, so it stops the search as Ctrl-C does."""
        if time.process_time() - self.started > self.seconds or max(self.best.values(), default=0) >= self.enough:
            self.update = lambda progress: None
            signal.raise_signal(signal.SIGINT)


def main():
    make_case = kcsearch.Case.__init__
    run = None

    def make_and_report(case, *fields, **named):
        make_case(case, *fields, **named)
        if run and case.geometry is None:  # a case that is read from the database has one
            run.proven(case)

    kcsearch.Case.__init__ = make_and_report
    with TemporaryDirectory() as folder:
        common = {"db": f"{folder}/probe.db", "workers": 0}
        kcsearch.search(**common, trials=16)  # loads the kernels, and makes the tables
        for number, line in enumerate(sys.stdin):
            run = Run(**json.loads(line))
            try:
                kcsearch.search(**common, **run.search, name=str(number), trials=10**9, watcher=run)
            except KeyboardInterrupt as stop:
                if not hasattr(stop, "summary"):
                    raise
                cases = kcsearch.cases(common["db"], search=str(number), verdict="violation")
                stored = [(case.n, case.d, case.k, case.moved) for case in cases]
                print(json.dumps({"rises": run.rises, "summary": vars(stop.summary), "stored": stored}), flush=True)


if __name__ == "__main__":
    main()
