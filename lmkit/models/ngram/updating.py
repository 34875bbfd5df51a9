"""New models from the counts that saved ones keep: with more text, merged, or smoothed anew."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lmkit.counts import merging, scaling
from lmkit.counts.smoothers import smoother
from lmkit.counts.table import CountTable
from lmkit.models.ngram.model import NgramModel, require_model
from lmkit.models.ngram.training import Counted, Resources, count, count_listed, grouped, read_for
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.provenance import traced
from lmkit.runtime.workspace import MEMORY, DiskWorkspace, Workspace
from lmkit.text.corpus.reader import Source, listed
from lmkit.text.tables.repeats import Weights
from lmkit.text.tokens.chunks import FIRST_WORD
from lmkit.text.tokens.usage import Usage


@traced
def add_text(
    model: NgramModel, *corpus: Source, weights: Weights = None, **settings: Any
) -> NgramModel:
    """The model that training on both its text and this would give. A limited vocabulary stays."""
    own = _counted(model)
    sources = listed(corpus)
    reading, allowed = grouped(settings)
    limit = model.vocabulary.forms[FIRST_WORD:] if model.recipe.fixed_vocabulary else None
    like = model.tokenizer, type(model), model.order, limit
    if reading.finds_counts(sources):
        added = count_listed(sources, reading, *like)
    else:
        added = count(read_for(model.tokenizer, sources, reading, weights), *like, allowed)
    return _merged(model, [own, added], allowed)


@traced
def merge(*models: NgramModel, **resources: Any) -> NgramModel:
    """The model that training on all of their text would give, smoothed as the first is."""
    if not models:
        raise LmkitError("there is no model to merge")
    counted = list(map(_counted, models))
    first = models[0].info()
    for other in models[1:]:
        for fact in "model", "order", "unit", "tokenizer":
            if (theirs := other.info()[fact]) != first[fact]:
                raise LmkitError(
                    f"only models of the same {fact} can be merged, and these have {first[fact]} "
                    f"and {theirs}; `mix` joins any models"
                )
        if other.tokenizer != models[0].tokenizer:
            raise LmkitError("these models have different tokenizers; `mix` joins any models")
        limited = models[0].recipe.fixed_vocabulary or other.recipe.fixed_vocabulary
        if limited and not np.array_equal(
            other.vocabulary.words.data, models[0].vocabulary.words.data
        ):
            raise LmkitError(
                "a model with a limited vocabulary has lost the other words, so it merges only with "
                "one of the same vocabulary; `mix` joins any models"
            )
    return _merged(models[0], counted, Resources(**resources))


@traced
def smooth_again(
    model: NgramModel, smoothing: str | None = None, prune: Sequence[int] = (), **resources: Any
) -> NgramModel:
    """With another smoother, or without the n-grams of each order that occur at most so often."""
    counts = _counted(model, "only pruning it to a size is possible").counts
    recipe = model.recipe._replace(smoothing=smoothing or model.recipe.smoothing)
    smoother(recipe.smoothing)
    workspace = _workspace([counts], Resources(**resources))
    return model.from_counts(model.vocabulary, model.tokenizer, counts, recipe, prune, workspace)


def _counted(model: NgramModel, remedy: str = "to join it with another, use `mix`") -> Counted:
    require_model(model)
    if not model.counts:
        raise LmkitError(
            f"the model keeps no counts, as ARPA, english, pruned, mixed and compact ones do "
            f"not; {remedy}"
        )
    if not model.counts.is_whole():
        raise LmkitError("the model's counts are damaged; copy or train it again")
    return Counted(model.vocabulary, model.counts, MEMORY)


def _workspace(tables: list[CountTable], resources: Resources) -> Workspace:
    """An n-gram takes about as much room as a token does at order 1."""
    ngrams = sum(table.trie.node_count for table in tables)
    fits = ngrams <= scaling.tokens_that_fit(resources.memory, 1)
    return MEMORY if fits else DiskWorkspace(resources.temp)


def _merged(like: NgramModel, counted: list[Counted], resources: Resources) -> NgramModel:
    usage = Usage.join(Usage.of(each.vocabulary) for each in counted)
    vocabulary = usage.vocabulary(like.tokenizer)
    runs, weights = [], np.zeros(len(vocabulary), np.int64)
    for words, table, _ in counted:
        ids = vocabulary.look_up(words.words)
        runs.append(merging.Run(table, ids))
        weights[ids] += table.trie.row_widths(table.trie.level(1)) if like.order > 1 else 1
    workspace = _workspace([each.counts for each in counted], resources)
    counts = merging.merge(runs, weights * like.order, workspace)
    return like.from_counts(vocabulary, like.tokenizer, counts, like.recipe, (), workspace)
