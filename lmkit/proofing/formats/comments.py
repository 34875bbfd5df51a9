"""The prose of one comment or docstring, in any of the styles that programmers write them in.

Programs read comments too, each by a convention of its own. So a line may be rewritten only where
it reads as running prose: it opens as a sentence does, and goes on as one. What stands in quotation
marks or brackets is never rewritten.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lmkit.text.prose.code import hide_examples, is_code
from lmkit.text.prose.directives import ADMONITIONS, CHANGES, FIELD
from lmkit.text.prose.mask import BLANK, BLOCK, INLINE, MARKUP, SHOWN, Mask

_NAMING = (
    "param|tparam|arg|argument|property|prop|typedef|template|throws?|exception|raises?|option"
)
_TELLING = (
    "brief|short|summary|desc|description|details|file[oO]verview|remarks?|returns?|yields?|note"
    "|warning|attention|todo|bug|deprecated|pre|post|li|internal|apiNote|implNote"
)
_TYPE = r"(?:[ ]*+(?:\{.*\}|\[[^\]\n]*+\]))?"
# What may start a line of prose, and is none itself.
_LABEL = re.compile(
    rf"""[@\\](?:{_NAMING})\b{_TYPE}[ ]*+\S*+(?:[ ]++\$\w++)?{_TYPE}(?:[ ]-(?=[ ]))?
    | (?:[@\\](?:{_TELLING})\b[ ]*+)++{_TYPE}
    | @\w++:(?=\s) | {FIELD}[^:`\n]*+: | \.\.[ ](?:{"|".join(sorted(ADMONITIONS | CHANGES))})::
    | \*{{0,2}}\w++(?:,[ ]\*{{0,2}}\w++)*+[ ]:[ ].*
    | (?P<parameter>\*{{0,2}}(?:[a-z_][\w.]*+|[A-Z]++[a-z]++[A-Z]\w*+)(?:[ ]\([^()\n]*+\))?
        (?::(?=\s|$)|[ ]--[ ]))
    | \[[^\]\n]++\]:[ ].* | \|[ ].* | [A-Z]\w++:$
    | [-*+](?=[ ]) | \#++\.?(?=[ ]) | [-=~^*\#/]{{3,}}+""",
    re.VERBOSE,
)
_NOTE = r"(?i:todo|fixme|note|nb|xxx|hack|bug|warning|important|safety)\b(?:\([^()]*+\))?:?"
# A word, a name or a quotation; but no word in capitals, as in `CHECK:`, and no `tool-option`.
_OPENING = re.compile(
    rf"""{_NOTE} | [A-Z][a-z]++:(?!\S) | [`"'“(<\[{{*\d] | :[\w:]++` | [@\\](?:[abcep]|ref)[ ]
    | (?![A-Z][A-Z_]++\b) (?:[A-Z]\w*+(?:-\w++)*+ | \w++(?:(?:[.'’]|::)\w++)*+) (?![-:=])""",
    re.VERBOSE,
)
_TAG = re.compile(r"(?P<formal>[@\\:]\w|\.\. )|[\w-]++:|\w++-\w++-")
_SENTENCE = re.compile(rf"(?:[A-Z][a-z]*+|{_NOTE}) [^:]*+:*$|.*[a-z)`][.?!]$")
_FUNCTION_WORDS = frozenset(
    """a about after all also an and any are as at be because been before but by can cannot could
    do does don't each every for from has have here how i if in into is it it's its may must no not
    now of on only or our should so some than that the their them then there these they this those
    to until was we were what when where whether which while why will with without would you
    your""".split()
)
_TWO_WORDS = re.compile(r"[A-Z][a-z]++\W*+$|(?:.*\s)?[^\W\d_]++,? [^\W\d_]++(?![:=-])\b")
_FULL_LINE = 40  # characters; a sentence may run on from a line that is so long
_LISTING = re.compile(
    r"""<(pre|code|c|tt|example)\b[^<>]*+>.*?(?:</\1>|\Z)
    | @(code|verbatim)\b(?<!\{@code).*?(?:[@\\]end\2|\Z) | \\(code|verbatim)\b.*?(?:[@\\]end\3|\Z)
    | @examples?\b.*?(?=\n\s*@|\Z) | \{@\w++(?:[^{}]|\{[^{}]*+\})*+\}""",
    re.VERBOSE | re.DOTALL,
)
_LISTING_TO_THE_END = re.compile(r"(?:Unordered )?[Oo]utput:|[Uu]sage:|/// script")
# Each branch starts with a literal, which makes the search fast.
_INLINE = re.compile(
    r"""\](?P<target>\([^()\s]*+\)) | \[(?P<label>[^\[\]]*+)(?=\](?!\()) | \*(?<![\w*]\*)\*?\w++\*{0,2}
    | \+(?<!\w\+)[\w:.?!]++\+ | %\(\w++\)\w | \\(?:[acp]|ref)[ ]\w++ | @(?:[acp]|ref)[ ]\w++
    | \\[^\w\s] | \#[ ](?:noqa|[a-z]++:).* | <(?<=\b[CFLX]<)(?:<[ ].{0,200}?[ ]>|[^<>]*+)>
    | _(?P<name>(?<=[^\W_]_)\b) | '(?<!\w')[\w.-]++'(?!\w) | "[\w.-]++" """,
    re.VERBOSE,
)
_QUOTED = re.compile(
    r""" "(?:[^"\n]|\n(?![ ]*+\n))*+" | “[^“”]*+” | '(?<!\w')(?:[^'\n]|'(?<=\w')(?=\w))*+' """,
    re.VERBOSE,
)
_RULE = re.compile(r"---|===|~~~|\^\^\^")
_ALIGNED = re.compile(  # a title with its underline, or a table
    r"^ *+\w.*+\n *+([-=~^])\1\1++ *$|^ *+(?:=++(?: ++=++)++|\+[-=+]++) *$(?:\n *+\S.*)*+",
    re.MULTILINE,
)


class _Line(NamedTuple):
    start: int
    first: int  # where its words start, after any label
    last: int  # where they end
    end: int
    is_running_prose: bool


def show_comment(mask: Mask, text: str, offset: int, column: int) -> None:
    """Shows the prose of `text`: a comment with spaces for its leaders, at `offset` and `column`."""
    for line in _lines_with_words(text, column):
        start, first, last, end = (offset + place for place in line[:4])
        mask.paint(start, end, BLANK)
        mask.paint(first, last, SHOWN)
        if text[line.start : line.first].strip():
            mask.paint(start, first, BLOCK)
        if text[line.end - 1] == "\n":
            mask.paint(end - 1, end, SHOWN)
        if not line.is_running_prose:
            mask.locked.append((first, last))
    for found in _INLINE.finditer(text):
        start, end = offset + found.start(), offset + found.end()
        if found.lastgroup == "label":
            mask.locked.append((start, end))
        elif mask.shows(start):
            mask.paint(start, end, MARKUP if found.lastgroup == "target" else INLINE)
    fixed = [*_QUOTED.finditer(text), *(_ALIGNED.finditer(text) if _RULE.search(text) else ())]
    mask.locked += [(offset + each.start(), offset + each.end()) for each in fixed]
    hide_examples(mask, text, offset, column)
    for found in _LISTING.finditer(text):
        kind = BLOCK if "\n" in found[0] else INLINE
        mask.paint(offset + found.start(), offset + found.end(), kind)


def _lines_with_words(text: str, column: int) -> Iterator[_Line]:
    end, margin = 0, len(text) + column
    runs_on, is_new_paragraph = False, True
    tag: int | None = None  # the indentation of the tag to which the lines may belong
    for line in text.split("\n"):
        start, end = end, min(end + len(line) + 1, len(text))
        words = line.strip()
        if not words:
            runs_on, is_new_paragraph = False, True
            continue
        if _LISTING_TO_THE_END.match(words):
            return
        first = start + line.index(words[0])
        indent = first - start if start else first + column
        margin = min(margin, indent)
        label = _LABEL.match(words)
        if not label and is_code(words):
            runs_on = False
            continue
        if label:
            words = words[label.end() :].lstrip()
            first, runs_on = start + len(line.rstrip()) - len(words), False

        # `name:` is a parameter under a heading, and otherwise a tool's name.
        opens = not (label.lastgroup and indent == margin) if label else bool(_OPENING.match(words))
        goes_on = _goes_on(words)
        tagged = None if opens or label else _TAG.match(words)
        is_prose = (opens and goes_on) or (runs_on and (opens or goes_on) and not tagged)
        is_fresh = is_new_paragraph or label or words[0].isupper()
        if tag is not None and opens and is_fresh and indent <= tag:
            tag = None
        is_formal = tagged and tagged.lastgroup and not runs_on
        if tag is None and not opens and (is_formal or not goes_on):
            tag = indent
        has_prose = is_prose or (not is_formal and (goes_on or (opens and _TWO_WORDS.match(words))))
        if words and has_prose:
            yield _Line(start, first, first + len(words), end, is_prose and tag is None)
        runs_on = is_prose and len(line) >= _FULL_LINE and words[-1] not in ".:"
        is_new_paragraph = False


def _goes_on(words: str) -> bool:
    """Whether the words make a sentence, and not a list of names."""
    return not _FUNCTION_WORDS.isdisjoint(words.lower().split()) or bool(_SENTENCE.match(words))
