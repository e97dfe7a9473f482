"""Geometries and transforms by name: ours, and those that other packages add through entry points."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from kcsearch.errors import InputError
from kcsearch.space import geometries, transforms
from kcsearch.space.simplex import Simplex
from kcsearch.space.sites import Sites
from kcsearch.space.spread import Spread
from kcsearch.space.transforms import Motion, Transform

FREE = "free"  # not a map of a cluster: refinement moves every point by itself
GEOMETRIES: dict[str, Any] = {
    "simplex": Simplex,
    "sites": Sites,
    "spread": Spread,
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
RIVAL_PARAMETERS = ("leap", "border")  # what `fitting.pick_rival` asks for

AnyTransform = str | Transform | Motion


@cache
def geometry(name: str) -> geometries.Geometry:
    """The geometry of this name. Raises InputError if there is none."""
    return _find("geometry", GEOMETRIES, "kcsearch.geometries", name)


def maps(transform: AnyTransform) -> tuple[Any, ...]:
    """The maps of a name such as `fold+rotate`, in order, or a user's object alone. `free` is not among them."""
    return _named_maps(transform) if isinstance(transform, str) else (transform,)


def ends_free(transform: AnyTransform) -> bool:
    """Whether every point moves by itself once the maps are done."""
    return isinstance(transform, str) and transform.split("+")[-1] == FREE


def only_d(transform: AnyTransform) -> int | None:
    """The one dimension in which a transform works, if it is bound to one."""
    return next((part.only_d for part in maps(transform) if hasattr(part, "only_d")), None)


def parameters(families: tuple[str | geometries.Geometry, ...], n: int, d: int, k: int) -> set[str]:
    """What these geometries, and the choice of a rival, ask a sampler for."""
    asked = set(RIVAL_PARAMETERS)

    def ask(name: str, low: float, high: float) -> float:
        asked.add(name)
        return low

    for family in families:
        drawn = geometry(family) if isinstance(family, str) else family
        drawn.sample(n, d, k, ask, np.random.default_rng(0))
    return asked


@cache
def _named_maps(name: str) -> tuple[Any, ...]:
    parts = name.split("+")
    if FREE in parts[:-1]:
        raise InputError(f"{FREE!r} must come last in the transform {name!r}")
    found = tuple(_find("transform", TRANSFORMS, "kcsearch.transforms", part, FREE) for part in parts if part != FREE)
    if len(parts) > 1 and any(isinstance(part, Motion) for part in found):
        raise InputError(f"a transform that moves all the points at once cannot be a part of {name!r}")
    return found


def _find(kind: str, ours: dict[str, Any], group: str, name: str, *other_names: str) -> Any:
    if name in ours:
        return ours[name]()
    added = entry_points(group=group)
    if name not in added.names:
        names = [*ours, *other_names, *sorted(added.names)]
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(names)}")
    return added[name].load()()
