"""From text to a model: read, number the tokens, count, smooth."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from lmkit.counts import scaling
from lmkit.counts.counting import count_ngrams, count_presence
from lmkit.counts.smoothers import KNESER_NEY, smoother
from lmkit.counts.smoothing import check_thresholds, smooth
from lmkit.counts.table import CountTable
from lmkit.models.ngram.listed_counts import Tally, is_complete
from lmkit.models.ngram.model import NgramModel, Recipe
from lmkit.models.ngram.word_set import WordSet
from lmkit.runtime.errors import LmkitError, require_positive
from lmkit.runtime.files import Location
from lmkit.runtime.parallel.cluster import connect
from lmkit.runtime.progress import log
from lmkit.runtime.provenance import traced
from lmkit.runtime.workspace import MEMORY, DiskWorkspace, Workspace
from lmkit.text.corpus.reader import ReadOptions, Source, holds_ids, listed, read_corpus
from lmkit.text.tables.repeats import Weights
from lmkit.text.tokens.chunks import FIRST_WORD
from lmkit.text.tokens.custom import chosen, with_normalizing
from lmkit.text.tokens.encoding import Corpus, Passage, encode_corpus
from lmkit.text.tokens.numbered import IDS
from lmkit.text.tokens.subwords import SubwordTokenizer
from lmkit.text.tokens.tokenizer import Tokenizer, Unit
from lmkit.text.tokens.vocabulary import Vocabulary

HIGHEST_ORDER = 100
DEFAULT_ORDERS = {"word": 3, "letter": 6}


class Resources(NamedTuple):
    """What a large job may use: `memory` as in "2G" or "80%", a `temp` folder, a Dask `cluster`."""

    memory: int | str | None = None
    temp: Location | None = None
    cluster: Any = None


class Counted(NamedTuple):
    vocabulary: Vocabulary
    counts: CountTable
    workspace: Workspace  # where the counts are


@traced
def train(
    *corpus: Source,
    order: int | None = None,
    model: Literal["ngram", "bag", "set"] = "ngram",
    unit: Unit = "word",
    pretokenized: bool = False,
    tokenizer: Any = None,
    normalize: str | None = None,
    smoothing: str | None = None,
    vocabulary: int | Iterable[Any] | None = None,
    prune: Sequence[int] = (),
    weights: Weights = None,
    **settings: Any,
) -> NgramModel:
    """Train on paths, patterns, URLs, `nltk:NAME`, or iterables of texts, token lists or lists of ids.

    The order is 3 for words and 6 for letters unless it is given. With `pretokenized`, a line is a
    sentence, white space separates tokens and case is kept. `vocabulary` is how many of the
    commonest words to keep, or a list of words. `tokenizer` is a SentencePiece model, a
    tokenizer.json, or a function from a sentence to its tokens. `weights` is the column of a table
    that says how often each row counts, by default one named `count`; with False, each counts
    once. The other keywords are those of `ReadOptions` and `Resources`.
    """
    reading, resources = grouped(settings)
    sources = listed(corpus)
    if tokenizer is None and holds_ids(sources):
        tokenizer = IDS
    cutter = chosen(tokenizer, "spaces" if pretokenized else "unicode", unit)
    cutter = with_normalizing(cutter, normalize)
    checked = _checked_order(order, model, unit)
    kind = WordSet if model == "set" else NgramModel
    smoother(smoothing or KNESER_NEY)  # mistakes are reported before the work, not after it
    if isinstance(vocabulary, str):
        raise LmkitError(
            f"the vocabulary is a number or a list of words, not the string {vocabulary!r:.60}"
        )
    if reading.finds_counts(sources):
        wanted = order if model == "ngram" else checked
        words, counts, workspace = count_listed(sources, reading, cutter, kind, wanted, vocabulary)
        if not smoothing and not is_complete(counts):
            log.warning("Some n-grams are missing from the counts, so smoothing is witten-bell.")
            smoothing = "witten-bell"
    else:
        check_thresholds(prune, checked)
        passages = read_for(cutter, sources, reading, weights)
        words, counts, workspace = count(passages, cutter, kind, checked, vocabulary, resources)
    recipe = Recipe(smoothing or KNESER_NEY, fixed_vocabulary=vocabulary is not None)
    return kind.from_counts(words, cutter, counts, recipe, prune, workspace)


def train_auxiliary(sentences: Iterable[str], tokenizer: Tokenizer, order: int) -> NgramModel:
    """A model that serves inside another, so that its discounts are no news to the user."""
    text = Passage("\n".join(sentences), in_sentences=True)
    words, counts, _ = count([text], tokenizer, NgramModel, order, None, Resources())
    return NgramModel(words, tokenizer, smooth(counts, smoother(KNESER_NEY))[0], counts)


def grouped(settings: dict[str, Any]) -> tuple[ReadOptions, Resources]:
    resources = {name: settings[name] for name in settings.keys() & Resources._fields}
    rest = {name: settings[name] for name in settings.keys() - resources}
    return ReadOptions.of(**rest), Resources(**resources)


def read_for(
    tokenizer: Tokenizer, corpus: list[Source], reading: ReadOptions, weights: Weights
) -> Iterable[Passage]:
    return read_corpus(corpus, *reading, tokenizer.read if tokenizer.is_numbered else None, weights)


def count_listed(
    corpus: list[Source],
    reading: ReadOptions,
    tokenizer: Tokenizer,
    kind: type[NgramModel],
    order: int | None,
    limit: int | Iterable[str] | None,
) -> Counted:
    """From files of counts. Without an order, it is that of their longest n-grams."""
    if kind is WordSet or tokenizer.unit == "letter":
        raise LmkitError("counts of n-grams make only an n-gram or a bag of words; train on text")
    tally = Tally.read(corpus, reading.encoding, order)
    order = _checked_order(order or len(tally.lists), "ngram", "word")
    vocabulary = _vocabulary(tally, tokenizer, limit)
    ids = tally.usage.ids_in(vocabulary, tokenizer)
    return Counted(vocabulary, tally.table(ids, len(vocabulary), order), MEMORY)


def count(
    passages: Iterable[Passage],
    tokenizer: Tokenizer,
    kind: type[NgramModel],
    order: int,
    limit: int | Iterable[str] | None,
    resources: Resources,
) -> Counted:
    fitting = scaling.tokens_that_fit(resources.memory, order)
    disk = DiskWorkspace(resources.temp)
    with connect(resources.cluster) if resources.cluster else nullcontext() as cluster:
        corpus = encode_corpus(passages, tokenizer, disk, spill_after=fitting)
        vocabulary = _vocabulary(corpus, tokenizer, limit)
        ids, size = corpus.usage.ids_in(vocabulary, tokenizer), len(vocabulary)
        counter = partial(
            count_presence if kind is WordSet else partial(count_ngrams, order=order), words=size
        )
        workspace = MEMORY if corpus.tokens <= fitting else disk
        if cluster:
            places = np.bincount(ids, corpus.frequencies(weighted=False), size).astype(np.int64)
            parts = corpus.parts(ids, min(scaling.task_size(corpus.tokens, cluster), fitting))
            counts = scaling.count_on_cluster(parts, counter, places, cluster, workspace)
        else:
            counts = scaling.count_here(corpus.parts(ids, fitting), counter, workspace)
    return Counted(vocabulary, counts, workspace)


def _vocabulary(
    corpus: Corpus | Tally, tokenizer: Tokenizer, limit: int | Iterable[str] | None
) -> Vocabulary:
    if isinstance(limit, Iterable):
        words = tokenizer.read(limit) if tokenizer.is_numbered else " ".join(limit)
        return corpus.usage.vocabulary(tokenizer, tokenizer.cut(words))
    pieces = None
    if isinstance(tokenizer, SubwordTokenizer):
        pieces = tokenizer.pieces_among(corpus.usage.written)
    everything = corpus.usage.vocabulary(tokenizer, pieces)
    if limit is None:
        return everything
    counts = np.bincount(corpus.usage.ids_in(everything, tokenizer), corpus.frequencies())
    size = require_positive("vocabulary", limit)
    commonest = np.argsort(-counts[FIRST_WORD:], kind="stable")[:size]
    return corpus.usage.vocabulary(tokenizer, everything.forms.pick(commonest + FIRST_WORD))


def _checked_order(order: int | None, model: str, unit: Unit) -> int:
    if model not in ("ngram", "bag", "set"):
        raise LmkitError(f"unknown model {model!r}; use ngram, bag or set")
    if order is None:
        return DEFAULT_ORDERS[unit] if model == "ngram" else 1
    if require_positive("order", order) > HIGHEST_ORDER:
        raise LmkitError(f"order {order} is too high; the highest is {HIGHEST_ORDER}")
    if model != "ngram" and order != 1:
        raise LmkitError(f"a {model} of words has no order; leave the order out, or use ngram")
    return order
