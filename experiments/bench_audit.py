"""Times the audit, the harvest and the generators: python experiments/bench_audit.py [--quick]"""

import argparse
import subprocess
import sys
import time
from tempfile import TemporaryDirectory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    commands = ["harvest --shipped", f"generate -n {10**4 if quick else 10**6} -d 2 -k 10"]
    if not quick:
        commands += [f"audit {target}" for target in ("sklearn", "scipy", "faiss", "kcsearch")]
        commands += ["search -n 6:16 -d 1:3 -k 2:4 --trials 60 --workers 0", "harvest"]
    print("| command | seconds, with start-up |\n|---|---|")
    with TemporaryDirectory() as folder:
        for command in commands:
            began = time.perf_counter()
            done = subprocess.run([sys.executable, "-m", "kcsearch", *command.split()], cwd=folder, capture_output=True)
            if done.returncode > 1:  # 1 is an audit that found something
                sys.exit(done.stderr.decode())
            print(f"| `kcsearch {command}` | {time.perf_counter() - began:.1f} |", flush=True)


if __name__ == "__main__":
    main()
