"""The one place that sets Numba's options, and the key of its cache."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol, cast

import numba
import numpy as np

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (kcsearch[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _imported_files(file: Path) -> list[Path]:
    """The files of this package from which a file imports at its top level."""
    modules = []
    for module, names in _IMPORT.findall(file.read_text("utf-8")):
        modules.append(module)
        modules += [f"{module}.{name}" for name in re.findall(r"\w+", names)]  # a name may be a submodule
    stems = [_ROOT.joinpath(*module.split(".")) for module in modules]
    candidates = [stem.with_suffix(".py") for stem in stems] + [stem / "__init__.py" for stem in stems]
    return [candidate for candidate in candidates if candidate.is_file()]


@cache
def _source_digest(file: Path) -> str:
    """A hash of all the source that can reach a kernel: its own file, and what that imports, directly or not."""
    files = [file]
    for reached in files:
        files += [imported for imported in dict.fromkeys(_imported_files(reached)) if imported not in files]
    return hashlib.sha256(b"".join(reached.read_bytes() for reached in files)).hexdigest()


class Compiler(Protocol):
    """A decorator that keeps the signature of its function."""

    def __call__[F: Callable[..., Any]](self, function: F) -> F: ...


def _compiler(**options: Any) -> Compiler:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily[F: Callable[..., Any]](function: F) -> F:
        kernel = numba.njit(**options)(function)
        with suppress(RuntimeError):  # with no writable folder, every process compiles for itself
            kernel.enable_caching()
            # Numba's own key is the kernel's file alone. It would keep the machine code of a step, a constant or an
            # option that another file has since changed.
            kernel._cache._cache_file._source_stamp = _source_digest(Path(function.__code__.co_filename))
        return cast(F, kernel)

    return compile_lazily


_RELAXED = {"reassoc", "contract", "arcp", "nsz"}

# IEEE arithmetic in the order written: the only kind that a proof may use. Unset, it follows the first caller.
jit = _compiler(fastmath=False)
# The next two may reorder sums, so they serve only proposals. They must not use `**`: Numba compiles its helper once,
# for all kernels, with the options of the first.
fast = _compiler(fastmath=_RELAXED)
# A step of a hot loop. It cannot allocate, so arrays pass to it without reference counting, and it is always inlined.
step = _compiler(fastmath=_RELAXED, _nrt=False, forceinline=True, no_cpython_wrapper=True)

# Numba compiles a function once for each type of its arguments, and a literal has a type of its own. These give one.
index: Callable[[Any], int] = cast(Any, np.int64)
flag: Callable[[Any], bool] = cast(Any, np.bool_)
