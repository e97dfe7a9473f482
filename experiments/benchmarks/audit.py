"""How many faults the audit and the harvested pytest file catch, their false alarms, and their time.

From the repository's root: python -m experiments.benchmarks.audit. By default it takes the unseen faults, and tries one
sound style on 20 seeds and the others on one.
"""

import argparse
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import kcsearch
from tests.auditor import bounds_slips, design_slips, option_slips, slips, unseen_slips
from tests.auditor.in_process import all_groups, first_fault, subject_of

SEEDS = 20


def file_fails(path, target):
    environment = os.environ | {"KMEANS": target, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, "-m", "pytest", "-xq", path.name]
    code = subprocess.run(command, env=environment, cwd=path.parent, capture_output=True).returncode
    assert code in (0, 1), f"pytest ended with {code}"
    return code == 1


def audit_fails(target):
    return not kcsearch.audit(target, fail_fast=True).passed


def show_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def show_header(*names):
    print()
    show_row(*names)
    show_row(*["---"] * len(names))


def show_catches(module, path):
    for tool, fails in (("audit", audit_fails), ("file", lambda target: file_fails(path, target))):
        missed = [name for name in module.SLIPS if not fails(f"{module.__name__}:{name}")]
        show_row(module.__name__, tool, f"{len(module.SLIPS) - len(missed)} of {len(module.SLIPS)}", ", ".join(missed))


def show_alarms(module, is_full):
    """In one process, since the audit and the file run these same checks."""
    groups = all_groups()
    runs = []
    for place, name in enumerate(module.STYLES):
        subject = subject_of(getattr(module, name))
        seeds = range(SEEDS if is_full or place == 0 else 1)
        runs += [(name, seed, first_fault(subject, groups, seed)) for seed in seeds]
    alarms = [run for run in runs if run[-1]]
    show_row(module.__name__, len(module.STYLES), len(runs), alarms or "none")


def show_times(path):
    for tool, run in (("audit", kcsearch.audit), ("file", lambda target: file_fails(path, target))):
        for target in ("sklearn", f"{option_slips.__name__}:full"):
            began = time.perf_counter()
            run(target)
            show_row(target, tool, f"{time.perf_counter() - began:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="every set of faults, and every style on 20 seeds")
    is_full = parser.parse_args().full
    modules = [unseen_slips, slips, design_slips, option_slips, bounds_slips] if is_full else [unseen_slips]
    with TemporaryDirectory() as folder:
        path = kcsearch.write_fixtures(kcsearch.corpus(), folder)
        show_header("target", "tool", "seconds")
        show_times(path)
        show_header("slips", "tool", "caught", "missed")
        for module in modules:
            show_catches(module, path)
    show_header("module", "sound styles", "runs", "alarms")
    for module in modules:
        show_alarms(module, is_full)


if __name__ == "__main__":
    main()
