"""What a search is asked to do: a spec file, overridden by flags."""

import hashlib
import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from kcsearch.engine.spec import Spec, make_spec, plain_error
from kcsearch.errors import InputError

DEFAULT_SECONDS = 20.0  # with no budget at all: enough for good violations, short enough to wait for
MAX_NAME = 200  # characters; a name is a column of every listing


class Settings(BaseModel, frozen=True):
    """The part that does not decide which cases a trial finds, and so may differ when a search resumes."""

    name: str | None = Field(None, min_length=1, max_length=MAX_NAME)
    trials: int | None = Field(None, ge=1, lt=2**63)
    timeout: float | None = Field(None, gt=0)
    workers: int | None = Field(None, ge=0)
    address: str | None = None

    @field_validator("name")
    @classmethod
    def _printable(cls, name: str) -> str:
        if not name.isprintable():
            raise ValueError("it must have no invisible or control characters")
        return name


def settle(spec_file: str | os.PathLike[str] | None, given: dict[str, Any]) -> tuple[Settings, Spec]:
    given = {key: value for key, value in given.items() if not _absent(value)}
    fields = (_read(Path(spec_file)) if spec_file else {}) | given
    try:
        settings = Settings(**{key: fields.pop(key) for key in fields.keys() & Settings.model_fields.keys()})
    except ValidationError as error:
        raise plain_error(error) from None
    spec = make_spec(**fields)
    timeout = DEFAULT_SECONDS if settings.trials is None and settings.timeout is None else settings.timeout
    return settings.model_copy(update={"name": settings.name or _name(spec), "timeout": timeout}), spec


def _absent(value: Any) -> bool:
    return value is None or (isinstance(value, tuple) and not value)  # click gives () for a repeatable flag


def _read(path: Path) -> dict[str, Any]:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    if isinstance(fields.get("data"), str):
        fields["data"] = path.parent / fields["data"]
    return fields


def _name(spec: Spec) -> str:
    """From the spec alone, so that the same command resumes."""
    return f"{spec.objective}-{hashlib.sha256(spec.model_dump_json().encode()).hexdigest()[:8]}"
