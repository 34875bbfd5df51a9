"""What every model of sentences can do. Each method poses a query and reads the answer as text."""

import itertools
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Explanation, Results, html_table
from lmkit.engine.chain.elimination import Step
from lmkit.engine.chain.network import Chain, ProductPlan
from lmkit.engine.chain.separation import best_together
from lmkit.engine.plate import Plate, PlatePlan
from lmkit.engine.query import (
    Assignment,
    Batch,
    Best,
    Marginals,
    Probability,
    Query,
    Samples,
    States,
)
from lmkit.models import obscenities
from lmkit.runtime.errors import LmkitError, require_positive, require_seed, require_text
from lmkit.runtime.files import Location
from lmkit.runtime.kernels import in_order
from lmkit.text.tables import frames
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.encoding import encode_documents
from lmkit.text.tokens.subwords import WORD_STARTS, SubwordTokenizer, watched
from lmkit.text.tokens.tokenizer import GAP, Text, Tokenizer, fold, split_chunks, token_list
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

BLANK = "_"
LINES_PER_TASK = 2000
SPARE_SPELLINGS = 100  # tried in place of those that turn out to be obscene
PROBABILITY = Probability()


class Guess(NamedTuple):
    text: str
    probability: float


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

    @property
    def perplexity(self) -> float:
        return 10 ** (-self.log10 / self.tokens)

    @property
    def perplexity_without_unknown(self) -> float:
        return 10 ** (-self.log10_known / (self.tokens - self.unknown))


class BlanksQuery(Query[Sequence[Step], list[Assignment]]):
    """Its answer is shown in words."""

    __slots__ = ()
    network: Chain

    def run(self) -> list[Assignment]:
        words = self.network.states
        return Results(
            Assignment(States.of(list(ids), ids.values(), [words] * len(ids)), probability)
            for ids, probability in self.plan().run()
        )


