"""Asks the context network about the options, and drops those that are then far behind."""

from typing import Any

import numpy as np

from lmkit.channel.context.network import CASES, WINDOW, Embeddings, score
from lmkit.channel.context.symbols import NO_WORD, REACH, Items, find, items_of, key_of, symbol_of
from lmkit.channel.corrector.evidence.features import KEPT, RATE_FEATURES, scores, weighted
from lmkit.channel.corrector.evidence.proposals import Reading, Text, kept
from lmkit.channel.corrector.evidence.scanner import CAPITAL, LOWER
from lmkit.channel.lexicon.search import code_points
from lmkit.runtime.kernels import kernel, leaf, signed

BEHIND = 1.5  # log10 of the odds for a real word from which an edit of it is dropped

_AT_WORD, _IN_GAP, _CAPITALIZED = range(3)
_VARIABLE = key_of(code_points("x"))  # what `i` is, where it is not `I`


@kernel
def windows_of(options: np.ndarray, known: np.ndarray, text: Text, reading: Reading) -> np.ndarray:
    """Each edit gets the number of its `window`, its `symbol`, and the `rival` that it replaces.

    The network knows one word at a time, so it is not asked about a split or a merge. Nor is it
    asked about `a` and `an`, which have a model of their own.
    """
    asks, windows = [(0, 0)][:0], np.zeros(3, np.int64)  # of the token, by kind
    has_context = len(known) and len(text.tokens) > 3  # two tokens only mark sentences
    for option in options:
        typed = kept(text, option.last)
        if option.entry == KEPT and option.words:
            windows[:] = -1
        option.window = -1
        is_one = option.words and not (option.split or option.merge or option.article)
        if has_context and is_one and option.entry != KEPT:
            kind = _IN_GAP if option.dropped else _CAPITALIZED if option.capital else _AT_WORD
            if windows[kind] < 0:
                windows[kind] = len(asks)
                asks.append((signed(option.last), kind))
            option.window = windows[kind]
            option.symbol = NO_WORD if option.doubled else find(known, option.key, option.ending)
            key = _VARIABLE if option.capital else typed.key
            option.rival = NO_WORD if option.dropped else find(known, key, typed.ending)
    found = np.empty((len(asks), WINDOW), np.int32)
    if asks:
        _fill(found, asks, known, text, reading)
    return found


@kernel
def _fill(
    windows: np.ndarray, asks: list[Any], known: np.ndarray, text: Text, reading: Reading
) -> None:
    cut = items_of(text.tokens, text.first_token, text.letters)
    symbols = np.full(len(cut.items), -1)  # as they are looked up
    for i, token in enumerate(text.tokens):
        row = text.rows[reading.rows[i]]
        if token.is_word and row.entry != KEPT:
            symbols[cut.places[i]] = find(known, row.key, row.ending)
    for n, (i, kind) in enumerate(asks):
        left, right = cut.places[i] - 1, cut.places[i] + (kind != _IN_GAP)
        for step in range(REACH):
            windows[n, step] = _read(symbols, cut, left - step, known, text.letters)
            windows[n, REACH + step] = _read(symbols, cut, right + step, known, text.letters)
        windows[n, 2 * REACH] = (signed(text.tokens[i].case), LOWER, CAPITAL)[kind]


@leaf
def _read(symbols: np.ndarray, cut: Items, i: int, known: np.ndarray, letters: np.ndarray) -> int:
    item = cut.items[i]
    if symbols[i] < 0:
        symbols[i] = symbol_of(known, letters[item.start : item.end])
    return symbols[i] * CASES + item.case


@kernel
def add_opinions(options: np.ndarray, embeddings: Embeddings, contexts: np.ndarray) -> None:
    """`contexts` is what the network read in each window. Where it has no opinion, it agrees."""
    for option in options:
        option.network = option.ngram
        if option.window >= 0:
            context = contexts[option.window]
            option.network = score(embeddings, context, option.symbol)
            option.network -= score(embeddings, context, option.rival)
        option.real_network = option.network * option.is_real


@kernel
def contenders(
    options: np.ndarray, weights: np.ndarray, ceiling: float, margin: float
) -> np.ndarray:
    """Without the edits of real words that are far behind, even at the highest error rate."""
    odds = scores(options, weights)
    odds += ceiling * weighted(options, weights, signed(0), signed(RATE_FEATURES))
    size, own, is_kept = 0, 0.0, True
    for i, option in enumerate(options):
        if option.words:
            total = odds[i] + option.ngram
            for n in range(option.words):
                total += (odds[i + n] if n else 0.0) - options[i + n].surprisal_of_token
            own = total if option.entry == KEPT else own
            is_kept = option.merge or not option.is_real or total - own > -BEHIND - margin
        if is_kept:
            options[size] = option
            size += 1
    return options[:size]
