"""Cuts text into tokens. No token spans white space, so a chunk between spaces can be cut alone."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, get_args

from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.sentences import mark_sentences

if TYPE_CHECKING:
    import regex

Split = Literal["unicode", "words", "shapes", "spaces"]
Unit = Literal["word", "letter"]
Text = str | Iterable[str] | Iterable[int]  # or one sentence, as its tokens or their numbers

GAP = "▁"  # the letter that stands for the space between two words

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[\w--{_UNSPACED}]"
_TOKEN = rf"""(?xV1)
    [A-Za-z]++ (?= [.,!?]? (?: \s | \Z ) ) | [.,!?] (?= \s )  # most tokens, tried first for speed
  | \n                                                      # kept, to cut many lines in one call
  | <unk> | </?s>
  | (?: https?:// | www\. ) \S* [\w/=]                      # web address
  | [\w.+\-]{{1,64}}+ @ [\w\-]++ (?: \. [\w\-]++ )++        # mail address
  | (?: \p{{L}} \. ){{2,16}}+ (?! \p{{L}} )                 # U.S.
  | \d++ (?: [.,:/] \d++ )++ {_WORD}*+                      # 3.14, 2:30pm, 24/7
  | {_WORD}++ (?: (?:['’]|JOINER) {_WORD}++ )*+             # don't, paral·lel
  | \p{{Katakana}} [\p{{Katakana}}ーｰﾞﾟ]*+                  # a word borrowed into Japanese
  | \.{{2,}} | -{{2,}} | `` | ''
  | \x1b \[ [\d;]{{0,40}}+ [mK] (*SKIP)(*FAIL)              # a terminal's colours are no token
  | [\U0001F1E6-\U0001F1FF]{{2}}                            # a flag; \X looks back over all others
  | (?! [\s\p{{Cc}}\p{{Cf}}] ) \X                           # a sign, an emoji, a Chinese character
"""
# By revision: what else may stand inside a word. These are the MidLetter signs of UAX 29.
_JOINERS = {1: "(?!)", 2: r"(?<=\p{L})[·‧״](?=\p{L})"}
CHUNK = re.compile(r"[^ \t-\r]+|\n")
_LETTER = re.compile(r"[^ \t-\r]|\n")
_DIGIT = re.compile("[1-9]")
_WORDLIKE = re.compile(r"<?/?\w|\n").match
_WIDE = "\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"  # Chinese and Japanese letters and signs
# A quotation that と or って follows is part of a longer sentence.
_UNSPACED_STOP = re.compile("[。｡！？]++(?:[」』）”’]++(?!と|って)|(?![」』）”’]))")
_SPACE_IN_UNSPACED = re.compile(f"(?<=[{_WIDE}]) | (?=[{_WIDE}])")


@cache
def _token_pattern(revision: int) -> "regex.Pattern[str]":
    import regex

    return regex.compile(_TOKEN.replace("JOINER", _JOINERS[revision]))


@dataclass(frozen=True)
class Tokenizer:
    """How a model reads text.

    `unicode` finds sentences, sets punctuation apart and folds case. `words` also passes over
    punctuation, and `shapes` besides reads every digit as 0, so that one token stands for all years.
    `spaces` follows KenLM: a line is a sentence, and only white space separates.
    """

    split: Split = "unicode"
    unit: Unit = "word"
    # Of the token pattern. A stored model keeps its own, and can still be merged with any other.
    revision: int = field(default=max(_JOINERS), compare=False, kw_only=True)
    is_numbered = False  # whether tokens have numbers of their own; see `numbered.py`
    is_normalizing = False  # see `normalizing.py`

    def __post_init__(self) -> None:
        if self.revision not in _JOINERS:
            raise LmkitError("this model has the tokenizer of a newer lmkit; upgrade to use it")
        for kind, value, allowed in ("tokenizer", self.split, Split), ("unit", self.unit, Unit):
            if value not in get_args(allowed):
                raise LmkitError(f"unknown {kind} {value!r}; use {' or '.join(get_args(allowed))}")

    def restored(self, given: Any, model: object) -> "Tokenizer":
        """Ready for use, with what the user has `given` on loading a model."""
        return self

    def require_ready(self, model: object) -> None:
        """Refuse a model whose tokenizer has not been `restored`."""

    def to_facts(self) -> dict[str, Any]:
        return asdict(self)

    def to_arrays(self) -> dict[str, Any]:
        return {}

    @property
    def label(self) -> str:
        return self.split

    @property
    def option(self) -> str:
        """How to ask for it on the command line."""
        return f"--tokenizer {self.split}" + " --unit letter" * (self.unit == "letter")

    @property
    def is_verbatim(self) -> bool:
        """Whether text is already its own tokens."""
        return self.split == "spaces" and self.unit == "word"

    @property
    def keeps_case(self) -> bool:
        return self.split == "spaces"

    @property
    def has_shapes(self) -> bool:
        return self.split == "shapes"

    @property
    def skips_punctuation(self) -> bool:
        return self.split in ("words", "shapes")

    def lines(self, text: str) -> str:
        """The text with a sentence on each line."""
        if self.split == "spaces":
            return text
        text = mark_sentences(text)
        # Four `in` tests are quicker than one regular expression.
        unspaced = "。" in text or "！" in text or "？" in text or "｡" in text
        return _UNSPACED_STOP.sub("\\g<0>\n", text) if unspaced else text

    def sentence(self, tokens: list[Any]) -> str:
        """One of `lines`, from its tokens. They are still cut and folded, as in training."""
        try:
            line = " ".join(tokens)
        except TypeError:
            raise LmkitError(
                f"expected tokens as strings, not {tokens!r:.60}; only a model that was trained on "
                'ids or subwords takes ids, or an ARPA file that is loaded with tokenizer="ids"'
            ) from None
        if len(split_chunks(line)) > len(tokens):
            raise LmkitError(
                "a list is the tokens of one sentence, and a token cannot hold white space; "
                "for many strings, use `score_lines`"
            )
        return line

    def read(self, text: Text) -> str:
        """`lines`, of a text or of a list of tokens."""
        return self.lines(text) if isinstance(text, str) else self.sentence(token_list(text))

    def cut(self, lines: str) -> list[str]:
        """The tokens as they are written, and the newlines. Letters come without their gaps."""
        if self.split != "spaces":
            lines = composed(lines)
        pattern = self._pattern()
        if isinstance(pattern, re.Pattern):
            tokens = pattern.findall(lines)
        else:  # which would otherwise give up the interpreter lock, and wait for it, at each token
            tokens = pattern.findall(lines, concurrent=False)
        return list(filter(_WORDLIKE, tokens)) if self.skips_punctuation else tokens

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each token and each newline starts and stops."""
        return (match.span() for match in self._pattern().finditer(text))

    def fold(self, text: str) -> str:
        """A token as it is counted."""
        if self.has_shapes:
            text = _DIGIT.sub("0", text)
        return text if self.keeps_case else fold(text)

    def prepare(self, text: Text) -> str:
        """The text as the model sees it: spaces between tokens, newlines between sentences."""
        return self.fold(self.spaced(text))

    def spaced(self, text: Text) -> str:
        """As `prepare`, but with each token as it was written."""
        if self.is_verbatim and isinstance(text, str):
            return text
        lines = self.read(text)
        if self.unit == "letter":
            lines = "\n".join(GAP.join(split_chunks(line)) for line in lines.split("\n"))
        return " ".join(self.cut(lines))

    def word_tokens(self, word: str, is_first: bool) -> list[str]:
        """The tokens of a word, at the start of a sentence or after another word."""
        return split_chunks(self.spaced(word).replace("\n", " "))

    def extend(self, text: str, tokens: list[str]) -> str:
        """A text that goes on with some tokens."""
        return self.join([text if self.unit == "letter" else text.strip(), *tokens])

    def join(self, tokens: list[str]) -> str:
        """Tokens as running text."""
        if self.unit == "letter":
            return "".join(tokens).replace(GAP, " ")
        text = " ".join(tokens)
        if self.split == "spaces":
            return text
        text = _SPACE_IN_UNSPACED.sub("", text)
        return re.sub(r" (?=[.,;:!?%)\]”…])|(?<=[(\[“$¿¡]) |(?<=\w) (?=- \w)|(?<=\w -) ", "", text)

    def _pattern(self) -> "re.Pattern[str] | regex.Pattern[str]":
        if self.unit == "letter":
            return _LETTER
        return CHUNK if self.split == "spaces" else _token_pattern(self.revision)


@cache
def is_unspaced(letter: str) -> bool:
    """Whether its script puts no spaces between words, as Chinese and Thai do not."""
    import regex

    return not letter.isascii() and bool(regex.match(f"[{_UNSPACED}]", letter))


def token_list(given: Any) -> list[Any]:
    """From a list, an array, a tensor or any other sequence of tokens."""
    if isinstance(given, (bytes, bytearray, Mapping, Set)) or not isinstance(given, Iterable):
        raise LmkitError(
            f"expected a string of text or a list of tokens, not {type(given).__name__}"
        )
    return list(given.tolist() if hasattr(given, "tolist") else given)


def composed(text: str) -> str:
    """In NFC. Sorting marks is quadratic, so a joiner follows every 30, as UAX 15 suggests."""
    if unicodedata.is_normalized("NFC", text):
        return text
    import regex

    return unicodedata.normalize("NFC", regex.sub(r"\p{M}{30}(?=\p{M})", "\\g<0>\u034f", text))


def fold(text: str) -> str:
    """One spelling for the cases and apostrophes of a word."""
    return text.replace("İ", "i").lower().replace("’", "'")


def split_chunks(line: str) -> list[str]:
    """As `str.split`, but only at ASCII white space."""
    return CHUNK.findall(line)
