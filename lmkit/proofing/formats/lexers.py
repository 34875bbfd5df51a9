"""Finds the comments of a source file with a lexer of Pygments."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Error, String

from lmkit.proofing.formats.deadline import Deadline
from lmkit.proofing.formats.languages import Lexed, Parts
from lmkit.text.prose.mask import Span

_COMMENTS = {Comment, Comment.Single, Comment.Multiline, Comment.Special, String.Doc}
_HEREDOC = re.compile(r"""<<[<~-]? ?["'\\]?(?P<opens>[A-Za-z_]\w*+)|\n[ \t]*+(\w++);? *+$""", re.M)
_TOKENS_A_CHECK = 1024  # of the deadline


def lexed(source: str, name: str, language: Lexed) -> Parts:
    """Lexers are slow, so this one stops once no comment with words in it can follow."""
    marks = tuple(language.marks.split())
    wordy = rf"(?:{'|'.join(map(re.escape, marks))})(?=\W{{0,200}}+\S{{1,80}}+\s++\w)"
    last = max((found.start() for found in re.finditer(wordy, source)), default=-1)
    parts, deadline, done = Parts([], [], []), Deadline(3 * len(source)), 0
    tokens = _lexer(name).get_tokens_unprocessed(source + "\n") if last >= 0 else ()
    for count, (_, kind, value) in enumerate(tokens):  # a nested lexer's offsets are its own
        start, end = done, min(done + len(value), len(source))
        if kind in _COMMENTS:
            if not source.startswith(value[: end - start], start):
                break  # the lexer has dropped some text
            _add(parts.comments, start, end)
        elif start > last and value.strip():
            break
        elif kind is Error and not parts.errors:
            parts.errors.append((start, len(source)))  # a lexer may never find its way again
        done = end
        if not count % _TOKENS_A_CHECK:
            deadline.check()
    comments = [span for span in parts.comments if _opens_comment(source, span, marks)]
    return parts._replace(comments=comments, errors=sorted([*parts.errors, *_heredocs(source)]))


def _heredocs(source: str) -> Iterator[Span]:
    """The text that a program holds between `<<END` and `END`. Lexers miss many of its forms."""
    opened: dict[str, int] = {}
    for found in _HEREDOC.finditer(source) if "<<" in source else ():
        if found["opens"]:
            opened.setdefault(found["opens"], found.end())
        elif found[2] in opened:
            yield opened.pop(found[2]), found.start()
    if (data := source.find("\n__DATA__")) >= 0:
        yield data, len(source)


@cache
def _lexer(name: str) -> Any:
    return get_lexer_by_name(name)


def _add(spans: list[Span], start: int, end: int) -> None:
    """A comment may come as many tokens."""
    if spans and spans[-1][1] == start:
        start = spans.pop()[0]
    spans.append((start, end))


def _opens_comment(source: str, span: Span, marks: tuple[str, ...]) -> bool:
    """Where a mark touches code, as in `s#a#b#` or `url(//a)`, lexers are often wrong."""
    text = source[span[0] : span[1]]
    start = span[1] - len(text.lstrip())
    return text.lstrip().startswith(marks) and not source[start - 1 : start].strip()
