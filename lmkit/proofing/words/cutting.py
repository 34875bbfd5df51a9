"""Cuts any text into words, at humps and underscores too. What no person wrote is passed over."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.search import code_points
from lmkit.channel.lexicon.words import LISTED, OBSCURE, REGIONAL
from lmkit.runtime.kernels import kernel, leaf, read_only, seldom, signed
from lmkit.text.tokens.chunks import Strings, find

SHORTEST, LONGEST = 2, 20  # letters of a word
LONG_LINE, LONGEST_LINE = 400, 3000  # a long line is minified if it has few spaces
SHORTEST_HASH = 12

# How a word looks in its place.
CAPITAL, UPPER = 1, 2
JOINED = 4  # it is a part of an identifier
NUMBERED = 8  # it touches a digit
IN_PHRASE = 16  # one space parts it from another word
BROKEN = 32  # a sign may have cut it short, as in `[Ss]omething` or `caf&eacute;`
ACCENTED = 64  # its letters are not kept, as it only shows that its neighbours may be foreign
IN_PROSE = 128

USE = np.dtype([("start", "i4"), ("end", "i4"), ("place", "i4"), ("looks", "i4")])

# The kinds of character, as bits.
(
    _SMALL,
    _BIG,
    _ACCENT,
    _DIGIT,
    _SPACE,
    _LINE_END,
    _UNDERSCORE,
    _BASE64,
    _ESCAPE,
    _CLOSER,
    _OPENER,
) = (1 << bit for bit in range(11))
_LETTER = _SMALL | _BIG | _ACCENT
_RUN = _LETTER | _DIGIT | _BASE64
_COLON, _SLASH, _AT, _DOT, _NEWLINE = b":/@.\n"


class Words(NamedTuple):
    """A text's words. A *common* one is beyond doubt in the dictionary, and any other is *rare*."""

    common: np.ndarray  # the dictionary's number, for each use
    rare: np.ndarray  # of USE, whose `place` counts the words of both kinds before it
    letters: np.ndarray  # a line for each of `rare`, in lower case

    @classmethod
    def of(cls, text: str, prose: str = "") -> "Words":
        """`prose` is the text's, if it has any."""
        known = english_dictionary().words.strings
        found = _cut(code_points(text), code_points(prose), _kinds(), known, is_common())
        return cls(*(each.copy() for each in found))  # which frees the room that was not used


@cache
def is_common() -> np.ndarray:
    """By the dictionary's number."""
    flags = english_dictionary().flags
    return read_only((flags & (LISTED | OBSCURE) == LISTED) | (flags & REGIONAL > 0))


@cache
def _kinds() -> np.ndarray:
    """By code point. The last entry is for all later ones. Other scripts only part words."""
    kinds = np.zeros(0x10001, np.int16)
    for first, last in (0xC0, 0x24F), (0x300, 0x36F), (0x1E00, 0x1EFF), (0xFB00, 0xFB06):
        kinds[first : last + 1] = _ACCENT
    for kind, characters in {
        _SMALL: "abcdefghijklmnopqrstuvwxyz",
        _BIG: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
        _ACCENT: "\xad\ufffd",
        _DIGIT: "0123456789",
        _SPACE: " \t",
        _LINE_END: "\n\r\u2029",
        _UNDERSCORE: "_",
        _BASE64: "+/",
        _ESCAPE: "\\%",
        _CLOSER: "]);}&?",
        _OPENER: "[\\&*?{|",
    }.items():
        kinds[code_points(characters)] |= kind
    return read_only(kinds)


