"""Turns much text into ids, running the tokenizer once per distinct chunk instead of per token."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.threads import batched, in_order, in_parallel, pieces
from lmkit.runtime.workspace import Pool, Workspace
from lmkit.text.tokens import chunks, stop_words
from lmkit.text.tokens.block import Block
from lmkit.text.tokens.chunks import LINE_END, NO_GAP, Strings
from lmkit.text.tokens.numbering import Numbering
from lmkit.text.tokens.tokenizer import GAP, Text, Tokenizer, fold
from lmkit.text.tokens.usage import Usage
from lmkit.text.tokens.vocabulary import MARKS, Lines, Vocabulary

INNER_WEIGHT = 1000  # of a token against one that opens a sentence, whose capital says little
_SAMPLE = 4096  # characters
_BATCH = 1 << 18  # characters of short passages that are encoded together
_ONCE = np.empty(0, np.int64)


class Passage(NamedTuple):
    text: str
    in_sentences: bool = False  # whether each line is known to be exactly one sentence
    weight: int = 1  # how often it counts


class Corpus(NamedTuple):
    usage: Usage
    blocks: list[Block]  # of the numbers of written tokens
    workspace: Workspace

    @property
    def tokens(self) -> int:
        """How many are held, whatever their weights."""
        return sum(len(block.ids) for block in self.blocks)

    def frequencies(self, weighted: bool = True) -> np.ndarray:
        counts = np.zeros(len(self.usage.written), np.int64)
        for block in self.blocks:
            weights = block.token_weights() if weighted else None
            counts += np.bincount(block.ids, weights, len(counts)).astype(np.int64, copy=False)
            self.workspace.release()
        return counts

    def parts(self, ids: np.ndarray, size: int) -> Iterator[Block]:
        """Whole sentences as ids, about `size` tokens at a time. This uses the blocks up."""
        self.blocks.reverse()
        while self.blocks:
            yield self._next_part(ids, size)

    def _next_part(self, ids: np.ndarray, size: int) -> Block:
        taken: list[Block] = []
        while self.blocks and size > 0:
            block = self.blocks.pop()
            if len(block.ids) > size:
                block, rest = block.split(size)
                self.blocks.extend([rest] if len(rest.ids) else [])
            taken.append(block)
            size -= len(block.ids)
        part = Block.join(taken)
        self.workspace.release()
        in_parallel(
            lambda some: ids.take(part.ids[some], out=part.ids[some]),
            pieces(0, len(part.ids), 1 << 18),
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

    def encode(
        self, stream: np.ndarray, distinct: Strings, weights: np.ndarray = _ONCE
    ) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of interned documents with a sentence a line, and each one's offset."""
        if self.tokenizer.is_verbatim:
            places = np.arange(len(distinct.starts) + 1)
            return chunks.expand(stream, places[:-1], places[1:], self.forms.add(distinct), NO_GAP)
        seen = self.chunks.count
        numbers = self.chunks.add(distinct)
        self._learn(self.chunks.lines(seen))
        self.chunk_weights[numbers] += chunks.weigh(stream, len(numbers), INNER_WEIGHT, weights)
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
    blocks: list[Block] = []
    tokens = spilled = 0

    def intern(batch: list[Passage]) -> tuple[np.ndarray, Strings, np.ndarray]:
        texts = [each.text if each.in_sentences else tokenizer.lines(each.text) for each in batch]
        weights = np.array([each.weight for each in batch], np.int64)
        return *chunks.intern(chunks.join_documents(texts)), weights

    passages = iter(passages)
    first = next(passages, Passage(""))
    if tokenizer.unit == "word" and not first.in_sentences and _is_cut_into_words(first.text):
        raise LmkitError(
            "each text or line of the corpus is one word, and would count as a sentence; give "
            "sentences, such as corpus.sents() rather than corpus.words(), or join the words"
        )
    batches = batched(itertools.chain([first], passages), lambda each: len(each.text) + 1, _BATCH)
    for stream, distinct, weights in in_order(intern, batches):
        block = Block.of_documents(*encoder.encode(stream, distinct, weights), weights)
        if len(block.ids):
            blocks.append(block if spilled else block.kept_in(pool))
            tokens += len(block.ids)
        if tokens > spill_after:
            blocks[spilled:] = [each.kept_in(workspace) for each in blocks[spilled:]]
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
    forms = encode_forms(texts, tokenizer)
    return vocabulary.look_up(forms.folded).take(forms.numbers), forms.offsets


class Forms(NamedTuple):
    """Some texts, as the numbers of their distinct tokens."""

    numbers: np.ndarray
    offsets: np.ndarray  # of each text
    written: Lines
    folded: Lines


def encode_forms(texts: Sequence[Text], tokenizer: Tokenizer) -> Forms:
    encoder = Encoder(tokenizer)
    documents = chunks.join_documents(list(map(tokenizer.read, texts)))
    numbers, offsets = encoder.encode(*chunks.intern(documents))
    written = encoder.forms.all()
    return Forms(numbers, offsets, written, Lines(chunks.as_array(tokenizer.fold(written.text))))
