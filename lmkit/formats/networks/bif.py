"""BIF, the Bayesian Interchange Format, as bnlearn, pyAgrum and JavaBayes write it."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from lmkit.engine.general.decisions import Decision
from lmkit.engine.general.network import Network
from lmkit.engine.table import TableFactor
from lmkit.engine.variables import Variable, setting
from lmkit.formats.networks.parts import (
    MalformedError,
    Parts,
    escaper,
    numbers,
    unescape,
    written_rows,
)
from lmkit.runtime.errors import LmkitError

_KEYWORDS = "network|variable|probability|property|type|discrete|default|table"
spell_name = escaper(rf"[^A-Za-z0-9_.-]|^[0-9.-]|^(?=(?:{_KEYWORDS})$).")
spell_state = escaper(rf"[^A-Za-z0-9_.-]|^(?![0-9]{{1,9}}$)[0-9.-]|^(?=(?:{_KEYWORDS})$).")
_unquote = escaper(r"[^\w.-]")

_QUOTED_OR_IGNORED = re.compile(
    r"""
    "(?P<quoted>[^"\n]*)" | //[^\n]* | /\*.*?(?:\*/|\Z)
    | (?<![^\s{;}])property\s++(?![,|{})])(?:"[^"]*+"|[^;"])*+;
    """,
    re.VERBOSE | re.DOTALL,
)
_BLOCK = re.compile(
    r"""\s*+(?:
      probability\s*+\(([^(){}]++)\)\s*+\{([^{}]*+)\}
    | variable\s++([^\s{}]++)\s*+\{\s*+type\s++discrete\s*+\[\s*+([0-9]{1,9})\s*+\]
        \s*+\{([^{};]*+)\}[\s;]*+\}
    | network\b[^{}]*+\{\s*+\}
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_FORMS = {
    "variable": "variable NAME { type discrete [ 2 ] { STATE, STATE }; }",
    "probability": "probability ( NAME | PARENT ) { (STATE) 0.2, 0.8; ... }",
    "network": "network NAME { }",
}


def read_bif(text: str) -> Network:
    """A MalformedError's place is a line."""
    if '"' in text or "/" in text or "property" in text:
        text = _QUOTED_OR_IGNORED.sub(_plain, text)
    try:
        return _read_blocks(text)
    except MalformedError as error:
        start = len(text) - len(text[error.place :].lstrip())
        raise MalformedError(text.count("\n", 0, start) + 1, error) from None


def _plain(found: re.Match[str]) -> str:
    """A quoted name becomes a bare word. Of a comment or property only the line ends stay."""
    if found["quoted"] is not None:
        return f" {_unquote(found['quoted'])} "
    return " " + "\n" * found[0].count("\n")


def _read_blocks(text: str) -> Network:
    parts, tables, place = Parts(), [], 0
    try:
        while block := _BLOCK.match(text, place):
            family, _, name, count, listed = block.groups()
            if family:
                tables.append(block)
            elif name:
                states = _names(listed)
                if len(states) != int(count):
                    raise LmkitError(f"{name!r} is to have {count} states, but lists {len(states)}")
                parts.declare(unescape(name), states, place)
            place = block.end()
        if rest := text[place:].split(None, 1):
            form = _FORMS.get(rest[0].lower())
            raise LmkitError(
                f"this block is cut off or malformed; write it as `{form}`"
                if form
                else f"expected `variable` or `probability`, but found {rest[0][:40]!r}"
            )
        for block in tables:
            place = block.start()
            child, *parents = parts.family(_names(block[1].replace("|", " ")) or [""], place)
            values = _read_table(block, child, parents, parts.shape([*parents, child]))
            parts.nodes[child.name] = TableFactor(child, parents, values)
    except MalformedError:
        raise
    except LmkitError as error:
        raise MalformedError(place, error) from None
    return parts.network()


def _names(text: str) -> list[str]:
    words = text.replace(",", " ").split()
    return list(map(unescape, words)) if "_x" in text else words


def _read_table(
    block: re.Match[str], child: Variable, parents: Sequence[Variable], shape: list[int]
) -> np.ndarray:
    size, count = shape[-1], math.prod(shape[:-1])
    rows: dict[int, list[float]] = {}
    default = whole = None
    place = block.start(2)
    try:
        for statement in block[2].split(";"):
            head, bracket, tail = statement.partition(")")
            if bracket and head.lstrip().startswith("("):
                row = _row_number(_names(head.lstrip()[1:]), parents)
                if row in rows:
                    raise LmkitError(f"{setting(parents, row)} has a second row; remove one")
                rows[row] = numbers(tail, size)
            elif words := statement.split(None, 1):
                if words[0].lower() == "table":
                    whole = numbers("".join(words[1:]), size * count)
                elif words[0].lower() == "default":
                    default = numbers("".join(words[1:]), size)
                else:
                    raise LmkitError(f"expected `table` or `(STATE)`, but found {words[0][:40]!r}")
            place += len(statement) + 1
    except LmkitError as error:
        raise MalformedError(place, f"in the table of {child.name!r}, {error}") from None
    if len(rows) == count:
        return np.array([rows[row] for row in range(count)]).reshape(shape)
    if whole:  # here the child's state varies slowest
        values = np.array(whole).reshape(size, count).T
    elif default:
        values = np.tile(default, (count, 1))
    else:
        missing = next(row for row in range(count) if row not in rows)
        raise LmkitError(f"{child.name!r} has no row for {setting(parents, missing) or 'itself'}")
    for row, given in rows.items():
        values[row] = given
    return values.reshape(shape)


def _row_number(states: list[str], parents: Sequence[Variable]) -> int:
    if len(states) != len(parents):
        raise LmkitError(f"a row names {len(states)} states for {len(parents)} parents")
    row = 0
    for parent, state in zip(parents, states, strict=False):
        row = row * len(parent.states) + parent.number(state)
    return row


def bif_lines(network: Network) -> Iterator[str]:
    if network.utilities or any(isinstance(factor, Decision) for factor in network.factors):
        raise LmkitError("BIF cannot hold decisions or utilities; name the file .xml for XMLBIF")
    states = {name: list(map(spell_state, v.states)) for name, v in network.variables.items()}
    yield "network unknown {\n}"
    for name, spelled in states.items():
        yield f"variable {spell_name(name)} {{"
        yield f"  type discrete [ {len(spelled)} ] {{ {', '.join(spelled)} }};\n}}"
    for factor in network.factors:
        child, rows = spell_name(factor.child.name), written_rows(factor.dense(), ", ")
        if factor.parents:
            parents = [parent.name for parent in factor.parents]
            yield f"probability ( {child} | {', '.join(map(spell_name, parents))} ) {{"
            for key, row in zip(
                itertools.product(*(states[p] for p in parents)), rows, strict=True
            ):
                yield f"  ({', '.join(key)}) {row};"
        else:
            yield f"probability ( {child} ) {{\n  table {next(rows)};"
        yield "}"
