"""Which options of each token are worth weighing, and what the n-gram says of each.

Most words are right and fit their context, so no other word could overtake them. Those are left
with no option but to stand, which is what makes clean text quick.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.context import articles
from lmkit.channel.context.symbols import key_of
from lmkit.channel.corrector.evidence.bridges import AFTER, BEFORE, learn, lift
from lmkit.channel.corrector.evidence.features import RATE_FEATURES, scores, weighted
from lmkit.channel.corrector.evidence.scanner import HYPHEN, LOWER, OPENING, SIGN
from lmkit.channel.lexicon.search import code_points, spelled
from lmkit.channel.lexicon.words import LexiconArrays
from lmkit.engine.chain.backoff import BackoffTable, chances_of
from lmkit.engine.chain.ngram_counts import NgramCounts
from lmkit.engine.sequences.lattice import EMPTY
from lmkit.runtime.kernels import inlined, kernel, leaf, signed
from lmkit.text.tokens.chunks import START

USUAL_RATE = 0.01  # the error rate at which the features OF_RATE count for nothing
LEAST_RATE = 0.001  # that is reckoned with, as one paragraph may be more careless than its text
# All in log10.
MOST_GAIN = 7.6  # how much the context is apt to favour another word, if the typed one has no `fit`
SECOND_OPINION = 2.0  # how much more the network is apt to gain than the n-gram did, at most
SPOKEN = 1.5  # how much more for a form, as transcripts taught the n-gram `should of`
THIRD_WORD = 1.5  # how much more a trigram is apt to gain than bigrams did
NON_WORD_MARGIN = 4.0  # an option further behind the best, out of context, will not come back
EXPECTED = 1.1  # the `fit` of a repeat that is meant, as in `very very`
TIGHT = 0.3  # the `fit` of a word from which nothing is missing before it

_A, _AN = (key_of(code_points(word)) for word in ("a", "an"))


class Knowledge(NamedTuple):
    """What kernels know of one language. The last three are empty for all but English."""

    table: BackoffTable
    reach: int  # of its contexts
    lexicon: LexiconArrays
    barred: int  # the flags of entries that are not offered
    known: np.ndarray  # see `symbol_of`
    articles: np.ndarray  # see `odds_of_an`
    bridges: np.ndarray


class Text(NamedTuple):
    """One as it was typed."""

    tokens: np.ndarray
    first_token: np.ndarray  # of each sentence
    rows: np.ndarray  # the confusion sets of its distinct pieces, and then the `slips`
    first_row: np.ndarray  # of each piece, and of the slips
    letters: np.ndarray  # of its prose, folded
    written: np.ndarray  # all its characters, code too
    cache: NgramCounts


class Reading(NamedTuple):
    """Each token's likeliest row out of context, which stands for it in its neighbours' context."""

    rows: np.ndarray
    words: np.ndarray
    logs: np.ndarray  # log10 P(word | those before it)
    ceiling: float  # log10 of the highest error rate that the text may have, against the usual


PROPOSAL = np.dtype(
    [
        ("token", np.int64),
        ("row", np.int64),  # or minus the entry that the token spells with the one before
        ("odds", np.float64),  # log10, against the token's reading and out of context
        ("gain", np.float64),  # what the n-gram's context adds to those
    ]
)


@inlined
def kept(text: Text, i: int) -> Any:
    return text.rows[text.first_row[text.tokens[i].piece]]


@kernel
def proposed(
    knowledge: Knowledge, text: Text, weights: np.ndarray, margin: float
) -> tuple[np.ndarray, Reading]:
    """For each token in doubt: keeping it, its edits, and its merge with the token before.

    `margin` is how far behind, in log10, an edit of a real word may be bound to stay.
    """
    joint, reading = _out_of_context(knowledge, text, weights)
    proposals = _within_reach(knowledge, text, joint, reading, margin)
    _add_gains(knowledge, text, reading, proposals)
    is_kept, is_open = np.zeros(len(proposals), np.bool_), np.zeros(len(text.tokens), np.bool_)
    for n, each in enumerate(proposals):
        typed = kept(text, each.token)
        if each.row < 0:
            is_kept[n] = is_open[each.token - 1] = True
        elif each.row == text.first_row[text.tokens[each.token].piece]:
            is_kept[n] = typed.length > 0  # then its likelihood is that of a new word
        else:
            row = text.rows[each.row]
            is_kept[n] = _is_close(each.odds, each.gain, margin + SPOKEN * row.form)
            is_kept[n] |= not row.is_real or _is_article(typed, row)
        is_open[each.token] |= is_kept[n]
    size = 0
    for n, each in enumerate(proposals):
        is_typed = each.row == text.first_row[text.tokens[each.token].piece]
        if is_kept[n] or (is_typed and is_open[each.token]):
            proposals[size] = each
            size += 1
    return proposals[:size], reading


@leaf
def _is_close(odds: float, gain: float, margin: float) -> bool:
    """Whether an edit may win, if the network gains about as much as the n-gram."""
    return odds + 2 * gain + SECOND_OPINION + margin > 0


@kernel
def _out_of_context(
    knowledge: Knowledge, text: Text, weights: np.ndarray
) -> tuple[np.ndarray, Reading]:
    """log10 P(typed, option) for each row, at the highest error rate; and what follows from that."""
    tokens, rows = text.tokens, text.rows
    joint = scores(rows, weights)
    for row in range(len(rows) - 1, -1, -1):
        joint[row] -= rows[row].surprisal_of_token
        if row + 1 < len(rows) and not rows[row + 1].words:
            joint[row] += joint[row + 1]
    best, typos = np.empty(len(tokens), np.int64), 1.0
    for i, token in enumerate(tokens):
        low, high = text.first_row[token.piece], text.first_row[token.piece + 1]
        best[i] = low
        for row in range(low + 1, low + 1 if rows[low].is_real else high):
            if rows[row].words == 1 and joint[row] > joint[best[i]] + (best[i] == low):
                best[i] = row
        typos += joint[best[i]] - 2 > joint[low]
    ceiling = math.log10(max(typos / (len(tokens) + 30), LEAST_RATE) / USUAL_RATE)
    joint += ceiling * weighted(rows, weights, signed(0), signed(RATE_FEATURES))
    words = np.empty(len(tokens), np.int32)
    for i in range(len(tokens)):
        words[i] = rows[best[i]].token
    logs = np.log10(chances_of(knowledge.table, words, signed(START)) + 1e-30)
    return joint, Reading(best, words, logs, ceiling)


@kernel
def _within_reach(
    knowledge: Knowledge, text: Text, joint: np.ndarray, reading: Reading, margin: float
) -> np.ndarray:
    tokens, rows, slips = text.tokens, text.rows, text.first_row[-1]
    chosen, small = [(0, 0, 0.0)][:0], rows[slips + 1 :]
    for i in range(1, len(tokens) - 1):
        low, high = text.first_row[tokens[i].piece], text.first_row[tokens[i].piece + 1]
        own, least = joint[reading.rows[i]], -NON_WORD_MARGIN
        if rows[low].is_real:
            least = 1.5 * (fit(text, reading, i) + fit(text, reading, i + 1)) - MOST_GAIN - margin
            least -= min(reading.ceiling, 0.5)  # where errors are rare, pruning loses few
        for row in range(low, high):
            is_close = joint[row] - own + SPOKEN * rows[row].form > least
            is_close |= _is_article(rows[low], rows[row])
            if rows[row].words and (row == low or is_close):
                chosen.append((i, row, joint[row] - own))
        if slips < len(rows) and tokens[i].is_word and tokens[i - 1].piece:
            if _is_doubled(text, i) and fit(text, reading, i) < EXPECTED:
                chosen.append((i, slips, joint[slips] - own))
            elif len(small) and rows[low].is_real and _may_follow_gap(text, reading, i, margin):
                before, after, bridges = reading.words[i - 1], reading.words[i], knowledge.bridges
                for token, side in (before, BEFORE), (after, AFTER):
                    if not bridges[token, side, -1]:
                        learn(knowledge.table, small, token, side, bridges[token, side])
                least = fit(text, reading, i) - THIRD_WORD
                for n, row in enumerate(range(slips + 1, len(rows))):
                    if _is_close(joint[row], lift(bridges, before, n, after) - least, margin):
                        chosen.append((i, row, joint[row]))
        merged = _merge(knowledge, text, i)
        if merged:
            chosen.append((i, -merged, 0.0))
    proposals = np.zeros(len(chosen), PROPOSAL)
    for n, (token, row, odds) in enumerate(chosen):
        proposals[n].token, proposals[n].row, proposals[n].odds = token, row, odds
    return proposals


@kernel
def _add_gains(knowledge: Knowledge, text: Text, reading: Reading, proposals: np.ndarray) -> None:
    """Each option is read between its neighbours, and all those stretches are looked up together."""
    reach, rows, words = knowledge.reach, text.rows, reading.words
    stretches, stops = [words[0]][:0], np.zeros(len(proposals) + 1, np.int64)
    for n, each in enumerate(proposals):
        first = each.token - (each.row < 0)
        if each.row != reading.rows[each.token]:
            for i in range(first - reach, first):
                stretches.append(words[max(i, 0)])
            each.gain = _add_words(stretches, knowledge, text, each)
            for i in range(each.token + 1, min(each.token + 1 + reach, len(words))):
                stretches.append(words[i])
                each.gain -= reading.logs[i]
            for i in range(first, each.token + 1):
                each.gain -= reading.logs[i] + rows[reading.rows[i]].surprisal_of_token
        stops[n + 1] = len(stretches)
    chances = chances_of(knowledge.table, np.array(stretches), signed(START))
    for n, each in enumerate(proposals):
        chance = 1.0
        for i in range(stops[n] + reach, stops[n + 1]):
            chance *= chances[i]
        each.gain += math.log10(chance + 1e-200)


@kernel
def _add_words(stretches: list[Any], knowledge: Knowledge, text: Text, proposal: Any) -> float:
    """Those of one option. Returns their surprisal out of context."""
    if proposal.row < 0:
        columns, entry = knowledge.lexicon.columns, -proposal.row
        stretches.append(columns.token[entry])
        return float(columns.surprisal[entry] + math.log10(columns.share[entry]))
    surprisal, first = 0.0, text.rows[proposal.row]
    for i in range(first.words):
        row = kept(text, proposal.token) if i and first.dropped else text.rows[proposal.row + i]
        if row.token != EMPTY:
            stretches.append(row.token)
            surprisal += np.float64(row.surprisal_of_token)
    return surprisal


@leaf
def fit(text: Text, reading: Reading, i: int) -> float:
    """log10 of how much likelier the words before it make a token."""
    if not text.tokens[i].piece:
        return 0.0
    return float(reading.logs[i] + text.rows[reading.rows[i]].surprisal_of_token)


@leaf
def _merge(knowledge: Knowledge, text: Text, i: int) -> int:
    """The entry that a word spells with the word before it, or 0."""
    left, right, lexicon = text.tokens[i - 1], text.tokens[i], knowledge.lexicon
    if not (left.is_word and right.is_word) or right.start != left.end + 1 or right.before:
        return 0
    if (left.before | text.tokens[i + 1].before) & HYPHEN:  # as in `the j-th is`, or `a non-zero`
        return 0
    letters = text.letters
    number = spelled(
        lexicon.spellings, letters[left.start : left.end], letters[right.start : right.end]
    )
    is_plain = not (kept(text, i - 1).is_personal or kept(text, i).is_personal)
    return number if is_plain and not lexicon.columns.flags[number] & knowledge.barred else 0


@leaf
def _may_follow_gap(text: Text, reading: Reading, i: int, margin: float) -> bool:
    is_apart = text.tokens[i].case != OPENING and not text.tokens[i].before & HYPHEN
    return bool(is_apart and fit(text, reading, i) < TIGHT + margin)


@leaf
def _is_doubled(text: Text, i: int) -> bool:
    """A capital would make it a name, and a sign or a hyphen would set the two apart."""
    left, right = text.tokens[i - 1], text.tokens[i]
    is_joined = (left.before | text.tokens[i + 1].before) & HYPHEN or right.before & SIGN
    is_same = left.is_word and kept(text, i - 1).key == kept(text, i).key
    return bool(is_same and right.case == LOWER and not is_joined)


@leaf
def _is_article(typed: Any, row: Any) -> bool:
    return bool(row.form and (typed.key, row.key) in ((_A, _AN), (_AN, _A)))


@leaf
def article_odds(knowledge: Knowledge, text: Text, i: int, row: Any, scratch: np.ndarray) -> float:
    """From -1 to 1: those for swapping `a` and `an`, by what follows; 0 for any other edit."""
    start = text.tokens[i].end
    if not _is_article(kept(text, i), row) or text.tokens[i + 1].before & HYPHEN:
        return 0.0
    while start < len(text.letters) and text.letters[start] <= 32:  # markup too
        start += 1
    odds = articles.odds_of_an(knowledge.articles, text.written, start, scratch)
    return math.tanh(
        odds if row.key == _AN else -odds
    )  # past 1, they only tell of careless writers
