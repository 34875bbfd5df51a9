"""The named features of an option, and their weights.

An option's log10 likelihood, P(typed | intended), is the weighted sum of its features. Unless it is
said otherwise, a feature is one of an edit, and is 0 for keeping the typed word. A *real word* is
one that is right as it stands, though perhaps not in its place; any other is a *non-word*.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.text.tokens.word_list import shipped_lines

FILE = "corrector-weights.tsv"

# These depend on the typed word and the candidate alone.
SPELLING = (
    "non_word",  # what was typed is no word
    "real_word",
    "real_surprisal",  # that of the real word that was typed
    "cost",  # of the edits, under the edit model
    "cost_per_letter",
    "real_cost",
    "short_cost",  # for a non-word of up to five letters
    "one_edit",  # a non-word is one plain edit away
    "swap",  # and that edit swaps two letters of a familiar word
    "same_length",
    "first_letter",  # it differs
    "longer",  # by how many letters the candidate is, up to two
    "doubling",  # only doubled letters differ
    "extension",  # a real word and the candidate have five letters, and one starts the other
    "possessive",
    "homophone",
    "surprisal",  # of the candidate: rare words are misspelled more often
    "non_word_surprisal",
    "familiar",
    "obscure",
    "split",  # for each missing space
    "real_split",
    "split_surprisal",  # the sum of theirs
    "split_compound",  # none of them is a function word, so together they may well be a term
    "unprefixed",  # `prefixed`, below, unless one plain edit keeps the first letter
    "reinflected",  # a regular form of a known word would change in its ending alone
    "merge",
    "merge_surprisal",
    # For keeping a non-word, as a name or a term:
    "new",  # no list has seen it
    "letters",  # its log10 probability under the letter model
    "length",
    "short",  # up to three letters
    "attested",  # a frequency list or the model has it
    "listed",  # and so has a word list, as a rare word or a name
    "attested_surprisal",
    "attested_suspicion",
    "inflected",  # as in `Formation`
    "regular",  # its base is known, and that ending is among the commonest
    "suffixed",  # it is long, no known typo, and its base with a letter or two added, as a plural is
    "prefixed",
)
# These depend on its place too.
CONTEXT = (
    "new_opening",  # for keeping a non-word with a capital that its place accounts for
    "new_capital",
    "new_upper",
    "acronym",  # up to four capitals
    "lower_for_name",  # no capital was typed, and the candidate has one
    "capital_for_common",  # a capital inside a sentence, and the candidate has none
    "beside_capital",  # and so has the word, as in a name
    "hyphenated",
    "opens",  # for any option after a comma: how apt it is to open a sentence
    "closes",  # before one: to close it
    "difficulty",  # the mean surprisal of the sentence's real words, less a usual one
    "stored",  # how many of a real word's two pairs the model holds
    "merge_stored",  # it holds the pair that would be merged
    "article",  # 1 where the edit makes `a` or `an` agree with the next word, -1 for the reverse
    "fit",  # how much likelier its context makes a real word
    "cached",  # the `gain` that the candidate has from the text's cache
    "repeated",  # that of the non-word that was typed
    "real_repeated",
    "merge_repeated",  # that of the pair that would be merged
)
# These are multiplied by log10 of the text's error rate, against a usual one.
OF_RATE = ("rate", "real_rate", "merge_rate")  # `rate` is for a non-word
NAMES = OF_RATE + SPELLING + CONTEXT

AS_NEW = 0  # in place of `foreign`, for a word that is as strange there as here
KEPT = -1  # in place of an entry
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
        ("only_ending", np.int32),  # whether the candidate keeps all but the last typed letter
        ("is_common_typo", np.int32),  # whether it mends one that many writers make
        ("key", np.int64),  # see `spelling.key_of`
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
