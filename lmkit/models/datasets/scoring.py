"""Adds each document's perplexity to a dataset and filters on it, on one machine or a cluster."""

import itertools
import json
import math
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np

from lmkit.models.datasets.document_scorer import DocumentScorer
from lmkit.models.ngram.model import NgramModel, require_model
from lmkit.runtime import files, outputs, provenance
from lmkit.runtime.cluster import connect
from lmkit.runtime.errors import LmkitError, needing, require_text
from lmkit.runtime.files import Location
from lmkit.runtime.kernels import batched, in_order
from lmkit.runtime.progress import progress
from lmkit.runtime.provenance import traced
from lmkit.text.corpus import records, sources
from lmkit.text.corpus.reader import ReadOptions
from lmkit.text.corpus.sources import Member
from lmkit.text.tables import frames

TASK_SIZE = 1 << 20  # characters
ROW_GROUP_SIZE = 1 << 26  # bytes

Map = Callable[[Iterable[list[str]]], Iterator[Any]]
Batches = Iterator[tuple[Any, list[str]]]  # records as they will be written, and their texts


class Scored(NamedTuple):
    documents: int
    kept: int


def perplexities(
    model: NgramModel, texts: Iterable[str], *, field: str | None = None
) -> np.ndarray:
    """The perplexity of each text or row, as `score_dataset` gives it; NaN for a blank one."""
    texts = records.texts_of(texts, field)
    if isinstance(texts, str):
        raise LmkitError("expected many strings; put one in a list")
    if not isinstance(texts, Iterable):
        raise LmkitError(f"expected many strings, not {texts!r:.60}; for a file, use score_dataset")
    scorer = DocumentScorer([require_model(model)])
    scores = in_order(scorer, _grouped(map(require_text, texts), len))
    return np.concatenate([np.empty(0), *(each.perplexity for [each] in scores)])


@traced
def score_dataset(
    model: NgramModel,
    dataset: Location,
    output: Location | IO[bytes],
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    column: str = "perplexity",
    cluster: Any = None,
    **reading: Any,
) -> Scored:
    """Copy JSON Lines or Parquet in order, with each document's perplexity in a new `column`.

    Given a `minimum` or a `maximum`, only documents within them are kept, and so no blank one.
    The other keywords are those of `ReadOptions`.
    """
    how = ReadOptions.of(**reading)
    within = _filter(minimum, maximum)
    if frames.is_frame(dataset):
        raise LmkitError("score_dataset copies files; for a data frame, use lmkit.perplexities")
    found = sources.find(dataset)
    kind = _kind(found, how, output)
    earlier = outputs.Kind("a scored dataset", partial(kind.has_column, column), is_model=False)
    if sources.is_location(output):
        for each in found:  # now, so that a refusal comes before the work
            provenance.record(files.expand(each))
        outputs.check(output, earlier)
    # The workers of a cluster may not see the model's file.
    scorer = DocumentScorer([require_model(model).detached()])
    documents = 0
    kept = 0
    with ExitStack() as stack:
        score = stack.enter_context(_mapping(scorer, cluster))
        opening: Any = (
            outputs.writing(output, earlier) if sources.is_location(output) else nullcontext(output)
        )
        copy = kind(stack.enter_context(opening), how, column)
        stack.callback(copy.close)
        advance = stack.enter_context(progress("Scoring", None, " documents"))
        waiting = deque[Any]()

        def texts() -> Iterator[list[str]]:
            for rows, some in sources.read_each(dataset, copy.read, skips=False):
                waiting.append(rows)
                yield some

        for [(values, _, _)] in score(texts()):
            keep = within(values)
            copy.write(waiting.popleft(), values, keep)
            documents, kept = documents + len(values), kept + int(keep.sum())
            advance(len(values))
    return Scored(documents, kept)


def _filter(minimum: float | None, maximum: float | None) -> Callable[[np.ndarray], np.ndarray]:
    if minimum is None and maximum is None:
        return lambda values: np.ones(len(values), bool)
    low, high = -math.inf if minimum is None else minimum, math.inf if maximum is None else maximum
    if not low <= high:
        raise LmkitError(f"no perplexity lies between {low:g} and {high:g}; raise the maximum")
    return lambda values: (values >= low) & (values <= high)


def _grouped(items: Iterable[Any], size_of: Callable[[Any], int]) -> Iterator[list[Any]]:
    """Empty documents fill a group too."""
    return batched(items, lambda item: size_of(item) + 16, TASK_SIZE)


def _taken(name: str, column: str) -> LmkitError:
    return LmkitError(f"{name} already has a field {column!r}; name a new one with --column")


