"""The proposals as options, with the features of their place."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from lmkit.channel.context import articles
from lmkit.channel.context.symbols import key_of
from lmkit.channel.corrector.evidence.confusion import describe_entry
from lmkit.channel.corrector.evidence.features import KEPT, OPTION
from lmkit.channel.corrector.evidence.proposals import (
    Knowledge,
    Text,
    article_odds,
    kept,
    proposed,
)
from lmkit.channel.corrector.evidence.scanner import (
    CAPITAL,
    HYPHEN,
    LOWER,
    OPENER,
    OPENING,
    UPPER,
    Scanned,
)
from lmkit.channel.corrector.evidence.second_opinion import windows_of
from lmkit.channel.lexicon.search import code_points
from lmkit.channel.lexicon.words import MAY_BE_NAME
from lmkit.engine.chain.cache import Cache, Level, Smoothing, gain
from lmkit.engine.chain.ngram_counts import ROOT, child, count
from lmkit.runtime.kernels import kernel, leaf, signed

USUAL_SURPRISAL = 3.0
OF_WORDS, OF_PAIRS = Smoothing(0.5, 0.0, 90.0), Smoothing(0.5, 0.0, 0.0)  # the cache's
# English grammar doubles these words. The n-gram learned from speech, where any word is doubled, so
# it cannot tell. A slip is less likely in them by this much, in log10.
_THAT, _HAD = (key_of(code_points(word)) for word in ("that", "had"))
GRAMMATICAL = 1.8


def cache_of(texts: Iterable[Scanned]) -> Cache:
    """Their words and pairs. What a text uses elsewhere is likelier meant, and seldom a slip."""
    cache = Cache((OF_WORDS, OF_PAIRS))
    for text in texts:
        cache.add(text.keys, text.tokens["is_word"])
    return cache


@kernel
def options_of(
    handle: Any, text: Text, weights: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The options, the windows that the context network is asked about, and the `ceiling`."""
    knowledge = handle.value
    proposals, reading = proposed(knowledge, text, weights, margin)
    room = 0
    for each in proposals:
        room += 1 if each.row < 0 else text.rows[each.row].words
    options, size = np.zeros(room, OPTION), 0
    letters, scratch = np.empty(64, np.uint32), np.empty(articles.FEATURES, np.int64)
    sentence, difficulty, has_capital, kept_gain = 0, 0.0, False, 0.0
    for each in proposals:
        i, option = each.token, options[size]
        while text.first_token[sentence] < i:
            sentence += 1
            if text.first_token[sentence] > i:
                difficulty, has_capital = _style(text, sentence - 1)
        if each.row >= 0 and text.rows[each.row].capital and not has_capital:
            continue  # whoever writes no capitals has chosen so
        size = _write(options, size, knowledge, text, each, letters)
        if option.entry == KEPT:
            kept_gain = each.gain
            _describe_keeping(option, text)
        else:
            option.ngram, option.difficulty = each.gain - kept_gain, difficulty
            option.article = article_odds(knowledge, text, i, option, scratch)
            _describe_edit(option, text)
    options = options[:size]
    return options, windows_of(options, knowledge.known, text, reading), reading.ceiling


@leaf
def _write(
    options: np.ndarray, size: int, knowledge: Knowledge, text: Text, each: Any, letters: np.ndarray
) -> int:
    """The rows of one proposal, from options[size] on. Returns where they end."""
    option, i = options[size], each.token
    if each.row < 0:
        describe_entry(option, knowledge.lexicon, -each.row, letters)
        option.merge, option.merge_surprisal = 1, option.surprisal_of_token - option.share
        option.is_real, option.merge_rate = kept(text, i - 1).is_real and kept(text, i).is_real, 1
    else:
        first = text.rows[each.row]
        for n in range(first.words):
            options[size + n] = kept(text, i) if n and first.dropped else text.rows[each.row + n]
            options[size + n].words = 0 if n else first.words
    for n in range(option.words):
        options[size + n].first, options[size + n].last = i - (each.row < 0), i
    return size + option.words


@leaf
def _style(text: Text, sentence: int) -> tuple[float, bool]:
    """Its `difficulty`, and whether it has a capital."""
    start, stop = text.first_token[sentence], text.first_token[sentence + 1]
    total, has_capital = 0.0, False
    for i in range(start + 1, stop):
        word = kept(text, i)
        has_capital |= text.tokens[i].case != LOWER
        if word.is_real and text.tokens[i].is_word:
            total += min(word.surprisal_of_token - word.share, 7) - USUAL_SURPRISAL
    difficulty = max(total / (stop - start + 2), -0.6)  # a small model's words are all common
    return difficulty, has_capital


@leaf
def _describe_keeping(option: Any, text: Text) -> None:
    if option.length:
        case = text.tokens[option.last].case
        option.new_opening, option.new_capital = case == OPENING, case == CAPITAL
        option.new_upper = case == UPPER
        option.among_names = _is_among_names(text, option.last, option.last)
        option.uses = count(text.cache, ROOT, option.key)


@leaf
def _describe_edit(option: Any, text: Text) -> None:
    token, first, last = text.tokens[option.last], option.first, option.last
    typed, following, case = kept(text, last), text.tokens[last + 1], token.case
    option.hyphenated = (text.tokens[first].before | following.before) & HYPHEN != 0
    if first < last or option.dropped or option.doubled:
        option.pair_repeated = _pair_repeated(text, last)
    if option.doubled and typed.key in (_THAT, _HAD):
        option.share = -GRAMMATICAL
    if option.dropped or option.doubled or option.capital:
        return

    option.acronym = case == UPPER and token.end - token.start <= 4
    option.capital_for_common = case == CAPITAL and not option.flags & MAY_BE_NAME
    option.beside_capital = option.is_real and _is_among_names(text, first, last)
    words = Level(text.cache, signed(ROOT), OF_WORDS)
    if option.words == 1:
        option.cached = gain(words, option.key, _chance(option), False)
    if first == last and not option.is_real:
        option.repeated = gain(words, typed.key, 0.0, True)
    elif first == last:
        option.real_repeated = gain(words, typed.key, _chance(typed), True)
        option.pairs_repeated = _pair_repeated(text, last) + _pair_repeated(text, last + 1)


@leaf
def _is_among_names(text: Text, first: int, last: int) -> bool:
    before, own, after = text.tokens[first - 1], text.tokens[last].case, text.tokens[last + 1]
    is_beside = after.case in (CAPITAL, OPENING) and not after.before & OPENER
    is_beside |= before.case == CAPITAL or (
        before.case == OPENING and kept(text, first - 1).flags & MAY_BE_NAME != 0
    )
    return bool(own in (CAPITAL, OPENING) and is_beside)


@leaf
def _pair_repeated(text: Text, i: int) -> float:
    """log10 of how often the text's cache has a token after the one before it."""
    before = child(text.cache, ROOT, kept(text, i - 1).key)
    return math.log10(max(count(text.cache, before, kept(text, i).key), 1))


@leaf
def _chance(row: Any) -> float:
    """Of a word, out of context."""
    return 10.0 ** float(np.float64(row.share - row.surprisal_of_token))
