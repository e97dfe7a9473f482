"""Queries on a million cases: the time of each command, process start included, and its peak memory.

Run it on a quiet machine with 5 GB of free disk. DB is an empty PostgreSQL database; the default is SQLite.
"""

import shlex
import statistics
from itertools import count, takewhile

import kcsearch
from experiments.benchmarks.commands import measure
from experiments.benchmarks.replay import NAME, SPEC, command_line, journal_of, record, replay
from kcsearch.engine.plan import Assignment
from kcsearch.engine.schedule import trial_numbers

QUICK_COMMANDS = [
    "list",
    "list --verdict consistent",
    "list --sort strength",
    "list --sort spacing --min-spacing 0.01",
    "list --sort hit_rate --verdict violation",
    f"list --search {NAME} -d 2 --min-gamma 1",
    "list -n 9999",  # nothing matches, so every case is looked at
    "list --transform monotone --sort gamma",
    "show {id}",
]
LONG_COMMANDS = ["records", "status", "export", "report -o /dev/null"]


def fill(db, path, cases):
    with journal_of(db) as journal:
        for number in takewhile(lambda number: trial_numbers(number).start < cases, count()):
            assignment = Assignment(number, len(trial_numbers(number)), None)
            journal.write(replay(path, SPEC, assignment, None, case_per_trial=True), number)
        if "://" in db:  # as autovacuum would within a minute
            journal.transact(lambda connection: connection.exec_driver_sql("ANALYZE"))


if __name__ == "__main__":
    arguments, folder = command_line(__doc__, "bench_store")
    db = arguments.db or str(folder / "cases.db")
    fill(db, record(folder, arguments.quick), 5000 if arguments.quick else 10**6)
    (stored,) = kcsearch.sql("SELECT count(*) AS cases, max(id) AS id FROM cases", db)
    print(f"| command, on {stored['cases']:,} cases | median seconds | peak MB |\n|---|---|---|")
    for command in QUICK_COMMANDS + LONG_COMMANDS:
        repeats = 1 if arguments.quick or command in LONG_COMMANDS else 3
        seconds, peaks, _ = zip(
            *(measure(f"{command.format_map(stored)} --db {shlex.quote(db)}") for _ in range(repeats)), strict=True
        )
        print(f"| `{command.format(id='ID')}` | {statistics.median(seconds):.2f} | {max(peaks):.0f} |", flush=True)
