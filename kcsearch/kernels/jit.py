"""The one place that sets Numba's options."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[F], F]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily(function: F) -> F:
        kernel = numba.njit(**options)(function)
        with suppress(RuntimeError):  # with no writable folder, every process compiles for itself
            kernel.enable_caching()
        return cast(F, kernel)

    return compile_lazily


# IEEE arithmetic in the order written: the only kind that a proof may use. Unset, it follows the first caller.
jit = _compiler(fastmath=False)
# The next two must not use `**`: Numba compiles its helper once, for all kernels, with the options of the first.
fast = _compiler(fastmath={"reassoc", "contract", "arcp", "nsz"})  # may reorder sums: only for proposals
# A step of a hot loop. It cannot allocate, so arrays pass to it without reference counting, and it is always inlined.
step = _compiler(fastmath={"reassoc", "contract", "arcp", "nsz"}, _nrt=False, forceinline=True, no_cpython_wrapper=True)

# Numba compiles a function once for each type of its arguments, and a literal has a type of its own. These give one.
index: Callable[[Any], int] = cast(Any, np.int64)
flag: Callable[[Any], bool] = cast(Any, np.bool_)
