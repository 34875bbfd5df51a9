"""Brings models that read text differently to one tokenizer and one vocabulary."""

from collections.abc import Sequence

import numpy as np

from lmkit.counts.normalizing import normalized
from lmkit.counts.trie_union import bridged
from lmkit.engine.chain.automaton import PASSED_OVER, Automaton
from lmkit.engine.chain.trie import MISSING, ROOT, Trie
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime.errors import LmkitError
from lmkit.text.tokens.chunks import END, FIRST_WORD, START, UNKNOWN
from lmkit.text.tokens.tokenizer import Tokenizer
from lmkit.text.tokens.vocabulary import MARKS, Vocabulary

# Of what a model without punctuation gives the end of a sentence. The rest stays with the end.
PAUSES = {",": 0.25, ".": 0.3, "?": 0.07, "!": 0.03}
END_AFTER_STOP = 0.9
STOPPED = -1  # the state after a stop


def common_tokenizer(models: Sequence[NgramModel]) -> Tokenizer:
    """Where they differ, case is folded, and punctuation counts if some model knows any."""
    tokenizers = {model.tokenizer for model in models}
    if len(tokenizers) > 1 and any(tokenizer.is_numbered for tokenizer in tokenizers):
        raise LmkitError("a model of ids or subwords mixes only with one of the same tokenizer")
    if len(tokenizers) > 1 and any(tokenizer.is_normalizing for tokenizer in tokenizers):
        raise LmkitError("a model that normalizes text mixes only with one of the same tokenizer")
    if len({tokenizer.unit for tokenizer in tokenizers}) > 1:
        raise LmkitError(
            "a model of letters cannot be mixed with a model of words; train both with one --unit"
        )
    first = models[0].tokenizer
    if len(tokenizers) == 1:
        return first
    punctuated = first.unit == "letter" or any(
        _is_punctuation(word) for model in models for word in model.vocabulary
    )
    return Tokenizer("unicode" if punctuated else "words", first.unit)


def _is_punctuation(token: str) -> bool:
    return not token[0].isalnum() and not Tokenizer("words").cut(token)


def common_vocabulary(models: Sequence[NgramModel], tokenizer: Tokenizer) -> Vocabulary:
    """A word is written as the largest model has it, unless another knows better, as in `NumPy`.

    A frequency list comes last, as it has no capitals.
    """
    forms: dict[str, str] = {}
    for model in sorted(models, key=lambda it: (it.recipe.has_list, -it.table.trie.node_count)):
        written = list(model.vocabulary.forms)
        all_capitals = "".join(written[FIRST_WORD:]).isupper() and not tokenizer.keeps_case
        words = _in_common(model, tokenizer)
        for own in _commonest_first(model).tolist():
            word, form = words[own], written[own]
            distinctive = form[1:] != word[1:] and not form.isupper()
            if word not in forms or (distinctive and not model.tokenizer.keeps_case):
                forms[word] = word if all_capitals else form
    if any(_is_unpunctuated(model, tokenizer) for model in models):
        forms |= {mark: mark for mark in PAUSES}
    words = sorted(forms.keys() - set(MARKS))
    return Vocabulary.of(words, [forms[word] for word in words])


def _in_common(model: NgramModel, tokenizer: Tokenizer) -> list[str]:
    """A model's words as the mixture spells them. A number's usual form stands for its shape."""
    words = model.vocabulary.forms if model.tokenizer.has_shapes else model.vocabulary
    return list(map(tokenizer.fold, words))


def _commonest_first(model: NgramModel) -> np.ndarray:
    return np.argsort(-model.table.unigrams, kind="stable")


