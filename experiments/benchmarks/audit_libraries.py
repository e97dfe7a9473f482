"""Audits real libraries, through the glue in experiments/libraries. Those that are not installed are passed over.

Run it from a folder whose node_modules has the npm libraries. By default it takes sklearn, scipy and faiss.
"""

import argparse
import os
import shlex
import shutil
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import kcsearch

GLUE = Path(__file__).resolve().parents[1] / "libraries"
NODE = f"exec:node {shlex.quote(str(GLUE / 'glue.mjs'))}"
# For each library: the target, the module that it needs, and its nature.
LIBRARIES = {
    "sklearn": ("sklearn", "sklearn", ""),
    "scipy": ("scipy", "scipy", ""),
    "faiss": ("faiss", "faiss", ""),
    "minibatch": ("sklearn.cluster:MiniBatchKMeans", "sklearn", ""),
    "bisecting": ("sklearn.cluster:BisectingKMeans", "sklearn", ""),
    "kmeans2": ("glue:scipy_kmeans2", "scipy", "keeps-empty"),
    "mlpack": ("glue:mlpack", "mlpack", ""),
    "opencv": ("glue:opencv", "cv2", ""),
    "biopython": ("glue:biopython", "Bio", ""),
    "bkmeans": ("bkmeans:BKMeans", "bkmeans", ""),
    "tslearn": ("tslearn.clustering:TimeSeriesKMeans", "tslearn", "absolute-tolerance"),
    "flspp": ("flspp:FLSpp", "flspp", ""),
    "ckwrap": ("glue:ckwrap", "ckwrap", "exact, one-dimension"),
    "kmeans1d": ("glue:kmeans1d", "kmeans1d", "exact, one-dimension"),
    "fast1dkmeans": ("glue:fast1dkmeans", "fast1dkmeans", "exact, one-dimension"),
    "ckmeans": ("glue:ckmeans", "ckmeans", "exact, one-dimension"),
    "skmeans": (f"{NODE} skmeans", None, "no-seed"),
    "ml-kmeans": (f"{NODE} ml-kmeans", None, "absolute-tolerance"),
    "simple-statistics": (f"{NODE} simple-statistics", None, "exact, one-dimension"),
    "R": (f"exec:Rscript {shlex.quote(str(GLUE / 'glue.R'))}", None, ""),
}


def is_installed(name, module):
    if module:
        return find_spec(module) is not None
    return shutil.which("Rscript") is not None if name == "R" else Path("node_modules", name).exists()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(LIBRARIES)[:3], help=f"all, or some of {', '.join(LIBRARIES)}")
    parser.add_argument("--tests", action="store_true", help="print each finding's test too")
    arguments = parser.parse_args()
    sys.path.append(str(GLUE))
    for name in LIBRARIES if arguments.names == ["all"] else arguments.names:
        target, module, nature = LIBRARIES[name]
        if not is_installed(name, module):
            print(f"{name}: not installed")
            continue
        began = time.perf_counter()
        cpu = sum(os.times()[:4])
        report = kcsearch.audit(target, nature=nature)
        seconds = f"{time.perf_counter() - began:.1f} s, {sum(os.times()[:4]) - cpu:.1f} s of CPU"
        rates = ", ".join(f"{kind} {rate.hits}/{rate.runs}" for kind, rate in report.optimum.items())
        print(f"{name}: {len(report.broken)} broken in {report.calls:,} calls, {seconds}; {rates}")
        for finding in report.broken:
            print(f"  {finding.id}: {finding.fault.message}\n      {str(finding.example.to_json())[:200]}")
            if arguments.tests:
                print(finding.test)
        print("  excused:", *(finding.id for finding in report.documented + report.tolerated), flush=True)


if __name__ == "__main__":
    main()
