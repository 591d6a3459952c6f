"""A digest of a user's functions and values, which changes whenever their results could."""

import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher

from neurobayes.errors import InputError

_LIBRARY_FOLDERS = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))
_METHODS = (FunctionType, classmethod, staticmethod, property)


def fingerprint(value: Any) -> str:
    """Digest `value`. A function counts with its code and all the names that it can reach.

    Installed libraries count by name and version. Files that a function opens are not seen.
    """
    try:
        return _Hasher().hash(value)
    except Exception as error:  # pickling raises whatever an object's own methods do
        reason = error.args[0] if error.args else error
        raise InputError(
            f"cache needs to tell this setup from others, but it uses an object that cannot be "
            f"compared ({reason}): make that object inside setup"
        ) from error


class _Hasher(NumpyHasher):
    """joblib's hash, which on its own knows a function by its name alone."""

    def __init__(self) -> None:
        super().__init__("sha1")
        self._seen: dict[int, tuple[int, Any]] = {}

    def save(self, obj: Any) -> None:
        if isinstance(obj, ModuleType):
            obj = (obj.__name__, str(vars(obj).get("__version__")))
        elif isinstance(obj, frozenset):
            obj = ("frozenset", set(obj))
        elif isinstance(obj, CodeType):
            obj = (obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames)
        elif isinstance(obj, property):
            obj = ("property", obj.fget)
        elif isinstance(obj, FunctionType | type) and _is_users(obj):
            obj = self._once(obj)
        elif not isinstance(obj, FunctionType) and _wraps_a_function(obj):
            obj = (type(obj).__name__, obj.__wrapped__)
        super().save(obj)

    def reducer_override(self, obj: Any) -> Any:
        """Pickle insists on a real class for an instance, so describe a user's instance."""
        if not isinstance(obj, type) and _is_users(type(obj)):
            _, *state = obj.__reduce_ex__(2)
            parts = [list(part) if isinstance(part, Iterator) else part for part in state]
            return list, (), None, iter([type(obj), *parts])
        return NotImplemented

    def _once(self, definition: Any) -> tuple[Any, ...]:
        """Functions may call each other in a circle."""
        if id(definition) in self._seen:
            return ("seen", self._seen[id(definition)][0])
        self._seen[id(definition)] = (len(self._seen), definition)
        if isinstance(definition, type):
            members = {
                name: member
                for name, member in vars(definition).items()
                if isinstance(member, _METHODS) or not _is_machinery(name, member)
            }
            return (definition.__qualname__, definition.__bases__, members)
        closure = []
        for cell in definition.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                closure.append(cell.cell_contents)
        names = set(_names_in(definition.__code__))
        defaults = (definition.__defaults__, definition.__kwdefaults__)
        return (definition.__code__, defaults, closure, _reached(definition.__globals__, names))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _reached(namespace: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """The values of `names`, looking into the user's own modules too."""
    return {
        name: _reached(vars(value), names - {name}) if _is_users_module(value) else value
        for name, value in namespace.items()
        if name in names
    }


def _wraps_a_function(obj: Any) -> bool:
    """As `functools.cache`, `numba.njit` and `staticmethod` do."""
    known = isinstance(obj, classmethod | staticmethod) or callable(obj)
    return known and isinstance(getattr(obj, "__wrapped__", None), FunctionType)


def _is_machinery(name: str, member: Any) -> bool:
    return name.startswith(("__", "_abc_")) or type(member).__name__.endswith("descriptor")


def _is_users(definition: Any) -> bool:
    module = sys.modules.get(definition.__module__)
    return "<" in definition.__qualname__ or module is None or _is_users_module(module)


def _is_users_module(module: Any) -> bool:
    if not isinstance(module, ModuleType) or module.__name__.split(".")[0] == "neurobayes":
        return False
    if module.__name__ in sys.builtin_module_names:
        return False
    place = str(vars(module).get("__file__"))
    return module.__name__ == "__main__" or not any(part in place for part in _LIBRARY_FOLDERS)
