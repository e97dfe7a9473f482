import ast
import shutil
import subprocess
import sys
from pathlib import Path

import kcsearch
from kcsearch.kernels.jit import fast, jit


def test_a_strict_kernel_stays_strict_when_a_fast_one_calls_it_first():
    @jit
    def rounding_error(a, b):
        return (a + b) - a - b

    @fast
    def caller(a, b):
        return rounding_error(a, b)

    caller(1e17, 1.0)
    assert rounding_error(1e17, 1.0) == -1.0


def test_no_fast_kernel_shares_the_helper_for_powers():
    trees = [ast.parse(path.read_text("utf-8")) for path in Path(kcsearch.__file__).parent.rglob("*.py")]
    functions = [node for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef)]
    kernels = [node for node in functions if {"fast", "step"} & set(map(ast.unparse, node.decorator_list))]
    nodes = [node for kernel in kernels for node in ast.walk(kernel) if isinstance(node, ast.BinOp)]
    powers = [node for node in nodes if isinstance(node.op, ast.Pow) and not isinstance(node.left, ast.Constant)]
    assert kernels and not list(map(ast.unparse, powers))


def test_a_change_in_an_imported_file_reaches_a_cached_kernel(tmp_path):
    package = tmp_path / "kcsearch"
    (package / "kernels").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(Path(kcsearch.__file__).parent / "kernels" / "jit.py", package / "kernels")
    (package / "middle.py").write_text("from kcsearch.constants import VALUE\n")
    (package / "top.py").write_text(
        "from kcsearch import middle\nfrom kcsearch.kernels.jit import jit\n@jit\ndef f(): return middle.VALUE\n"
    )

    def result_and_cache_hits(value):
        (package / "constants.py").write_text(f"VALUE = {value}\n")
        code = "from kcsearch.top import f; print(f(), len(f.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True).split()

    assert [result_and_cache_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
