"""Copies a dataset with its scores: to one file, or shard by shard to a folder."""

import itertools
import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from typing import IO, Any, NamedTuple

import xxhash

from lmkit.models.datasets import document_scorer, workers
from lmkit.models.datasets.columns import Columns
from lmkit.models.datasets.copies import Copy, ParquetCopy
from lmkit.models.datasets.document_scorer import DocumentScorer
from lmkit.models.datasets.receipts import Receipt, Receipts, digest, file_digest
from lmkit.models.datasets.shards import Shard
from lmkit.models.datasets.workers import Results
from lmkit.models.ngram.model import NgramModel
from lmkit.runtime import files, outputs, provenance
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.progress import log, progress
from lmkit.text.corpus import sources
from lmkit.text.corpus.batches import Batch
from lmkit.text.corpus.reader import ReadOptions
from lmkit.text.corpus.sources import Member

_END = Batch("", None, [])  # of a shard


class Counts(NamedTuple):
    documents: int = 0
    kept: int = 0
    skipped: int = 0

    def plus(self, documents: int, kept: int, skipped: int) -> "Counts":
        return Counts(self.documents + documents, self.kept + kept, self.skipped + skipped)


class _Begun(NamedTuple):
    """A shard that is being read."""

    shard: Shard
    contents: str
    kind: outputs.Kind
    sources: set[provenance.Source]


@dataclass(frozen=True)
class Job:
    models: list[NgramModel]
    columns: Columns
    copy: Copy
    how: ReadOptions
    skip_bad: bool
    cluster: Any

    def to_file(self, found: list[Location], output: Location | IO[bytes]) -> Counts:
        opening: Any = nullcontext(output)
        if sources.is_location(output):
            self._record_models()
            for each in found:  # now, so that a refusal comes before the work
                provenance.record(files.expand(each))
            outputs.check(output, self._kind())
            opening = outputs.writing(output, self._kind())
        batches = itertools.chain.from_iterable(map(self._read, found))
        with self._scoring(batches) as results, opening as file:
            return self._write(results, file)

    def to_folder(self, shards: list[Shard], receipts: Receipts) -> Counts:
        """All shards pass through the workers as one stream, so that small ones keep them busy."""
        if not receipts.folder.is_dir():
            outputs.check(receipts.folder, None)
        settings = self._settings()
        begun, counts, resumed = deque[_Begun](), list[Counts](), list[Counts]()

        def batches() -> Iterator[Batch]:
            for shard in shards:
                contents, receipt = shard.contents(), receipts.find(shard.name)
                if receipt and self._is_done(shard, contents, settings, receipt):
                    resumed.append(Counts(receipt.documents, receipt.kept, receipt.skipped))
                    continue
                read = itertools.chain(self._read(shard.location), [_END])
                with provenance.tracking() as made_from:  # not the shards before or after it
                    self._record_models()
                    first = next(read)
                begun.append(_Begun(shard, contents, self._kind(shard, receipt), made_from))
                yield from itertools.chain([first], read)

        with self._scoring(batches()) as results:
            for first in results:
                rest = itertools.chain([first], results)
                of_shard = itertools.takewhile(lambda result: result[0] is not _END, rest)
                counts.append(self._write_shard(begun.popleft(), of_shard, settings, receipts))
        if resumed:
            log.info("Already done: %s of %s shards.", f"{len(resumed):,}", f"{len(shards):,}")
        return Counts(*map(sum, zip(*counts, *resumed, strict=True)))

    def _is_done(self, shard: Shard, contents: str, settings: str, receipt: Receipt) -> bool:
        """Refuses to take the place of a shard of the same name from another dataset."""
        if receipt.input != contents and receipt.origin != shard.origin():
            raise LmkitError(
                f"{shard.output} was scored from another file than {shard.location}, so it is "
                "not replaced; name another folder, or remove it first"
            )
        is_same = (receipt.input, receipt.settings) == (contents, settings)
        return is_same and (self.skip_bad or not receipt.skipped)

    def _write_shard(
        self, begun: _Begun, results: Results, settings: str, receipts: Receipts
    ) -> Counts:
        shard = begun.shard
        with files.explaining("write", shard.output):
            shard.output.parent.mkdir(parents=True, exist_ok=True)
        # Under the lock, no other run can put its output in place before this one's digest is taken.
        with outputs.locked(shard.output), provenance.tracking() as made_from:
            made_from.update(begun.sources)
            with outputs.writing(shard.output, begun.kind) as file:
                counts = self._write(results, file)
                is_void = self.copy is ParquetCopy and not file.tell()
            if is_void:  # not even its columns could be read, and an empty file is no Parquet
                shard.output.unlink()
            else:
                digests = shard.origin(), begun.contents, settings, file_digest(shard.output)
                receipts.give(shard.name, Receipt(*digests, *counts))
        return counts

    def _read(self, location: Location) -> Iterator[Batch]:
        def batches(member: Member) -> Iterator[Batch]:
            field, encoding = self.how.field, self.how.encoding
            yield from self.copy.reader(member, field, encoding, self.columns.names, self.skip_bad)

        return sources.read_each(location, batches, skips=False)

    @contextmanager
    def _scoring(self, batches: Iterable[Batch]) -> Iterator[Results]:
        def counted(results: Results) -> Results:
            for batch, scores in results:
                yield batch, scores
                advance(len(batch.texts))

        # The workers of a cluster may not see the models' files.
        scorer = DocumentScorer([model.detached() for model in self.models])
        with (
            workers.scoring(scorer, batches, self.cluster) as results,
            progress("Scoring", None, " documents") as advance,
        ):
            yield counted(results)

    def _write(self, results: Results, file: IO[bytes]) -> Counts:
        counts = Counts()
        with closing(self.copy(file)) as copy:
            for batch, scores in results:
                table, keep = self.columns.of(scores)
                if batch.rows is not None:
                    copy.write(batch, table, keep)
                counts = counts.plus(len(keep), int(keep.sum()), batch.skipped)
        return counts

    def _kind(self, shard: Shard | None = None, receipt: Receipt | None = None) -> outputs.Kind:
        """An earlier output has the perplexity's column or, under other names, a receipt."""
        own = {self.columns.column, self.columns.names[0]}

        def recognizes(file: IO[bytes]) -> bool:
            if not own.isdisjoint(self.copy.columns_in(file)):
                return True
            return bool(shard and receipt and file_digest(shard.output) == receipt.output)

        return outputs.Kind("a scored dataset", recognizes, is_model=False)

    def _record_models(self) -> None:
        for model in self.models:
            provenance.inherit(model)

    def _settings(self) -> str:
        """A digest of all that decides an output, but for its input."""
        facts = {
            "measure": document_scorer.VERSION,
            "models": list(map(_identity, self.models)),
            "columns": asdict(self.columns),
            "field": self.how.field,
            "encoding": self.how.encoding,
            "format": self.copy.name,
        }
        return digest(json.dumps(facts, sort_keys=True, default=repr))


def _identity(model: NgramModel) -> list[Any]:
    """The checksum of a file of KenLM leaves out the tokenizer, which is given beside it."""
    arrays = model.tokenizer.to_arrays()
    digests = {name: xxhash.xxh3_64_hexdigest(array) for name, array in arrays.items()}
    return [model.checksum, model.tokenizer.to_facts(), digests]
