"""What every language model can say of unseen words: the next, those in blanks, a whole sentence.

Each method poses a query and reads the answer as text. `scorer` has the queries on given text.
"""

import itertools
import re
import string
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import Results, html_table
from lmkit.engine.chain.elimination import Step
from lmkit.engine.chain.network import Chain, Slice
from lmkit.engine.chain.separation import best_together
from lmkit.engine.query import Assignment, Best, Marginals, Query, Samples, States
from lmkit.models import obscenities
from lmkit.models.scorer import PROBABILITY, Scorer
from lmkit.runtime.errors import LmkitError, require_positive, require_seed, require_text
from lmkit.runtime.files import Location
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.subwords import WORD_STARTS, SubwordTokenizer
from lmkit.text.tokens.tokenizer import GAP, Text, Tokenizer, fold, split_chunks, token_list
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

BLANK = "_"
SPARE_SPELLINGS = 100  # tried in place of those that turn out to be obscene


class Guess(NamedTuple):
    text: str
    probability: float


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


class LanguageModel(Scorer):
    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        super().__init__(vocabulary, tokenizer)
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

    def predict(
        self, text: Text = "", k: int = 10, *, bos: bool = True, allow_offensive: bool = True
    ) -> list[Guess]:
        """The k likeliest next tokens, which may be the end of the sentence or the unknown word.

        With `bos=False` the text need not open a sentence.
        """
        return self.predict_after(self.context(text, bos), k, allow_offensive)

    def predict_after(self, context: list[int], k: int, allow_offensive: bool) -> list[Guess]:
        """A shape is given as its usual number, which has only a share and so may fall behind."""
        evidence, wanted = Slice(context, self.any_from(UNKNOWN, allow_offensive)), k
        while True:
            best = Query(self._chain_after(context), evidence, Best(wanted)).run()
            guesses = [Guess(self.spell(*states.values()), chance) for states, chance in best]
            if not (self.has_classes and self.tokenizer.has_shapes and guesses):
                return Results(guesses)
            shares = 10 ** self.new_words.shares(" ".join(text for text, _ in guesses))
            own = (
                Guess(text, p * s) for (text, p), s in zip(guesses, shares.tolist(), strict=True)
            )
            ranked = sorted(own, key=lambda guess: -guess.probability)[:k]
            if len(best) < wanted or ranked[-1].probability >= best[-1].probability:
                return Results(ranked)
            wanted *= 2

    def probability(self, word: Text | int, context: Text = "", *, bos: bool = True) -> float:
        """P(word | the text before it), as `predict` gives it. Several tokens' are multiplied."""
        history = self.context(context, bos)
        written = " ".join(self._tokens_of(word, history == [START]))
        if not written:
            raise LmkitError(f"the model's tokenizer finds no token in {word!r:.60}")
        product = 10 ** float(self.new_words.shares(written).sum()) if self.has_classes else 1.0
        for token in self.vocabulary.look_up(self.tokenizer.fold(written).split(" ")).tolist():
            evidence = Slice(history, range(len(self.vocabulary)))
            [row] = Query(self._chain_after(history), evidence, Marginals()).run().values()
            product *= float(row[token])
            history.append(token)
        return product

    def _tokens_of(self, word: Text | int, is_first: bool) -> list[str]:
        """As they are written."""
        tokenizer = self.tokenizer
        if not isinstance(word, str):
            return split_chunks(tokenizer.spaced(word if isinstance(word, Iterable) else [word]))
        if tokenizer.unit == "letter" and word not in MARKS:
            return list(re.sub(r"[ \t-\r]", GAP, word))
        if not tokenizer.is_numbered and tokenizer.fold(word) in self.vocabulary:
            return [word]
        return tokenizer.word_tokens(word, is_first)

    def _chain_after(self, context: list[int]) -> Chain:
        return self.chain

    def context(self, text: Text, bos: bool = True) -> list[int]:
        """The ids of the last sentence of a text, which is taken to go on, from its start mark.

        Without `bos`, the first sentence has no such mark.
        """
        ids = self.encode(text).tolist()[:-1]
        start = len(ids) - 1 - ids[::-1].index(START)
        is_spaced = ids[start + 1 :] and isinstance(text, str) and text[-1] in string.whitespace
        if is_spaced and self.tokenizer.unit == "letter":
            ids += self.vocabulary.look_up([GAP]).tolist()
        return ids[start if bos or start else 1 :]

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

    def any_from(self, first: int, allow_offensive: bool) -> range | np.ndarray:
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
        return queries[0] if queries else self._pose_score(text)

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
        self, prompt: str, history: list[int], allowed: Any, draw: Samples, limit: int
    ) -> str:
        drawn = []
        for _ in range(require_positive("limit", limit)):
            [[word]] = Query(self.chain, Slice(history, allowed), draw).run().values()
            if word == END:
                break
            history.append(word)
            drawn.append(self._forms[word])
        text = self.tokenizer.extend(prompt, drawn).strip()
        return text if prompt or self.tokenizer.split == "spaces" else text[:1].upper() + text[1:]


def _adds_obscenity(given: str, written: str) -> bool:
    return any(map(obscenities.offends, set(fold(written).split()) - set(fold(given).split())))
