"""Importing cases from elsewhere. Only their coordinates are trusted."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from kcsearch.case import Case
from kcsearch.checking.verify import read_cases, reprove
from kcsearch.errors import InputError
from kcsearch.store.location import Location, is_url
from kcsearch.store.queries import export
from kcsearch.store.writing import store_cases

SQLITE_HEADER = b"SQLite format 3\0"


@dataclass
class Imported:
    read: int = 0
    stored: int = 0  # the rest were stored already, or rejected
    rejected: list[dict[str, str]] = field(default_factory=list)  # the id and the faults of each


def import_cases(
    source: str | os.PathLike[str], db: Location = None, progress: Callable[[int, int], None] | None = None
) -> Imported:
    """Merge the cases of a database or a JSON Lines file ("-" is standard input), proving each again.

    A case whose record disagrees with its proof is rejected. `progress` is told how many are done, and of how many.
    """
    result = Imported()

    def proven(path: Path, total: int) -> Iterator[Case]:
        for claimed in read_cases(path):
            case, faults = reprove(claimed)
            result.read += 1
            if progress:
                progress(result.read, total)
            if faults:
                result.rejected.append({"id": claimed.id, "faults": "; ".join(faults)})
            else:
                yield case

    with TemporaryDirectory() as folder:
        path = _as_file(os.fspath(source), Path(folder, "cases.jsonl"))
        total = sum(1 for _ in read_cases(path))  # first, so that a malformed line changes nothing
        if not total:
            raise InputError("the source holds no cases")
        result.stored = store_cases(proven(path, total), db)
    return result


def _as_file(source: str, copy: Path) -> Path:
    """The cases as JSON Lines that can be read twice."""
    if is_url(source) or (Path(source).is_file() and _is_sqlite(Path(source))):
        with copy.open("w") as file:
            file.writelines(f"{line}\n" for line in export(source))
    elif Path(source).is_file():
        return Path(source)
    else:
        with (
            nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb") as stream,
            copy.open("wb") as raw,
        ):
            shutil.copyfileobj(stream, raw)
    return copy


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
