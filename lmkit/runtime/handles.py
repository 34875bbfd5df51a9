"""Passes a named tuple of arrays to a kernel as one pointer, for calls that take microseconds.

Numba would unpack each array at every call, and count references to it.
"""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr, models, register_model, typeof_impl, unbox


class HandleType(numba.types.Type):
    def __init__(self, value: Any) -> None:
        self.value = value
        super().__init__(f"Handle({value})")

    def __hash__(self) -> int:
        """Numba asks at each call, and would go through every nested type."""
        return hash(self.name)

    @property
    def key(self) -> Any:
        return self.value


class Handle(int):
    """The address of a value's fields. It keeps them, and the value, alive."""

    owned: tuple[Any, np.ndarray]
    kind: HandleType

    def __reduce__(self) -> tuple[Any, ...]:
        return held, self.owned[:1]


def held(value: Any) -> Handle:
    """A kernel finds it as `handle.value`, and must not return one of its arrays."""
    fields = np.array(list(_fields(value)), np.intp)
    handle = Handle(fields.ctypes.data)
    handle.owned, handle.kind = (value, fields), HandleType(numba.typeof(value))
    return handle


def _fields(value: Any) -> Iterator[int]:
    """As Numba lays them out. An array has no owner, so no references to it are counted."""
    if isinstance(value, np.ndarray):
        yield from (0, 0, value.size, value.itemsize, value.ctypes.data)
        yield from value.shape + value.strides
    elif isinstance(value, tuple):
        for member in value:
            yield from _fields(member)
    elif type(value) is int:
        yield value
    else:
        raise TypeError(f"a handle holds arrays, integers and tuples of them, not {value!r}")


typeof_impl.register(Handle)(lambda handle, _context: handle.kind)
register_model(HandleType)(models.OpaqueModel)


@unbox(HandleType)
def _unbox(_kind: Any, handle: Any, unboxer: Any) -> Any:
    return NativeValue(unboxer.pyapi.long_as_voidptr(handle))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = HandleType

    def resolve_value(self, handle: HandleType) -> Any:
        return handle.value


@lower_getattr(HandleType, "value")
def _load(context: Any, builder: Any, kind: HandleType, address: Any) -> Any:
    return builder.load(builder.bitcast(address, context.get_value_type(kind.value).as_pointer()))