class LanguageModel:
    """`network` gives a sentence its probability; `chain` answers for a word in a given place."""

    network: Chain | Plate
    chain: Chain
    is_built_in = False

    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        folding = None if tokenizer.keeps_case else tokenizer.fold
        self.vocabulary = vocabulary.folding(folding, getattr(tokenizer, "number", None))
        self.tokenizer = watched(tokenizer, vocabulary)
        self._spelled: dict[int, str] = {}

    def save(self, path: Location) -> None:
        raise NotImplementedError

    def info(self) -> dict[str, Any]:
        raise NotImplementedError

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in self.info().items())
        return f"{type(self).__name__}({facts})"

    def _repr_html_(self) -> str:
        return html_table(list(self.info().items()))

    def encode(self, text: Text) -> np.ndarray:
        """The ids of a text's tokens, with marks around each of its sentences."""
        return self.vocabulary.encode(self.tokenizer.prepare(text))

    def score(self, text: Text) -> float:
        """log10 of the probability of a text or a list of tokens, with each sentence's marks."""
        return Query(self.network, self.encode(text), PROBABILITY).run()

    def score_tokens(self, text: Text) -> list[list[TokenScore]]:
        """For each sentence, the score of each token as it was written, and last of `</s>`."""
        spaced = self.tokenizer.spaced(text)
        ids = self.vocabulary.encode(self.tokenizer.fold(spaced))
        plan = Query(self.chain, ids, PROBABILITY).plan()
        assert isinstance(plan, ProductPlan)
        skipped = "\n", MARKS[START], MARKS[END]
        tokens = split_chunks(spaced)
        written = (token for token in tokens if self.tokenizer.fold(token) not in skipped)
        sentences: list[list[TokenScore]] = []
        factors = zip(ids.tolist(), plan.shares().tolist(), plan.lengths().tolist(), strict=True)
        for word, log10, stored in factors:
            if word == START:
                sentences.append(Results())
            else:
                token = MARKS[END] if word == END else next(written)
                sentences[-1].append(TokenScore(token, log10, stored, word != UNKNOWN))
        return sentences

    def explain(self, text: Text) -> str:
        """How `score` conditions on a text: the evidence, the network and each factor's share."""
        ids = self.encode(text)
        plan = Query(self.network, ids, PROBABILITY).plan()
        evidence = " ".join(self.vocabulary[word] for word in ids)
        return Explanation(f"Evidence: {evidence}\n{plan}\n  {plan.run():9.4f}  in all")

    def score_lines(self, lines: Iterable[Text]) -> np.ndarray:
        """The `score` of each string or list of tokens."""
        scores = in_order(lambda some: self._scoring(some).run(), _batches(lines))
        return np.concatenate([np.empty(0), *scores])

    def summarize(self, lines: Iterable[Text]) -> Summary:
        """The perplexity of some strings, taken together. Blank ones are left out."""

        def totals(some: list[Text]) -> np.ndarray:
            plan = self._scoring(some).plan()
            assert isinstance(plan, (ProductPlan, PlatePlan))
            ids, shares = plan.evidence[0], plan.shares()
            opens, unknown = ids == START, ids == UNKNOWN
            parts = opens, ~opens, unknown, shares, shares[~unknown]
            return np.array([part.sum() for part in parts])

        batches = filter(None, map(_without_blanks, _batches(lines)))
        sentences, tokens, unknown, *logs = sum(in_order(totals, batches), np.zeros(5)).tolist()
        if not tokens:
            raise LmkitError("there is no text to score")
        return Summary(int(sentences), int(tokens), int(unknown), *logs)

    def _scoring(self, lines: list[Text]) -> Query[Batch, np.ndarray]:
        evidence = Batch(*encode_documents(lines, self.tokenizer, self.vocabulary))
        return Query(self.network, evidence, PROBABILITY)

    def predict(self, text: Text = "", k: int = 10, *, allow_offensive: bool = True) -> list[Guess]:
        """The k likeliest next tokens, which may be the end of the sentence or the unknown word."""
        evidence = [*self.context(text), self.any_from(UNKNOWN, allow_offensive)]
        best = Query(self.chain, evidence, Best(k)).run()
        return Results([Guess(self.spell(*states.values()), chance) for states, chance in best])

    def probability(self, word: Text | int, context: Text = "") -> float:
        """P(word | the text before it), as `predict` gives it. Several tokens' are multiplied."""
        history, tokenizer = self.context(context), self.tokenizer
        if not isinstance(word, str):
            tokens = split_chunks(tokenizer.prepare(word if isinstance(word, Iterable) else [word]))
        elif tokenizer.unit == "letter" and word not in MARKS:
            tokens = list(tokenizer.fold(word).replace(" ", GAP))
        elif not tokenizer.is_numbered and tokenizer.fold(word) in self.vocabulary:
            tokens = [tokenizer.fold(word)]
        else:
            tokens = tokenizer.word_tokens(word, not history)
        if not tokens:
            raise LmkitError(f"the model's tokenizer finds no token in {word!r:.60}")
        product, anything = 1.0, range(len(self.vocabulary))
        for token in self.vocabulary.folding(None).ids(tokens).tolist():
            [row] = Query(self.chain, [*history, anything], Marginals()).run().values()
            if not (product := product * float(row[token])):
                break
            history.append(token)
        return product

    def context(self, text: Text) -> list[int]:
        """The ids of the last sentence of a text, which is taken to go on."""
        ids = self.encode(text).tolist()[:-1]
        ids = ids[len(ids) - ids[::-1].index(START) :]
        is_spaced = ids and isinstance(text, str) and text[-1] in string.whitespace
        if is_spaced and self.tokenizer.unit == "letter":
            ids += self.vocabulary.look_up([GAP]).tolist()
        return ids

    def spell(self, word: int) -> str:
        """A token as it is usually written; for a letter, inside a word."""
        if (form := self._spelled.get(word)) is None:
            form = self._forms[word]
            form = self._spelled[word] = (
                " " if form == GAP and self.tokenizer.unit == "letter" else form
            )
        return form

    @cached_property
    def places(self) -> dict[str, int]:
        """Each word's place in the vocabulary, for callers that look up one at a time.

        Common words go in first, so that they lie close together and collide with none.
        """
        order = np.argsort(-self.chain.table.unigrams)
        return dict(zip(self.vocabulary.words.pick(order), order.tolist(), strict=True))

    @cached_property
    def _forms(self) -> Sequence[str]:
        """A letter's capitals come from its place, unless the whole text is in capitals."""
        forms = self.vocabulary.forms
        is_by_place = self.tokenizer.unit == "letter" and any(map(str.islower, forms[FIRST_WORD:]))
        return self.vocabulary if is_by_place else forms

    def any_from(self, first: int, allow_offensive: bool) -> Step:
        """The evidence that a token is this one or a later one, and no obscenity unless allowed."""
        if allow_offensive or not len(self._withheld):
            return range(first, len(self.vocabulary))
        allowed = np.ones(len(self.vocabulary), np.float32)
        allowed[:first] = allowed[self._withheld] = 0
        return allowed

    @cached_property
    def _withheld(self) -> np.ndarray:
        words = self.vocabulary
        if isinstance(self.tokenizer, SubwordTokenizer):  # a piece inside a word is no obscenity
            opening = (piece[1:] if piece.startswith(WORD_STARTS) else "" for piece in words)
            ids = np.flatnonzero([obscenities.offends(fold(word)) for word in opening])
        else:
            ids = obscenities.offensive_ids(words, self.is_built_in)
        return ids if len(ids) and self._is_english else ids[:0]

    @cached_property
    def _is_english(self) -> bool:
        def chance_of(words: list[str]) -> float:
            spelled = (self.vocabulary.look_up(tokens_of(word)) for word in words)
            known = (ids for ids in spelled if UNKNOWN not in ids)
            return sum(10 ** Query(self.chain, ids, PROBABILITY).run() for ids in known)

        def tokens_of(word: str) -> Iterable[str]:
            if isinstance(self.tokenizer, SubwordTokenizer):
                return self.tokenizer.word_tokens(word, False)
            return f"{word}{GAP}" if self.tokenizer.unit == "letter" else [word]

        return self.is_built_in or obscenities.is_english(chance_of)

    def _may_spell_obscenities(self, allow_offensive: bool) -> bool:
        """No evidence on letters or pieces rules out a word, so their answers are sifted."""
        return self.tokenizer.unit != "word" and not allow_offensive and self._is_english

    def pose(self, text: str, k: int = 5, *, allow_offensive: bool = False) -> Query[Any, Any]:
        """The query that fills a sentence's blanks or, if a text has none, scores it."""
        queries = self.pose_blanks(text, k, allow_offensive=allow_offensive)
        if len(queries) > 1:
            raise LmkitError("each sentence with blanks is a query of its own; use `pose_blanks`")
        return queries[0] if queries else Query(self.network, self.encode(text), PROBABILITY)

    def pose_blanks(
        self, text: str, k: int = 5, *, allow_offensive: bool = False
    ) -> list[Query[Sequence[Step], list[Assignment]]]:
        """A query for each sentence that has blanks. The others have no bearing on them."""
        wish = Best(k)
        prepared = self.tokenizer.prepare(require_text(text))
        if isinstance(self.tokenizer, SubwordTokenizer) and BLANK in text:
            raise LmkitError("a model of subwords fills no blanks, as a word may be several pieces")
        words = self.any_from(FIRST_WORD, allow_offensive or BLANK not in prepared)
        queries: list[Query[Sequence[Step], list[Assignment]]] = []
        for sentence in prepared.split("\n"):
            if BLANK in (tokens := split_chunks(sentence)):
                ids = zip(tokens, self.vocabulary.look_up(tokens).tolist(), strict=True)
                steps = [
                    words if token == BLANK else i for token, i in ids if i not in (START, END)
                ]
                queries.append(BlanksQuery(self.chain, [*steps, END], wish))
        return queries

    def fill(self, text: str, k: int = 5, *, allow_offensive: bool = False) -> list[Guess]:
        """The k likeliest ways to put a word in each lone `_`, with their posteriors."""
        if not self._may_spell_obscenities(allow_offensive):
            return self._fill(text, k, allow_offensive)
        guesses = self._fill(text, require_positive("k", k) + SPARE_SPELLINGS, allow_offensive)
        clean = [guess for guess in guesses if not _adds_obscenity(text, guess.text)]
        left = sum(p for _, p in clean) + max(1 - sum(p for _, p in guesses), 0)
        return Results(Guess(filled, probability / left) for filled, probability in clean[:k])

    def _fill(self, text: str, k: int, allow_offensive: bool) -> list[Guess]:
        queries = self.pose_blanks(text, k, allow_offensive=allow_offensive)
        if not queries:
            raise LmkitError(f"there is no blank to fill; write {BLANK} in place of a word")
        blanks = [start for start, stop in self.tokenizer.spans(text) if text[start:stop] == BLANK]
        bounds = itertools.pairwise([-1, *blanks, len(text)])
        *before, rest = (text[start + 1 : stop] for start, stop in bounds)
        guesses: list[Guess] = Results()
        for words, probability in best_together((query.plan().run() for query in queries), k):
            filled = zip(before, map(self.spell, words), strict=True)
            guesses.append(Guess("".join(itertools.chain(*filled)) + rest, probability))
        return guesses

    def generate(
        self,
        prompt: Text = "",
        seed: "int | np.random.Generator | None" = None,
        limit: int = 200,
        *,
        allow_offensive: bool = False,
    ) -> str:
        """A random sentence that goes on from the prompt, by at most `limit` known tokens."""
        if not (seed is None or isinstance(seed, np.random.Generator)):
            require_seed(seed)
        draw = Samples(1, np.random.default_rng(seed))
        allowed = self.any_from(END, allow_offensive)
        tokens = prompt if isinstance(prompt, str) else token_list(prompt)
        history = self.context(tokens)
        if not isinstance(prompt, str):
            prompt = self.tokenizer.join(split_chunks(self.tokenizer.spaced(tokens)))
        for _ in range(SPARE_SPELLINGS):
            text = self._draw(prompt, [*history], allowed, draw, limit)
            if not (self._may_spell_obscenities(allow_offensive) and _adds_obscenity(prompt, text)):
                return text
        raise LmkitError("nearly all that this model writes is obscene; use --allow-offensive")

    def _draw(
        self, prompt: str, history: list[int], allowed: Step, draw: Samples, limit: int
    ) -> str:
        drawn = []
        for _ in range(require_positive("limit", limit)):
            [[word]] = Query(self.chain, [*history, allowed], draw).run().values()
            if word == END:
                break
            history.append(word)
            drawn.append(self._forms[word])
        text = self.tokenizer.extend(prompt, drawn).strip()
        return text if prompt or self.tokenizer.split == "spaces" else text[:1].upper() + text[1:]


def _adds_obscenity(given: str, written: str) -> bool:
    return any(map(obscenities.offends, set(fold(written).split()) - set(fold(given).split())))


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
