"""The command group, its exit codes, and the output that commands share."""

import atexit
import codecs
import gc
import io
import json
import math
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from kcsearch import __version__
from kcsearch.errors import InputError, RunError
from kcsearch.passwords import holds_password, is_connection_string

CHECK_FAILED = 1
BAD_INPUT = 2
UNDECIDED = 3
RUN_FAILED = 4
INTERRUPTED = 130

# The headings of --help. A command that is not named here is listed last.
AUDIENCES = {
    "For researchers: finding cases": ("search", "status", "prove", "shrink", "claims"),
    "For researchers: reading the results": ("list", "records", "show", "report", "sql", "study"),
    "For anyone with points of their own": ("solve", "check", "clusterability"),
    "For co-authors and referees": ("export", "verify", "import"),
    "For maintainers of k-means code": ("audit", "harvest", "generate"),
}
# The only parameters that may hold a password: the store reads them, and repeats none of them.
TAKE_PASSWORDS = {"--db", "--from", "source", "query"}
SPELLINGS = {"Γ": "Gamma", "α": "alpha", "γ": "gamma", "ł": "l", "×": "x", "−": "-", "≤": "<=", "≥": ">=", "…": "..."}


class Command(click.Command):
    """A command that lets no password reach a file name or a message, even one given in the wrong place."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given, _, _ = self.make_parser(ctx).parse_args(list(args))
        for parameter in self.params:
            values: Any = given.get(parameter.name or "")
            texts = values if isinstance(values, list | tuple) else [values]
            is_secret = any(isinstance(text, str) and holds_password(text) for text in texts)
            if is_secret and not TAKE_PASSWORDS & set(parameter.opts):
                hint = parameter.get_error_hint(ctx)
                raise InputError(f"{hint} may hold a password, so it is not shown; a database goes after --db")
        return super().parse_args(ctx, args)


class Commands(click.Group):
    """The group of all commands. It turns each failure into one line and an exit code."""

    command_class = Command

    def main(self, *args: Any, **options: Any) -> Any:
        codecs.register_error("kcsearch", _spell_out)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="kcsearch")
        return super().main(*args, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        ctx.meta["arguments"] = given
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            raise click.UsageError(_usage_message(error, given), ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader has all it wants, as with `| head`
            raise
        except click.UsageError as error:
            _fail(BAD_INPUT, _usage_message(error, ctx.meta["arguments"]))
        except (InputError, FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
            _fail(BAD_INPUT, str(error))
        except (RunError, OSError, MemoryError) as error:
            _fail(RUN_FAILED, str(error) or type(error).__name__)
        except KeyboardInterrupt:
            _fail(INTERRUPTED, "interrupted")

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        placed = {name for names in AUDIENCES.values() for name in names}
        sections = AUDIENCES | {"Other commands": tuple(sorted(self.commands.keys() - placed))}
        width = max(map(len, self.commands))
        for heading, names in sections.items():
            commands = [self.commands[name] for name in names if name in self.commands]
            rows = [(f"{command.name:{width}}", command.get_short_help_str(sys.maxsize)) for command in commands]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def main() -> None:
    """Find, prove and store counterexamples to k-means consistency."""
    atexit.register(gc.freeze)  # a last look for garbage among all that Numba imports takes a third of a second


def say(message: str) -> None:
    """Progress and advice go to standard error."""
    click.echo(message, err=True)


def suggest(db: str | None, *commands: Sequence[str]) -> None:
    """Print commands to run next, each given as its words, so that they work when pasted.

    Each gets `--db` unless `db` is None or the default.
    """
    from kcsearch.store.location import has_password, locate, shown

    where = []
    heading = "Next:"
    if db is not None and not _is_default(db):
        url = locate(db)
        where = [f"--db={shown(url)}"]
        if has_password(url):
            heading = "Next, with the password in PGPASSWORD or ~/.pgpass:"
    lines = (shlex.join([*_program(), *words, *where]) for words in commands)
    say("\n  ".join([heading, *lines]))


def to_json_text(value: Any) -> str:
    """JSON that any parser takes: it has no NaN or infinity, so those become null."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(value))


def show_record(record: Mapping[str, Any], form: str) -> None:
    """One result, as JSON or as a line for each field."""
    if form == "json":
        click.echo(to_json_text(record))
    else:
        _print_table(record.items())


def show_rows(rows: Iterable[Mapping[str, Any]], form: str) -> None:
    """Results that have the same fields, as JSON or as a table."""
    rows = list(rows)
    if form == "json":
        click.echo(to_json_text(rows))
    elif rows:
        _print_table([rows[0].keys(), *(row.values() for row in rows)])


def cell_text(value: Any) -> str:
    """A value as a table shows it."""
    if value is None:
        return ""
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)  # a user's text must not steer the terminal


def _print_table(rows: Iterable[Iterable[Any]]) -> None:
    """No cell is ever cut short: a narrow terminal wraps the lines."""
    lines = [[cell_text(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines))


def _fail(code: int, message: str) -> None:
    say(f"kcsearch: {message}")
    sys.exit(code)


def _usage_message(error: click.UsageError, arguments: list[str]) -> str:
    """Click repeats a word that it did not expect, which may be the half of a connection string after a space."""
    message = error.format_message()
    if isinstance(error, click.NoSuchOption):
        repeats_a_word = not re.fullmatch(r"-[a-zA-Z]|--[a-z-]+", error.option_name)
    else:
        repeats_a_word = not isinstance(error, click.BadParameter | click.BadOptionUsage)
    words = (re.sub(r"^--[a-z-]+=", "", word) for word in arguments)
    suspects = [word for word in words if is_connection_string(word) and not re.fullmatch(r"\d*:\d*", word)]
    if repeats_a_word and suspects:
        return "an argument was not expected; it is not shown, as it may be part of a password. Put a URL in quotes"
    return message


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Stands in for the characters that a legacy encoding lacks."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    missing = error.object[error.start : error.end]
    spelled = "".join(SPELLINGS.get(character, character) for character in missing)
    return spelled.encode("ascii", "backslashreplace").decode(), error.end


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_default(db: str) -> bool:
    from kcsearch.store.location import default_location

    return db == default_location()


def _program() -> list[str]:
    """The words that start this kcsearch. After `make search`, its folder is not on the PATH."""
    started = Path(sys.argv[0])
    on_path = shutil.which("kcsearch")
    if started.name != "kcsearch":
        return ["kcsearch"] if on_path else [sys.executable, "-m", "kcsearch"]
    return ["kcsearch"] if on_path and started.resolve() == Path(on_path).resolve() else [sys.argv[0]]
