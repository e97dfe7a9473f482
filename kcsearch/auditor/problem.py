"""One input for the target: a few points, and a recipe that shifts, scales, pads or tiles them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import means

# The fields that vary a problem without changing its answer, with the names that findings give them.
VARIATIONS = {
    "copies": "tiling",
    "padding": "padding",
    "shift": "shift",
    "scale": "scale",
    "weights": "weights",
    "fortran": "layout",
    "refit": "refit",
    "dtype": "dtype",
}


class Arrays(NamedTuple):
    X: Floats
    init: Floats | None
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Problem:
    X: Floats  # (n, d), before the recipe
    k: int
    seed: int = 0
    init: Floats | None = None  # (k, d) starting centres
    start: Labels | None = None  # in place of `init`: start from the means of this partition
    restarts: int | None = None  # None leaves the target's default
    weights: Floats | None = None
    copies: int = 1  # of each row
    padding: tuple[int, int] = (0, 0)  # columns of ones on the left and on the right
    shift: int = 0
    scale: int = 0  # a power of two, which is exact
    dtype: str = "float64"
    fortran: bool = False
    refit: bool = False  # the target is given other points first
    patient: bool = False  # a library's documented limits on its work are lifted

    @cached_property
    def centers(self) -> Floats | None:
        """The starting centres, before the recipe."""
        return self.init if self.start is None else means(self.X, self.start, self.weights, self.k)

    @cached_property
    def variations(self) -> frozenset[str]:
        changed = {field for field in VARIATIONS if not self._is_default(field)}
        return frozenset(self.dtype if field == "dtype" else VARIATIONS[field] for field in changed)

    @property
    def traits(self) -> frozenset[str]:
        """What may set off a hang or a crash."""
        owners = range(self.k) if self.init is None else set(squared_distances(self.X, self.init).argmin(axis=1))
        return self.variations | ({"emptying"} if len(owners) < self.k else set())

    @property
    def size(self) -> int:
        """About the work of one iteration."""
        return len(self.X) * self.copies * (self.X.shape[1] + sum(self.padding)) * self.k

    def is_fair(self) -> bool:
        """Whether k clusters can come back. Libraries rightly disagree on what to do when they cannot."""
        filled = self.start is None or len(set(self.start.tolist())) == self.k
        return filled and 1 <= self.k <= len(np.unique(self.X.astype(self.dtype), axis=0))

    def code(self) -> str:
        """Python that builds the input. The audit runs this very text, so a printed test sees the same numbers."""
        lines = [f"X = {self._array_code(self.X, self.copies)}"]
        if self.centers is not None:
            lines.append(f"init = {self._array_code(self.centers, 1)}")
        if self.weights is not None:
            weights = f"np.array({plain(self.weights)}, dtype=np.{self.dtype})"
            lines.append(f"weights = {weights}" + (f".repeat({self.copies})" if self.copies > 1 else ""))
        lines.append(f"k, seed = {self.k}, {self.seed}")
        return "\n".join(lines + ([f"restarts = {self.restarts}"] if self.restarts else []))

    @cached_property
    def arrays(self) -> Arrays:
        names: dict[str, Any] = {"np": np}
        exec(self.code(), names)
        return Arrays(names["X"], names.get("init"), names.get("weights"))

    def to_json(self) -> dict[str, Any]:
        given = {field.name: getattr(self, field.name) for field in fields(self) if not self._is_default(field.name)}
        given |= {"seed": self.seed, "init": self.centers, "start": None}
        return {name: plain(v) if isinstance(v, np.ndarray) else v for name, v in given.items() if v is not None}

    def _is_default(self, field: str) -> bool:
        value = getattr(self, field)
        return not isinstance(value, np.ndarray) and value == getattr(Problem, field, ...)

    def _array_code(self, rows: Floats, copies: int) -> str:
        text = f"np.array({plain(rows)}, dtype=float)"
        if copies > 1:
            text += f".repeat({copies}, axis=0)"
        if any(self.padding):
            text = f"np.pad({text}, [(0, 0), {self.padding}], constant_values=1)"
        if self.shift:
            text = f"({text} + {self.shift})"
        if self.scale:
            text = f"({text} * 2.0**{self.scale})"
        if self.dtype != "float64":
            text += f".astype(np.{self.dtype})"
        return f"np.asfortranarray({text})" if self.fortran else text


def plain(values: Floats) -> list[Any]:
    """As nested lists, and as integers if all are."""
    return (values.astype(np.int64) if (values % 1 == 0).all() else values).tolist()


def squared_distances(X: Floats, centers: Floats) -> Floats:
    """(..., n, k), from the differences, which do not cancel."""
    differences = X[..., :, None, :] - centers[..., None, :, :]
    return np.einsum("...d,...d->...", differences, differences)
