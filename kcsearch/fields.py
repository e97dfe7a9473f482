"""The fields of a case, each declared once.

The JSON form, its validation, the database's columns and the filters and orders of a query all follow from this
file. A new field is one line here and, if it is a column, a migration. Nothing here loads NumPy, so that a listing
starts quickly.
"""

from dataclasses import MISSING, Field, dataclass, fields
from fractions import Fraction
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args, get_origin

if TYPE_CHECKING:
    from kcsearch.arrays import Integers, Labels
else:
    Integers = list[list[int]]  # the arrays, as JSON holds them
    Labels = list[int]

FORMAT = 1
Verdict = Literal["violation", "consistent", "tie", "invalid", "unproven"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Column:
    """Marks a field that the database holds as a column, beside the case's JSON."""


@dataclass(frozen=True)
class Measure(Column):
    """Marks a column that queries sort by, and bound with `min_NAME` and `max_NAME`."""

    first: Literal["highest", "lowest"]


@dataclass(frozen=True)
class Share:
    """Marks a number from 0 to 1."""


@dataclass(frozen=True, eq=False, repr=False)
class CaseFields:
    """What a case is made of. `kcsearch.Case` says what each field means."""

    verdict: Annotated[Verdict, Column()]
    k: Annotated[int, Column()]
    before: Integers
    after: Integers
    labels_before: Labels
    labels_after: Labels
    cost_before: Fraction
    cost_after: Fraction
    moved: Annotated[int, Measure("highest")]
    strength: Annotated[float, Measure("highest")]
    scale: Fraction | None = None
    gap_before: Annotated[float | None, Column()] = None
    gap_after: Annotated[float | None, Column()] = None
    runner_up_proven: bool | None = None
    immune: Annotated[bool | None, Column()] = None
    hit_rate: Annotated[float | None, Measure("lowest"), Share()] = None
    hit_rate_random: Annotated[float | None, Measure("lowest"), Share()] = None
    alpha: Annotated[float | None, Measure("highest")] = None
    gamma: Annotated[float | None, Measure("highest")] = None
    geometry: Annotated[str | None, Column()] = None
    transform: Annotated[str | None, Column()] = None
    note: str | None = None
    spacing: Annotated[float | None, Measure("highest")] = None
    after_proven: bool | None = None
    column_names: list[str] | None = None


class Declaration(NamedTuple):
    """One field, in the form that other modules build on."""

    name: str
    kind: Any  # its type, without None
    required: bool
    marks: tuple[object, ...] = ()


def _declaration(field: Field[Any]) -> Declaration:
    kind: Any = field.type
    marks = []
    if get_origin(kind) is Annotated:
        kind, *marks = get_args(kind)
    if isinstance(kind, UnionType):
        kind, _ = get_args(kind)
    return Declaration(field.name, kind, field.default is MISSING, tuple(marks))


FIELDS = tuple(_declaration(field) for field in fields(CaseFields))

# Properties of `Case` that its JSON repeats, for readers without kcsearch. A record may leave them out.
DERIVED = (
    Declaration("id", str, True, (Column(),)),
    Declaration("breaks_refinement", bool, True, (Column(),)),
    Declaration("adjusted_rand_index", float, False, (Measure("lowest"),)),
)
# No part of the format, but a line that repeats them from a listing must have them right.
SHAPE = (Declaration("n", int, False), Declaration("d", int, False), Declaration("share", float, False))

COLUMNS = tuple(field for field in FIELDS + DERIVED if any(isinstance(mark, Column) for mark in field.marks))
MEASURES = {field.name: mark for field in COLUMNS for mark in field.marks if isinstance(mark, Measure)}
