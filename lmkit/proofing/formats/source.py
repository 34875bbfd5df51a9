"""The prose of a source file: that of its comments and docstrings."""

import re
from collections.abc import Iterator
from functools import cache

from lmkit.proofing.formats.comments import show_comment
from lmkit.proofing.formats.languages import LANGUAGES, Lexed, Parts
from lmkit.text.prose.mask import Mask, Prose, Span, readable

_QUOTES = re.compile(r"[rRuU]?(\"\"\"|'''|\"|')")
_LEADER = re.compile(r"\s*+(//++!?<?|#++[:']?|--++(?: [|^])?|;++|%++|!++[<>]?)")
_BLOCK = re.compile(r"[ \t]*+(?:[/(]\*++!?<?|\{-(?: \|)?|--\[=*+\[|<#|#=(?=\s)|=begin.*)")
_BLOCK_END = re.compile(r"(?:\*++[/)]|-\}|\]=*+\]|#>|=#|=end)\s*+\Z")
_STARS = re.compile(r"^[ \t]*+\*++", re.MULTILINE)
_NEXT_LINE = re.compile(r"[ \t]*+\n?[ \t]*+")
_ESCAPED_QUOTE = re.compile(r"\\.|'\"'")
_LONGEST_LINE = 500
_CGO = re.compile(r'^[ \t]*+(import[\s(]*+)?("C")', re.MULTILINE)


def source_prose(text: str, language: str) -> Prose:
    mask = Mask(text)
    source = mask.source
    parts = _parts(text, source, language)
    mask.locked += parts.errors

    # The grammar of C takes a // in a macro's string for a comment.
    comments = [span for span in parts.comments if not _is_quoted(source, span[0])]
    if language == "go":
        comments = _without_preambles(source, comments)
    for start, end in _joined(source, comments):
        show_comment(mask, _unmarked(source[start:end]), start, len(_line_before(source, start)))
    for start, end in parts.docstrings:
        quotes = _QUOTES.match(source, start)
        if quotes and " " in source[start:end]:  # without one it is a pattern or a key
            column = len(_line_before(source, quotes.end()))
            show_comment(mask, source[quotes.end() : end - len(quotes[1])], quotes.end(), column)
            if quotes[1] == "'":  # an apostrophe would end it
                mask.locked.append((start, end))
    return mask.prose()


def _parts(text: str, source: str, name: str) -> Parts:
    """Each library is imported when it is first needed."""
    if isinstance(language := LANGUAGES[name], Lexed):
        from lmkit.proofing.formats.lexers import lexed

        return lexed(source, name, language)
    from lmkit.proofing.formats.grammars import parsed

    # A CR after a backslash must stay one.
    return parsed(readable(text).replace("\ufeff", "\n"), language)


def _line_before(source: str, place: int) -> str:
    low = max(place - _LONGEST_LINE, 0)
    return source[max(source.rfind("\n", low, place) + 1, low) : place]


def _is_quoted(source: str, place: int) -> bool:
    before = _line_before(source, place)
    return '"' in before and _ESCAPED_QUOTE.sub("", before).count('"') % 2 == 1


def _without_preambles(source: str, comments: list[Span]) -> list[Span]:
    """The comments before `import "C"` are compiled as C."""
    if '"C"' not in source:
        return comments
    code = {found.start(group) for found in _CGO.finditer(source) for group in (1, 2)}
    kept = []
    for start, end in reversed(comments):
        if _NEXT_LINE.match(source, end).end() in code:  # type: ignore[union-attr]
            code.add(start)
        else:
            kept.append((start, end))
    return kept[::-1]


def _joined(source: str, comments: list[Span]) -> Iterator[Span]:
    """Line comments that follow each other with the same leader are one comment."""
    first = last = 0
    leader = None
    for start, end in comments:
        found = _LEADER.match(source, start, end)
        if not (found and found[1] == leader and _NEXT_LINE.fullmatch(source, last, start)):
            if last:
                yield first, last
            first = start
        last = end - source.endswith("\n", start, end)
        leader = found and found[1]
    if last:
        yield first, last


def _unmarked(comment: str) -> str:
    """With spaces for the signs that make it a comment."""
    if opening := _BLOCK.match(comment):
        closing = _BLOCK_END.search(comment, max(opening.end(), len(comment) - _LONGEST_LINE))
        inside = comment[opening.end() : closing.start() if closing else None]
        return _STARS.sub(_as_spaces, _as_spaces(opening) + inside).ljust(len(comment))
    leader = _LEADER.match(comment)
    return _leaders(leader[1][0]).sub(_as_spaces, comment) if leader else comment


@cache
def _leaders(sign: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*+(?={re.escape(sign)}){_LEADER.pattern}", re.MULTILINE)


def _as_spaces(found: re.Match[str]) -> str:
    return " " * len(found[0])
