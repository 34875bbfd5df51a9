"""Sentences as one array of numbers, with how often each of them counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lmkit.runtime.workspace import Workspace
from lmkit.text.tokens.chunks import END, START


class Block(NamedTuple):
    ids: np.ndarray  # each sentence runs from a start mark to an end mark
    weights: np.ndarray | None = None  # of each sentence; None if all count once

    @classmethod
    def of_documents(cls, ids: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> "Block":
        """From `chunks.expand`, without the empty sentence that it gives an empty document."""
        lengths = np.diff(offsets)
        if (is_empty := lengths == 2).any():
            ids = ids[np.repeat(~is_empty, lengths)]
        if (weights == 1).all():
            return cls(ids)
        return cls(ids, np.repeat(weights[~is_empty], lengths[~is_empty])[ids == START])

    @classmethod
    def join(cls, blocks: Sequence["Block"]) -> "Block":
        ids = np.concatenate([block.ids for block in blocks])
        if all(block.weights is None for block in blocks):
            return cls(ids)
        return cls(ids, np.concatenate([block.sentence_weights() for block in blocks]))

    def split(self, size: int) -> tuple["Block", "Block"]:
        """At the first end of a sentence that has `size` tokens up to it."""
        cut = size + int(np.argmax(self.ids[size - 1 :] == END))
        head, rest = self.ids[:cut], self.ids[cut:]
        if self.weights is None:
            return Block(head), Block(rest)
        sentences = np.count_nonzero(head == END)
        return Block(head, self.weights[:sentences]), Block(rest, self.weights[sentences:])

    def kept_in(self, workspace: Workspace) -> "Block":
        weights = None if self.weights is None else workspace.keep(self.weights)
        return Block(workspace.keep(self.ids), weights)

    def sentence_weights(self) -> np.ndarray:
        if self.weights is None:
            return np.ones(np.count_nonzero(self.ids == END), np.int64)
        return self.weights

    def token_weights(self) -> np.ndarray | None:
        if self.weights is None:
            return None
        return np.repeat(self.weights, np.diff(np.flatnonzero(self.ids == END), prepend=-1))
