"""Adds each document's scores to a dataset and filters on them, on one machine or a cluster."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from lmkit.models.datasets.columns import PERPLEXITY, Columns
from lmkit.models.datasets.copies import copy_for
from lmkit.models.datasets.document_scorer import DocumentScorer
from lmkit.models.datasets.job import Job
from lmkit.models.datasets.receipts import Receipts
from lmkit.models.datasets.shards import find_shards, is_folder
from lmkit.models.ngram.model import NgramModel, require_model
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError, require_text
from lmkit.runtime.files import Location
from lmkit.runtime.parallel.threads import in_order
from lmkit.runtime.provenance import traced
from lmkit.text.corpus import records, sources
from lmkit.text.corpus.batches import grouped
from lmkit.text.corpus.reader import ReadOptions
from lmkit.text.tables import frames

_MARKERS = "_SUCCESS", "_metadata", "_common_metadata"  # which Spark and Dask put among shards


class _Pair(NamedTuple):
    documents: int
    kept: int


class Scored(_Pair):
    """A pair of counts. Beside it, `skipped` counts the bad records, which are no documents."""

    skipped = 0

    def __repr__(self) -> str:
        skipped = f", skipped={self.skipped}" if self.skipped else ""
        return f"Scored(documents={self.documents}, kept={self.kept}{skipped})"


def perplexities(
    model: NgramModel, texts: Iterable[str], *, field: str | None = None
) -> np.ndarray:
    """The perplexity of each text or row, as `score_dataset` gives it; NaN if None or blank."""
    texts = records.texts_of(texts, field)
    if isinstance(texts, str):
        raise LmkitError("expected many strings; put one in a list")
    if not isinstance(texts, Iterable):
        raise LmkitError(f"expected many strings, not {texts!r:.60}; for a file, use score_dataset")
    texts = ("" if text is None else require_text(text) for text in texts)
    scores = in_order(DocumentScorer([require_model(model)]), grouped(texts))
    return np.concatenate([np.empty(0), *(each.perplexity for [each] in scores)])


@traced
def score_dataset(
    model: NgramModel | Mapping[str, NgramModel],
    dataset: Location,
    output: Location | IO[bytes],
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    max_difference: float | None = None,
    likeliest: str | None = None,
    column: str = PERPLEXITY,
    plain: bool = False,
    skip_bad: bool = False,
    cluster: Any = None,
    **reading: Any,
) -> Scored:
    """Copy JSON Lines or Parquet in order, with each document's perplexity in a new `column`.

    `plain` adds its log10 probability and tokens. Several models, by name, give those for each, the
    difference of their cross-entropies, and the name of the likeliest. Only documents within the
    bounds are kept: `minimum` and `maximum` are of the first model's perplexity.

    An `output` that is a folder, or ends in a slash, gets a file for each file of the dataset, and
    those that are done are not scored again. The other keywords are those of `ReadOptions`.
    """
    how = ReadOptions.of(**reading)
    models = _named(model)
    columns = Columns(tuple(models), column, plain, minimum, maximum, max_difference, likeliest)
    if frames.is_frame(dataset):
        raise LmkitError("score_dataset copies files; for a data frame, use lmkit.perplexities")
    found = [each for each in sources.find(dataset) if Path(each).name not in _MARKERS]

    def job(inputs: list[Location], named: Any = None) -> Job:
        return Job(
            [*models.values()], columns, copy_for(inputs, how, named), how, skip_bad, cluster
        )

    if is_folder(output):
        folder = files.expand(output)
        shards = find_shards(dataset, found, folder)
        counts = job([shard.location for shard in shards]).to_folder(shards, Receipts(folder))
    else:
        counts = job(found, output).to_file(found, output)
    scored = Scored(counts.documents, counts.kept)
    scored.skipped = counts.skipped
    return scored


def _named(given: NgramModel | Mapping[str, NgramModel]) -> dict[str | None, NgramModel]:
    if isinstance(given, (list, tuple)):
        raise LmkitError('give several models by name, as in {"wiki": a, "web": b}')
    if not isinstance(given, Mapping):
        return {None: require_model(given)}
    if not given:
        raise LmkitError("there is no model to score with; give one or more")
    return {require_text(name): require_model(model) for name, model in given.items()}
