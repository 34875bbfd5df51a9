"""A model in one of KenLM's probing files, which is scored where it lies."""

import itertools
from functools import cached_property
from typing import Any

import numpy as np
import xxhash

from lmkit.engine.probing.automaton import ProbingAutomaton
from lmkit.engine.probing.network import ProbingChain
from lmkit.engine.probing.table import NO_WORD
from lmkit.formats.ngram.kenlm_file import KenlmFile
from lmkit.formats.ngram.kenlm_probing import parse_probing
from lmkit.models.language_model import LanguageModel
from lmkit.models.ngram.decoder import Decoder, require_within
from lmkit.models.ngram.model import NgramModel, Recipe
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.provenance import pickled_sources
from lmkit.text.tokens.chunks import START
from lmkit.text.tokens.tokenizer import Tokenizer


class ProbingModel(NgramModel):
    """What needs the n-grams themselves is refused by its table, which has no `trie`."""

    table: Any  # a ProbingTable
    score = LanguageModel.score

    def __init__(self, file: KenlmFile, tokenizer: Tokenizer) -> None:
        vocabulary, self.table = parse_probing(file)
        LanguageModel.__init__(self, vocabulary, tokenizer)
        self.counts, self.recipe = None, Recipe()
        self.network = self.chain = ProbingChain(self.table, vocabulary, START)
        self._file = file

    @property
    def sizes(self) -> list[int]:
        return [len(self.vocabulary), *self._file.counts[1:]]

    @cached_property
    def decoder(self) -> Decoder:
        return ProbingDecoder(self)

    @cached_property
    def checksum(self) -> int:
        return xxhash.xxh3_64_intdigest(self.table.data.data)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen:
            return super().__reduce__()
        file = KenlmFile(self._file.data[:], self._file.location)
        return ProbingModel, (file, self.tokenizer), pickled_sources(self)


class ProbingDecoder(Decoder):
    """A hash does not give its words back, so a state is a tuple of order - 1 numbers."""

    def __init__(self, model: ProbingModel) -> None:
        self.empty = (NO_WORD,) * (model.order - 1)
        numbers = model.table.numbers  # with gaps, where the file repeats a word
        self._by_own = np.zeros(model.table.layout[0, 1], np.int64)
        self._by_own[numbers] = np.arange(len(numbers))
        super().__init__(model)

    def _automaton_of(self, table: Any) -> ProbingAutomaton:
        return ProbingAutomaton(table, START)

    def _history(self, state: Any) -> np.ndarray:
        known = list(itertools.takewhile(lambda number: number != NO_WORD, state))
        return self._by_own[known[::-1]].astype(np.int32)

    def _checked(self, states: np.ndarray) -> np.ndarray:
        if states.shape[-1:] != (len(self.empty),):
            raise LmkitError("expected states from this decoder, along the last axis")
        return require_within(states, NO_WORD, len(self._by_own))
