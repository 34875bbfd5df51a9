"""Stage three: each token's options in its place, with the features of their context.

Most words are right and fit their context, so no other word could overtake them. Those are left
with no option but to stand, which is what makes clean text quick.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.corrector.confusion import describe_entry
from lmkit.channel.corrector.features import FEATURES, KEPT, OPTION, RATE_FEATURES
from lmkit.channel.corrector.scanner import CAPITAL, HYPHEN, LOWER, OPENING, PAUSE, UPPER, Scanned
from lmkit.channel.corrector.spelling import key_of
from lmkit.channel.lexicon.search import code_points, spelled
from lmkit.channel.lexicon.words import MAY_BE_NAME, PROPER, LexiconArrays
from lmkit.engine.chain.cache import Cache, Level, Smoothing, gain
from lmkit.engine.chain.ngram_counts import ROOT, NgramCounts, child, count
from lmkit.runtime.kernels import inlined, kernel, leaf, signed

USUAL_RATE = 0.01  # the error rate at which the features OF_RATE count for nothing
USUAL_SURPRISAL = 3.0
MOST_GAIN = 4.5  # log10 of how much likelier its context is apt to make a word, at most
NON_WORD_MARGIN = 4.5  # an option further behind the best, out of context, will not come back
OF_WORDS, OF_PAIRS = Smoothing(0.5, 0.0, 90.0), Smoothing(0.5, 0.0, 0.0)  # the cache's

_A, _AN = (key_of(code_points(word)) for word in ("a", "an"))
_VOWELS, _UNCLEAR, _CONSONANT_SOUNDS = tuple(b"aeio"), tuple(b"hu"), (tuple(b"eu"), tuple(b"on"))


class Context(NamedTuple):
    """A text as it was typed."""

    tokens: np.ndarray
    first_token: np.ndarray  # of each sentence
    rows: np.ndarray  # the confusion sets of its distinct pieces
    first_row: np.ndarray  # of each piece, and one more
    letters: np.ndarray  # the text's, folded
    chances: np.ndarray  # of each token, given those before it
    stored: np.ndarray  # the length of the n-gram that the model holds for each token
    cache: NgramCounts
    pause_odds: np.ndarray  # by token, for opening and for closing; or empty


def cache_of(texts: Iterable[Scanned]) -> Cache:
    """Their words and pairs. What a text uses elsewhere is likelier meant, and seldom a slip."""
    cache = Cache((OF_WORDS, OF_PAIRS))
    for text in texts:
        cache.add(text.keys, text.tokens["is_word"])
    return cache


@inlined
def _kept(text: Context, i: int) -> Any:
    return text.rows[text.first_row[text.tokens[i].piece]]


@kernel
def weighted(options: np.ndarray, weights: np.ndarray, start: int, stop: int) -> np.ndarray:
    """For each option, the weighted sum of a range of its features."""
    features, totals = options.view(np.float32), np.zeros(len(options))
    width = len(features) // max(len(options), 1)
    for i in range(len(options)):
        for j in range(start, stop):
            totals[i] += weights[j] * features[i * width + j]
    return totals


@kernel
def scores(options: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """log10 of each option's likelihood, at the usual error rate."""
    totals = weighted(options, weights, signed(RATE_FEATURES), signed(FEATURES))
    for i in range(len(options)):
        totals[i] += options[i].share
    return totals


@kernel
def options_of(
    text: Context, lexicon: LexiconArrays, barred: int, weights: np.ndarray, margin: float
) -> np.ndarray:
    """For each token in doubt: keeping it, its edits, and its merge with the token before.

    `margin` is how far behind, in log10, an edit of a real word may be bound to stay.
    """
    tokens, rows = text.tokens, text.rows
    joint = scores(rows, weights)  # of the typed word and each candidate, out of context
    for row in range(len(rows) - 1, -1, -1):
        joint[row] -= rows[row].surprisal_of_token
        if row + 1 < len(rows) and not rows[row + 1].words:
            joint[row] += joint[row + 1]
    typos = 1.0
    for token in tokens:
        low, high = text.first_row[token.piece], text.first_row[token.piece + 1]
        typos += high > low + 1 and not rows[low].is_real and joint[low + 1] - 2 > joint[low]
    ceiling = math.log10(typos / (len(tokens) + 30) / USUAL_RATE)  # of the error rate

    chosen = [(0, 0)][:0]  # a token, and a row or minus the entry of its merge
    merged = following = 0
    for i in range(1, len(tokens) - 1):
        low, high = text.first_row[tokens[i].piece], text.first_row[tokens[i].piece + 1]
        merged, following = following, _merge(text, lexicon, barred, i + 1)
        if rows[low].is_real:
            floor = joint[low] + _fit(text, i) - MOST_GAIN - ceiling - margin
        else:
            floor = joint[low]
            for row in range(low, high):
                floor = max(floor, joint[row] + ceiling if rows[row].words else floor)
            floor -= NON_WORD_MARGIN + ceiling
        size, is_taken = len(chosen), True
        for row in range(low, high):
            if rows[row].words:
                is_open = rows[low].key != _A or _article(text, i, rows[row].key) > 0
                is_taken = row == low or (joint[row] > floor and is_open)
            if is_taken:
                chosen.append((i, row))
        if merged:
            chosen.append((i, -merged))
        if len(chosen) == size + 1 and not following and not rows[low].length:
            chosen.pop()

    options, letters = np.zeros(len(chosen), OPTION), np.empty(64, np.uint32)
    sentence, difficulty = 0, 0.0
    for n, (i, row) in enumerate(chosen):
        while text.first_token[sentence] < i:
            sentence += 1
            if text.first_token[sentence] > i:
                difficulty = _difficulty(
                    text, text.first_token[sentence - 1], text.first_token[sentence]
                )
        option = options[n]
        if row < 0:
            describe_entry(option, lexicon, -row, letters)
            is_real = _kept(text, i - 1).is_real and _kept(text, i).is_real
            option.merge, option.merge_surprisal = 1, option.surprisal_of_token - option.share
            option.is_real, option.merge_rate = is_real, 1
        else:
            options[n] = rows[row]
        option.first, option.last = i - (row < 0), i
        if option.words:
            _describe_context(option, text, difficulty)
    return options


