"""Runs a kernel's source in Python, with the answers that its machine code would give.

The syntax tree is rewritten so that operators, calls and array accesses go through functions that
follow Numba's rules. Lines and variables stay as they are, so a debugger can step through it.
A run can be given up at any point: it keeps an undo log of what it writes to its arguments.
"""

import ast
import contextlib
import inspect
import math
import operator
import textwrap
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import CellType, CodeType, FunctionType
from typing import Any

import numpy as np

from lmkit.runtime import lowering
from lmkit.runtime.compiler import arithmetic, library
from lmkit.runtime.compiler.arithmetic import from_numpy
from lmkit.runtime.handles import Handle
from lmkit.runtime.overriding import Overridable

PACE_SHOWS = 0.03  # after so many seconds of a loop
MOST_UNDONE = 1 << 20  # numbers in one assignment; a job with more is worth compiling
TURNS_UNTIMED = 64  # between looks at the clock


class _Run(threading.local):
    deadline = math.inf  # in this thread's processor time
    turns = 0
    watched: set[int]  # the owners of the arguments' memory
    undo: list[Callable[[], object]]
    random: Any  # Numba's generator is NumPy's old one, with a state for each thread


_run = _Run()


def interpret(function: Any, arguments: tuple[Any, ...], seconds: float = math.inf) -> Any:
    """Raises TimeoutError if it needs more time. After an error the arguments are as they were."""
    _run.deadline, _run.undo = time.thread_time() + seconds, []
    _run.watched = set(_watch(arguments)) if seconds < math.inf else set()
    try:
        with np.errstate(all="ignore"):
            return arithmetic.unmarked(_rewritten(function)(*library.members(arguments)))
    except Exception:
        for step in reversed(_run.undo):
            step()
        raise
    finally:
        _run.undo = []


def _watch(value: Any) -> Iterator[int]:
    """The ids of the arrays that a kernel could write to. Lists and generators are saved whole."""
    if isinstance(value, (np.ndarray, np.void)):
        yield _owner(value)
    elif isinstance(value, Handle):
        yield from _watch(value.owned[0])
    elif isinstance(value, np.random.Generator):
        _run.undo.append(partial(setattr, value.bit_generator, "state", value.bit_generator.state))
    elif isinstance(value, (tuple, list)):
        if isinstance(value, list):
            _run.undo.append(partial(value.__setitem__, slice(None), value.copy()))
        for member in value:
            yield from _watch(member)


def _owner(array: Any) -> int:
    while isinstance(array.base, (np.ndarray, np.void)):
        array = array.base
    return id(array)


class _Target:
    """Stands for an array, record or list on the left of an assignment."""

    __slots__ = ("whole",)

    def __init__(self, whole: Any) -> None:
        self.whole = whole

    def __setitem__(self, place: Any, value: Any) -> None:
        whole = self.whole
        if type(whole) is not list and _owner(whole) in _run.watched:
            old = whole[place]  # only these places: other threads may be writing to the rest
            if old.size > MOST_UNDONE:
                raise TimeoutError
            _run.undo.append(partial(whole.__setitem__, place, old.copy()))
        try:
            whole[place] = value
        except OverflowError:
            whole[place] = arithmetic.cast(whole[place].dtype.type, value)


def _updated(old: Any, new: Any) -> Any:
    """`x += y` changes an array or a list in place."""
    if isinstance(old, (np.ndarray, list)):
        _Target(old)[:] = new
        return old
    return new


def _attribute(whole: Any, name: str) -> Any:
    if isinstance(whole, tuple):
        return from_numpy(getattr(whole, name))
    if isinstance(whole, Handle):
        return whole.owned[0]
    if isinstance(whole, (np.ndarray, np.void)):
        if name in (whole.dtype.names or ()):
            return from_numpy(whole[name])
        if name in _METHODS:
            return partial(_METHODS[name], whole)
    return from_numpy(getattr(arithmetic.to_numpy(whole), name))


def _turn() -> bool:
    _run.turns = turns = _run.turns + 1
    if not turns % TURNS_UNTIMED and time.thread_time() > _run.deadline:
        raise TimeoutError
    return True


