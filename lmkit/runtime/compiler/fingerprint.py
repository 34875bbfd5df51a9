"""A checksum of all that goes into a kernel's machine code, which tells when that code is stale.

Numba freezes the values of the globals that a kernel names. So the checksum follows those values,
and it does not matter how they were imported. A named tuple's class brings its overrides with it.
"""

import enum
import inspect
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import xxhash
from numba import types
from numba.core.dispatcher import Dispatcher

from lmkit.runtime import handles, lowering
from lmkit.runtime.overriding import OVERRIDES, Overridable

_PLAIN = str, int, float, complex, bytes, np.generic, np.dtype, enum.Enum


def fingerprint(kernel: Dispatcher, signature: Iterable[types.Type]) -> int:
    """Of a kernel, of the kernels and constants that it uses, of its argument types and of Numba."""
    facts: list[Any] = [_compiler()]
    _describe((kernel, *signature), (), set(), facts)
    written = [fact if isinstance(fact, bytes) else repr(fact).encode() for fact in facts]
    return xxhash.xxh3_64_intdigest(b"".join(written))


@cache
def _compiler() -> bytes:
    return f"{numba.__version__} {np.__version__}".encode() + Path(lowering.__file__).read_bytes()


def _describe(value: Any, names: tuple[str, ...], seen: set[Any], facts: list[Any]) -> None:
    """Append what describes a value in every process alike. Its user may ask `names` of it."""
    facts.append(type(value).__name__)
    if isinstance(value, _PLAIN):
        facts.append(repr(value))
    elif isinstance(value, np.ndarray):
        facts += value.dtype, value.shape, value.tobytes()
    elif isinstance(value, (set, frozenset)):
        facts.append(sorted(map(repr, value)))
    else:
        names = _names(value) if isinstance(value, FunctionType) else names
        for part in _parts(value, names, seen):
            _describe(part, names, seen, facts)


def _parts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterable[Any]:
    if isinstance(value, (tuple, list)):
        return len(value), *getattr(value, "_fields", ()), *value
    if isinstance(value, types.Type):
        return _parts_of_type(value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
    key = (id(value), names) if isinstance(value, ModuleType) else id(value)
    if key in seen:
        return (getattr(value, "__name__", ""),)
    seen.add(key)
    if isinstance(value, ModuleType):
        own = {} if _is_versioned(value.__name__) else vars(value)
        return value.__name__, *(own.get(name) for name in names)
    if isinstance(value, Dispatcher):
        return value.py_func, *value.targetoptions.items()
    if isinstance(value, Overridable):
        return (value.default,)
    identity = getattr(value, "__module__", ""), getattr(value, "__name__", "")
    if isinstance(value, FunctionType) and not _is_versioned(value.__module__):
        return identity, *_parts_of_function(value)
    if isinstance(value, enum.EnumMeta):
        return identity, *value.__members__.values()
    defaults = getattr(value, "_field_defaults", {})
    replaced = OVERRIDES.get(value, {}) if isinstance(value, type) else {}
    return identity, getattr(value, "_fields", ()), list(defaults.items()), *replaced.items()


def _is_versioned(module: str) -> bool:
    """These count by their versions, as their contents depend on what has been loaded so far."""
    return module.partition(".")[0] in ("numba", "numpy")


def _parts_of_function(function: FunctionType) -> Iterator[Any]:
    for code in _code_within(function.__code__):
        yield code
        yield [each for each in code.co_consts if not (each and each is function.__doc__)]
    yield function.__defaults__
    yield [cell.cell_contents for cell in function.__closure__ or ()]
    yield [function.__globals__.get(name) for name in _names(function)]


def _parts_of_type(kind: types.Type) -> Iterable[Any]:
    """A named tuple's type prints without the names of its fields, though their order matters."""
    if isinstance(kind, types.Dispatcher):
        return (kind.dispatcher,)
    if isinstance(kind, types.TypeRef):
        return (kind.instance_type,)
    if isinstance(kind, handles.HandleType):
        return kind.value, Path(handles.__file__).read_bytes()
    members = kind.types if isinstance(kind, types.BaseTuple) else ()
    return str(kind), getattr(kind, "instance_class", None), *members


def _names(function: FunctionType) -> tuple[str, ...]:
    """The globals and attributes that a function names."""
    return tuple(name for code in _code_within(function.__code__) for name in code.co_names)


def _code_within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _code_within(inner)
