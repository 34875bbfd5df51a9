"""Finds the variables of kernels that hold a float32 on one path and a float64 on another.

Numba makes such a variable a float64 on both, while the interpreter goes by each value's own type.
So the two would round differently, though perhaps on no example that they are compared on.
"""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import compiler, ir, typed_passes


def widened_variables(kernels: list[Any]) -> dict[Any, str]:
    """The fault of each function that has one, under the signatures that it has been called with."""
    faults, seen = {}, set()
    # Typing a kernel loads those that it calls, which adds to their signatures.
    while fresh := {(each, kinds) for each in kernels for kinds in each.overloads} - seen:
        seen |= fresh
        for kernel, kinds in fresh:
            if names := ", ".join(sorted(set(_widened(kernel, kinds)))):
                faults[kernel.py_func] = f"mixes float32 and float64 in {names}; use np.float64"
    return faults


def _widened(kernel: Any, kinds: Any) -> Iterator[str]:
    flags = compiler.Flags()
    flags.nrt = True
    state = compiler.Compiler(
        kernel.typingctx, kernel.targetctx, None, kinds, None, flags, {}
    ).state
    state.func_id = compiler.bytecode.FunctionIdentity.from_function(kernel.py_func)
    state.bc, state.lifted, state.lifted_from = compiler.bytecode.ByteCode(state.func_id), (), None
    passes = compiler.DefaultPassBuilder.define_untyped_pipeline(state)
    passes.add_pass(typed_passes.NopythonTypeInference)
    passes.finalize()
    passes.run(state)
    for block in state.func_ir.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            name = assignment.target.unversioned_name
            is_result = getattr(assignment.value, "op", None) == "cast"
            wide = state.return_type if is_result else state.typemap[assignment.target.name]
            if any(_widens(kind, wide) for kind in _assigned(assignment.value, state)):
                yield "its result" if is_result else name


def _assigned(value: Any, state: Any) -> list[Any]:
    """The types of what an assignment may store."""
    if isinstance(value, ir.Expr) and value.op not in ("phi", "cast"):
        signature = state.calltypes.get(value)
        return [signature.return_type] if signature else []
    sources = value.list_vars() if isinstance(value, ir.Expr) else [value]
    return [state.typemap[each.name] for each in sources if isinstance(each, ir.Var)]


def _widens(kind: Any, wide: Any) -> bool:
    if isinstance(kind, types.BaseTuple) and isinstance(wide, types.BaseTuple):
        return any(map(_widens, kind, wide))
    return (kind, wide) == (types.float32, types.float64)
