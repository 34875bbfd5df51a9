"""`kenlm.Model`. Its methods are called for every word or line, so each does as little as it can."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from lmkit.engine.chain.network import ProductPlan
from lmkit.formats.ngram import stray_bytes
from lmkit.kenlm.records import Config, FullScoreReturn, State
from lmkit.kenlm.sentences import Lookups
from lmkit.models.ngram.loading import is_name, load_stored
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import START, UNKNOWN


class Model:
    """From a path, `english`, or a model of lmkit's, which is then `lm`.

    Text is already cut into tokens, whatever the model's tokenizer; it is folded if the model folds.
    """

    def __init__(self, path: Any, config: Config | None = None) -> None:
        name = "" if isinstance(path, NgramModel) else os.fsdecode(path)
        try:
            self.lm = path if isinstance(path, NgramModel) else load_stored(name)
            if self.lm.network is not self.lm.chain:
                raise LmkitError("a set of words has no n-grams")
        except LmkitError as error:
            raise OSError(f"Cannot read model '{name}' ({error})") from error
        self.path = os.fsencode(
            name if not name or is_name(name) else files.expand(name).absolute()
        )
        self.order, self._fold = self.lm.order, self.lm.vocabulary.fold
        lookups = Lookups(self.lm.vocabulary.strings, self.lm.table)
        self._score, self._encode = lookups.scorer(), lookups.encoder()
        self._stepping: tuple[Any, ...] = ()

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """log10 of the probability of some tokens, after `<s>` if `bos` and with `</s>` if `eos`."""
        if type(sentence) is str and not self._fold:
            return self._score(sentence.encode(), bos, eos)
        return self._score(self._bytes(sentence), bos, eos)

    def perplexity(self, sentence: str | bytes) -> float:
        return 10 ** (-self.score(sentence) / (len(self._bytes(sentence).split()) + 1))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """For each token: log10 of its probability, its n-gram's length, and if it is unknown."""
        ids = self._encode(self._bytes(sentence), bos, eos)
        plan, first = ProductPlan(self.lm.chain, ids), bool(bos)
        columns: tuple[np.ndarray, ...] = plan.shares(), plan.lengths(), ids == UNKNOWN
        yield from zip(*(column[first:].tolist() for column in columns), strict=True)

    def BeginSentenceWrite(self, state: State) -> None:
        state.value = self.lm.decoder.start

    def NullContextWrite(self, state: State) -> None:
        state.value = self.lm.decoder.empty

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """log10 of the probability of a word in one state. The state after it goes in the other."""
        step, handle, ids, empty = self._stepping or self._prepare_steps()
        number = ids.get(word, UNKNOWN)
        if number <= START and (number := number or self._id(word)) == START:
            self.BeginSentenceWrite(out_state)
            return 0.0
        log10, out_state.value = step(handle, in_state.value or empty, number)
        return log10

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        _, _, ids, empty = self._stepping or self._prepare_steps()
        state, number = in_state.value or empty, ids.get(word) or self._id(word)
        log10 = self.BaseScore(in_state, word, out_state)  # which checks the state
        return FullScoreReturn(
            log10, self.lm.decoder.stored_length(state, number), number == UNKNOWN
        )

    def __contains__(self, word: str | bytes) -> bool:
        if isinstance(word, bytes):
            word = stray_bytes.decoded(word)
        return bool(self.lm.places.get(word) or self._id(word))

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"  # noqa: PTH119 (it is bytes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path or self.lm,)

    def _prepare_steps(self) -> tuple[Any, ...]:
        """On first use, as whole sentences need no decoder.

        Going through a `cached_property` and the step's `partial` would slow each word by a tenth.
        """
        decoder = self.lm.decoder
        self._stepping = decoder.step.func, *decoder.step.args, decoder.places, decoder.empty
        return self._stepping

    def _id(self, word: str) -> int:
        """Of a word that the vocabulary does not have as it is written."""
        if not isinstance(word, str):
            raise TypeError(f"expected a word as str, not {type(word).__name__}")
        return self.lm.places.get(self._fold(word), UNKNOWN) if self._fold else UNKNOWN

    def _bytes(self, text: str | bytes) -> bytes:
        if not isinstance(text, (str, bytes)):
            raise TypeError(f"expected str or bytes, not {type(text).__name__}")
        if isinstance(text, bytes):
            if not self._fold:
                return stray_bytes.escaped(text)
            text = stray_bytes.decoded(text)
        return (self._fold(text) if self._fold else text).encode(errors="surrogatepass")


class LanguageModel(Model):
    """KenLM's older name for `Model`."""
