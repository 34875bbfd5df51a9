"""The probability of given text, under any model of sentences."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Explanation, Results
from lmkit.engine.chain.backoff import to_log10
from lmkit.engine.chain.classes import ClassChain, Members
from lmkit.engine.chain.network import Chain, ProductPlan
from lmkit.engine.plate import Plate
from lmkit.engine.query import Batch, Probability, Query
from lmkit.models.new_words import LetterModel, NewWords, english_letters, log10_novelty
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.threads import in_order
from lmkit.text.tables import frames
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.encoding import encode_documents, encode_forms
from lmkit.text.tokens.subwords import watched
from lmkit.text.tokens.tokenizer import Text, Tokenizer, split_chunks, token_list
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

LINES_PER_TASK = 2000
PROBABILITY = Probability()


class TokenScore(NamedTuple):
    """A token's factor in the probability of its sentence."""

    text: str
    log10: float
    stored: int  # the length of the longest n-gram that ends here and that the model holds
    known: bool


@dataclass(frozen=True)
class Summary:
    """How well a model predicts some text. Each sentence's end counts as a token."""

    sentences: int
    tokens: int
    unknown: int
    log10: float
    log10_known: float  # the part of it that is not the unknown words'
    log10_conventional: float  # with `<unk>` and numbers' shapes as the words that were seen

    @property
    def perplexity(self) -> float:
        return _perplexity(self.log10, self.tokens)

    @property
    def conventional_perplexity(self) -> float:
        return _perplexity(self.log10_conventional, self.tokens)

    @property
    def perplexity_without_unknown(self) -> float:
        return _perplexity(self.log10_known, self.tokens - self.unknown)


