"""Every command on a usual input and on one ten times as large: seconds with start-up, and peak memory."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import psutil

import kcsearch
from experiments.paper import experiment, print_table

# {n} is 1,000 points or 10,000, and {m} is 20 or 200 of whatever the command counts.
COMMANDS = [
    "solve before.csv -k 3",
    "solve before.csv -k 3 --certificate proof.jsonl",
    "check before.csv after.csv -k 3",
    "clusterability before.csv --labels labels.csv",
    "search -n 40 -k 3 --trials {m} --workers 0",
    "search -n {n} -k 3 --trials 20 --workers 0 --db large.db",
    "search -n 40 -k 2 --where 'spacing>=0.03' --trials {m} --workers 0 --db where.db",
    "search --from large.db -k 4 --trials 20 --workers 0 --db from.db",
    "search --data before.csv -k 3 --trials 8 --workers 0 --db data.db",
    "list",
    "list --format latex",
    "records",
    "status",
    "sql 'SELECT * FROM trials'",
    "export -o cases.jsonl",
    "export -o certified.jsonl --checker check.py",
    "verify cases.jsonl",
    "import cases.jsonl --db other.db",
    "show {id} --plot case.png --db large.db",
    "show {id} --plot case.pdf --style plain --csv points --db large.db",
    "shrink {id} --db large.db",
    "shrink {id} --where 'share>=0.5' --db large.db",
    "prove --workers 0",
    "report -o report.html",
    "harvest -o fixtures --limit {m}",
    "generate -n {n}00 -d 2 -k 10 -o generated",
]
ONCE = [
    "--help",
    "harvest --shipped -o shipped",
    "claims",
    *(f"audit {name}" for name in ("sklearn", "scipy", "faiss")),
]


def measure(command, keep_output=False):
    """Seconds, peak MB and the output. The peak is sampled, since a child's own figure starts from its parent's."""
    start, peak, words = time.perf_counter(), 0, [sys.executable, "-m", "kcsearch", *shlex.split(command)]
    with TemporaryFile() if keep_output else Path(os.devnull).open("r+b") as output:
        process = psutil.Popen(words, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        answers = (0, 1, 3) if command.startswith("audit") else (0, 3)  # a fault was found, or nothing was decided
        if process.returncode not in answers:
            sys.exit(f"`{command}` failed")
        output.seek(0)
        return time.perf_counter() - start, peak / 1e6, output.read()


def cell(command):
    return "{:.1f} s, {:.0f} MB".format(*measure(command))


def column(n, m):
    rng, labels = np.random.default_rng(1), np.arange(n) % 3
    centers, noise = np.array([[0, 0], [6, 1], [2, 7]])[labels], rng.normal(size=(n, 2))
    np.savetxt("before.csv", centers + noise, "%.4f", ",")
    np.savetxt("after.csv", 3 * centers + noise.round(4) / 2, "%.5f", ",")
    np.savetxt("labels.csv", labels, "%d")
    for command in COMMANDS:
        best = kcsearch.list_cases("large.db", limit=1)[0]["id"] if "{id}" in command else None
        yield cell(command.format(n=n, m=m, id=best))


@experiment
def main(quick, out):
    rows = [{"command": f"`{command}`"} for command in COMMANDS]
    for n, m in [(30, 8)] if quick else [(1000, 20), (10_000, 200)]:
        with TemporaryDirectory() as folder, chdir(folder):
            for row, text in zip(rows, column(n, m), strict=True):
                row[f"n = {n:,}, m = {m}"] = text
    print_table(rows)
    with TemporaryDirectory() as folder, chdir(folder):
        print_table([{"command": f"`{command}`", "takes": cell(command)} for command in ONCE[: 1 if quick else None]])


if __name__ == "__main__":
    main()
