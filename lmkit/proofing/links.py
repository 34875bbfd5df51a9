"""Which words may be rewritten. A heading is the target of links, which must not break."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from lmkit.channel.corrector.decision import Finding
from lmkit.runtime import decoding
from lmkit.runtime.errors import LmkitError
from lmkit.text.prose.mask import Prose, Span

# Links also stand in menus, templates and code, so they are sought in the raw text of every file.
# Some tools take a heading's text for its name: [Title], [[Page#Title]].
_ANCHOR = re.compile(r"#/?(?:[\w/.-]*+\?id=)?([\w%.-]++)|\[(?=(?:[^][\n#]*+#)?([^][\n|]++)[]|])")


def anchors_in(text: str) -> set[str]:
    return {_letters(unquote(fragment or title)) for fragment, title in set(_ANCHOR.findall(text))}


def anchors_of(paths: Iterable[Path], encoding: str | None) -> set[str]:
    found: set[str] = set()
    for path in paths:
        with suppress(LmkitError):  # it is not text. Any encoding that is like ASCII will do
            for lines in decoding.line_batches(path, encoding or "cp437"):
                found |= anchors_in("\n".join(lines))
    return found


def _letters(name: str) -> str:
    """Only the letters, in lower case: tools differ in what else they keep in a heading's id."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", name).casefold()))


def locked(
    findings: list[Finding], prose: Prose, anchors: Callable[[], set[str]]
) -> Iterator[Finding]:
    """Those that may not be rewritten, as they lie in a locked span.

    A heading is free if no link leads to it, either before or after the edit.
    """
    slugs = {heading[:2]: heading.slug for heading in prose.headings}
    ahead = list(prose.locked[::-1])
    around: list[Span] = []
    for finding in findings:
        while ahead and ahead[-1][0] < finding.end:
            around.append(ahead.pop())
        around = [span for span in around if span[1] > finding.start]
        if len(around) == 1 and around[0] in slugs:
            name = _letters(slugs[around[0]])
            after = name.replace(_letters(finding.original), _letters(finding.guesses[0].text))
            if not name or not anchors().isdisjoint((name, after)):
                yield finding
        elif around:
            yield finding
