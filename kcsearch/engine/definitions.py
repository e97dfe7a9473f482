"""A user's own hypothesis, objective, geometry or transform: sent to the workers, and told from a changed one.

Code that is installed travels by its name, as pickle has it. The user's own code, in a script, a notebook or a module
beside them, travels by value. Its digest covers what it computes with: the bytecode, and the attributes, defaults,
closures and globals that this refers to. Comments, line numbers and file names do not count.
"""

import dis
import hashlib
import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any, Literal

import cloudpickle
from pydantic import BaseModel, Field

from kcsearch.errors import InputError

Role = Literal["objective", "where", "geometry", "transform"]

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_CACHED: Any = type(cache(len))
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes)


class Definition(BaseModel, frozen=True):
    """One object of the user's. A stored spec holds all but the object itself."""

    role: Role
    name: str
    digest: str
    pickled: bytes = Field(exclude=True, repr=False)

    def load(self) -> Any:
        """A new copy of the object, so that what one batch does to it cannot reach the next."""
        return pickle.loads(self.pickled)


def define(role: Role, name: str, thing: object) -> Definition:
    """Freeze an object as it is now."""
    walk = _Walk()
    pickled = io.BytesIO()
    try:
        digest = walk.digest(thing)
        with ExitStack() as stack:
            for module in walk.modules - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[module])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
            _Pickler(pickled).dump(thing)
    except (TypeError, pickle.PicklingError, RecursionError) as error:
        raise InputError(f"{role}: {name} cannot be sent to the workers: {error}") from None
    return Definition(role=role, name=name, digest=digest[:16], pickled=pickled.getvalue())


class _Pickler(cloudpickle.Pickler):
    """Also takes a function of the user's under `functools.cache`, which pickle would look up by its name."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _CACHED) and _Walk().is_own(thing.__module__):
            return cache, (thing.__wrapped__,)
        return super().reducer_override(thing)


class _Walk:
    """Visits all that an object depends on."""

    def __init__(self) -> None:
        self.modules: set[str] = set()  # the user's own, which a worker may not have
        self._open: list[int] = []  # the objects being visited, as one may refer to itself

    def digest(self, thing: object) -> str:
        if id(thing) in self._open:
            return f"back {len(self._open) - self._open.index(id(thing))}"
        if type(thing) in _PLAIN:
            parts = [thing.hex() if isinstance(thing, bytes) else repr(thing)]
        else:
            self._open.append(id(thing))
            parts = [self.digest(part) for part in self._parts(thing)]
            self._open.pop()
        if isinstance(thing, set | frozenset):  # their order differs from process to process
            parts.sort()
        return hashlib.sha256(repr([type(thing).__name__, parts]).encode()).hexdigest()

    def _parts(self, thing: Any) -> list[Any]:
        if type(thing) in (tuple, list, set, frozenset):
            return list(thing)
        if type(thing) is dict:
            return list(thing.items())
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_names, thing.co_consts]
        if isinstance(thing, ModuleType):
            self.is_own(thing.__name__)
            return [thing.__name__]
        if isinstance(thing, FunctionType | type):
            if not self.is_own(thing.__module__):
                return [thing.__module__, thing.__qualname__, *_closure(thing)]
            return self._function(thing) if isinstance(thing, FunctionType) else _class(thing)
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, cached_property):
            return [thing.func]
        if (wrapped := getattr(thing, "__wrapped__", None)) is not None:  # a static method, a cache, a Numba kernel
            return [wrapped]
        return _state(thing)

    def _function(self, function: FunctionType) -> list[Any]:
        code = function.__code__
        steps = list(_instructions(code))
        names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        used = [function.__globals__.get(name) for name in dict.fromkeys(names)] + _closure(function)
        # Of `helpers.limit(...)`, the bytecode names only the module as a global.
        attributes = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD"))
        modules = [value for value in used if isinstance(value, ModuleType) and self.is_own(value.__name__)]
        reached = [vars(module).get(name) for module in modules for name in attributes]
        return [code, function.__defaults__, function.__kwdefaults__, used, reached]

    def is_own(self, name: str | None) -> bool:
        """Whether a module is the user's own. If it is a file that can be imported, this notes it."""
        module = sys.modules.get(name or "")
        if module is None or name == "__main__":
            return True
        file = getattr(module, "__file__", None)
        if file is None or file.startswith(_LIBRARY_FOLDERS) or module.__name__.partition(".")[0] == "kcsearch":
            return False
        self.modules.add(module.__name__)
        return True


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _closure(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()] if isinstance(function, FunctionType) else []


def _class(kind: type) -> list[Any]:
    """Its bases, methods and constants, without the bookkeeping that Python adds under special names."""

    def counts(name: str, value: object) -> bool:
        return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))

    return [kind.__bases__, sorted((name, value) for name, value in vars(kind).items() if counts(name, value))]


def _state(thing: Any) -> list[Any]:
    """What pickle would make the object from."""
    recipe = thing.__reduce_ex__(4)
    if isinstance(recipe, str):  # a name in its module
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
