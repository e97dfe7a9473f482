"""The form that a case from elsewhere must have in JSON. Whether it is true is for `verify`."""

from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, create_model

from kcsearch.fields import DERIVED, FIELDS, FORMAT, SHAPE, Declaration, Share

# The lengths are above any that the limits on digits and exponents allow, and below what Python refuses to parse.
FractionText = Annotated[str, Field(pattern=r"^-?[0-9]{1,4000}(/[1-9][0-9]{0,3999}|\.[0-9]{1,500})?$")]


def _json_type(field: Declaration) -> Any:
    if field.kind is Fraction:
        return FractionText
    if Share() in field.marks:
        return Annotated[float, Field(ge=0, le=1)]
    return field.kind


def _definitions() -> dict[str, Any]:
    definitions: dict[str, Any] = {"format": Literal[FORMAT]}
    for field in FIELDS + DERIVED + SHAPE:
        if field.required and field in FIELDS:
            definitions[field.name] = _json_type(field)
        else:
            definitions[field.name] = (_json_type(field) | None, None)
    return definitions


Record = create_model("Record", __config__=ConfigDict(strict=True, allow_inf_nan=False), **_definitions())
