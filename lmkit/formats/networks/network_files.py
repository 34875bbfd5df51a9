"""Reads and writes belief networks, in whichever format a file has or its name asks for."""

from collections.abc import Iterable
from typing import Any

from lmkit.engine.general.decisions import Decision
from lmkit.engine.general.network import Network
from lmkit.engine.query import Query
from lmkit.engine.table import entries, normalised
from lmkit.engine.variables import listing
from lmkit.formats import signatures
from lmkit.formats.networks import bif, dot, xmlbif
from lmkit.formats.networks.parts import MOST_ENTRIES, MalformedError
from lmkit.runtime import decoding, files, outputs
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.provenance import traced

BUILT_IN = ("fire-alarm", "flu")
MOST_BYTES = 1 << 29  # once decompressed
XML_SUFFIXES = (".xml", ".xmlbif", ".bifxml")
DRAWING_SUFFIXES = (".svg", ".dot", ".gv")


@traced
def read_network(location: Location) -> Network:
    """A network from a BIF or XMLBIF file, compressed or not, or a built-in one by its name."""
    if location in BUILT_IN and not files.expand(location).is_file():
        return read_network(files.shipped(f"networks/{location}.bif"))
    data = _read_bytes(location)
    try:
        if decoding.preview(data[:4096]).lstrip().startswith("<"):
            network = xmlbif.read_xmlbif(data)
        else:
            network = bif.read_bif(_decode(data))
    except MalformedError as error:
        raise LmkitError(f"{files.describe(location)}, line {error.place}: {error}") from None
    except LmkitError as error:
        raise LmkitError(f"{files.describe(location)}: {error}") from None
    if not network.variables:
        raise LmkitError(f"{files.describe(location)} has no variables; name a BIF or XMLBIF file")
    return network


@traced
def write_network(network: Network, location: Location) -> None:
    """Write BIF (`.bif`), XMLBIF (`.xml`) or a drawing (`.svg`, `.dot`). Add `.gz` to compress."""
    if not isinstance(network, Network):
        raise LmkitError("write_network takes a Network and then a file; for a query, write_query")
    lines: Iterable[str]
    if kind_of(location) is signatures.DRAWING:
        lines = [network.outline().svg] if _is_svg(location) else dot.dot_lines(network)
    else:
        _check_tables(network)
        is_bif = files.format_suffix(location) == ".bif"
        lines = bif.bif_lines(network) if is_bif else xmlbif.xmlbif_lines(network)
    _write_lines(lines, location)


def _is_svg(location: Location) -> bool:
    return files.format_suffix(location) == ".svg"


def _write_lines(lines: Iterable[str], location: Location) -> None:
    with outputs.writing(location, kind_of(location)) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def kind_of(location: Location) -> outputs.Kind:
    """What a network would be written as, if it can be."""
    suffix = files.format_suffix(location)
    if suffix not in (".bif", *XML_SUFFIXES, *DRAWING_SUFFIXES):
        raise LmkitError(
            f"cannot tell a format from {location}; end it in .bif, .xml, .svg or .dot"
        )
    return signatures.DRAWING if suffix in DRAWING_SUFFIXES else signatures.NETWORK


@traced
def write_query(query: Query[Any, Any], location: Location) -> dict[str, str]:
    """Write the network behind a small query, such as `lm.pose(text)`.

    BIF and XMLBIF have no place for evidence, so that is returned, spelled as in the file.
    A drawing (`.svg`) shows it, and needs no tables, so its model may be of any size.
    """
    from lmkit.formats.networks.unrolling import unroll  # chains take a while to load

    if not isinstance(query, Query):
        raise LmkitError("write_query takes a query, such as lm.pose(text), and then a file")
    if _is_svg(location):
        _write_lines([query.draw().svg], location)
        return {}
    network, given = unroll(query, MOST_ENTRIES)
    write_network(network, location)
    if files.format_suffix(location) == ".bif":
        return {bif.spell_name(name): bif.spell_state(state) for name, state in given.items()}
    return {xmlbif.spell(name): xmlbif.spell(state) for name, state in given.items()}


def _read_bytes(location: Location) -> bytes:
    data = bytearray()
    try:
        with files.reading(location) as file:
            if "\0" in decoding.preview(file.peek(1)[:1024]):
                raise LmkitError(
                    f"{files.describe(location)} is not text; name a BIF or XMLBIF file"
                )
            while len(data) <= MOST_BYTES and (piece := file.read(1 << 16)):
                data += piece
    except LmkitError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise LmkitError(f"{error}; the built-in networks are {listing(BUILT_IN)}") from None
        raise
    if len(data) > MOST_BYTES:
        raise LmkitError(f"{files.describe(location)} is over the limit of {MOST_BYTES >> 20} MiB")
    return bytes(data)


def _decode(data: bytes) -> str:
    encoding = decoding.text_encoding(data)
    try:
        return decoding.normalized(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise MalformedError(line, f"not {encoding} text; save the network as UTF-8") from None


def _check_tables(network: Network) -> None:
    """Refuse to write what could not be read back."""
    chances = {f.child.name: f for f in network.factors if not isinstance(f, Decision)}
    if sum(map(entries, chances.values())) > MOST_ENTRIES:
        largest = max(chances.values(), key=entries).child.name
        raise LmkitError(
            f"a file's tables may hold {MOST_ENTRIES:,} numbers in all, with each noisy-OR written "
            f"out in full; give {largest!r} fewer parents or states"
        )
    for name in network.unnormalised:
        normalised(chances[name])
