"""All that decides which cases a search finds."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from kcsearch.errors import InputError
from kcsearch.points import READING_KEYS, PointsLike, read_points

# The Γ check of one case takes n²·d steps, and refinement holds every rival on every pair of about 4k sites.
LIMITS = {"n": (3, 20_000), "d": (1, 64), "k": (2, 16)}
TRANSFORMS = ("free", "rotate", "fold", "fold+rotate", "gravitational", "generalized-gravitational", "monotone")


def _range(value: Any) -> Any:
    parts = value.split(":") if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    return [*parts, *parts] if len(parts) == 1 else parts


Range = Annotated[tuple[int, int], BeforeValidator(_range)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Data(BaseModel, frozen=True):
    """The user's points, exactly: `integers` × `scale`."""

    integers: tuple[tuple[int, ...], ...]
    scale: str


class Spec(BaseModel, frozen=True, extra="forbid"):
    n: Range = (8, 40)
    d: Range = (2, 2)
    k: Range = (2, 3)
    objective: Literal["moved", "strength", "hardness", "gamma", "gap"] = "moved"
    geometry: Names = ()  # empty: all of ours
    transform: Names = ()
    fixed: dict[str, Annotated[float, Field(allow_inf_nan=False)]] = {}  # parameters that the sampler does not choose
    sampler: Literal["tpe", "random"] = "tpe"
    seed: int = Field(default=0, ge=0)
    data: Data | None = None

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

    def geometries(self) -> tuple[str, ...]:
        from kcsearch.space.families import GEOMETRIES

        return ("data",) if self.data else tuple(dict.fromkeys(self.geometry or GEOMETRIES))

    def transforms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.transform or filter(self.allows, TRANSFORMS)))

    def allows(self, transform: str) -> bool:
        from kcsearch.space.families import only_d

        return self.d[0] <= (only_d(transform) or self.d[0]) <= self.d[1]


def make_spec(*, data: PointsLike | None = None, **fields: Any) -> Spec:
    """A checked spec. `data` is read here, and sets n and d."""
    from kcsearch.space.families import geometry, only_d, parameters

    reading = {key: fields.pop(key) for key in READING_KEYS if key in fields}
    if data is not None:
        fields |= _data_fields(data, reading, fields)
    elif reading:
        raise InputError(f"{min(reading)} is for reading data, but no data is given")
    elif any(only_d(name) == 1 for name in map(str, _names(fields.get("transform", ())))):
        fields.setdefault("d", 1)
    try:
        spec = Spec(**fields)
    except ValidationError as error:
        raise plain_error(error) from None
    for name in spec.geometry:
        geometry(name)
    if spec.fixed:
        known = parameters(() if spec.data else spec.geometries(), spec.n[1], spec.d[1], min(spec.k[1], spec.n[1] - 1))
        if unknown := spec.fixed.keys() - known:
            raise InputError(f"no parameter {min(unknown)!r} to fix; this search has {', '.join(sorted(known))}")
    for name in spec.transform:
        if not spec.allows(name):
            raise InputError(f"the transform {name} works only at d={only_d(name)}")
    if spec.data and len(set(spec.data.integers)) <= spec.k[1]:
        raise InputError(f"k={spec.k[1]} must be below the number of distinct points, {len(set(spec.data.integers))}")
    return spec


def plain_error(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    if fault["type"] == "extra_forbidden":
        return InputError(f"unknown key {fault['loc'][0]!r}; a spec has {', '.join(Spec.model_fields)}")
    cause = fault["msg"].removeprefix("Value error, ")
    return InputError(f"{fault['loc'][0]}: {cause}, not {fault['input']!r:.80}" if fault["loc"] else cause)


def _names(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _data_fields(data: PointsLike, reading: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    if "k" not in fields or len(set(map(str, _range(fields["k"])))) != 1:
        raise InputError("a search of your own data needs one k")
    if "geometry" in fields or fields.get("objective", "moved") not in ("moved", "strength"):
        raise InputError("a search of your own data takes no geometry, and the objective moved or strength")
    points = read_points(data, **reading)
    shape = dict(zip("nd", points.integers.shape, strict=True))
    for name, size in shape.items():
        if set(map(str, _range(fields.get(name, size)))) != {str(size)}:
            raise InputError(f"the data has {name}={size}, not {fields[name]}")
        if size > LIMITS[name][1]:
            raise InputError(f"the data has {name}={size:,}, and a search takes at most {LIMITS[name][1]:,}")
    return shape | {"data": Data(integers=points.integers.tolist(), scale=str(points.scale))}
