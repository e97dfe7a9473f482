"""Hands out the stand-alone checker."""

from importlib.resources import files
from os import PathLike
from pathlib import Path


def write_checker(path: str | PathLike[str]) -> None:
    """Write a short script that checks small exported cases, and needs nothing but Python."""
    Path(path).write_bytes((files("kcsearch.checker") / "check.py").read_bytes())
