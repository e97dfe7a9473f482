"""What a search is asked to do: a spec file, overridden by arguments."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from kcsearch.engine.spec import plain_error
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


def gather(spec_file: str | os.PathLike[str] | None, given: dict[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """The settings, and all the other arguments that were given or that stand in the file."""
    fields = _read(Path(spec_file)) if spec_file else {}
    fields |= {key: value for key, value in given.items() if not _is_absent(value)}
    own = {key: fields.pop(key) for key in Settings.model_fields if key in fields}
    if not own.keys() & {"trials", "timeout"}:
        own["timeout"] = DEFAULT_SECONDS
    try:
        return Settings(**own), fields
    except ValidationError as error:
        raise plain_error(error) from None


def _is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, tuple) and not value)  # click gives () for a repeatable flag


def _read(path: Path) -> dict[str, Any]:
    """The keys of a file are the names of the flags. Its paths are relative to it."""
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not TOML: {error}") from None
    fields = {key.replace("-", "_"): value for key, value in keys.items()}
    if isinstance(fields.get("data"), str):
        fields["data"] = path.parent / fields["data"]
    if "from" in fields:
        sources = fields.pop("from")
        sources = map(str, sources if isinstance(sources, list) else [sources])
        fields["start"] = [path.parent / each if os.path.isfile(path.parent / each) else each for each in sources]  # noqa: PTH113
    return fields
