"""How a search scales: two Ray workers against one process, the driver's CPU and memory, and the time to resume.

Run it on a quiet machine. DB is an empty PostgreSQL database for the replay; the default is SQLite.
"""

import subprocess
import sys
import time
from functools import partial

import psutil

import kcsearch
from experiments.benchmarks.replay import FIRST_MEMORY, NAME, SPEC, command_line, journal_of, record, recording, replay
from kcsearch.engine.driver import Driver
from kcsearch.engine.executors import open_executor
from kcsearch.engine.schedule import trial_numbers


def scaling(folder, lead_in, seconds):
    """Both run the same trials, after `lead_in` batches, since a search's first ones must wait for each other."""
    search, first = partial(kcsearch.search, db=folder / "scaling.db"), trial_numbers(lead_in).start
    ray_start, alone_start = (search(name=name, workers=0, trials=first) for name in ("ray", "alone"))
    ray = search(name="ray", workers=2, timeout=seconds)
    alone = search(name="alone", workers=0, trials=ray.trials)
    rates = [(b.trials - a.trials) / (b.seconds - a.seconds) for a, b in ((alone_start, alone), (ray_start, ray))]
    print("| one process, trials/s | two Ray workers, trials/s | ratio |\n|---|---|---|")
    print(f"| {rates[0]:.1f} | {rates[1]:.1f} | {rates[1] / rates[0]:.2f} |\n", flush=True)


def replay_up_to(trials, db, executor, path):
    with journal_of(db) as journal:
        driver = Driver(journal, SPEC, FIRST_MEMORY, trials, None, task=partial(replay, path))
        start = time.process_time()  # of every thread, Ray's included
        driver.drive(executor)
        return time.process_time() - start


def driver_cost(db, path, sizes, span):
    batch = recording(path)
    trial_seconds = batch.seconds / len(batch.trials)
    print(f"Recorded: {len(batch.trials)} trials of {1000 * trial_seconds:.1f} ms, and {len(batch.cases)} cases.\n")
    print("| stored trials | driver CPU, ms per worker second | driver memory, MB |\n|---|---|---|")
    with open_executor(2, None) as executor:
        for size in sizes:
            replay_up_to(size, db, executor, path)
            cpu = replay_up_to(size + span, db, executor, path)
            memory = psutil.Process().memory_info().rss / 1e6
            print(f"| {size:,} | {1000 * cpu / (span * trial_seconds):.3f} | {memory:.0f} |", flush=True)


def resume(db):
    """From the start of the command to the end of its first new trial, and its summary."""
    stored = kcsearch.status(db, search=NAME)[0]["trials"]
    command = ["search", "--db", db, "--name", NAME, "--workers", "0", "--timeout", "0.1"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "kcsearch", *command], check=True, capture_output=True)
    print(f"\nResuming {stored:,} trials, searching for 0.1 s and ending took {time.perf_counter() - start:.1f} s.")


if __name__ == "__main__":
    arguments, folder = command_line(__doc__, "bench_driver")
    db = arguments.db or str(folder / "replay.db")
    if not arguments.db:
        scaling(folder, *((2, 2) if arguments.quick else (6, 40)))
    sizes, span = ((10**3, 10**4), 4000) if arguments.quick else ((10**3, 10**6), 100_000)
    driver_cost(db, record(folder, arguments.quick), sizes, span)
    resume(db)
