"""What site generators add to Markdown: template tags, directives, mathematics, MDX's scripts."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lmkit.text.prose.directives import WITH_PROSE
from lmkit.text.prose.mask import BLOCK, INLINE, MARKUP, SHOWN, Mask, Span


def _brackets(depth: int) -> str:
    """A pattern for JavaScript in brackets, which may hold empty lines."""
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf"""[(\[{{](?:[^()\[\]{{}}`"']++|`[^`]*+`|"[^"\n]*+"|'[^'\n]*+'|["']{inner})*+[)\]}}]"""


_BRACKETS = _brackets(10)
_COMPONENT = rf"""</?[A-Z][a-z][\w.]*+(?:\s(?:[\s\w=:.-]++|"[^"]*+"|'[^']*+'|{_BRACKETS})*+)?/?>"""
COMPONENT_LINE = re.compile(rf"^[ \t]*+{_COMPONENT}[ \t]*+$", re.MULTILINE)
_WITHIN_PARAGRAPH = r"(?:[^\n]|\n(?![ ]*\n)){0,1000}?"
_SCRIPT = r"""import[ ].*(?:['"];?|\{)[ ]*$
    | export[ ](?:(?:const|default|function|let|var|async|class)\b|[{*])"""
# Each branch starts with a literal, which makes the search fast.
_EXTENSION = re.compile(
    rf"""
      \{{(?P<listing>(?:%-?|\{{[<%])\s*+(?P<tag>highlight|comment|code|codeblock|mermaid|katex|math)\b
        (?s:.*?)(?:(?:end|/\s?)(?P=tag)\b[^}}]*+\}}+|\Z))
    | \{{(?P<statement>%{_WITHIN_PARAGRAPH}%\}} | \*[ ].{{0,500}}?\*\}} | ![^{{}}]*+\}}
        | :[^{{}}]*+\}} | \#[^{{}}]*+\}} | /\*{_WITHIN_PARAGRAPH}\*/\}})
    | \{{\{{{_WITHIN_PARAGRAPH}\}}\}}
    | \\\({_WITHIN_PARAGRAPH}\\\)
    | \\(?P<formula>\[[ ]*\n{_WITHIN_PARAGRAPH}\\\]
        | begin\{{(?P<name>[\w*]+)\}}(?s:.*?)(?:\\end\{{(?P=name)\}}|\Z))
    | \$(?P<display>\$(?s:.{{0,2000}}?)\$\$)
    | \](?P<target>\([^()\n]*+\))
    | \[\[[^\[\]\n]*+\]\]
    | \[(?=(?P<label>[^\[\]]{{1,200}}+)\](?!\())
    | <(?P<element>(?P<kind>pre|script|style)\b(?s:.{{0,5000}}?)</(?P=kind)>)
    | {_COMPONENT}
    | _(?<!\w_)_\w+__
    | :(?<![\w:]:)[a-z][a-z_+-]*+:
    | \n(?P<line>[ ]*+(?:--8<--|\*\[[^\]\n]*+\]:|\[[^\]\n^][^\]\n]*+\]:[ ]*+\S++[ ]*+$).*
        | [ ]*+(?::::|///).*+(?:\n[ ]*+:[\w-]++:.*+ | \n[ ]++[a-z_-]++:.*+(?:\n[ ]++\S.*+)*+)*+
        | (?={_SCRIPT})(?:{_BRACKETS} | `[^`]*+` | . | \n(?=.*\S) | \n\s*\n(?=[ ]++\S))*+
        | (?=\{{[^{{%*!:\#/]){_BRACKETS}[ ]*+$
        | :[\w-]++:[ ]\S++(?:,[ ]\S++)*+[ ]*+$)
    """,
    re.VERBOSE | re.MULTILINE,
)
_SITE_TAG = re.compile(r"\{[%{*!:#/]|:::|///")
_DELIMITER = re.compile(
    r"""\n[ ]*+(?P<fence>:::|///)[:/]*+[ ]*+(?:(?P<bare>$)|\{?\.?(?P<directive>[\w-]*+))
    | \{(?:%-?|\{[<%])\s*+(?P<end>end|/\s?)?(?P<tag>[\w-]++)
    | <(?P<slash>/)?(?P<component>[A-Z][a-z][\w.]*+)""",
    re.VERBOSE | re.MULTILINE,
)
_AROUND_PROSE = WITH_PROSE | frozenset(
    "accordion alert aside block callout column columns for if notice panel raw step steps tabitem "
    "unless".split()
)


def hide_extensions(mask: Mask, source: str) -> None:
    """`source` has no code in it, since a tag means nothing in code."""
    for found in _EXTENSION.finditer("\n" + source):  # the first line starts as the others do
        kind = found.lastgroup
        start, end = found.start() - (kind != "line"), found.end() - 1
        if kind == "label":  # of a link that is defined elsewhere
            if mask.shows(start):
                mask.locked.append((start, found.end("label")))
        elif kind == "target":
            if mask.shows(start):
                mask.paint(start, end, MARKUP)
        elif mask.kinds.find(SHOWN, start, end) >= 0:
            is_component = source[start] == "<" and kind is None
            mask.paint(start, end, MARKUP if is_component else INLINE if kind is None else BLOCK)


def enclosures(source: str) -> Iterator[tuple[str, Span]]:
    """The directives, template tags and components that are closed again, with their names."""
    opened: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for found in _DELIMITER.finditer("\n" + source):
        name = found["directive"] or found["tag"] or found["component"] or ""
        stack = opened[found["fence"] or name]
        if not (found["bare"] is not None or found["end"] or found["slash"]):
            stack.append((name, found.end() - 1))
        elif stack:
            name, start = stack.pop()
            yield name, (start, found.start())


def holds_prose(name: str) -> bool:
    """Quarto's `callout-note` does, as `callout` does."""
    return name.lower() in _AROUND_PROSE or name.partition("-")[0] in _AROUND_PROSE


def has_site_tags(source: str) -> bool:
    return _SITE_TAG.search(source) is not None


def site_tags(source: str) -> Iterator[Span]:
    """The tags that a site generator replaces."""
    for found in _EXTENSION.finditer("\n" + source):
        if _SITE_TAG.match(found[0].lstrip()):
            yield found.start() - (found.lastgroup != "line"), found.end() - 1
