"""Brings into view the words of `enable/disable` and `**JSON**-formatted`.

Such a word may also be part of a path or a name, so it is locked.
"""

import re

from lmkit.text.prose.mask import BREAK, OBJECT, SPACE, Prose

_END = r"(?=[,.;:!?)]*+(?!\S))"
_JOINED = re.compile(
    rf"""/(?<=[a-z][a-z]/)[A-Za-z][a-z]++(?:/[A-Za-z][a-z]++)?{_END}
    | -(?<=[ {OBJECT}'"’”)*]-)[a-z]{{5,}}+{_END}""",
    re.VERBOSE,
)
_FIRST = re.compile(r"""(?<![^\s("])[A-Za-z][a-z]++\Z""")
_LONGEST_FIRST = 30


def with_compounds_apart(text: str, prose: Prose) -> Prose:
    parts: list[str] = []
    locked, done = [], 0
    for found in _JOINED.finditer(prose.text):
        start, end = found.span()
        if found[0][0] == "/":
            if not (first := _FIRST.search(prose.text, max(start - _LONGEST_FIRST, 0), start)):
                continue
            locked.append((first.start(), end))
        elif text[start - 1].isspace():
            continue  # an option
        else:
            locked.append((start, end))
        # Alternatives do not follow each other in the sentence.
        parts += prose.text[done:start], found[0].replace("/", BREAK).replace("-", SPACE)
        done = end
    if not parts:
        return prose
    shown = "".join(parts) + prose.text[done:]
    return prose._replace(text=shown, locked=tuple(sorted([*prose.locked, *locked])))
