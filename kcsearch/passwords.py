"""Telling text that may hold a password from the name of a file.

A mistyped connection string can put its password anywhere, so none of such a text is ever shown or made a file name.
"""

import os
import re
import unicodedata
from pathlib import PurePath
from urllib.parse import unquote

FILE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".jsonl")
LONGEST_PATH = 4096  # Linux takes none longer; the limit also keeps the patterns below quick

PASSWORD_KEY = re.compile(r"(password|passwd|pwd|\bpass|\bpw)\W{0,3}[=:]", re.IGNORECASE)
_URL_WITH_USER = re.compile(r"(\w\w:+[/\\]+|\w//)[^/@]*:.*@|(postgres\w*|jdbc)\W+[^/@]*:.*@", re.IGNORECASE | re.DOTALL)
_USER_AT_SERVER = re.compile(r"^\W*\w+:[^/\\@\s]+@[^/\\]+(/|:\d+$)")  # a URL that has lost its scheme
_SERVER = re.compile(r"^\W*(postgres\w*|jdbc)[\w+:;]*//|^\W*(host|server)\s*=.*[\s;].*=", re.IGNORECASE | re.DOTALL)
_SCHEME = re.compile(r"^\W*[\w+:]{2,}:[/\\]|://")  # one letter before the colon is a drive of Windows
_USER_AND_PASSWORD = re.compile(r":.*@", re.DOTALL)
_LIST_OF_SETTINGS = re.compile(r"=.*[\s;&].*=", re.DOTALL)
_SEPARATOR = re.compile(r"[@:;=]")  # what any form of connection string has between its parts


def holds_password(text: str) -> bool:
    """Whether the text plainly holds one, as `password=...` does, or names a server in a form that may."""
    text = _plain(text[:LONGEST_PATH])
    return any(pattern.search(text) for pattern in (PASSWORD_KEY, _URL_WITH_USER, _USER_AT_SERVER, _SERVER))


def is_connection_string(text: str) -> bool:
    """Whether the text may be a URL or a list of `key=value`, however mistyped, rather than a path.

    Folders and files that exist may be named anything. A new file with one of @ : ; = in its name, such as `k=3.db`,
    must have one of the usual suffixes.
    """
    if len(text) > LONGEST_PATH or PASSWORD_KEY.search(_plain(text)) or _SCHEME.search(_plain(text)):
        return True
    new = _plain(_part_not_on_disk(text))
    if _USER_AND_PASSWORD.search(new) or _LIST_OF_SETTINGS.search(new):
        return True
    is_file_name = len(PurePath(new).parts) == 1 and new.lower().endswith(FILE_SUFFIXES)
    return bool(_SEPARATOR.search(new)) and not is_file_name


def _plain(text: str) -> str:
    """Without the disguises of percent-encoding and of full-width characters."""
    return unicodedata.normalize("NFKC", unquote(text))


def _part_not_on_disk(text: str) -> str:
    path = PurePath(os.path.expanduser(text))  # noqa: PTH111, as Path would raise on an unknown user
    for known in (path, *path.parents):
        if os.path.lexists(known):
            return str(path.relative_to(known))
    return text
