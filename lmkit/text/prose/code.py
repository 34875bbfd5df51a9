"""Tells code from prose by its looks, in text that has no markup to say which is which."""

import re
from collections.abc import Iterator

from lmkit.text.prose.mask import BLOCK, INLINE, Mask, Span

_FENCED = re.compile(r"^[ \t>]*+(`{3,}+|~{3,}+)[^`\n]*$.*?(?:^[ \t>]*+\1|\Z)", re.M | re.S)
_RULE = re.compile(r"\S[^\n]*\n~+ *(?:\n|\Z)")
_CODE_SPAN = re.compile(
    r"""(?::[\w:-]{1,40}:)?(?<!`)(?:
        `[^\s`']++'(?![\w`]|[^`\n]{0,80}\S`)  # quoted in the manner of GNU's manuals
        | (`{1,4}+)(?!`)(?:(?!\n\s?\n)[^\u2029]){1,500}?(?<!`)\1(?!`))""",
    re.VERBOSE,
)
_NAME = r"[A-Za-z_$@][\w$]*+(?:(?:\.|::|->)[\w$]++|\[[^\]\n]{0,40}\])*+"
_CODE_LINE = re.compile(
    rf"""[ \t]*+(?:
        (?:\$|>>>)[ ]
      | (?:(?:let|var|const|export|local|static|mut|int|auto)[ ]+)*+
        {_NAME}(?:,[ ]?{_NAME})*+(?::[ ]\S++)?[ ]*+(?:[-+*/|&:]|\|\|)?=(?!=)
      | (?:(?:return|await|raise|throw|new|assert|yield)[ ])*+{_NAME}!?\(.*(?:[(,;{{:]|\))[ ]*+$
      | (?:return|raise|del|assert|yield)[ ]{_NAME};?[ ]*+$
      | import[ ][\w.]++(?:,[ ]?[\w.]++)*+(?:[ ]as[ ]\w++)?;?[ ]*+$
      | from[ ][\w.]++[ ]import[ ]
      | (?:(?:pub|async)[ ])*+(?:def|fn|func|function|class)[ ]\w++(?:[(<]|:[ ]*+$)
      | (?:if|elif|while|for|with|except)\b(?=.*(?:[=_\[]|\w[.(]\w|\(\))).*:[ ]*+$
      | for[ ]\w++(?:,[ ]\w++)*+[ ]in[ ]\S+:[ ]*+$
      | (?:else|try|finally|except):[ ]*+$
      | \#[ ]?(?:include[ ]*[<"]|(?:define|ifn?def|undef)[ ]+[A-Z_]|endif|pragma)
      | \}} | .*\{{[ ]*+$
      | (?=.*;[ ]*+$).*(?:[=_*]|\w\(|::|->)
    )""",
    re.VERBOSE | re.MULTILINE,
)
_OPTION = re.compile(r"[ \t]*+[a-z./][\w./-]*+(?: [\w./-]++){0,3} --?[A-Za-z]")
_SENTENCE = re.compile(
    r"""\A\s*+(?:[-*+•]\s|\(?\w{1,2}[.)]\s|["“'(]?[^\W\d_a-z][^\W\d_]*+[,']?\s)
    | \A\s*+\w++(?:[ ]\([^()\n]*+\))?:[ ](?:an?|the|[A-Z][a-z]++)[ ][a-z]++[ ]  # a parameter
    | (?:\b[^\W\d_]++,?[ ]){7} | [^\W\d_][.?!]["”')]?\s*+\Z""",
    re.VERBOSE,
)
_PARAGRAPH = re.compile(r"^[ \t]*+\S.*+(?:(?<!:)(?<!: )\n[ \t]*+\S.*+)*+", re.MULTILINE)
_DOCTEST = re.compile(r"^[ \t]*+>>>(?: .*)?$(?:\n[ \t]*+\S.*)*+", re.MULTILINE)
_LINE = re.compile(r"^[ \t]*+\S.*", re.MULTILINE)


def is_code(line: str) -> bool:
    """Whether a line is a statement or a prompt. Prose that only mentions code is not."""
    return _CODE_LINE.match(line) is not None


def is_example(block: str) -> bool:
    """Whether lines that are set off by indentation are code or commands, and not a quotation."""
    lines = block.split("\n")
    marked = sum(is_code(line) or _OPTION.match(line) is not None for line in lines)
    return 3 * marked >= len(lines) or not _SENTENCE.search(block)


def hide_examples(mask: Mask, text: str, offset: int = 0, column: int = 0) -> None:
    """Hides the fenced, indented and quoted code of `text`, which starts at `offset` and `column`."""
    examples = [*_indented_examples(text, column)]
    if "```" in text or "~~~" in text:
        examples += _fences(text)
    if ">>>" in text:
        examples += [found.span() for found in _DOCTEST.finditer(text)]
    for start, end in examples:
        mask.paint(offset + start, offset + end, BLOCK)
    if "`" in text:
        for span in _CODE_SPAN.finditer(text):
            if mask.shows(offset + span.start()):
                mask.paint(offset + span.start(), offset + span.end(), INLINE)


def _fences(text: str) -> Iterator[Span]:
    place = 0
    while fence := _FENCED.search(text, place):
        start = fence.start()
        title = text.rfind("\n", 0, max(start - 1, 0)) + 1
        if len(fence[1]) > 3 and _RULE.match(text[title : fence.end(1) + 2].lstrip(" ")):
            place = fence.end(1)  # a title's underline
        else:
            yield fence.span()
            place = fence.end()


def _indented_examples(text: str, column: int) -> Iterator[Span]:
    margin, literal = None, False  # of the last paragraph of prose; whether it ended in `::`
    for paragraph in _PARAGRAPH.finditer(text):
        block = paragraph[0]
        indent = len(block.expandtabs()) - len(block.expandtabs().lstrip())
        indent += 0 if paragraph.start() else column
        if margin is not None and indent >= margin + 2 and (literal or is_example(block)):
            yield paragraph.span()
            continue
        for line in _LINE.finditer(text, *paragraph.span()):
            if line[0].startswith("$ ") or (line[0][0] in " \t" and is_code(line[0])):
                yield line.span()
        margin, literal = indent, block.rstrip().endswith("::")
