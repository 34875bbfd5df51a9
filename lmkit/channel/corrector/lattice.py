"""A text's options as lattices, one for each sentence, for the engine to weigh."""

import math
from typing import NamedTuple

import numpy as np

from lmkit.channel.corrector.evidence.features import AS_NEW, KEPT, RATE_FEATURES, scores, weighted
from lmkit.channel.corrector.evidence.proposals import USUAL_RATE, Text
from lmkit.channel.corrector.evidence.scanner import LOWER
from lmkit.engine.sequences.lattice import Lattices
from lmkit.runtime.kernels import kernel, leaf, signed

FOREIGN_GAIN = 1.5  # log10 of how much less rare a new word is in a language that the model lacks
ONE_LANGUAGE = -0.5  # log10 of the chance that a sentence's foreign words are of the same language


class Layout(NamedTuple):
    lattices: Lattices
    places: np.ndarray  # of each option, among those of the lattices
    foreign: np.ndarray  # log10 P(sentence) in another language


class _Draft(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    first_option: np.ndarray
    word: np.ndarray
    sizes: np.ndarray  # the spans and the options so far


@leaf
def _add(draft: _Draft, start: int, end: int, token: int) -> int:
    """Add an option. It joins the last span if that has the same ends."""
    spans, place = draft.sizes[0], draft.sizes[1]
    joins = spans and draft.start[spans - 1] == start and draft.end[spans - 1] == end
    if not (joins and place > draft.sizes[2]):
        draft.start[spans], draft.end[spans], draft.first_option[spans] = start, end, place
        draft.sizes[0] += 1
    draft.word[place] = token
    draft.sizes[1] += 1
    return place


@leaf
def _add_options(
    draft: _Draft, options: np.ndarray, places: np.ndarray, earlier: int, start: int
) -> int:
    """Those of one token, from position `start`; the token before began at `earlier`.

    Spans go in order of their ends, so the inner words of splits come first. Returns the end.
    """
    end = start + 1
    for i in range(len(options) - 1):
        if not options[i + 1].words:
            places[i] = _add(draft, start if options[i].words else end - 1, end, options[i].token)
            end += 1
    inner = start
    for i in range(len(options)):
        if i + 1 < len(options) and not options[i + 1].words:
            inner += 1
        elif not options[i].words:
            places[i] = _add(draft, inner, end, options[i].token)
        elif options[i].first < options[i].last:
            places[i] = _add(draft, earlier, end, options[i].token)
    for i in range(len(options)):
        if places[i] < 0:
            places[i] = _add(draft, start, end, options[i].token)
    return end


@kernel
def lay_out(text: Text, options: np.ndarray, weights: np.ndarray, rates: np.ndarray) -> Layout:
    """An edit's likelihood grows with the error rate, and that of keeping a word falls."""
    room, sentences = len(text.tokens) + len(options), len(text.first_token) - 1
    arrays = np.empty((4, room + 1), np.int64)
    draft = _Draft(arrays[0], arrays[1], arrays[2], arrays[3], np.zeros(3, np.int64))
    first_span, foreign = np.zeros(sentences + 1, np.int64), np.full(sentences, ONE_LANGUAGE)
    places, likelihood = np.full(len(options), -1), np.empty((room, len(rates)))
    logs, done = scores(options, weights), 0
    for sentence in range(sentences):
        earlier = position = 0
        draft.sizes[2] = draft.sizes[1]
        for i in range(text.first_token[sentence] + 1, text.first_token[sentence + 1]):
            kept, first = text.rows[text.first_row[text.tokens[i].piece]], done
            foreign[sentence] += kept.foreign
            if kept.foreign == AS_NEW and kept.length:
                foreign[sentence] += logs[first] - kept.surprisal_of_token
                foreign[sentence] += FOREIGN_GAIN * (text.tokens[i].case == LOWER)
            while done < len(options) and options[done].last == i:
                done += 1
            if first < done:
                end = _add_options(
                    draft, options[first:done], places[first:done], earlier, position
                )
            else:
                place, end = _add(draft, position, position + 1, kept.token), position + 1
                share = 10.0**kept.share if kept.share else 1.0
                for state in range(len(rates)):
                    likelihood[place, state] = share * (1 - rates[state] * text.tokens[i].is_word)
            earlier, position = position, end
        first_span[sentence + 1] = draft.sizes[0]

    powers = weighted(options, weights, signed(0), signed(RATE_FEATURES))
    for state, rate in enumerate(rates):
        log_rate = math.log10(rate / USUAL_RATE)
        for i, option in enumerate(options):
            chance = math.exp(math.log(10) * max(logs[i] + powers[i] * log_rate, -200.0))
            likelihood[places[i], state] = chance * (1 - rate * (option.entry == KEPT))
    spans, size = draft.sizes[0], draft.sizes[1]
    draft.first_option[spans] = size
    lattices = Lattices(
        first_span,
        draft.start[:spans],
        draft.end[:spans],
        draft.first_option[: spans + 1],
        draft.word[:size],
        likelihood[:size].T.copy(),
    )
    return Layout(lattices, places, foreign)
