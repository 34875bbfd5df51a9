"""How a corpus writes its words, from which follow its vocabulary and each word's usual form."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lmkit.text.tokens import chunks
from lmkit.text.tokens.chunks import FIRST_WORD
from lmkit.text.tokens.numbering import Numbering
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.vocabulary import MARKS, Lines, Vocabulary


class Usage(NamedTuple):
    """Every token as it was written, the marks first, and a weighted count of its uses."""

    written: Lines
    weights: np.ndarray

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Usage":
        if vocabulary.usage:
            return cls(*vocabulary.usage)
        return cls(vocabulary.forms, np.zeros(len(vocabulary), np.int64))

    @classmethod
    def join(cls, usages: Iterable["Usage"]) -> "Usage":
        forms = Numbering()
        numbered = [(forms.add(usage.written.strings), usage.weights) for usage in usages]
        weights = np.zeros(forms.count, np.int64)
        for numbers, own in numbered:
            weights[numbers] += own
        return cls(forms.all(), weights)

    def ids_in(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> np.ndarray:
        return vocabulary.look_up(Lines(chunks.as_array(tokenizer.fold(self.written.text))))

    def vocabulary(self, tokenizer: Tokenizer, only: Iterable[str] | None = None) -> Vocabulary:
        """Of all the words or `only` of some. It is the same in whatever order they were met."""
        usage, written = self, self.written.text
        if only is not None:
            listed = Numbering()
            listed.add_text(written := " ".join([*MARKS, *only]))
            usage = Usage.join([self, Usage(listed.all(), np.zeros(listed.count, np.int64))])
        distinct = Numbering()
        distinct.add_text(tokenizer.fold(written))
        plain = Vocabulary.of(sorted(distinct.lines(FIRST_WORD).split("\n")[:-1]))
        if tokenizer.keeps_case:
            return plain

        # Each word's forms, the most used first. A tie goes to lower case, whose bytes are higher.
        ids = usage.ids_in(plain, tokenizer)
        data, starts = usage.written.data, usage.written.starts
        byte_sums = np.add.reduceat(data, starts, dtype=np.int64) * 256 + data[starts]
        ranked = np.lexsort([-byte_sums, -usage.weights, ids])
        ranked = ranked[ids[ranked] >= FIRST_WORD]
        best = ranked[np.diff(ids[ranked], prepend=-1) > 0]
        ranked, usual = (np.append(np.arange(FIRST_WORD), each) for each in (ranked, best))
        kept = usage.written.pick(ranked), usage.weights[ranked] * (ranked >= FIRST_WORD)
        return Vocabulary(plain.words, usage.written.pick(usual), plain.strings.slots, kept)