class Component:
    """One model, as a distribution over the common vocabulary."""

    def __init__(self, model: NgramModel, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        table, suffix = Automaton.of(model.table.unpacked())
        self.table = table if model.counts else normalized(table, suffix)
        self.automaton = Automaton(self.table, suffix)
        self.common = vocabulary.ids(_in_common(model, tokenizer))  # of each own word
        self.common[FIRST_WORD:][self.common[FIRST_WORD:] < FIRST_WORD] = UNKNOWN  # such as <S>
        # Folding case gives a word several spellings. The commonest stands for it in a context.
        self.spellings = self._spellings(_commonest_first(model), len(vocabulary))
        # A common word has some share of the probability of an own one.
        self.own = np.maximum(self.spellings[0], UNKNOWN)
        self.shares = np.ones(len(vocabulary))
        if model.tokenizer.has_shapes and not tokenizer.has_shapes:
            self._share_shapes(model.vocabulary.look_up(map(model.tokenizer.fold, vocabulary)))
        self.read_as = self.own.copy()

    def _share_shapes(self, own: np.ndarray) -> None:
        """All the years of the mixture have equal parts of what this model gives to a year."""
        self.own, has_shape = own, own != UNKNOWN
        self.shares[has_shape] = 1 / np.bincount(own)[own[has_shape]]

    def _spellings(self, own: np.ndarray, size: int) -> list[np.ndarray]:
        """The first own word for each common one, then the second, and so on."""
        spellings = []
        while len(own):
            words, first = np.unique(self.common[own], return_index=True)
            spellings.append(np.full(size, MISSING, np.int32))
            spellings[-1][words] = own[first]
            own = np.delete(own, first)
        return spellings

    def unigrams(self) -> np.ndarray:
        """The probability of each common word out of context, or 0 if it is unknown here."""
        words = np.arange(len(self.own))
        return self.advance(np.full_like(words, ROOT), words)[0] * (self.own != UNKNOWN)

    def share_unknown(self, frequencies: np.ndarray) -> None:
        """Divide the unknown word's probability among itself and the words that only others know."""
        lacks = self.own == UNKNOWN
        claims = frequencies * lacks
        claims[UNKNOWN] = max(self.table.unigrams[UNKNOWN], np.finfo(np.float32).tiny)
        self.shares[lacks] = claims[lacks] / claims.sum()

    def tries(self) -> list[tuple[Trie, np.ndarray]]:
        """The n-grams that a mixture must store for it, and the common ids of their words."""
        return [(self.table.trie, self.common)]

    def advance(self, states: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each common word in the matching state, and the state after it."""
        probabilities, after = self.automaton.advance(states, self.own[words])
        for spelling in self.spellings[1:]:
            some = np.flatnonzero((spelling != MISSING)[words])
            probabilities[some] += self.automaton.advance(states[some], spelling[words[some]])[0]
        return probabilities * self.shares[words], after

    def states_before(self, sentences: np.ndarray) -> np.ndarray:
        return self.automaton.states_before(self.read_as[sentences], START)


class Unpunctuated(Component):
    """A model that passes over punctuation, in a mixture that does not.

    It still knows where speech pauses, so the common marks share in its ends of sentences. Its
    contexts see through all punctuation, but after a stop it expects the end.
    """

    def __init__(self, model: NgramModel, vocabulary: Vocabulary, tokenizer: Tokenizer) -> None:
        super().__init__(model, vocabulary, tokenizer)
        lacking = np.flatnonzero(self.own == UNKNOWN)
        self.read_as[[word for word in lacking if _is_punctuation(vocabulary[word])]] = PASSED_OVER
        self.pauses = vocabulary.ids(PAUSES)
        self.comma, self.stops = self.pauses[0], self.pauses[1:]
        shares = np.array(list(PAUSES.values()))
        lacks = self.own[self.pauses] == UNKNOWN  # an ARPA file may hold marks that it never reads
        self.own[self.pauses[lacks]], self.shares[self.pauses[lacks]] = END, shares[lacks]
        self.shares[END] -= shares[lacks].sum()

    def tries(self) -> list[tuple[Trie, np.ndarray]]:
        trie, tries = self.table.trie, super().tries()
        if trie.order > 1:
            # A context reaches across a comma only where the n-gram with the comma is stored.
            tries.append((bridged(trie), np.append(self.common, self.comma)))
        ending = trie.last_words() == END
        ending[: trie.level(max(trie.order - 1, 1)).stop] = True  # which keeps every prefix
        endings = self.table.only(ending).trie
        tries += [(endings, np.where(self.common == END, i, self.common)) for i in self.pauses]
        pair = Trie.of([2, 1], [np.array([0, 0, 1, 1])], [np.array([2, 1, 0])])
        return tries + [(pair, np.array([stop, END])) for stop in self.stops]

    def advance(self, states: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stopped = states == STOPPED
        probabilities, after = super().advance(np.where(stopped, ROOT, states), words)
        probabilities[stopped] *= 1 - END_AFTER_STOP
        probabilities[stopped & (words == END)] += END_AFTER_STOP
        after = np.where(self.read_as[words] == PASSED_OVER, states, after)
        return probabilities, np.where(np.isin(words, self.stops), STOPPED, after)

    def states_before(self, sentences: np.ndarray) -> np.ndarray:
        stopped = np.isin(np.roll(sentences, 1), self.stops)
        return np.where(stopped, STOPPED, super().states_before(sentences))


def component(model: NgramModel, vocabulary: Vocabulary, tokenizer: Tokenizer) -> Component:
    kind = Unpunctuated if _is_unpunctuated(model, tokenizer) else Component
    return kind(model, vocabulary, tokenizer)


def _is_unpunctuated(model: NgramModel, tokenizer: Tokenizer) -> bool:
    return model.tokenizer.skips_punctuation and not tokenizer.skips_punctuation
