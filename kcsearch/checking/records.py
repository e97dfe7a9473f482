"""Reading claims from JSON Lines. What is read is well formed, but nothing of it is proven."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from kcsearch.case import Case
from kcsearch.checker.check import MAX_LINE, Unreadable, without_repeats
from kcsearch.checking.memory import capped_memory
from kcsearch.errors import InputError
from kcsearch.outputs import SQLITE_HEADER
from kcsearch.proof.verdict import check_sides
from kcsearch.record import Record

MAX_COORDINATE = 10**1500  # above any that the limits on digits and exponents allow


class Claim(NamedTuple):
    """One line of a file."""

    where: str  # the file and the line, for messages
    stated: dict[str, Any]  # the line itself, with its derived fields and its certificate
    case: Case | None  # None for an optimum, as `solve --certificate` writes it


def read_claims(path: str | os.PathLike[str]) -> Iterator[Claim]:
    """The lines of a JSON Lines file.

    Parameters
    ----------
    path
        A file, or "-" for standard input.

    Yields
    ------
    Claim

    Raises
    ------
    InputError
        If the file cannot be read, or a line is malformed.
    """
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE), b""), 1):
                if line.startswith(SQLITE_HEADER):
                    raise InputError(f"{path} is a database; `kcsearch export` writes its cases as JSON Lines")
                if len(line) == MAX_LINE:
                    raise InputError(f"{path}, line {number}: a line holds at most {MAX_LINE >> 20} MB")
                text = line.decode("utf-8-sig", "replace").strip()
                if text:
                    yield parse_claim(text, f"{path}, line {number}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse_claim(text: str, where: str) -> Claim:
    """One line of JSON as a claim.

    Parameters
    ----------
    text
        The line.
    where
        Where it is from, for the message of the `InputError` that a malformed line raises.

    Returns
    -------
    Claim
    """
    try:
        with capped_memory():
            stated = json.loads(text, object_pairs_hook=without_repeats)
        if isinstance(stated, dict) and "points" in stated:
            return Claim(where, stated, None)
        return Claim(where, stated, _case(Record.model_validate(stated)))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = f"{place}: {first['msg']}" if place else "each line must be one JSON object"
    except json.JSONDecodeError as error:
        cause = (
            f"each line must be one JSON object in UTF-8, as `export` writes it ({error.msg} at column {error.colno})"
        )
    except (Unreadable, ValueError, RecursionError) as error:
        cause = str(error)
    except MemoryError:
        cause = "it takes too much memory"
    raise InputError(f"{where}: not a case: {cause}")


def _case(record: Any) -> Case:
    if any(len(set(map(len, side))) > 1 for side in (record.before, record.after)):
        raise InputError("the points differ in length")
    case = Case.from_json(vars(record))
    check_sides(case.before, case.after, case.k)
    if any(int(abs(side).max()) > MAX_COORDINATE for side in (case.before, case.after)):
        raise InputError("a coordinate is past the limits on digits and exponents")
    if case.scale is not None and case.scale <= 0:
        raise InputError("the scale must be positive")
    if case.column_names is not None and len(case.column_names) != case.d:
        raise InputError(f"column_names must hold {case.d} names")
    return case
