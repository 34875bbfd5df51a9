"""Turns text into the symbols that the context network learns from."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np

import lmkit
from context.texts import Block
from lmkit.channel.context.symbols import items_of, key_of, symbol_of, unknown_symbol
from lmkit.channel.corrector.evidence.scanner import Scanner
from lmkit.channel.lexicon.dictionary import english_dictionary
from lmkit.channel.lexicon.english import English
from lmkit.channel.lexicon.search import code_points
from lmkit.channel.lexicon.words import LISTED
from lmkit.runtime.parallel.threads import batched
from lmkit.text.prose.mask import BREAK, OBJECT
from lmkit.text.tokens.tokenizer import fold

SIZE = 36_000  # of the network's vocabulary
LEAST_UNLISTED = 60  # uses of a sign, a number or a term; a rarer one may be a typo


class Corpus(NamedTuple):
    symbols: np.ndarray
    cases: np.ndarray
    places: np.ndarray  # of the words


def vocabulary(blocks: list[Block]) -> list[str]:
    """The words that are commonest in the text and in English at large, in the order of their keys."""
    counts, dictionary = Counter[str](), english_dictionary()
    for prose, items, _ in _cut(blocks):
        counts.update(prose[start:end] for start, end, _ in items.tolist())
    weights = Counter({w: n for w, n in counts.items() if n >= LEAST_UNLISTED and w})
    listed, total = np.flatnonzero(dictionary.flags & LISTED), counts.total()
    for word, surprisal in zip(
        dictionary.words.words.pick(listed), dictionary.surprisal[listed].tolist(), strict=True
    ):
        weights[word] = counts[word] + total * 10**-surprisal
    words = [word for word, _ in weights.most_common() if OBJECT not in word][:SIZE]
    return sorted(words, key=key)


def key(word: str) -> int:
    return key_of(code_points(word))


def ending(word: str) -> int:
    """The symbol that a word would have if the network lacked it."""
    return unknown_symbol(code_points(word))


def corpus(blocks: list[Block], words: list[str]) -> Corpus:
    known, parts, size = np.array(list(map(key, words))), [], 0
    for prose, items, places in _cut(blocks):
        symbols = _symbols(known, code_points(prose), items)
        parts.append((symbols, items["case"].astype(np.int8), size + places[places > 0]))
        size += len(items)
    return Corpus(*map(np.concatenate, zip(*parts, strict=True)))


def _cut(blocks: list[Block]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    scanner = Scanner([English(lmkit.load(), None)])
    for some in batched((block.prose for block in blocks), len, 1 << 20):
        tokens, _, first_token, _ = scanner.scan(prose := BREAK.join(some))
        yield fold(prose), *items_of(tokens, first_token, code_points(fold(prose)))


@numba.njit
def _symbols(known: np.ndarray, letters: np.ndarray, items: np.ndarray) -> np.ndarray:
    return np.array([symbol_of(known, letters[each.start : each.end]) for each in items], np.int32)
