"""The one way to write a user's file: never over data, and never by halves."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kcsearch.errors import InputError

SQLITE_HEADER = b"SQLite format 3\0"
SQLITE_LOG_SUFFIXES = ("-wal", "-shm", "-journal")
STDIN = Path("/dev/stdin")  # what "-" stands for; the shell may have opened it on a file
STDOUT = Path("/dev/stdout")
DESCRIPTOR_FOLDERS = (Path("/dev/fd"), Path("/proc/self/fd"))


def check_outputs(*outputs: object, inputs: Iterable[object] = ()) -> None:
    """Refuse outputs that would destroy data, so that a command can fail before it does any work.

    Parameters
    ----------
    *outputs
        All the files that a command will write. Anything that is not a path, such as None, is passed over.
    inputs
        All that it reads, its database too. Here also, only paths count.

    Raises
    ------
    InputError
        If an output is a SQLite database, the log of one, an input, or another output.
    """
    taken = [(path, "an input of this command") for path in _paths(inputs, STDIN)]
    for path in _paths(outputs, STDOUT):
        if _is_stream(path):
            continue
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        target = Path(os.path.realpath(path))
        if target.is_symlink():
            raise InputError(f"cannot write {path}: it is a loop of links")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: its folder does not exist")
        if is_database(target):
            raise InputError(f"will not write over {path}: it is a database")
        if target.name.endswith(SQLITE_LOG_SUFFIXES):
            raise InputError(f"will not write {path}: SQLite keeps the log of a database under that name")
        for other, role in taken:
            if _same_file(path, other):
                raise InputError(f"will not write over {path}: it is {role}")
        taken.append((path, "another output of this command"))


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Give a temporary file to write, which becomes `path` only if the block succeeds.

    Parameters
    ----------
    path
        The file to make or replace. A link is followed, and a replaced file keeps its permissions. A pipe or a device
        has nothing to lose and is written directly. "-" is the standard output.
    inputs
        What the command reads: see `check_outputs`.

    Yields
    ------
    Path
        An empty file with the same suffix.
    """
    (path,) = _paths([path], STDOUT)
    check_outputs(path, inputs=inputs)
    descriptor = _descriptor(path)
    if descriptor is not None:
        with _sent_to(descriptor, path.suffix) as temporary:
            yield temporary
        return
    if _is_stream(path):
        yield path
        return
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"will not write over {path}: it is read-only")
    temporary = target.with_name(f".kcsearch-{secrets.token_hex(8)}{path.suffix}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())  # a full disk may show only now
        temporary.replace(target)
    except OSError as error:
        if error.filename in (None, str(temporary)) and error.errno is not None:
            error.filename = str(path)  # the user does not know the temporary name
        raise
    finally:
        temporary.unlink(missing_ok=True)


def _paths(values: Iterable[object], dash: Path) -> list[Path]:
    return [dash if value == "-" else Path(value) for value in values if isinstance(value, str | os.PathLike)]


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a path such as /dev/stdout names."""
    if path.parent in DESCRIPTOR_FOLDERS and path.name.isdecimal():
        return int(path.name)
    return {STDOUT: 1, Path("/dev/stderr"): 2}.get(path)


@contextmanager
def _sent_to(descriptor: int, suffix: str) -> Iterator[Path]:
    """Opening a descriptor by its name would empty a file to which the shell appends, so this writes to the number."""
    with tempfile.NamedTemporaryFile(suffix=suffix) as temporary:
        yield Path(temporary.name)
        sys.stdout.flush()
        with open(descriptor, "wb", closefd=False) as stream:
            shutil.copyfileobj(temporary, stream)


def _is_stream(path: Path) -> bool:
    return _descriptor(path) is not None or path.is_fifo() or path.is_char_device()


def is_database(path: Path) -> bool:
    """Whether a file starts as a SQLite database does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def _same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError, ValueError:  # one is yet to be made, or is no path at all, as a URL is not
        return "\0" not in str(second) and os.path.realpath(first) == os.path.realpath(second)
