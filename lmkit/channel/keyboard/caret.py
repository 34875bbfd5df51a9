"""The text around the caret: what a suggestion replaces there, and the spaces that it needs."""

from typing import NamedTuple

import regex

from lmkit.channel import words_in
from lmkit.channel.lexicon.edit_model import LONGEST_WORD
from lmkit.models.language_model import Guess

CLOSERS = ".,;:!?…)]}”»"  # no space goes before these
JOINERS = "'’-/"  # nor on either side of these, as in `mother's` and `and/or`
FOLLOWERS = CLOSERS + JOINERS + '" \n'  # the keys that `Offer.then` may have

_LETTERS = regex.compile(r"(?:['’]?[\p{L}\p{M}\p{N}]++)*")
_LEADING_MARKS = regex.compile(r"\A\p{M}+")  # these belong to the sign before, as in `❤️`
_CHUNK = regex.compile(r"\S*")
# A word has a space on each side, unless one of these stands there.
_LEADS_IN = regex.compile(r"""\A["'*„“]*\Z|[(\[{—–]["'*]*\Z|[-“‘«¿¡@#/\\_`<\p{Sc}]\Z""")
_CLOSES = regex.compile(rf"""[{regex.escape(CLOSERS)}’"'*]++(?!\w)""")
_JOINS = regex.compile(r"[-–—/,…]\p{L}|['’](?:[sdmt]|ll|re|ve)\b")
_GOES_ON = regex.compile(r"[@_\\]\w|\.\p{Ll}|://")  # as an address or an identifier does


class Offer(NamedTuple):
    """A suggestion, and the edit that takes it: `insertion` replaces `begun` and `rest`."""

    text: str
    probability: float
    begun: str  # before the caret
    rest: str  # after the caret
    insertion: str  # the caret goes to its end
    then: dict[str, str]  # by the next key: what replaces the insertion's last space


def begun_word(text: str) -> str:
    """The end of a text that a suggestion replaces."""
    return _LEADING_MARKS.sub("", _leading(_LETTERS, text[: -LONGEST_WORD - 2 : -1])[::-1])


def gap_after(text: str) -> str:
    """The space, if any, that a new word needs after a text."""
    return "" if _LEADS_IN.search(_last_chunk(text)) else " "


def _leading(pattern: "regex.Pattern[str]", text: str) -> str:
    return pattern.match(text)[0]  # type: ignore[index]


def _last_chunk(text: str) -> str:
    return _leading(_CHUNK, text[: -words_in.LONGEST_CHUNK : -1])[::-1]


class Caret:
    """Letters after it are the begun word's `tail` only if the typing `began` inside that word.

    They cannot tell by themselves: `aga` before `in` may be `again`, or the start of `again in`.
    """

    def __init__(self, before: str, after: str, began: str) -> None:
        self.before, self.begun, head = before, begun_word(before), begun_word(began)
        is_same_word = began.removesuffix(head) == before.removesuffix(self.begun)
        is_inside = head and self.begun and is_same_word
        self.tail = _leading(_LETTERS, after[: LONGEST_WORD + 1]) if is_inside else ""
        self.following = after[len(self.tail) : len(self.tail) + 8]
        self.gap = "" if self.begun else gap_after(before)
        lead = _last_chunk(before).removesuffix(self.begun)
        opens_word = self.gap or words_in.spans(words_in.digits_as_letters(lead) + "x")
        self.is_in_prose = opens_word and not (is_inside and _GOES_ON.match(self.following))

    def offer(self, guess: Guess) -> Offer | None:
        """None for a phrase where only a word fits, as before `-known`."""
        is_joined = self.begun and _JOINS.match(self.following)
        if is_joined and " " in guess.text:
            return None
        if is_joined or _CLOSES.match(self.following):
            return Offer(*guess, self.begun, self.tail, self.gap + guess.text, {})
        is_quoting = self.before[self.before.rfind("\n") + 1 :].count('"') % 2
        then = {sign: sign + " " for sign in CLOSERS + '"' * is_quoting}
        then |= {sign: sign for sign in JOINERS + " \n"}
        rest = self.tail + " " * self.following.startswith(" ")
        return Offer(*guess, self.begun, rest, f"{self.gap}{guess.text} ", then)
