import ast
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
