"""The compact backoff table: how it is made, stored and read."""

from typing import Any, cast

import numpy as np

from lmkit.engine.chain import backoff as plain
from lmkit.engine.chain.backoff import BackoffTable, to_log10
from lmkit.engine.chain.compact.pages import Pages, read, require
from lmkit.engine.chain.compact.quantization import CODES, quantize
from lmkit.engine.chain.compact.sequences import (
    Sequence,
    number_at,
    pack_numbers,
    pack_rows,
    prefetch_block,
)
from lmkit.engine.chain.compact.trie import (
    FENCES,
    HIGHEST_ORDER,
    SAMPLE_BITS,
    CompactTrie,
    find_suffixes,
    key_of,
    keys_of,
    length_of,
)
from lmkit.engine.chain.trie import Trie, count_words, row
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import kernel, leaf, read_only
from lmkit.runtime.lowering import prefetch, stack_room
from lmkit.runtime.memory import require_memory
from lmkit.runtime.overriding import overrides
from lmkit.runtime.parallel.threads import in_parallel, pieces

MOST_NGRAMS = 2**32 - 2
BYTES_TO_PACK, BYTES_TO_UNPACK = 8, 24  # for each n-gram


class CompactTable(BackoffTable):
    """The weights of unigrams are exact. A longer n-gram has a code for each of its weights.

    So `probability` and `backoff` hold the unigrams' own, and then each level's 256 values.
    """

    __slots__ = ()
    trie: Any  # a CompactTrie

    @classmethod
    def pack(cls, table: BackoffTable) -> "CompactTable":
        trie = table.trie
        if trie.node_count > MOST_NGRAMS or trie.order > HIGHEST_ORDER:
            raise LmkitError(
                f"a compact model has at most {MOST_NGRAMS:,} n-grams, of at most {HIGHEST_ORDER} "
                "words; prune this one, or save it in the plain layout"
            )
        require_memory(BYTES_TO_PACK * trie.node_count, "prune the model, or save it plain")
        keys = keys_of(trie)
        fences = np.concatenate([keys[:: 1 << bits] for bits in FENCES]).astype(np.uint32)
        sections = pack_numbers(keys)
        del keys
        (probability, codes), (backoff, backoff_codes) = in_parallel(
            lambda job: _quantized(trie, *job),
            [(table.probability, trie.order), (table.backoff, trie.order - 1)],
        )
        sections += [*pack_rows(trie.first_child), *pack_numbers(backoff_codes), [codes]]
        pages, starts = Pages.join(sections)
        parents = trie.parents(np.arange(1 << SAMPLE_BITS, trie.node_count, 1 << SAMPLE_BITS))
        samples = np.concatenate([[0], parents, [trie.context_count - 1]]).astype(np.uint32)
        return cls._join(trie.levels, fences, samples, pages, starts, probability, backoff)

    @classmethod
    def _join(
        cls,
        levels: np.ndarray,
        fences: np.ndarray,
        samples: np.ndarray,
        pages: Pages,
        starts: list[int],
        *values: np.ndarray,
    ) -> "CompactTable":
        keys, rows, backoffs = (Sequence(*starts[at : at + 2]) for at in (0, 2, 4))
        arrays = read_only(levels), read_only(fences), read_only(samples)
        trie = CompactTrie(*arrays, pages, keys, rows, backoffs, starts[6])
        return cls(cast(Trie, trie), *map(read_only, values))

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "CompactTable":
        return cls._join(
            arrays["levels"],
            arrays["fences"],
            arrays["parent_samples"],
            Pages.of(arrays["pages"], arrays["checksums"]),
            arrays["sections"].tolist(),
            arrays["probability"],
            arrays["backoff"],
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        trie = self.trie
        starts = [*trie.keys, *trie.row_bounds, *trie.backoff_codes, trie.probability_codes]
        return {
            "levels": trie.levels,
            "fences": trie.fences,
            "parent_samples": trie.parent_samples,
            "probability": self.probability,
            "backoff": self.backoff,
            "sections": np.array(starts, np.int64),
            "checksums": trie.pages.checksums,
            "pages": trie.pages.data,
        }

    def log10_weights(self, nodes: slice) -> tuple[np.ndarray, np.ndarray]:
        probability, backoff = _weights(self, nodes.start, nodes.stop)
        return to_log10(probability), to_log10(backoff)

    @property
    def is_compact(self) -> bool:
        return True

    def unpacked(self) -> BackoffTable:
        self.verify()
        require_memory(BYTES_TO_UNPACK * self.trie.node_count, "use a smaller model")
        parts = in_parallel(
            lambda some: _weights(self, some.start, some.stop),
            pieces(0, self.trie.node_count, 1 << 20),
        )
        probability, backoff = map(np.concatenate, zip(*parts, strict=True))
        del parts
        return BackoffTable.of(self.trie.unpacked(), probability, backoff)

    def verify(self) -> None:
        self.trie.pages.verify()

    def _has_every_weight(self) -> bool:
        exact, order = self.trie.word_count + 1, self.trie.order
        backoffs = exact + CODES * (order - 2) if order > 1 else 1
        return (len(self.probability), len(self.backoff)) == (exact + CODES * (order - 1), backoffs)


def _quantized(trie: Trie, weights: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The values as a CompactTable has them, and each node's code, padded to whole words."""
    codes = np.zeros(len(weights) + -len(weights) % 8, np.uint8)
    levels = [trie.level(length) for length in range(2, longest + 1)]
    values = [quantize(weights[level], codes[level]) for level in levels]
    return np.concatenate([weights[: trie.level(1).stop], *values]), codes


@leaf
def _first_value(trie: CompactTrie, node: int) -> int:
    return trie.levels[2] + CODES * (length_of(trie, node) - 2)


@overrides(plain.stored_probability, CompactTable)
@leaf
def _stored_probability(table: CompactTable, node: int) -> np.float32:
    trie = table.trie
    if node >= trie.levels[2]:
        node = _first_value(trie, node) + read(trie.pages, trie.probability_codes + node) % CODES
    return table.probability[node]


@overrides(plain.stored_backoff, CompactTable)
@leaf
def _stored_backoff(table: CompactTable, context: int) -> np.float32:
    trie = table.trie
    require(context < trie.levels[-2])
    if context >= trie.levels[2]:
        code = number_at(trie.pages, trie.backoff_codes, context) % CODES
        context = _first_value(trie, context) + code
    return table.backoff[context]


@overrides(plain.prefetch_probability, CompactTable)
@leaf
def _prefetch_probability(table: CompactTable, node: int) -> None:
    prefetch(table.trie.pages.data, table.trie.probability_codes + node)


@overrides(plain.prefetch_backoff, CompactTable)
@leaf
def _prefetch_backoff(table: CompactTable, node: int) -> None:
    prefetch_block(table.trie.pages, table.trie.backoff_codes, node)


@overrides(plain.scatter_row, CompactTable)
@leaf
def _scatter_row(table: CompactTable, context: int, scale: np.float32, by_word: np.ndarray) -> None:
    trie, firsts = table.trie, stack_room()
    length = find_suffixes(trie, context, firsts)
    for n in range(length):
        firsts[n] = row(trie, firsts[n])[0]
    low, high = row(trie, context)
    for node in range(low, high):
        shorter = node
        for n in range(length - 1, -1, -1):
            shorter = firsts[n] + key_of(trie, shorter)
        require(0 < shorter <= count_words(trie))
        by_word[shorter - 1] = scale * max(_stored_probability(table, node), np.float32(0))


@kernel
def _weights(table: CompactTable, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    probability = np.empty(stop - start, np.float32)
    backoff = np.empty(max(min(stop, table.trie.levels[-2]) - start, 0), np.float32)
    for i in range(len(probability)):
        probability[i] = _stored_probability(table, start + i)
    for i in range(len(backoff)):
        backoff[i] = _stored_backoff(table, start + i)
    return probability, backoff
