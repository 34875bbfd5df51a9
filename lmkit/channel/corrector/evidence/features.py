"""The named features of an option, and their weights.

An option's log10 likelihood, P(typed | intended), is the weighted sum of its features. Unless it is
said otherwise, a feature is one of an edit, and is 0 for keeping the typed word. A *real word* is
one that is right as it stands, though perhaps not in its place; any other is a *non-word*.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.runtime.kernels import kernel, signed
from lmkit.text.tokens.word_list import shipped_lines

FILE = "corrector-weights.tsv"

# These depend on the typed word and the candidate alone.
SPELLING = (
    "non_word",  # what was typed is no word
    "real_word",
    "cost",  # of the edits, under the edit model
    "cost_per_letter",
    "short_cost",  # for a non-word of up to five letters
    "one_edit",  # a non-word is one plain edit away
    "swap",  # and that edit swaps two letters of a familiar word
    "same_length",
    "first_letter",  # it differs
    "longer",  # by how many letters the candidate is, up to two
    "doubling",  # only doubled letters differ
    "possessive",
    "homophone",
    "surprisal",  # of the candidate: rare words are misspelled more often
    "familiar",
    "obscure",
    "shorn",  # it is the typed non-word without an ending that is `regular`
    "lower_for_name",  # of a word alone: no capital was typed, and the candidate has one
    "split",  # for each missing space
    "split_surprisal",  # the sum of theirs
    "merge",
    "merge_surprisal",
    "form",  # the candidate is another form of a real word, or is often written so
    "form_cost",
    "capital",  # it is the same word, with the capital that it always has
    "doubled",  # no word stands for a repeat
    "dropped",  # a small word goes before the typed one
    # For keeping a non-word, as a name or a term:
    "new",  # no list has seen it
    "letters",  # its log10 probability under the letter model
    "length",
    "attested",  # a frequency list or the model has it
    "listed",  # and so has a word list, as a rare word or a name
    "attested_surprisal",
    "attested_suspicion",
    "inflected",  # as in `Formation`
    "spread",  # log2 of how many packages use a `new` word
    "regular",  # its base is known, and that ending is among the commonest
    "prefixed",
)
# These depend on its place too.
CONTEXT = (
    "new_opening",  # for keeping a non-word with a capital that its place accounts for
    "new_capital",
    "new_upper",
    "among_names",  # it has a capital, and so has a word beside it
    "acronym",  # up to four capitals
    "capital_for_common",  # a capital inside a sentence, and the candidate has none
    "beside_capital",  # the word is real, and `among_names`
    "hyphenated",
    "difficulty",  # the mean surprisal of the sentence's real words, less a usual one
    "ngram",  # log10 of how much more the n-gram's context favours the candidate than the typed word
    "network",  # the same, for the context network
    "real_network",
    "article",  # see `article_odds`
    "cached",  # the `gain` that the candidate has from the text's cache
    "repeated",  # that of the non-word that was typed
    "real_repeated",
    "pair_repeated",  # how often the text has the pair that would be merged or parted
    "pairs_repeated",  # the same, summed over a real word's two pairs
)
# These are multiplied by log10 of the text's error rate, against a usual one.
OF_RATE = ("rate", "merge_rate", "grammar_rate")  # `rate` is for a misspelling
NAMES = OF_RATE + SPELLING + CONTEXT

AS_NEW = 0  # in place of `foreign`, for a word that is as strange there as here
KEPT, NO_ENTRY = -1, 0  # in place of an entry: the typed word, and no word
OPTION = np.dtype(
    [
        *((name, np.float32) for name in NAMES),
        ("share", np.float32),  # log10 P(word | token), which is added to the weighted features
        ("surprisal_of_token", np.float32),
        ("foreign", np.float32),  # for keeping: log10 P(typed) in a sentence of another language
        ("token", np.int32),
        ("entry", np.int32),  # in the lexicon, numbered on through the user's own
        ("words", np.int32),  # a split has a row for each; the later ones have 0 here
        ("flags", np.int32),  # the entry's
        ("is_real", np.int32),  # whether what was typed is a real word
        ("first", np.int32),  # the typed tokens that it covers, once it is in a lattice
        ("last", np.int32),
        ("uses", np.int32),  # of a kept non-word in the text, once it is in a lattice
        ("is_personal", np.int32),  # whether what was typed is one of the user's own words
        ("ending", np.int32),  # its `unknown_symbol`
        ("window", np.int32),  # see `windows_of`, for this and the next two
        ("symbol", np.int32),
        ("rival", np.int32),
        ("key", np.int64),  # see `key_of`
    ],
    align=True,
)
FEATURES, RATE_FEATURES = len(NAMES), len(OF_RATE)


class Weights(NamedTuple):
    vector: np.ndarray  # in the order of NAMES
    inverse_temperature: float  # calibrates posteriors, as an n-gram model is too sure of itself

    def but(self, **changes: float) -> "Weights":
        named = dict(zip(NAMES, self.vector.tolist(), strict=True)) | changes
        return self._replace(vector=np.array([named[name] for name in NAMES], np.float32))


def parse_weights(lines: list[str]) -> dict[str, Weights]:
    """A row for each feature, and a column for each use."""
    (_, *uses), *rows = (line.split("\t") for line in lines)
    table = {name: np.array(cells, np.float32) for name, *cells in rows}
    columns = np.array([table[name] for name in NAMES]).T.copy()
    return dict(
        zip(uses, map(Weights, columns, table["inverse_temperature"].tolist()), strict=True)
    )


@cache
def shipped_weights() -> dict[str, Weights]:
    """For `english`, any `other` language, and a word `alone`. `scripts/fitting` makes them."""
    return parse_weights(shipped_lines(FILE))


def feature_matrix(options: np.ndarray) -> np.ndarray:
    return options.view(np.float32).reshape(-1, OPTION.itemsize // 4)[:, :FEATURES]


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
