"""All that decides which cases a search finds."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from kcsearch.engine.definitions import Definition, Role, define
from kcsearch.engine.objectives import OBJECTIVES, Objective, own_objective
from kcsearch.errors import InputError
from kcsearch.measures.hypothesis import Bound, Hypothesis, Where, as_hypotheses
from kcsearch.points import READING_KEYS, PointsLike, read_points
from kcsearch.space import families

# The Γ check of one case takes n²·d steps, and refinement holds every rival on every pair of about 4k sites.
LIMITS = {"n": (3, 20_000), "d": (1, 64), "k": (2, 16)}
TRANSFORMS = ("free", "rotate", "fold", "fold+rotate", "gravitational", "generalized-gravitational", "monotone")
# Release 0.2 had no such fields. They count only where they are set, so that its searches keep their names and resume.
_SET_ONLY = ("listed", "where", "extra_dimensions", "definitions")
_ON_MOVED = ("moved>=", "share>=", "strength>=")
_METHODS = {"geometry": ("sample",), "transform": ("apply", "move")}


def _ends(value: Any) -> Any:
    """The lowest and highest of a number, a text "LOW:HIGH" or a pair."""
    parts = value.split(":") if isinstance(value, str) else _as_list(value)
    return [*parts, *parts] if len(parts) == 1 else parts


Range = Annotated[tuple[int, int], BeforeValidator(_ends)]


class Data(BaseModel, frozen=True):
    """The user's points, exactly: `integers` × `scale`."""

    integers: tuple[tuple[int, ...], ...]
    scale: str
    names: tuple[str, ...] | None = Field(default=None, exclude=True)  # they change no result, so not the name either


class Spec(BaseModel, frozen=True, extra="forbid"):
    """A checked spec: see `make_spec`. A user's own object stands in it under a name, which `definitions` explains."""

    n: Range = (8, 40)
    d: Range = (2, 2)
    k: Range = (2, 3)
    objective: str = "moved"
    geometry: tuple[str, ...] = ()  # empty: all of ours
    transform: tuple[str, ...] = ()
    fixed: dict[str, Annotated[float, Field(allow_inf_nan=False)]] = {}  # parameters that the sampler does not choose
    sampler: Literal["tpe", "random"] = "tpe"
    seed: int = Field(default=0, ge=0)
    data: Data | None = None
    listed: dict[str, tuple[int, ...]] = {}  # the values of n, d or k, where they are not the whole range
    where: tuple[str, ...] = ()
    extra_dimensions: int = Field(default=0, ge=0, le=LIMITS["d"][1])
    definitions: tuple[Definition, ...] = ()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for name, (least, most) in LIMITS.items():
            low, high = getattr(self, name)
            if not least <= low <= high <= most:
                shown = low if low == high else f"{low}:{high}"
                raise ValueError(f"{name} must be a number or a rising range from {least} to {most:,}, not {shown}")
        if self.k[0] >= self.n[1]:
            raise ValueError(f"k={self.k[0]} must be below the number of points, {self.n[1]}")
        return self

    def stored(self) -> dict[str, Any]:
        """The spec as the database holds it. A search resumes only if this is the same."""
        return self.model_dump(mode="json", exclude=self._unset())

    def digest(self, *more: str) -> str:
        """A short hash of the stored spec, and of any further texts."""
        text = self.model_dump_json(exclude=self._unset()) + "".join(more)
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]

    def values(self, name: str) -> Sequence[int]:
        """What n, d or k can be."""
        low, high = getattr(self, name)
        return self.listed.get(name, range(low, high + 1))

    def geometries(self) -> tuple[str, ...]:
        """The names of the geometries that trials choose from."""
        if self.data:
            return ("data",)
        if self.geometry:
            return tuple(dict.fromkeys(self.geometry))
        # Single points move the most, but they make the worst α, γ and spacing. A line has no room for them.
        only_moved = self.load_objective().aim == "moved" and all(name.startswith(_ON_MOVED) for name in self.where)
        has_simplex = only_moved and self.d[1] > 1
        return tuple(name for name in families.GEOMETRIES if has_simplex or name != "simplex")

    def transforms(self) -> tuple[str, ...]:
        """The names of the transforms that trials choose from."""
        return tuple(dict.fromkeys(self.transform or filter(self.allows, TRANSFORMS)))

    def allows(self, transform: str) -> bool:
        """Whether a transform works in some dimension of the search."""
        only_d = families.only_d(self.load_transform(transform))
        return only_d is None or only_d in self.values("d")

    def load_objective(self) -> Objective:
        own = self._own("objective", self.objective)
        return OBJECTIVES[self.objective] if own is None else own_objective(own)

    def load_hypotheses(self) -> dict[str, Hypothesis]:
        """The hypotheses by their names."""
        own = {name: self._own("where", name) for name in self.where}
        return {name: Bound.parse(name) if thing is None else thing for name, thing in own.items()}

    def load_geometry(self, name: str) -> Any:
        own = self._own("geometry", name)
        return families.geometry(name) if own is None else own

    def load_transform(self, name: str) -> families.AnyTransform:
        own = self._own("transform", name)
        return name if own is None else own

    def _own(self, role: Role, name: str) -> Any:
        return next((each.load() for each in self.definitions if (each.role, each.name) == (role, name)), None)

    def _unset(self) -> set[str]:
        return {name for name in _SET_ONLY if not getattr(self, name)}


