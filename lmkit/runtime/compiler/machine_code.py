"""Keeps compiled kernels on disk, in Numba's way but for five things.

- Code is stale when anything that went into it has changed, and only then: see `fingerprint`.
- Each signature has a file to itself. With a shared index, two first runs can mix up their entries.
- A read-only installation's code is read, and what it lacks goes to lmkit's cache folder.
- Code for any processor of the family, from `lmkit prepare --portable`, serves if there is no other.
- Loading does not import the rest of the compiler, which takes longer than most commands do.
"""

import contextlib
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import xxhash
from numba.core import caching, config, serialize
from numba.core.runtime import rtsys

from lmkit.runtime import files, outputs
from lmkit.runtime.compiler.fingerprint import fingerprint
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.progress import log

PORTABLE = "generic"  # LLVM's name for any processor of a family


def kept(dispatcher: Any) -> Any:
    """Have a compiled function look on disk before it compiles, and write to disk afterwards."""
    with contextlib.suppress(RuntimeError):  # which is how Numba says that it has no source file
        dispatcher._cache = _Cache(dispatcher)
    return dispatcher


def places(dispatcher: Any, signature: Any, portable: bool = False) -> Iterator[Path]:
    """The files that may hold a signature's code, in order of preference."""
    if isinstance(store := dispatcher._cache, _Cache):
        system, *processor = dispatcher.targetctx.codegen().magic_tuple()
        target = (system, PORTABLE, "") if portable else (system, *processor)
        key = repr((signature, target, sys.implementation.cache_tag))
        key += "checked" if config.BOUNDSCHECK else ""
        name = store._impl.filename_base.rpartition("-")[0]  # without the line, which may move
        for folder in _folders(Path(dispatcher.py_func.__code__.co_filename)):
            yield folder / f"{name}.{xxhash.xxh3_64_hexdigest(key.encode())}.nbc"


def stored(dispatcher: Any, signature: Any) -> Iterator[bytes]:
    """The contents of those files, which may be stale."""
    for portable in False, True:
        for path in places(dispatcher, signature, portable):
            with contextlib.suppress(OSError):
                yield path.read_bytes()


def _folders(source: Path) -> Iterator[Path]:
    own = _Locator.get_suitable_cache_subpath(str(source))
    yield Path(config.CACHE_DIR, own) if config.CACHE_DIR else source.with_name("__pycache__")
    yield files.cache_folder() / "kernels" / own


@cache
def _warn_once() -> None:
    log.warning("Compiled code cannot be kept; set LMKIT_CACHE to a writable folder.")


class _Locator(caching.InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """Numba would write a trial file for each kernel, and not read where it cannot write."""


class _Serializer(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)

    def reduce(self, compiled: Any) -> tuple[Any, ...]:
        """Without the callees' empty environments. Each would import its module, and one SciPy too."""
        *rest, environments = super().reduce(compiled)
        return *rest, tuple(each for each in environments if each.consts)


class _Cache(caching.FunctionCache):
    _impl_class = _Serializer

    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        for contents in stored(self._dispatcher, signature):
            checksum, code = contents[:8], contents[8:]
            if checksum == self._checksum(code, signature):
                rtsys.initialize(context)
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._impl.check_cachable(compiled):
            code = serialize.dumps(self._impl.reduce(compiled))
            for path in places(self._dispatcher, signature):
                with contextlib.suppress(OSError, LmkitError):  # read-only, or full
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with outputs.writing(path) as file:
                        file.write(self._checksum(code, signature) + code)
                    return
            _warn_once()

    def _checksum(self, code: bytes, signature: Any) -> bytes:
        """A checksum of the code and of all that it was made from."""
        return xxhash.xxh3_64_digest(code, seed=fingerprint(self._dispatcher, signature))
