"""Hands out the stand-alone checker."""

from importlib.resources import files
from os import PathLike

from kcsearch.outputs import replacing


def write_checker(path: str | PathLike[str]) -> None:
    """Write the script that checks certificates, which needs nothing but Python.

    Parameters
    ----------
    path
        The file to make or replace.
    """
    with replacing(path) as temporary:
        temporary.write_bytes((files("kcsearch.checker") / "check.py").read_bytes())