def make_spec(*, data: PointsLike | None = None, where: Where = None, **fields: Any) -> Spec:
    """The spec for the arguments of `search`. `data` is read here, and sets n and d.

    Raises
    ------
    InputError
        If any of them is wrong.
    """
    reading = {key: fields.pop(key) for key in READING_KEYS if key in fields}
    if unknown := fields.keys() - (Spec.model_fields.keys() - {"listed", "definitions"}):
        raise InputError(f"unknown key {min(unknown)!r}; `kcsearch search --help` lists the settings")
    if reading and data is None:
        raise InputError(f"{min(reading)} is for reading data, but no data is given")
    transforms = _as_list(fields.get("transform", ()))
    if data is None and any(families.only_d(transform) == 1 for transform in transforms):
        fields.setdefault("d", 1)
    fields |= _listed(fields)
    fields |= _names(fields, as_hypotheses(where))
    if data is not None:
        fields |= _data_fields(data, reading, fields)
    try:
        spec = Spec(**fields)
    except ValidationError as error:
        raise plain_error(error) from None
    _check_families(spec)
    return spec


def plain_error(error: ValidationError) -> InputError:
    """The first fault that pydantic found, in one line."""
    fault = error.errors()[0]
    cause = fault["msg"].removeprefix("Value error, ")
    return InputError(f"{fault['loc'][0]}: {cause}, not {fault['input']!r:.80}" if fault["loc"] else cause)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _listed(fields: dict[str, Any]) -> dict[str, Any]:
    """A list, a set or a `range` of sizes means just those. A tuple holds the two ends of a range."""
    changes: dict[str, Any] = {"listed": {}}
    for name in LIMITS:
        given = fields.get(name)
        if not isinstance(given, list | set | range):
            continue
        if not 0 < len(given) <= LIMITS[name][1] or not all(hasattr(size, "__index__") for size in given):
            raise InputError(f"a list of values for {name} must hold whole numbers, not {given!r:.80}")
        sizes = sorted({int(size) for size in given})
        changes[name] = sizes[0], sizes[-1]
        if len(sizes) <= sizes[-1] - sizes[0]:
            changes["listed"][name] = sizes
    return changes


def _names(fields: dict[str, Any], hypotheses: tuple[Hypothesis, ...]) -> dict[str, Any]:
    """The fields that may hold a user's objects, with names in their place, and the definitions of those."""
    definitions: list[Definition] = []

    def name_of(role: Role, thing: Any) -> str:
        if isinstance(thing, str) or type(thing) is Bound:
            return str(thing)
        _check_object(role, thing)
        name = str(getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__)).strip("<>")
        taken = {*OBJECTIVES, *families.GEOMETRIES, *TRANSFORMS, *(each.name for each in definitions)}
        if name in taken:
            name = f"{name}-{len(definitions) + 1}"
        definitions.append(define(role, name, thing))
        return name

    objective = fields.get("objective", "moved")
    if isinstance(objective, str) and objective not in OBJECTIVES:
        raise InputError(f"unknown objective {objective!r}; choose from {', '.join(OBJECTIVES)}")
    return {
        "objective": name_of("objective", objective),
        "geometry": [name_of("geometry", thing) for thing in _as_list(fields.get("geometry", ()))],
        "transform": [name_of("transform", thing) for thing in _as_list(fields.get("transform", ()))],
        "where": sorted({name_of("where", thing) for thing in hypotheses}),
        "definitions": definitions,
    }


def _check_object(role: Role, thing: Any) -> None:
    if isinstance(thing, type):
        raise InputError(f"give an instance of {thing.__name__} as the {role}, not the class")
    if role == "objective":
        own_objective(thing)
    elif role in _METHODS and not any(hasattr(thing, method) for method in _METHODS[role]):
        raise InputError(f"a {role} is a name, or has a method {' or '.join(_METHODS[role])}; not {thing!r:.80}")


def _check_families(spec: Spec) -> None:
    geometries = () if spec.data else tuple(spec.load_geometry(name) for name in spec.geometries())
    transforms = {name: spec.load_transform(name) for name in spec.transform}
    for name, transform in transforms.items():
        if not spec.allows(name):
            raise InputError(f"the transform {name} works only at d={families.only_d(transform)}")
    if spec.fixed:
        known = families.parameters(geometries, spec.n[1], spec.d[1], min(spec.k[1], spec.n[1] - 1))
        if unknown := spec.fixed.keys() - known:
            raise InputError(f"no parameter {min(unknown)!r} to fix; this search has {', '.join(sorted(known))}")
    if spec.data and (distinct := len(set(spec.data.integers))) <= spec.k[1]:
        raise InputError(f"k={spec.k[1]} must be below the number of distinct points, {distinct}")


def _data_fields(data: PointsLike, reading: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    if "k" not in fields or len(set(map(str, _ends(fields["k"])))) != 1:
        raise InputError("a search of your own data needs one k")
    objectives = [name for name, objective in OBJECTIVES.items() if objective.takes_own_data]
    if fields["geometry"] or fields["objective"] not in objectives:
        raise InputError(f"a search of your own data takes no geometry, and the objective {' or '.join(objectives)}")
    points = read_points(data, **reading)
    shape = dict(zip("nd", points.whole.shape, strict=True))
    for name, size in shape.items():
        if set(map(str, _ends(fields.get(name, size)))) != {str(size)}:
            raise InputError(f"the data has {name}={size}, not {fields[name]}")
        if size > LIMITS[name][1]:
            raise InputError(f"the data has {name}={size:,}, and a search takes at most {LIMITS[name][1]:,}")
    return shape | {"data": Data(integers=points.integers.tolist(), scale=str(points.scale), names=points.names)}
