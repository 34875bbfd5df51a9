"""A network as a Graphviz drawing."""

from collections.abc import Iterator, Mapping

from lmkit.engine.general.decisions import Decision
from lmkit.engine.general.network import Network
from lmkit.runtime.terminal import visible_line


def dot_lines(network: Network, given: Mapping[str, str] | None = None) -> Iterator[str]:
    """Decisions are boxes and utilities diamonds. Observed variables are shaded."""
    given = given or {}
    nodes = [
        (f.child.name, f.parents, "box" if isinstance(f, Decision) else "ellipse")
        for f in network.factors
    ]
    nodes += [(utility.name, utility.parents, "diamond") for utility in network.utilities]
    numbers = {name: number for number, (name, _, _) in enumerate(nodes)}
    yield "digraph network {"
    for name, _, shape in nodes:
        label, style = (
            (f"{name} = {given[name]}", ", style=filled") if name in given else (name, "")
        )
        yield f"  n{numbers[name]} [label={_quoted(label)}, shape={shape}{style}];"
    for name, parents, shape in nodes:
        style = " [style=dashed]" if shape == "box" else ""
        yield from (f"  n{numbers[parent.name]} -> n{numbers[name]}{style};" for parent in parents)
    yield "}"


def _quoted(label: str) -> str:
    """Graphviz reads both backslash escapes and HTML entities in a label."""
    shown = visible_line(label)
    return '"' + shown.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'
