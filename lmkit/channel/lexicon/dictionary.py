"""What lmkit knows of English words apart from any model. `scripts/english` builds the files."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lmkit.channel.lexicon.morphology import Morphology
from lmkit.channel.lexicon.search import RuleTable
from lmkit.formats.cache import cached, shipped
from lmkit.formats.model_file import Contents
from lmkit.runtime import decoding, files
from lmkit.text.tokens.tokenizer import fold
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

FILE = "english-words.tsv.xz"
TABLES = "english-words-tables.xz"  # what follows from that file, but takes seconds to work out


class Dictionary(NamedTuple):
    """Every string that English text is known to hold. Only the LISTED ones are surely words."""

    words: Vocabulary
    flags: np.ndarray
    surprisal: np.ndarray
    suspicion: np.ndarray  # the log10 odds that it is a typo, going by its count and neighbours
    sound: np.ndarray  # the same for homophones; 0 if it has none
    american: np.ndarray  # the number of a British word's other spelling, or 0
    morphology: Morphology
    rules: RuleTable


@cache
def english_dictionary() -> Dictionary:
    return cached("dictionary", "the English dictionary", _compile, _from_contents)


def read_columns() -> list[list[str]]:
    """The words, and then the file's columns: forms, flags, surprisal, suspicion, sound, American."""
    cells = decoding.read_text(files.shipped(FILE)).replace("\n", "\t").split("\t")[:-1]
    return [fold("\n".join(cells[::6])).split("\n"), *(cells[i::6] for i in range(6))]


def _compile() -> Contents:
    words, forms, _, surprisal, suspicion, sound, _ = read_columns()
    tables = shipped(TABLES)
    vocabulary = Vocabulary.of(words, forms, slots=tables.part("words").arrays["slots"])
    columns: dict[str, np.ndarray] = {
        "surprisal": _numbers(surprisal, np.float32),
        "suspicion": _numbers(suspicion, np.float32),
        "sound": _numbers(sound, np.int32),
    }
    return Contents.join(
        columns=Contents({}, columns | tables.part("columns").arrays),
        words=Contents({}, vocabulary.to_arrays()),
        **{name: tables.part(name) for name in ("morphology", "rules")},
    )


def _numbers(cells: list[str], kind: type) -> np.ndarray:
    return np.append(np.zeros(len(MARKS)), np.fromiter(map(float, cells), float)).astype(kind)


def _from_contents(contents: Contents) -> Dictionary:
    return Dictionary(
        words=Vocabulary.from_arrays(contents.part("words").arrays),
        morphology=Morphology(**contents.facts["morphology"]),
        rules=RuleTable(**contents.part("rules").arrays),
        **contents.part("columns").arrays,
    )