def _turns(values: Any) -> Iterator[Any]:
    """A long loop is given up as soon as its pace shows that it will not end in time."""
    count = operator.length_hint(values)
    began = time.thread_time() if count > TURNS_UNTIMED else math.inf
    for done, value in enumerate(values, 1):
        _turn()
        yield from_numpy(value)
        if not done % TURNS_UNTIMED:
            taken = time.thread_time() - began
            if taken > PACE_SHOWS and began + taken * count / done > _run.deadline:
                raise TimeoutError


def _at_once(places: range, target: Any, *sources: Any) -> Iterator[Any]:
    """The places of an elementwise loop as one slice, so that NumPy does all its turns."""
    is_safe = all(isinstance(each, np.ndarray) and each.ndim == 1 for each in (target, *sources))
    if (
        is_safe
        and target.dtype.kind == "f"
        and not any(np.may_share_memory(each, target) for each in sources)
    ):
        return iter([slice(len(places))])
    return _turns(places)


def _call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """The function to call, as the compiler would choose it, with its arguments."""
    if type(function) is Overridable:
        function = function.chosen(type(arguments[0]))
    if function in _SUBSTITUTES:
        function = _SUBSTITUTES[function]
    elif hasattr(function, "py_func"):
        function = _rewritten(function.py_func)
    return from_numpy(function(*arguments, **keywords))


def _seed(seed: int) -> None:
    _run.random = np.random.RandomState(seed & 0xFFFFFFFF)


def _store_eight(data: np.ndarray, at: int, value: int) -> None:
    _Target(library.eight_bytes(data, at))[0] = value


_METHODS: dict[str, Callable[..., Any]] = {
    "sum": library.total,
    "sort": lambda array: _updated(array, np.sort(array)),
    "fill": _updated,
}
_SUBSTITUTES = library.SUBSTITUTES | {
    np.random.seed: _seed,
    np.random.random: lambda: _run.random.random_sample(),
    lowering.store_eight: _store_eight,
}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
# What rewritten code calls. No variable can have such a name.
_HELPERS: dict[str, Any] = {
    **{f".{node.__name__}": arithmetic.binary(each) for node, each in _OPERATORS.items()},
    ".USub": arithmetic.negative,
    ".Invert": arithmetic.inverted,
    ".number": from_numpy,
    ".members": library.members,
    ".attribute": _attribute,
    ".call": _call,
    ".target": _Target,
    ".updated": _updated,
    ".turn": _turn,
    ".turns": _turns,
    ".at_once": _at_once,
}


def _helper(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f".{name}", ast.Load()), list(arguments), [])


def _elementwise(loop: ast.For) -> tuple[str, ...]:
    """The arrays of a loop such as `for i in range(n): a[i] = x * b[i]`, the target first."""
    match loop:
        case ast.For(ast.Name(index), ast.Call(ast.Name("range"), [_]), [statement]):
            with contextlib.suppress(ValueError):
                match statement:
                    case ast.Assign([ast.Subscript(ast.Name(array), ast.Subscript() as at)], value):
                        return array, *_operands(at, index), *_operands(value, index)
                    case ast.Assign([ast.Subscript() as target], value) | ast.AugAssign(
                        ast.Subscript() as target, ast.Add() | ast.Mult(), value
                    ):
                        return *_operands(target, index), *_operands(value, index)
    return ()


def _operands(node: ast.expr, index: str) -> tuple[str, ...]:
    match node:
        case ast.Subscript(ast.Name(array), ast.Name(place)) if place == index:
            return (array,)
        case ast.BinOp(left, ast.Add() | ast.Mult(), right) | ast.Call(
            ast.Name("max"), [left, right]
        ):
            return (*_operands(left, index), *_operands(right, index))
        case ast.Constant() | ast.Call(ast.Attribute(ast.Name("np"), "float32"), [ast.Constant()]):
            return ()
        case ast.Name(name) if name != index:
            return ()
    raise ValueError