@leaf
def _merge(text: Context, lexicon: LexiconArrays, barred: int, i: int) -> int:
    """The entry that a word spells with the word before it, or 0."""
    left, right = text.tokens[i - 1], text.tokens[i]
    if not (left.is_word and right.is_word) or right.start != left.end + 1 or right.before:
        return 0
    if (left.before | text.tokens[i + 1].before) & HYPHEN:  # as in `the j-th is`, or `a non-zero`
        return 0
    letters = text.letters
    number = spelled(
        lexicon.spellings, letters[left.start : left.end], letters[right.start : right.end]
    )
    is_plain = not (_kept(text, i - 1).is_personal or _kept(text, i).is_personal)
    return number if is_plain and not lexicon.columns.flags[number] & barred else 0


@leaf
def _fit(text: Context, i: int) -> float:
    """log10 of how much likelier a token and the next are in their context than out of it."""
    fit = math.log10(text.chances[i] + 1e-30) + _kept(text, i).surprisal_of_token
    if text.tokens[i + 1].piece:
        fit += math.log10(text.chances[i + 1] + 1e-30) + _kept(text, i + 1).surprisal_of_token
    return fit


@leaf
def _article(text: Context, i: int, candidate: int) -> int:
    """Whether swapping `a` and `an` mends their agreement. Only a plain next word shows that."""
    typed, token, word = _kept(text, i).key, text.tokens[i + 1], _kept(text, i + 1)
    if (typed, candidate) not in ((_A, _AN), (_AN, _A)) or not token.is_word or token.before:
        return 0
    first = signed(text.letters[token.start])
    is_plain = token.case == LOWER and not word.flags & PROPER
    if not (is_plain and word.is_real and token.end - token.start > 3) or first in _UNCLEAR:
        return 0
    is_vowel = (
        first in _VOWELS and (first, signed(text.letters[token.start + 1])) not in _CONSONANT_SOUNDS
    )
    return 1 if is_vowel == (candidate == _AN) else -1


@leaf
def _difficulty(text: Context, start: int, stop: int) -> float:
    total = 0.0
    for i in range(start + 1, stop):
        if _kept(text, i).is_real and text.tokens[i].is_word:
            total += (
                min(_kept(text, i).surprisal_of_token - _kept(text, i).share, 7) - USUAL_SURPRISAL
            )
    return max(total / (stop - start + 2), -0.6)  # in a small model, every word is common


@leaf
def _describe_context(option: Any, text: Context, difficulty: float) -> None:
    token, first, last = text.tokens[option.last], option.first, option.last
    typed, following, case = _kept(text, last), text.tokens[last + 1], token.case
    if len(text.pause_odds) and option.words == 1:
        option.opens = text.pause_odds[0, option.token] if text.tokens[first].before & PAUSE else 0
        option.closes = text.pause_odds[1, option.token] if following.before & PAUSE else 0
    if option.entry == KEPT:
        if option.length:
            option.new_opening, option.new_capital = case == OPENING, case == CAPITAL
            option.new_upper = case == UPPER
            option.uses = count(text.cache, ROOT, option.key)
        return

    option.acronym = case == UPPER and token.end - token.start <= 4
    option.lower_for_name = case == LOWER and option.flags & PROPER != 0
    option.capital_for_common = case == CAPITAL and not option.flags & MAY_BE_NAME
    option.beside_capital = case in (CAPITAL, OPENING) and (
        text.tokens[first - 1].case == CAPITAL or following.case == CAPITAL
    )
    option.hyphenated = (text.tokens[first].before | following.before) & HYPHEN != 0
    option.difficulty = difficulty

    words = Level(text.cache, signed(ROOT), OF_WORDS)
    if option.words == 1:
        option.cached = gain(words, option.key, _chance(option), False)
    if first < last:
        pairs = Level(text.cache, child(text.cache, ROOT, _kept(text, first).key), OF_PAIRS)
        option.merge_repeated = gain(pairs, typed.key, _chance(typed), True)
        option.merge_stored = text.stored[last] > 1
    elif not option.is_real:
        option.repeated = 0.0 if option.is_common_typo else gain(words, typed.key, 0.0, True)
    else:
        option.real_repeated = gain(words, typed.key, _chance(typed), True)
        option.stored = (text.stored[last] > 1) + (text.stored[last + 1] > 1)
        option.article = _article(text, last, option.key)
        option.fit = max(_fit(text, last), -4.0)


@leaf
def _chance(row: Any) -> float:
    """Of a word, out of context."""
    return 10.0 ** float(np.float64(row.share - row.surprisal_of_token))
