"""Finds the words in a chunk of prose. An address, a path, a number or an identifier has none."""

import re

import regex

from lmkit.channel.lexicon.edit_model import LONGEST_WORD

LONGEST_CHUNK = 4 * LONGEST_WORD  # letters; a longer one is not prose

_WORD = r"\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}[\p{L}\p{M}]*+)*+"
_WORDS = regex.compile(_WORD)
_EMOJI = r"(?![\ufffc\ufffd])[\p{So}\p{Emoji_Modifier}\u200d\ufe0f]"
_PROSE = regex.compile(
    rf"""(?:["'“‘«„‚(\[*¿¡—–…]|{_EMOJI}|``|\.{{2,}})*+"""
    rf"{_WORD}(?:(?:[-–—,;!?…]|{_EMOJI}|\.{{2,}})++{_WORD})*+"
    r"[^\p{L}\p{N}_(/\\=@<>{}\ufffd\ud800-\udfff]*+"
)
_ROMAN_LABEL = re.compile(r"\(?[ivx]+[.)]+")
_NUMBER_WITH_SUFFIX = re.compile(r"\d+(?:st|nd|rd|th|[ap]m)|\d\d+s", re.I)
_CASELESS_LETTER = "ǀ"
_AS_LETTERS = dict.fromkeys(map(ord, "0123456789"), _CASELESS_LETTER)


def spans(chunk: str, digits: str = "", brands: tuple[str, ...] = ()) -> list[tuple[int, int]]:
    """Where its words start and stop.

    `digits` may be misread letters, as in `wi11`. `brands` are starts with a capital inside them.
    """
    if (word := chunk.rstrip(",.")).isalpha() and (len(word) > 4 or word == chunk):
        # As the pattern would, but sooner.
        return [(0, len(word))] if _is_plain(word, brands) else []
    masked = chunk.translate(dict.fromkeys(map(ord, digits), _CASELESS_LETTER)) if digits else chunk
    if len(chunk) > LONGEST_CHUNK or not _PROSE.fullmatch(masked) or _ROMAN_LABEL.fullmatch(chunk):
        return []
    found = (word.span() for word in _WORDS.finditer(masked))
    return [(start, stop) for start, stop in found if _is_plain(chunk[start:stop], brands)]


def digits_as_letters(chunk: str) -> str:
    """So that `spans` takes `k8s` and `4090` for words."""
    return chunk.translate(_AS_LETTERS)


def _is_plain(word: str, brands: tuple[str, ...]) -> bool:
    """Capitals inside a word, as in `camelCase` or `URLs`, are meant."""
    if not word.isalpha() and (
        not any(map(str.isalpha, word)) or _NUMBER_WITH_SUFFIX.fullmatch(word)
    ):
        return False
    tail = word[len(next(filter(word.startswith, brands), word[0])) :]
    return len(word) <= LONGEST_WORD and (word.isupper() or tail == tail.lower())


def with_apostrophes_of(typed: str, form: str, is_typeset: bool = False) -> str:
    """A word with the kind of apostrophe that was typed, or else with the text's usual kind."""
    is_curly = "’" in typed or (is_typeset and "'" not in typed)
    return form.replace("'", "’") if is_curly else form.replace("’", "'")
