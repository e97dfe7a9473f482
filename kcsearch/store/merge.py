"""Importing cases from elsewhere. A verdict is stored only if the stand-alone checker confirms it."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kcsearch.case import Case
from kcsearch.checking.records import Claim, read_claims
from kcsearch.checking.reprove import as_found
from kcsearch.checking.verify import examine
from kcsearch.deadline import Deadline
from kcsearch.errors import InputError
from kcsearch.outputs import is_database
from kcsearch.store.location import Location, is_url, locate
from kcsearch.store.queries import source_lines
from kcsearch.store.writing import store_cases


@dataclass
class Imported:
    """What `import_cases` did.

    Attributes
    ----------
    read : int
        How many cases the source holds.
    stored : int
        How many were new, or replaced an `unproven` one.
    rejected : list of dict
        The `id` and the `faults` of each false case.
    undecided : list of str
        The ids of the cases whose verdict could not be confirmed in time. They are stored as `unproven`.
    """

    read: int = 0
    stored: int = 0
    rejected: list[dict[str, str]] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)


def import_cases(
    source: str | os.PathLike[str],
    db: Location = None,
    progress: Callable[[int, int], None] | None = None,
    *,
    timeout: float | None = 60,
) -> Imported:
    """Merge the cases of another database or of a file, checking each as `verify` does.

    Parameters
    ----------
    source : str or path
        A database, a JSON Lines file, or "-" for standard input. It is not changed.
    db : str or path, optional
        A file or a PostgreSQL URL, made if need be. The default is $KCSEARCH_DB, or else kcsearch.db.
    progress : callable, optional
        Gets how many cases are done, and of how many.
    timeout : float or None
        Seconds to certify each side of a case. None is no limit.

    Returns
    -------
    Imported

    Raises
    ------
    InputError
        If the source is empty, or any line of it is malformed.

    Examples
    --------
    >>> import kcsearch
    >>> _ = kcsearch.add_cases(kcsearch.check([0, 1, 10, 11], [0, 1, 20, 21], k=2), "theirs.db")
    >>> kcsearch.import_cases("theirs.db", "ours.db")
    Imported(read=1, stored=1, rejected=[], undecided=[])
    """
    locate(db)  # so that a slip in either fails before the proofs
    Deadline(timeout)
    result = Imported()
    total = 0

    def report(_: str = "") -> None:
        if progress:
            progress(result.read, total)

    def accepted(path: Path) -> Iterator[Case]:
        for claim in read_claims(path):
            case = _accept(claim, result, timeout, report)
            result.read += 1
            report()
            if case is not None:
                yield case

    with TemporaryDirectory() as folder:
        path = _as_file(os.fspath(source), Path(folder, "cases.jsonl"))
        for claim in read_claims(path):  # first, so that a malformed line changes nothing
            if claim.case is None:
                raise InputError(f"{claim.where}: it is an optimum from `solve`, and only cases can be stored")
            total += 1
        if not total:
            raise InputError("the source holds no cases")
        result.stored = store_cases(accepted(path), db)
    return result


def _accept(
    claim: Claim, result: Imported, timeout: float | None, progress: Callable[[str], None], is_ours: bool = False
) -> Case | None:
    """The case to store for a claim, if any. What is rejected or undecided is noted in `result`."""
    case = claim.case
    assert case is not None
    try:
        comparison = examine(claim, timeout, progress)
    except InputError as error:  # a malformed certificate shows only now, when other cases may be stored already
        result.rejected.append({"id": case.id, "faults": str(error)})
        return None
    if comparison.faults:
        result.rejected.append({"id": claim.stated.get("id") or case.id, "faults": "; ".join(comparison.faults)})
        return None
    fresh = as_found(case, comparison)
    if case.verdict != "unproven" and not comparison.doubts:
        is_reproduced = fresh.verdict == case.verdict and fresh.after_proven == case.after_proven
        return fresh if is_reproduced else replace(case, spacing=fresh.spacing)
    if fresh.verdict != "unproven" and not is_ours:
        # The solver's own case may claim more, or drop a field that is in doubt. It too needs the checker's word.
        stated = fresh.to_json() | {"certificate": claim.stated.get("certificate")}
        return _accept(Claim(claim.where, stated, fresh), result, timeout, progress, is_ours=True)
    if case.verdict == "unproven":
        return fresh
    result.undecided.append(case.id)
    note = f"it was imported as {case.verdict}, which could not be confirmed: {'; '.join(comparison.doubts)}"
    return replace(fresh, verdict="unproven", immune=None, after_proven=None, note=note)


def _as_file(source: str, copy: Path) -> Path:
    """The cases as JSON Lines that can be read twice."""
    if is_url(source) or is_database(Path(source)):
        with copy.open("w") as file:
            file.writelines(f"{line}\n" for line in source_lines(source))
    elif Path(source).is_file():
        return Path(source)
    else:
        with (
            nullcontext(sys.stdin.buffer) if source == "-" else Path(source).open("rb") as stream,
            copy.open("wb") as raw,
        ):
            shutil.copyfileobj(stream, raw)
    return copy
