"""The kernel that makes a word's confusion set, and gives each edit the features of its spelling."""

import math
from typing import Any, NamedTuple

import numpy as np

from lmkit.channel.context.symbols import key_of, unknown_symbol
from lmkit.channel.corrector.evidence import spelling
from lmkit.channel.corrector.evidence.features import KEPT, OPTION
from lmkit.channel.lexicon.search import Beam, pieces, similar
from lmkit.channel.lexicon.words import FAMILIAR, OBSCURE, LexiconArrays
from lmkit.runtime.kernels import kernel, leaf, read_only, signed

REAL_WORD_REACH = 5.0  # context seldom makes up for more than this, in cost and added surprisal
REAL_WORD_COST = 2.2  # the most, for a real word that is neither one edit away nor a homophone
FOREIGN_LETTER = -1.2  # log10 of its probability, in a sentence of another language
NO_FORMS = np.zeros(0, np.int32), read_only(np.zeros(0, np.float32))


class Request(NamedTuple):
    """A typed word, and how to search for what it may stand for."""

    marked: np.ndarray
    number: int  # of its own entry, or 0
    is_real: bool
    beam: Beam
    k: int
    barred: int  # the flags of entries that are not offered
    first_entry: int  # of this lexicon, in the numbering of all
    forms: tuple[np.ndarray, np.ndarray] = NO_FORMS  # the entries and costs of its `Rivals`


@leaf
def describe_entry(row: Any, lexicon: LexiconArrays, number: int, letters: np.ndarray) -> int:
    """Fill in what an entry is. Its letters go to `letters`, and their number is returned."""
    columns, size = lexicon.columns, spelling.decode(lexicon.strings, number, letters)
    row.entry, row.token, row.flags = number, columns.token[number], columns.flags[number]
    row.words = 1
    row.key, row.ending = key_of(letters[:size]), unknown_symbol(letters[:size])
    row.share = math.log10(columns.share[number])
    row.surprisal_of_token = columns.surprisal[number] + row.share
    return size


@kernel
def confusion_set(handle: Any, request: Request) -> np.ndarray:
    """The word as typed, up to k other entries of a lexicon, and the likeliest split."""
    lexicon = handle.value
    typed, own, is_real = request.marked[1:-1], request.number, request.is_real
    nearby, columns, letters = lexicon.nearby, lexicon.columns, np.empty(64, np.uint32)
    found, split = [(0.0, 0, 0.0)][:0], [0][:0]
    surprisal = min(columns.surprisal[own], 9.0) if is_real else math.inf
    if request.beam.states:
        if is_real and own + 1 < len(nearby.first) and nearby.first[own] < nearby.first[own + 1]:
            for i in range(nearby.first[own], nearby.first[own + 1]):
                found.append((0.0, signed(nearby.number[i]), nearby.cost[i]))
        else:
            found = similar(
                lexicon.spellings, lexicon.rules, request.marked, request.beam, request.k
            )
        if not request.first_entry:
            split = pieces(lexicon.spellings, lexicon.piece_prices, request.marked, surprisal + 5.5)

    rows, size = np.zeros(1 + len(request.forms[0]) + len(found) + len(split), OPTION), 1
    if own:
        describe_entry(rows[0], lexicon, own, letters)
    rows[0].entry, rows[0].words = KEPT, 1
    rows[0].key, rows[0].ending = key_of(typed), unknown_symbol(typed)
    rows[0].foreign = min(FOREIGN_LETTER * (len(typed) + 1), -3.5)
    for number, form_cost in zip(request.forms[0], request.forms[1]):  # noqa: B905 (in a kernel)
        if not columns.flags[number] & request.barred:
            describe_entry(rows[size], lexicon, number, letters)
            rows[size].form, rows[size].surprisal = 1, columns.surprisal[number]
            rows[size].form_cost = form_cost
            rows[size].homophone = columns.sound[number] == columns.sound[own] != 0
            size += 1
    for _, number, cost in found:
        if (request.forms[0] == number).any():
            continue
        is_remote = is_real and cost + columns.surprisal[number] > surprisal + REAL_WORD_REACH
        if cost and not is_remote and not columns.flags[number] & request.barred:
            word = letters[: describe_entry(rows[size], lexicon, number, letters)]
            is_homophone = is_real and columns.sound[number] == columns.sound[own] != 0
            if (
                is_real
                and cost > REAL_WORD_COST
                and not is_homophone
                and not spelling.single_edit(word, typed)
            ):
                continue
            _describe_edit(rows[size], typed, word, cost, is_real)
            rows[size].homophone = is_homophone
            rows[size].entry += request.first_entry
            size += 1
    for i, number in enumerate(split):
        describe_entry(rows[size + i], lexicon, number, letters)
        rows[size + i].words = 0 if i else len(split)
        rows[size].split_surprisal += columns.surprisal[number]
        rows[size].split = i
    for row in rows[: size + len(split)]:
        row.is_real = is_real
        if row.words and row.entry != KEPT:
            row.rate, row.grammar_rate = not row.form, row.form
    return rows[: size + len(split)]


@leaf
def _describe_edit(
    row: Any, typed: np.ndarray, word: np.ndarray, cost: float, is_real: bool
) -> None:
    row.cost, row.cost_per_letter = cost, cost / len(typed)
    row.surprisal = row.surprisal_of_token - row.share
    if is_real:
        row.real_word = 1
    else:
        row.non_word, row.shorn = 1, spelling.same_start(word, typed) == len(word)
        row.short_cost, row.same_length = cost * (len(typed) <= 5), len(word) == len(typed)
        edit = spelling.single_edit(word, typed)
        row.one_edit = cost < 1 or edit > 0
        row.swap = edit == spelling.SWAP and row.flags & FAMILIAR != 0
    row.first_letter, row.longer = word[0] != typed[0], max(min(len(word) - len(typed), 2), -2)
    row.doubling = spelling.same_but_for_doubling(word, typed)
    row.possessive = spelling.is_possessive(word) and not row.flags & FAMILIAR
    row.familiar, row.obscure = row.flags & FAMILIAR != 0, row.flags & OBSCURE != 0