class _JsonLinesCopy:
    """The field is spliced into each line, so that all else stays just as it was written."""

    name = "JSON Lines"

    def __init__(self, output: IO[bytes], how: ReadOptions, column: str) -> None:
        self.output, self.how, self.column = output, how, column

    @staticmethod
    def has_column(column: str, file: IO[bytes]) -> bool:
        try:
            return column in json.loads(file.readline(records.LARGEST_RECORD)).keys()  # noqa: SIM118
        except (ValueError, AttributeError, RecursionError):
            return False

    def read(self, member: Member) -> Batches:
        written = records.lines(member, self.how.encoding)
        lines = records.json_lines(written, member.name, self.how.field)
        for group in _grouped(lines, lambda line: len(line.written)):
            if any(self.column in line.record for line in group):
                raise _taken(member.name, self.column)
            yield [line.written for line in group], [line.text for line in group]

    def write(self, lines: list[str], values: np.ndarray, keep: np.ndarray) -> None:
        key = json.dumps(self.column)
        scored = (
            f"{line.rstrip()[:-1]}, {key}: {'null' if math.isnan(value) else value}}}\n"
            for line, value in itertools.compress(zip(lines, values.tolist(), strict=True), keep)
        )
        self.output.write("".join(scored).encode())

    def close(self) -> None:
        self.output.flush()


class _ParquetCopy:
    name = "Parquet"

    def __init__(self, output: IO[bytes], how: ReadOptions, column: str) -> None:
        self.output, self.how, self.column = output, how, column
        self.writer: Any = None
        self.held: list[Any] = []
        self.size = 0

    @staticmethod
    def has_column(column: str, file: IO[bytes]) -> bool:
        with needing("PyArrow", extra="parquet"):
            import pyarrow.parquet
        try:
            return column in pyarrow.parquet.read_schema(file).names
        except pyarrow.ArrowException:
            return False

    def read(self, member: Member) -> Batches:
        with records.parquet(member, self.how.field) as dataset:
            self._begin(dataset.file.schema_arrow, member.name)
            for batch in dataset.batches():
                yield batch, dataset.texts(batch)

    def _begin(self, schema: Any, name: str) -> None:
        import pyarrow.parquet

        if self.column in schema.names:
            raise _taken(name, self.column)
        schema = schema.append(pyarrow.field(self.column, pyarrow.float64()))
        self.writer = self.writer or pyarrow.parquet.ParquetWriter(self.output, schema)
        if not schema.equals(self.writer.schema):
            raise LmkitError(f"{name} has other columns than the files before; score it apart")

    def write(self, batch: Any, values: np.ndarray, keep: np.ndarray) -> None:
        import pyarrow

        scored = batch.append_column(self.column, pyarrow.array(values, mask=np.isnan(values)))
        self.held.append(scored if keep.all() else scored.filter(keep))
        self.size += self.held[-1].nbytes
        if self.size >= ROW_GROUP_SIZE:
            self._flush()

    def _flush(self) -> None:
        import pyarrow

        held, self.held, self.size = self.held, [], 0
        self.writer.write_table(pyarrow.Table.from_batches(held, self.writer.schema))

    def close(self) -> None:
        if self.writer:
            with self.writer:
                self._flush()


def _kind(
    found: list[Location], how: ReadOptions, output: Any
) -> type[_JsonLinesCopy | _ParquetCopy]:
    formats = {how.format_of(files.format_suffix(each)) for each in found}
    if len(formats) != 1 or not formats <= {"jsonl", "parquet", "text"}:
        raise LmkitError("a dataset to score is either JSON Lines or Parquet; name such files only")
    is_parquet = formats == {"parquet"}
    kind = _ParquetCopy if is_parquet else _JsonLinesCopy
    named = (
        ReadOptions().format_of(files.format_suffix(output)) if sources.is_location(output) else ""
    )
    if named not in ("", "text", "parquet" if is_parquet else "jsonl"):
        raise LmkitError(f"the dataset is {kind.name}, and so is the result; name the output so")
    return kind


@contextmanager
def _mapping(scorer: DocumentScorer, address: Any) -> Iterator[Map]:
    """On a cluster the scorer is a plugin, which Dask gives once to each worker, late ones too."""
    if not address:
        yield partial(in_order, scorer)
        return
    with connect(address) as cluster:
        import distributed

        plugin, name = distributed.WorkerPlugin(), f"lmkit-{secrets.token_hex(8)}"
        plugin.scorer = scorer
        cluster.client.register_plugin(plugin, name=name)
        try:
            yield partial(cluster.in_order, partial(_score_on_worker, name))
        finally:
            cluster.client.unregister_worker_plugin(name)


def _score_on_worker(plugin: str, texts: list[str]) -> Any:
    import distributed

    return distributed.get_worker().plugins[plugin].scorer(texts)
