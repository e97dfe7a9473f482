"""Geometries and transforms by name: ours, and those that other packages add through entry points."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from kcsearch.errors import InputError
from kcsearch.space import geometries, transforms
from kcsearch.space.sites import Sites

FREE = "free"  # not a map of a cluster: refinement moves every point by itself
GEOMETRIES: dict[str, Any] = {
    "sites": Sites,
    "blobs": geometries.Blobs,
    "uniform": geometries.Uniform,
    "segments": geometries.Segments,
    "arcs": geometries.Arcs,
    "separated": geometries.Separated,
}
TRANSFORMS: dict[str, Any] = {
    "rotate": transforms.Rotate,
    "fold": transforms.Fold,
    "gravitational": transforms.Gravitational,
    "generalized-gravitational": transforms.GeneralizedGravitational,
    "monotone": transforms.Monotone,
}


def _find(kind: str, ours: dict[str, Any], group: str, name: str, *more: str) -> Any:
    if name in ours:
        return ours[name]()
    added = entry_points(group=group)
    if name not in added.names:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join([*ours, *more, *sorted(added.names)])}")
    return added[name].load()()


@cache
def geometry(name: str) -> geometries.Geometry:
    return _find("geometry", GEOMETRIES, "kcsearch.geometries", name)


@cache
def maps(name: str) -> tuple[transforms.Transform, ...]:
    """The maps of a name such as `fold+rotate`, in order. A last part `free` is not among them."""
    parts = name.split("+")
    if FREE in parts[:-1]:
        raise InputError(f"{FREE!r} must come last in the transform {name!r}")
    return tuple(_find("transform", TRANSFORMS, "kcsearch.transforms", part, FREE) for part in parts if part != FREE)


def only_d(transform: str) -> int | None:
    """The one dimension in which a transform works, if it is bound to one."""
    return next((part.only_d for part in maps(transform) if hasattr(part, "only_d")), None)


def parameters(names: tuple[str, ...], n: int, d: int, k: int) -> set[str]:
    """What these geometries, and the choice of a rival, ask a sampler for."""
    asked = {"leap", "border"}

    def ask(name: str, low: float, high: float) -> float:
        asked.add(name)
        return low

    for name in names:
        geometry(name).sample(n, d, k, ask, np.random.default_rng(0))
    return asked
