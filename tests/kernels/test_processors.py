import os
import subprocess
import sys
from pathlib import Path


def test_the_kernels_are_right_without_wide_vectors(tmp_path):
    # LLVM rewrites them differently for the oldest processor of this family.
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-qx", Path(__file__).with_name("test_kmeans.py")]
    run = subprocess.run(command, env=os.environ | generic, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