class _Rewriter(ast.NodeTransformer):
    def __init__(self, variables: tuple[str, ...]) -> None:
        self.variables = variables

    def visit(self, node: Any) -> Any:
        """Children first. Each method below gets a node whose parts are rewritten."""
        rewrite = getattr(self, f"_{type(node).__name__.lower()}", None)
        if isinstance(node, ast.For) and (arrays := _elementwise(node)):
            rewrite = partial(self._for, helper="at_once", arrays=arrays)
        self.generic_visit(node)
        return ast.copy_location(rewrite(node), node) if rewrite else node

    def _name(self, node: ast.Name) -> ast.expr:
        is_global = isinstance(node.ctx, ast.Load) and node.id not in self.variables
        return _helper("number", node) if is_global else node

    def _binop(self, node: ast.BinOp) -> ast.expr:
        return _helper(type(node.op).__name__, node.left, node.right)

    def _unaryop(self, node: ast.UnaryOp) -> ast.expr:
        name = type(node.op).__name__
        return _helper(name, node.operand) if f".{name}" in _HELPERS else node

    def _call(self, node: ast.Call) -> ast.expr:
        call = _helper("call", node.func, *node.args)
        call.keywords = node.keywords
        return call

    def _subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return _helper("number", node)
        return ast.Subscript(_helper("target", node.value), node.slice, node.ctx)

    def _attribute(self, node: ast.Attribute) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return _helper("attribute", node.value, ast.Constant(node.attr))
        return ast.Subscript(_helper("target", node.value), ast.Constant(node.attr), node.ctx)

    def _assign(self, node: ast.Assign) -> ast.stmt:
        if list(map(type, node.targets)) == [ast.Tuple] and not isinstance(node.value, ast.Tuple):
            node.value = _helper("members", node.value)
        return node

    def _augassign(self, node: Any) -> ast.stmt:
        operation, target = type(node.op).__name__, node.target
        if isinstance(target, ast.Name):
            old = ast.Name(target.id, ast.Load())
            return ast.Assign(
                [target], _helper("updated", old, _helper(operation, old, node.value))
            )
        # The array and the index are evaluated once, on the right, which comes first.
        whole = ast.NamedExpr(ast.Name(".whole", ast.Store()), target.value.args[0])
        place = ast.NamedExpr(ast.Name(".place", ast.Store()), target.slice)
        target.value.args[0], target.slice = (ast.Name(n, ast.Load()) for n in (".whole", ".place"))
        value = _helper("number", ast.Subscript(whole, place, ast.Load()))
        return ast.Assign([target], _helper(operation, value, node.value))

    def _for(self, node: Any, helper: str = "turns", arrays: tuple[str, ...] = ()) -> Any:
        node.iter = _helper(helper, node.iter, *(ast.Name(each, ast.Load()) for each in arrays))
        return node

    _comprehension = _for

    def _while(self, node: ast.While) -> ast.stmt:
        node.test = ast.BoolOp(ast.And(), [_helper("turn"), node.test])
        return node


@cache
def _rewritten(function: FunctionType) -> FunctionType:
    code = function.__code__
    lines, first = inspect.getsourcelines(code)
    definition: Any = ast.parse("\n" * (first - 1) + textwrap.dedent("".join(lines))).body[0]
    rewriter = _Rewriter(code.co_varnames + code.co_cellvars)
    definition.body = list(map(rewriter.visit, definition.body))
    definition.decorator_list = []

    # As the parameters of a function around it, the helpers stay out of the module's globals.
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    cells |= {name: CellType(helper) for name, helper in _HELPERS.items()}
    module: Any = ast.parse("def around(): pass")
    module.body[0].args.args, module.body[0].body = list(map(ast.arg, cells)), [definition]
    around = _inner(compile(ast.fix_missing_locations(module), code.co_filename, "exec"), "around")
    code = _inner(around, code.co_name)
    closure = tuple(cells[name] for name in code.co_freevars)
    return FunctionType(code, function.__globals__, None, function.__defaults__, closure)


def _inner(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if inspect.iscode(each) and each.co_name == name)
