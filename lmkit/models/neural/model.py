"""Scores texts that begin alike, in one forward pass over their prefix tree.

Each distinct prefix is one position, which attends to its ancestors alone (tree attention). So the
options of all the doubtful words of a sentence share one reading of that sentence. A tree's mask
replaces the network's own, so no tree outgrows a sliding window, and a text alone needs no mask.
"""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from transformers import DynamicCache

from lmkit.models.neural import loading
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location

PER_PASS = 256  # positions; a pass is full once it has these
LONGEST = 1024  # pieces of one text
_WINDOWS = "sliding_window", "window_size", "attention_chunk_size"  # in a configuration
_PROBE = ["It is a cat.", "It is a cot."]

_opened: "WeakValueDictionary[str, NeuralModel]" = WeakValueDictionary()
_turn = threading.Lock()


def named(name: Location) -> "NeuralModel":
    if not isinstance(name, str | os.PathLike) or not name:
        raise LmkitError(f"a neural model is True, a name on the hub or a folder, not {name!r:.60}")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises for an unknown user)
    name = str(path.resolve()) if path.is_dir() else os.fspath(name)
    with _turn:
        return _opened.get(name) or _opened.setdefault(name, NeuralModel(name))


def shared_length(texts: list[list[int]]) -> int:
    """That of their longest common prefix."""
    return len(os.path.commonprefix(texts))  # noqa: RUF071 (these are no paths)


class _Tree:
    """Node 0 is the start of a text. A prediction is a node, the piece after it, and whose it is."""

    def __init__(self, start: int) -> None:
        self.pieces, self.parents = [start], [0]
        self.children: dict[tuple[int, int], int] = {}
        self.predictions: list[tuple[int, int, int]] = []

    def add(self, pieces: list[int], shared: int, owner: int) -> None:
        """Those after the first `shared` are predicted. The last predicts nothing, so has no node."""
        node = 0
        for place, piece in enumerate(pieces):
            if place >= shared:
                self.predictions.append((node, piece, owner))
            if place + 1 < len(pieces):
                parent, node = node, self.children.setdefault((node, piece), len(self.pieces))
                if node == len(self.pieces):
                    self.pieces.append(piece)
                    self.parents.append(parent)

    def ancestry(self) -> np.ndarray:
        """Whether a column's node lies on the path to a row's."""
        sees = np.eye(len(self.pieces), dtype=bool)
        for node, parent in enumerate(self.parents):
            sees[node] |= sees[parent]
        return sees

    def attention(self, dtype: torch.dtype) -> dict[str, torch.Tensor]:
        """What tells the network of its branches, if it has any."""
        if (sees := torch.from_numpy(self.ancestry()))[-1].all():
            return {}
        mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees, -math.inf)
        return {"attention_mask": mask[None, None], "position_ids": sees.sum(1)[None] - 1}


class NeuralModel:
    """Its tokens are called pieces here, to tell them from an n-gram model's. Threads may share it."""

    def __init__(self, name: str) -> None:
        self.name, folder = name, loading.folder_of(name)
        self.passes = self.positions = 0  # the work done so far
        with loading.opening(name):
            self.network, tokenizer = loading.read(folder)
            self.tokenizer = tokenizer.backend_tokenizer
            self.tokenizer.no_padding()
            self.tokenizer.no_truncation()
            self.tokenizer.encode_special_tokens = True  # in a text, `</s>` is only text
            marks = tokenizer.bos_token_id, tokenizer.eos_token_id
            self.start: int = next((mark for mark in marks if mark is not None), -1)
            config = self.network.config.get_text_config()
            self.longest = min(getattr(config, "max_position_embeddings", LONGEST), LONGEST) - 1
            self._check()
            self.room = min(getattr(config, each, None) or math.inf for each in _WINDOWS)
            if not self._follows_trees():
                self.room = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (self.name,)

    def _check(self) -> None:
        if self.start < 0 or not all(self.encode(_PROBE)):
            raise ValueError("it has no tokenizer with a token for the start or the end of a text")
        self.forward([self.start], cache=(states := DynamicCache()), use_cache=True)
        if states.get_seq_length() != 1:
            raise ValueError("it is no transformer, as it keeps no keys and values")

    def _follows_trees(self) -> bool:
        """One that counts positions itself, as BLOOM does, raises or is wrong in silence."""
        others = ["Some other words come first, and so", "Some other words come first, and yet"]
        try:
            [alone], [_, after] = self.compare([_PROBE]), self.compare([others, _PROBE])
        except (ValueError, RuntimeError, TypeError):
            return False
        rounding = 0.5 if self.network.dtype == torch.bfloat16 else 1e-3
        return np.allclose(alone, after, rtol=0, atol=rounding)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        whole = [text.encode(errors="replace").decode() for text in texts]  # no lone surrogates
        return [e.ids for e in self.tokenizer.encode_batch_fast(whole, add_special_tokens=False)]

    def compare(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """For each group of texts, log10 P(text | the pieces that all of the group begin with)."""
        bounds = np.cumsum([0, *map(len, groups)])
        logs = np.zeros(bounds[-1])
        for tree in self._trees(groups):
            nodes, pieces, owners = np.array(tree.predictions).T
            asked, rows = np.unique(nodes, return_inverse=True)
            found = self.forward(
                tree.pieces,
                logits_to_keep=torch.from_numpy(asked),
                use_cache=False,
                **tree.attention(self.network.dtype),
            )
            np.add.at(logs, owners, found[rows, pieces] / math.log(10))
        return np.split(logs, bounds[1:])[:-1]

    def _trees(self, groups: Sequence[Sequence[str]]) -> Iterator[_Tree]:
        tree, owner = _Tree(self.start), 0
        for texts in map(self.encode, groups):
            shared = shared_length(texts)
            cut = min(max(max(map(len, texts)) - self.longest, 0), shared)
            for pieces in (each[cut : cut + self.longest] for each in texts):
                if len(tree.pieces) + len(pieces) > self.room:
                    yield from [tree] if tree.predictions else []
                    tree = _Tree(self.start)
                tree.add(pieces, shared - cut, owner)
                owner += 1
            if len(tree.pieces) >= PER_PASS and tree.predictions:
                yield tree
                tree = _Tree(self.start)
        if tree.predictions:
            yield tree

    def forward(self, pieces: list[int], **settings: Any) -> np.ndarray:
        """The natural log of each next piece's probability, a row for each position that is kept."""
        self.passes += 1
        self.positions += len(pieces)
        with torch.inference_mode():
            logits = self.network(torch.tensor([pieces]), **settings).logits[0]
            return logits.float().log_softmax(-1).numpy()