@kernel
def _cut(
    text: np.ndarray, prose: np.ndarray, table: np.ndarray, known: Strings, is_common: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kinds = np.zeros(len(text) + 4, np.int16)  # that of text[i] is at i + 2, so all have neighbours
    for i in range(len(text)):
        kinds[i + 2] = table[min(signed(text[i]), len(table) - 1)]
    _hide_machine_text(text, prose, kinds[2:])

    most = len(text) // SHORTEST + 1
    common, rare = np.empty(most, np.int32), np.empty(most, USE)
    letters = np.empty(len(text) + most + 1, np.uint8)
    commons = rares = size = end = 0
    while end < len(text):
        start, end = end, _word_end(kinds[2:], end)
        if not (kinds[start + 2] & _LETTER and SHORTEST <= end - start <= LONGEST):
            continue
        looks = _looks(kinds[start : end + 4])
        length = 1 if looks & ACCENTED else end - start
        for i in range(length):
            letters[size + i] = _DOT if looks & ACCENTED else text[start + i] | 32
        letters[size + length] = _NEWLINE
        number = find(known, letters, size)[0]
        if number > 0 and is_common[number]:
            common[commons] = number
            commons += 1
        else:
            use = rare[rares]
            use.start, use.end, use.place = start, end, commons + rares
            use.looks = looks | IN_PROSE * _is_shown(text, prose, start)
            rares, size = rares + 1, size + length + 1
    return common[:commons], rare[:rares], letters[:size]


@leaf
def _is_shown(text: np.ndarray, prose: np.ndarray, i: int) -> bool:
    return bool(i < len(prose) and prose[i] == text[i])


@leaf
def _span(kinds: np.ndarray, start: int, kind: int) -> int:
    """Where the characters of some kinds end."""
    while kinds[start] & kind:
        start += 1
    return start


@leaf
def _word_end(kinds: np.ndarray, start: int) -> int:
    """That of `read`, `File` or the `XML` of `XMLFile`; or of one character that is no letter."""
    end = _span(kinds, start, _BIG)
    if end > start + 1 and not kinds[end] & _ACCENT:
        return end - (kinds[end] & _SMALL != 0)
    return max(_span(kinds, end, _SMALL | _ACCENT), start + 1)


@leaf
def _looks(kinds: np.ndarray) -> int:
    """Of a word, from the kinds of its letters and of two characters on each side."""
    before, after, inside = signed(kinds[1]), signed(kinds[-2]), 0
    for i in range(2, len(kinds) - 2):
        inside |= kinds[i]
    is_joined = (before | after) & (_LETTER | _UNDERSCORE) != 0
    follows = before & _SPACE != 0 and kinds[0] & _LETTER != 0
    precedes = after & _SPACE != 0 and kinds[-1] & _LETTER != 0
    return (
        (UPPER if not inside & _SMALL else CAPITAL * (kinds[2] & _BIG != 0))
        | JOINED * is_joined
        | NUMBERED * ((before | after) & _DIGIT != 0)
        | IN_PHRASE * ((follows or precedes) and not is_joined)
        | BROKEN * (before & _CLOSER != 0 or after & _OPENER != 0)
        | ACCENTED * (inside & _ACCENT != 0)
    )


@seldom
def _hide_machine_text(text: np.ndarray, prose: np.ndarray, kinds: np.ndarray) -> None:
    """Clear the kinds of minified lines, addresses, escapes such as `\\fBold`, and hashes."""
    start = spaces = 0
    for end in range(len(text) + 1):
        spaces += kinds[end] & _SPACE != 0
        if end == len(text) or kinds[end] & _LINE_END:
            if end - start > min(max(LONG_LINE, 12 * spaces), LONGEST_LINE):
                for i in range(start, end):
                    kinds[i] *= _is_shown(text, prose, i)
            start, spaces = end + 1, 0

    end = 0
    while end < len(text):
        start, end = end, max(_span(kinds, end, _RUN), end + 1)
        if kinds[start] & _ESCAPE:
            end = _span(kinds, end, _LETTER)
            kinds[start + 1 : end] = 0
        elif _is_address(text, kinds, end):
            while end < len(text) and not kinds[end] & (_SPACE | _LINE_END) and text[end] < 127:
                end += 1
            while start and kinds[start - 1] & (_RUN | _UNDERSCORE):
                start -= 1
            kinds[start:end] = 0
        elif end - start >= SHORTEST_HASH and _is_hash(kinds, start, end):
            kinds[start:end] = 0


@leaf
def _is_address(text: np.ndarray, kinds: np.ndarray, i: int) -> bool:
    """Whether the `://` of a URL or the `@` of a mail address is here."""
    if i + 2 >= len(text) or not kinds[i - 1] & (_LETTER | _DIGIT):
        return False
    return bool(text[i] == _AT or (text[i] == _COLON and text[i + 1] == text[i + 2] == _SLASH))


@leaf
def _is_hash(kinds: np.ndarray, start: int, end: int) -> bool:
    """Random letters and digits change their kind so often that their pieces are short."""
    pieces, i = 0, start
    while i < end:
        pieces += not kinds[i] & _BASE64
        i = max(_span(kinds, i, _DIGIT), _word_end(kinds, i))
    return end - start < 3 * pieces
