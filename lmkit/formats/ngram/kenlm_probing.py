"""Verifies KenLM's probing structure, which is then used where it lies.

After the header come a version and the number of words (u32 each), a hash table of the words, each
word's weights, and a hash table for each longer length. Rest costs are a third weight, not used here.
"""

import numpy as np

from lmkit.engine.probing.table import ProbingTable
from lmkit.formats.ngram.kenlm_file import WITH_REST_COSTS, KenlmFile
from lmkit.runtime.kernels import read_only
from lmkit.runtime.parallel.threads import in_parallel, pieces
from lmkit.text.tokens.vocabulary import Vocabulary

AT_ONCE = 1 << 16


def parse_probing(file: KenlmFile) -> tuple[Vocabulary, ProbingTable]:
    def buckets(count: int) -> int:
        """The product is rounded to single precision, as it was when the file was laid out."""
        return max(count + 1, int(np.float32(file.multiplier) * np.float32(count)))

    version, words = file.take("<u4", 2).tolist()
    # The count of unigrams leaves out an unknown word that KenLM added, and has any repeats of it.
    file.require(not version and words <= file.counts[0] + 1, "its header makes no sense")
    file.take("V12", buckets(file.counts[0]))
    weights = [("probability", "<f4"), ("backoff", "<f4")]
    weights += [("rest", "<f4")] * (file.structure == WITH_REST_COSTS)
    layout, tables = [], []
    for length, count in enumerate(file.counts, 1):
        fields = [("key", "<u8")] * (length > 1) + weights[: 1 if length == len(file.counts) else 3]
        size = buckets(count) if length > 1 else count + 1
        layout.append([file.offset, size, np.dtype(fields).itemsize])
        tables.append(file.take(np.dtype(fields), size))
    vocabulary, ids = file.vocabulary(words)
    _verify_weights(file, tables[0])
    for table, count in zip(tables[1:], file.counts[1:], strict=True):
        _verify(file, table, count)
    data = np.frombuffer(file.data, np.uint8)
    floats = data[: file.offset].view("<f4")
    _, numbers = np.unique(ids, return_index=True)  # of a repeated word, KenLM finds the first
    arrays = data, floats, np.array(layout, np.int64), numbers.astype(np.uint32)
    return vocabulary, ProbingTable(*map(read_only, arrays))


def _verify(file: KenlmFile, table: np.ndarray, count: int) -> None:
    """There can be more entries than `count`: KenLM adds the suffixes that pruning took away."""

    def filled(some: slice) -> int:
        _verify_weights(file, table[some])
        return int(np.count_nonzero(table["key"][some]))

    entries = sum(in_parallel(filled, pieces(0, len(table), AT_ONCE)))
    file.require(count <= entries < len(table), "a hash table has too few or too many n-grams")


def _verify_weights(file: KenlmFile, entries: np.ndarray) -> None:
    """The weights are copied, as a maximum is slow over strided numbers."""
    if "backoff" in (entries.dtype.names or ()):
        file.require_logs(entries["backoff"].copy())
        file.require_log_probabilities(-np.abs(entries["probability"]))  # whose sign is a hint
    else:
        file.require_log_probabilities(entries["probability"].copy())
