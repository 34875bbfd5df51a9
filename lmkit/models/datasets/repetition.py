"""Finds the documents that mostly repeat themselves, which are easy to predict and yet no prose."""

import numpy as np

from lmkit.engine.sequences.machine import mixed
from lmkit.runtime.kernels import kernel, signed
from lmkit.runtime.lowering import bit_length
from lmkit.text.tokens import chunks
from lmkit.text.tokens.chunks import START
from lmkit.text.tokens.encoding import Forms
from lmkit.text.tokens.tokenizer import Tokenizer

REPEAT_LENGTHS = {"word": 3, "piece": 5, "letter": 16}  # tokens in a row that make a repeat


def is_repetitive(forms: Forms, tokenizer: Tokenizer) -> np.ndarray:
    """Whether most tokens end an n-gram that came before, or half are the same as the last one."""
    words = forms.numbers
    if not tokenizer.keeps_case:
        with_line_ends, _ = chunks.intern(forms.folded.data)
        words = with_line_ends[::2].take(words)
    return _is_repetitive(words, forms.offsets, REPEAT_LENGTHS[tokenizer.unit])


@kernel
def _is_repetitive(words: np.ndarray, offsets: np.ndarray, length: int) -> np.ndarray:
    found = np.zeros(len(offsets) - 1, np.bool_)
    for document in range(len(found)):
        own = words[offsets[document] : offsets[document + 1]]
        mask = (4 << bit_length(len(own))) - 1
        seen = np.zeros(mask + 1, np.int64)  # a hash table of the n-grams' hashes
        tokens = echoes = repeats = 0
        for place in range(1, len(own)):
            tokens += own[place] != START
            echoes += own[place] == own[place - 1]
        for start in range(len(own) - length + 1):
            key = signed(0)
            for place in range(start, start + length):
                key = mixed(key, own[place])
            slot = key & mask
            while seen[slot] and seen[slot] != key:
                slot = (slot + 1) & mask
            repeats += seen[slot] != 0
            seen[slot] = key
        found[document] = 2 * repeats > tokens or 2 * echoes >= tokens
    return found
