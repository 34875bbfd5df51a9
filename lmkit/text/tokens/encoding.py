"""Turns much text into ids, running the tokenizer once per distinct chunk instead of per token."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.kernels import in_order, in_parallel, pieces
from lmkit.runtime.workspace import Pool, Workspace
from lmkit.text.tokens import chunks, stop_words
from lmkit.text.tokens.chunks import END, LINE_END, NO_GAP, Strings
from lmkit.text.tokens.numbering import Numbering
from lmkit.text.tokens.tokenizer import GAP, Text, Tokenizer, fold
from lmkit.text.tokens.usage import Usage
from lmkit.text.tokens.vocabulary import MARKS, Lines, Vocabulary

INNER_WEIGHT = 1000  # of a token against one that opens a sentence, whose capital says little
_SAMPLE = 4096  # characters


class Passage(NamedTuple):
    text: str
    in_sentences: bool = False  # whether each line is known to be exactly one sentence


class Corpus(NamedTuple):
    usage: Usage
    blocks: list[np.ndarray]  # sentences between their marks, as the numbers of written tokens
    workspace: Workspace

    @property
    def tokens(self) -> int:
        return sum(map(len, self.blocks))

    def frequencies(self) -> np.ndarray:
        counts = np.zeros(len(self.usage.written), np.int64)
        for block in self.blocks:
            counts += np.bincount(block, minlength=len(counts))
            self.workspace.release()
        return counts

    def parts(self, ids: np.ndarray, size: int) -> Iterator[np.ndarray]:
        """Whole sentences as ids, about `size` tokens at a time. This uses the blocks up."""
        self.blocks.reverse()
        while self.blocks:
            yield self._next_part(ids, size)

    def _next_part(self, ids: np.ndarray, size: int) -> np.ndarray:
        taken: list[np.ndarray] = []
        while self.blocks and size > 0:
            block = self.blocks.pop()
            if len(block) > size:
                cut = size + int(np.argmax(block[size - 1 :] == END))
                block, rest = block[:cut], block[cut:]
                self.blocks.extend([rest] if len(rest) else [])
            taken.append(block)
            size -= len(block)
        part = np.concatenate(taken)
        self.workspace.release()
        in_parallel(
            lambda some: ids.take(part[some], out=part[some]), pieces(0, len(part), 1 << 18)
        )
        return part


class Encoder:
    """Numbers tokens as they are written, in order of appearance, and tallies how often."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.forms, self.chunks = Numbering(), Numbering()
        self.forms.add_text(" ".join(MARKS))
        self.gap = int(self.forms.add_text(GAP)[0]) if tokenizer.unit == "letter" else NO_GAP
        self.tokens = np.empty(0, np.int32)  # those of chunk i lie between bounds i and i + 1
        self.bounds = np.zeros(1, np.int64)
        self.chunk_weights = np.empty(0)

    def encode(self, stream: np.ndarray, distinct: Strings) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of interned documents with a sentence a line, and each one's offset."""
        if self.tokenizer.is_verbatim:
            places = np.arange(len(distinct.starts) + 1)
            return chunks.expand(stream, places[:-1], places[1:], self.forms.add(distinct), NO_GAP)
        seen = self.chunks.count
        numbers = self.chunks.add(distinct)
        self._learn(self.chunks.lines(seen))
        self.chunk_weights[numbers] += chunks.weigh(stream, len(numbers), INNER_WEIGHT)
        firsts, lasts = self.bounds[numbers], self.bounds[numbers + 1]
        return chunks.expand(stream, firsts, lasts, self.tokens, self.gap)

    def _learn(self, new_chunks: str) -> None:
        cut = self.forms.add_text(" ".join(self.tokenizer.cut(new_chunks)))
        ends = np.flatnonzero(cut == LINE_END)
        self.bounds = np.append(self.bounds, ends - np.arange(len(ends)) + len(self.tokens))
        self.tokens = np.append(self.tokens, cut[cut != LINE_END])
        self.chunk_weights = np.append(self.chunk_weights, np.zeros(len(ends)))

    def usage(self) -> Usage:
        uses = np.repeat(self.chunk_weights, np.diff(self.bounds))
        return Usage(
            self.forms.all(), np.bincount(self.tokens, uses, self.forms.count).astype(np.int64)
        )


def encode_corpus(
    passages: Iterable[Passage], tokenizer: Tokenizer, workspace: Workspace, spill_after: int
) -> Corpus:
    """If there are more than `spill_after` tokens, they all go to the workspace."""
    encoder, pool = Encoder(tokenizer), Pool()
    blocks: list[np.ndarray] = []
    tokens = spilled = 0

    def intern(passage: Passage) -> tuple[np.ndarray, Strings]:
        lines = passage.text if passage.in_sentences else tokenizer.lines(passage.text)
        return chunks.intern(chunks.as_array(lines))

    passages = iter(passages)
    first = next(passages, Passage(""))
    if tokenizer.unit == "word" and not first.in_sentences and _is_cut_into_words(first.text):
        raise LmkitError(
            "each text or line of the corpus is one word, and would count as a sentence; give "
            "sentences, such as corpus.sents() rather than corpus.words(), or join the words"
        )
    for interned in in_order(intern, itertools.chain([first], passages)):
        ids, _ = encoder.encode(*interned)
        if len(ids) > 2:
            blocks.append(ids if spilled else pool.keep(ids))
            tokens += len(ids)
        if tokens > spill_after:
            blocks[spilled:] = map(workspace.keep, blocks[spilled:])
            spilled = len(blocks)
            pool = Pool()
            workspace.release()
    if not blocks:
        raise LmkitError("the corpus is empty: there is not one word in it")
    return Corpus(encoder.usage(), blocks, workspace)


def _is_cut_into_words(text: str) -> bool:
    """Running text repeats its function words and punctuation, as a list of words does not."""
    lines = Counter(filter(None, fold(text[:_SAMPLE]).split("\n")))
    total = lines.total()
    if total < 6 or sum(count for line, count in lines.items() if " " in line.strip()) > total / 50:
        return False
    common = stop_words.recognized(lines) | {".", ","}
    return sum(lines[word] - 1 for word in common & lines.keys()) > total / 10


def encode_documents(
    texts: list[Any], tokenizer: Tokenizer, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """The ids of some texts in a given vocabulary, and each text's offset in them."""
    if tokenizer.is_verbatim:
        try:
            documents = chunks.join_documents(texts)
        except (AttributeError, TypeError):  # some are lists of tokens
            documents = chunks.join_documents(list(map(tokenizer.read, texts)))
        return chunks.encode_documents(vocabulary.strings, documents)
    numbers, offsets, written = encode_forms(texts, tokenizer)
    ids = vocabulary.look_up(Lines(chunks.as_array(tokenizer.fold(written.text))))
    return ids.take(numbers), offsets


def encode_forms(
    texts: Sequence[Text], tokenizer: Tokenizer
) -> tuple[np.ndarray, np.ndarray, Lines]:
    """Some texts as the numbers of their tokens, each text's offset, and the tokens as written."""
    encoder = Encoder(tokenizer)
    documents = chunks.join_documents(list(map(tokenizer.read, texts)))
    return *encoder.encode(*chunks.intern(documents)), encoder.forms.all()
