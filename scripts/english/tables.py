"""Rebuilds the tables that follow from the English words, edits and model, to spare the first run.

Usage, in scripts/: python -m english.tables. Run it when one of those changes, or the search.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

import lmkit
from lmkit.channel.lexicon.dictionary import TABLES, english_dictionary, read_columns
from lmkit.channel.lexicon.edit_model import english_edits
from lmkit.channel.lexicon.english import LEXICON_TABLES, English
from lmkit.channel.lexicon.morphology import Morphology
from lmkit.channel.lexicon.search import RuleTable
from lmkit.channel.lexicon.words import (
    LISTED,
    NEAR,
    NEAR_WORDS,
    OFFENSIVE,
    PROPER,
    Lexicon,
    Nearby,
    flags_of_form,
)
from lmkit.formats import model_file
from lmkit.formats.model_file import Contents
from lmkit.models.new_words import ENGLISH_LETTERS, LetterModel
from lmkit.text.tokens.chunks import FIRST_WORD, UNKNOWN
from lmkit.text.tokens.vocabulary import MARKS, Lines, Vocabulary
from lmkit.text.tokens.word_list import offensive

CORPORA = Path(__file__).resolve().parents[2] / "corpora"


def dictionary_tables() -> Contents:
    words, forms, marked, *_, american = read_columns()
    vocabulary, is_offensive = Vocabulary.of(words, forms), offensive()
    flags = [
        int(marks) | flags_of_form(word, form) | OFFENSIVE * bool(is_offensive(word))
        for word, form, marks in zip(words, forms, marked, strict=True)
    ]
    columns: dict[str, np.ndarray] = {
        "flags": np.array([0] * len(MARKS) + flags, np.uint8),
        "american": vocabulary.look_up([""] * len(MARKS) + american),
    }
    listed = [word for word, each in zip(words, flags, strict=True) if each & LISTED]
    common = [w for w, each in zip(words, flags, strict=True) if each & (LISTED | PROPER) == LISTED]
    rules = RuleTable.of(english_edits().for_alphabet(set("".join(listed))))
    return Contents.join(
        columns=Contents({}, columns),
        words=Contents({}, {"slots": vocabulary.strings.slots}),
        morphology=Contents(Morphology.learn(common)._asdict(), {}),
        rules=Contents({}, rules._asdict()),
    )


class _FromScratch(English):
    def _lexicon(self) -> Lexicon:
        return self.with_dictionary()


def lexicon_tables() -> Contents:
    """`Nearby` halves the time that correcting spends on searches."""
    lexicon = _FromScratch(lmkit.load("english"), None).lexicon
    wanted = (lexicon.columns.flags & LISTED > 0) & (lexicon.columns.token != UNKNOWN)
    finds = [
        lexicon.similar(word, NEAR, NEAR_WORDS) if is_wanted else []
        for word, is_wanted in zip(lexicon.words, wanted.tolist(), strict=True)
    ]
    _, numbers, costs = np.array([find for each in finds for find in each]).T
    first = np.cumsum([0, *map(len, finds)])
    nearby = Nearby(first.astype(np.int32), numbers.astype(np.int32), costs)
    numbers = english_dictionary().words.look_up(lexicon.words.words[len(MARKS) :])
    steps = np.diff(numbers, prepend=0).astype(np.int32)  # which compress better
    return Contents({}, {"slots": lexicon.words.strings.slots, "steps": steps, **nearby._asdict()})


def letter_table() -> Contents:
    return LetterModel.learn(Lines.of(lmkit.load("english").vocabulary[FIRST_WORD:])).to_contents()


# Each is made from those before it.
MAKERS = {
    ENGLISH_LETTERS: letter_table,
    TABLES: dictionary_tables,
    LEXICON_TABLES: lexicon_tables,
}


def write() -> None:
    with tempfile.TemporaryDirectory() as os.environ["LMKIT_CACHE"]:  # the user's may be stale
        for name, make in MAKERS.items():
            model_file.write(CORPORA / name, make())


if __name__ == "__main__":
    write()
