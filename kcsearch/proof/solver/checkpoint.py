"""The open nodes of a tree search, kept on disk so that a stopped proof can go on.

A file is a NumPy archive that holds no pickles. Its name is a digest of the points, their frame, k, the kind of node
and the version of kcsearch, so a proof can never take up the nodes of another. The archive's checksums reveal damage.
"""

import hashlib
import time
import zipfile
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from kcsearch import __version__
from kcsearch.errors import InputError
from kcsearch.outputs import replacing
from kcsearch.proof.solver.problem import Problem

SAVE_SECONDS = 5.0  # at least this long between saves
SAVE_SHARE = 0.05  # and saving takes at most this share of the time


class Checkpoint:
    """The file of one search. It does nothing if the problem has no folder for checkpoints.

    Parameters
    ----------
    problem
        What is being proven.
    node_type
        The NamedTuple class of the search's nodes.
    """

    def __init__(self, problem: Problem, node_type: Any) -> None:
        self._problem = problem
        self._node_type = node_type
        self._due = time.monotonic() + SAVE_SECONDS
        self._name = "" if problem.checkpoints is None else _digest(problem, node_type)
        self._path = None if problem.checkpoints is None else problem.checkpoints / f"{self._name}.npz"

    def load(self, root: Any) -> list[Any]:
        """The saved open nodes, or `root` if there is no file. The saved partitions update the incumbent."""
        if self._path is None or not self._path.exists():
            return [root]
        try:
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                if saved["name"] != self._name:
                    raise ValueError("it belongs to another proof")
                for labels in saved["partitions"]:
                    self._problem.update(labels)
                return [self._node(saved, number) for number in range(saved["count"])]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"the checkpoint {self._path} is damaged ({error}); delete it to start afresh") from None

    def save_if_due(self, open_nodes: Callable[[], Iterable[Any]]) -> None:
        """Save, unless the last save was only just now."""
        if time.monotonic() >= self._due:
            self.save(open_nodes())

    def save(self, open_nodes: Iterable[Any]) -> None:
        """Replace the file by these nodes and the incumbent."""
        if self._path is None:
            return
        started = time.monotonic()
        nodes = list(open_nodes)
        arrays: dict[str, Any] = {
            "name": self._name,
            "count": len(nodes),
            "partitions": [partition.labels for partition in self._problem.incumbent.ranking],
        }
        for number, node in enumerate(nodes):
            for field, value in node._asdict().items():
                arrays[f"{number}.{field}"] = str(value) if isinstance(value, Fraction) else value
        with replacing(self._path) as temporary:
            np.savez(temporary, allow_pickle=False, **arrays)
        finished = time.monotonic()
        self._due = finished + max(SAVE_SECONDS, (finished - started) / SAVE_SHARE)

    def _node(self, saved: Any, number: int) -> Any:
        return self._node_type(*(_value(saved[f"{number}.{field}"]) for field in self._node_type._fields))


def _value(array: np.ndarray) -> Any:
    if array.ndim:
        return array
    return Fraction(array.item()) if array.dtype.kind == "U" else array.item()


def _digest(problem: Problem, node_type: Any) -> str:
    kind = (__version__, node_type.__module__, node_type._fields, problem.n, problem.d, problem.k)
    digest = hashlib.sha256(repr(kind).encode())
    for rows in problem.chunks():
        part = problem.X[rows]
        digest.update(repr(part.tolist()).encode() if part.dtype == object else part.tobytes())
    digest.update(b"" if problem.weights is None else problem.weights.tobytes())
    digest.update(problem.frame.Y.data)  # nodes may be regions of the frame, which another machine may round otherwise
    return digest.hexdigest()[:32]
