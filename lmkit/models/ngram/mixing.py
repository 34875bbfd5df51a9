"""Interpolates models into one backoff model.

It stores every n-gram that any of them does, at the weighted mean of their probabilities. Other
words back off in the mixture as a whole, by weights that make each context sum to one.
"""

from collections.abc import Sequence

import numpy as np

from lmkit.counts.normalizing import with_new_backoffs
from lmkit.counts.trie_union import unite
from lmkit.engine.chain.backoff import BackoffTable, from_log10
from lmkit.engine.chain.trie import ROOT
from lmkit.models.ngram.components import common_tokenizer, common_vocabulary, component
from lmkit.models.ngram.loading import load
from lmkit.models.ngram.model import NgramModel, Recipe
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.progress import log
from lmkit.runtime.provenance import traced
from lmkit.text.corpus.reader import Source, read_corpus
from lmkit.text.tokens.chunks import END, START, UNKNOWN
from lmkit.text.tokens.encoding import encode_documents

SIZE_POWER = 0.25  # by default a model has half the weight of one with 16 times its n-grams
ENGLISH_WORTH = 4  # times its size, as it is what pruning left of a far larger model
MOST_ROUNDS = 500
SETTLED = 1e-6  # a change in the weights too small to go on for


@traced
def mix(
    *models: NgramModel | Location,
    weights: Sequence[float] | None = None,
    held_out: Source | None = None,
    encoding: str | None = None,
) -> NgramModel:
    """One model from several, or from their names, whatever their orders and vocabularies.

    `weights` need not sum to one. Or give `held_out` text, as to `train`, to fit them on. With
    neither, a larger model gets somewhat more weight.
    """
    if weights is not None and held_out is not None:
        raise LmkitError("give weights, or held-out text to fit them on, but not both")
    loaded = _loaded(models)
    if weights is None:
        mixer = _Mixer(loaded)
        shares = _by_size(loaded) if held_out is None else mixer.fit(held_out, encoding)
        log.info("Weights: %s", ",".join(f"{share:.4g}" for share in shares))
        return mixer.mixed(shares)
    shares = _checked(weights, len(loaded))
    wanted = [model for model, share in zip(loaded, shares, strict=True) if share]
    return _Mixer(wanted).mixed(shares[shares > 0])


def fit_weights(
    *models: NgramModel | Location, held_out: Source, encoding: str | None = None
) -> list[float]:
    """The weights under which the interpolation of some models finds a text likeliest."""
    return _Mixer(_loaded(models)).fit(held_out, encoding).tolist()


def _loaded(models: Sequence[NgramModel | Location]) -> list[NgramModel]:
    if len(models) < 2:
        raise LmkitError("mixing takes two or more models, each as an argument of its own")
    return [model if isinstance(model, NgramModel) else load(model) for model in models]


def _by_size(models: list[NgramModel]) -> np.ndarray:
    sizes = [
        each.table.trie.node_count * (ENGLISH_WORTH if each.is_built_in else 1) for each in models
    ]
    shares = np.array(sizes) ** SIZE_POWER
    return shares / shares.sum()


def _checked(weights: Sequence[float], count: int) -> np.ndarray:
    try:
        shares = np.array(weights, float)
    except (TypeError, ValueError, OverflowError):
        shares = np.empty(0)
    if shares.shape != (count,) or not (shares.min() >= 0 and 0 < shares.max() < np.inf):
        raise LmkitError(
            f"the weights are {weights!r:.60}; give a number from 0 up for each of the {count} "
            "models, and not all 0"
        )
    shares /= shares.max()  # or the sum may overflow
    return shares / shares.sum()


class _Mixer:
    def __init__(self, models: list[NgramModel]) -> None:
        self.tokenizer = common_tokenizer(models)
        self.vocabulary = common_vocabulary(models, self.tokenizer)
        self.recipe = Recipe(
            fixed_vocabulary=any(model.has_classes for model in models),
            has_list=any(model.recipe.has_list for model in models),
        )
        self.parts = [component(model, self.vocabulary, self.tokenizer) for model in models]
        frequencies = np.mean([part.unigrams() for part in self.parts], axis=0)
        for part in self.parts:
            part.share_unknown(frequencies)

    def fit(self, held_out: Source, encoding: str | None) -> np.ndarray:
        """By expectation maximization. Words that no model knows have no say."""
        texts = [passage.text for passage in read_corpus([held_out], encoding)]
        words, _ = encode_documents(texts, self.tokenizer, self.vocabulary)
        if not np.any(words > END):
            raise LmkitError("the held-out text has no word that a model knows; give other text")
        chances = np.array(
            [part.advance(part.states_before(words), words)[0] for part in self.parts]
        )
        chances = chances[:, (words != START) & (words != UNKNOWN) & chances.any(axis=0)]
        shares = np.full(len(chances), 1 / len(chances))
        for _ in range(MOST_ROUNDS if chances.size else 0):
            before, shares = shares, shares * (chances @ (1 / (shares @ chances))) / len(chances.T)
            if np.abs(shares - before).max() < SETTLED:
                break
        return shares

    def mixed(self, shares: np.ndarray) -> NgramModel:
        tries = [each for part in self.parts for each in part.tries()]
        trie = unite(tries, len(self.vocabulary))
        probability = np.zeros(trie.node_count)
        for part, share in zip(self.parts, shares, strict=True):
            states = np.array([ROOT], np.int64)  # the part's, after each n-gram of a level
            for length in range(1, trie.order + 1):
                level = trie.level(length)
                before = np.repeat(states, trie.row_widths(trie.level(length - 1)))
                chances, states = part.advance(before, trie.last_words(level))
                probability[level] += share * chances
        probability[ROOT] = 1
        with np.errstate(divide="ignore"):
            stored = from_log10(np.log10(probability))
        table = BackoffTable.of(trie, stored, np.ones(trie.context_count, np.float32))
        table = with_new_backoffs(table)
        return NgramModel(self.vocabulary, self.tokenizer, table, None, self.recipe)