class Scorer:
    """`network` gives a sentence its probability; `chain` answers for a word in a given place."""

    network: Chain | Plate
    chain: Chain
    is_built_in = False
    has_classes = False  # whether scores count a word's share of `<unk>` or of its shape

    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        folding = None if tokenizer.keeps_case else tokenizer.fold
        self.vocabulary = vocabulary.folding(folding, getattr(tokenizer, "number", None))
        self.tokenizer = watched(tokenizer, vocabulary)

    def encode(self, text: Text) -> np.ndarray:
        """The ids of a text's tokens, with marks around each of its sentences."""
        return self.vocabulary.encode(self.tokenizer.prepare(text))

    @cached_property
    def letters(self) -> LetterModel:
        words = self.vocabulary.words.pick(np.arange(FIRST_WORD, len(self.vocabulary)))
        return english_letters() if self.is_built_in else LetterModel.learn(words)

    @cached_property
    def new_words(self) -> NewWords:
        """Every model has them, for comparing it with others. See `has_classes` for its scores."""
        vocabulary, unigrams = self.vocabulary, self.chain.table.unigrams
        is_lifted = unigrams[UNKNOWN] and not self.has_classes
        lift = log10_novelty(unigrams) - float(to_log10(unigrams[UNKNOWN])) if is_lifted else 0.0
        return NewWords(vocabulary, self.tokenizer, self.letters, lift)

    def score(self, text: Text) -> float:
        """log10 of the probability of a text or a list of tokens, with each sentence's marks."""
        return self._pose_score(text).run()

    def score_tokens(self, text: Text) -> list[list[TokenScore]]:
        """For each sentence, the score of each token as it was written, and last of `</s>`."""
        classes, shares, names = self.members(text)
        plan = ProductPlan(self.chain, classes)
        columns: tuple[Any, ...] = plan.shares() + shares, plan.lengths(), plan.words != UNKNOWN
        sentences: list[list[TokenScore]] = []
        for name, *score in zip(names, *(column.tolist() for column in columns), strict=True):
            if name == MARKS[START]:
                sentences.append(Results())
            else:
                sentences[-1].append(TokenScore(name, *score))
        return sentences

    def members(self, text: Text) -> Members:
        """The ids of `encode`, each with its word's share of it and that word as it was written."""
        spaced = self.tokenizer.spaced(text)
        ids = self.vocabulary.encode(self.tokenizer.fold(spaced))
        skipped = "\n", MARKS[START], MARKS[END]
        written = (
            each for each in split_chunks(spaced) if self.tokenizer.fold(each) not in skipped
        )
        names = [MARKS[word] if word in (START, END) else next(written) for word in ids.tolist()]
        shares = self.new_words.shares(" ".join(names)) if self.has_classes else np.zeros(len(ids))
        return Members(ids, shares, names)

    def explain(self, text: Text) -> str:
        """How `score` conditions on a text: the evidence, the network and each factor's share."""
        query: Any = self._pose_score(text)
        plan, evidence = query.plan(), query.network.describe(query.evidence)
        return Explanation(f"Evidence: {evidence}\n{plan}\n  {plan.run():9.4f}  in all")

    def score_lines(self, lines: Iterable[Text]) -> np.ndarray:
        """The `score` of each string or list of tokens."""
        scores = in_order(lambda some: self.pose_lines(some).run(), _batches(lines))
        return np.concatenate([np.empty(0), *scores])

    def summarize(self, lines: Iterable[Text]) -> Summary:
        """The perplexity of some strings, taken together. Blank ones are left out."""

        def totals(some: list[Text]) -> np.ndarray:
            plan: Any = self.pose_lines(some).plan()
            plan, shares = (plan.classes, plan.evidence.log10) if self.has_classes else (plan, 0)
            ids, conventional = plan.evidence.values, plan.shares()
            opens, unknown, logs = ids == START, ids == UNKNOWN, conventional + shares
            parts = opens, ~opens, unknown, logs, logs[~unknown], conventional
            return np.array([part.sum() for part in parts])

        batches = filter(None, map(_without_blanks, _batches(lines)))
        sentences, tokens, unknown, *logs = sum(in_order(totals, batches), np.zeros(6)).tolist()
        if not tokens:
            raise LmkitError("there is no text to score")
        return Summary(int(sentences), int(tokens), int(unknown), *logs)

    def pose_lines(self, lines: Sequence[Text], spelled: bool = False) -> Query[Any, np.ndarray]:
        """The query for many scores. If `spelled`, any chain counts the letters of new words."""
        if not (self.has_classes or (spelled and self.network is self.chain)):
            evidence = Batch(*encode_documents(list(lines), self.tokenizer, self.vocabulary))
            return Query(self.network, evidence, PROBABILITY)
        numbers, offsets, written, folded = encode_forms(lines, self.tokenizer)
        ids = self.vocabulary.look_up(folded).take(numbers)
        shares = self.new_words.shares(written.text, folded.text).take(numbers)
        return Query(self._class_chain, Members(Batch(ids, offsets), shares), PROBABILITY)

    def _pose_score(self, text: Text) -> Query[Any, float]:
        if self.has_classes:
            return Query(self._class_chain, self.members(text), PROBABILITY)
        return Query(self.network, self.encode(text), PROBABILITY)

    @property
    def _class_chain(self) -> ClassChain:
        return ClassChain(self.chain, "letters")


def _perplexity(log10: float, tokens: int) -> float:
    try:
        return 10 ** (-log10 / tokens)
    except OverflowError:  # one long string of junk can be spelled at that cost
        return math.inf


def _without_blanks(lines: list[Text]) -> list[Text]:
    listed = (line if isinstance(line, str) else token_list(line) for line in lines)
    return [line for line in listed if (line.strip() if isinstance(line, str) else line)]


def _batches(lines: Iterable[Any]) -> Iterator[list[Text]]:
    if frames.is_frame(lines):
        from lmkit.text.corpus.records import texts_of  # the readers take a while to load

        lines = texts_of(lines)
    lines = frames.items(lines)
    if isinstance(lines, str):
        raise LmkitError("expected many strings; for one, use `score`, or put it in a list")
    if not isinstance(lines, Iterable):
        raise LmkitError(f"expected many strings, not {type(lines).__name__}")
    remaining = iter(lines)
    while batch := list(itertools.islice(remaining, LINES_PER_TASK)):
        yield batch
