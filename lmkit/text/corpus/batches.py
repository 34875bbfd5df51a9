"""Reads whole records of JSON Lines or Parquet, many at a time, so that they can be copied.

A bad record is named with its file and line. It ends the reading, or is skipped and counted.
"""

import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.parallel.threads import batched
from lmkit.runtime.progress import log
from lmkit.text.corpus import records
from lmkit.text.corpus.records import DamagedError
from lmkit.text.corpus.sources import Member

BATCH_SIZE = 1 << 20  # characters
MOST_NOTICES = 10  # of skipped records, for each file
_OPENING = 20  # lines, in which the text's field is looked for
_LIST = re.compile(r"\s*\[\s*(\{|$)")


class Batch(NamedTuple):
    name: str  # of its file
    rows: Any  # lines of JSON, or a record batch of Arrow; None if it has neither rows nor columns
    texts: list[str]
    skipped: int = 0


def grouped(texts: Iterable[str]) -> Iterator[list[str]]:
    """Empty texts fill a batch too."""
    return batched(texts, lambda text: len(text) + 16, BATCH_SIZE)


class BatchReader:
    """Of one file. No record may have a field that is `reserved` for the copy to add."""

    def __init__(
        self,
        member: Member,
        field: str | None,
        encoding: str | None,
        reserved: Collection[str],
        skips: bool,
    ) -> None:
        self.member, self.field, self.encoding = member, field, encoding
        self.reserved, self.skips = frozenset(reserved), skips
        self.skipped = 0
        self.notices = 0

    def __iter__(self) -> Iterator[Batch]:
        """The last batch holds only the count of what was skipped."""
        yield from self._batches()
        if self.skipped:
            yield Batch(self.member.name, None, [], self.skipped)

    def _batches(self) -> Iterator[Batch]:
        raise NotImplementedError

    def _skip(self, error: LmkitError, count: int = 1) -> None:
        if not self.skips:
            raise LmkitError(f"{error} (--skip-bad skips what is bad)") from None
        self.skipped += count
        self.notices += 1
        if self.notices <= MOST_NOTICES:
            log.warning("Skipped: %s.", error)

    def _require_free(self, names: Collection[str]) -> None:
        if not self.reserved.isdisjoint(names):
            raise LmkitError(
                f"{self.member.name} already has a field {min(self.reserved & {*names})!r}; "
                "name a new one with --column"
            )


class JsonLinesReader(BatchReader):
    def _batches(self) -> Iterator[Batch]:
        name, field, read = self.member.name, None, 0
        fieldless = None
        stream = _UpToDamage(self.member.file)
        member = self.member._replace(file=io.BufferedReader(stream, BATCH_SIZE))
        for lines in grouped(self._lines(member, stream)):
            if not read and _LIST.match(lines[0]):
                raise LmkitError(f"{name} holds one JSON list; write a record on each line instead")
            field = field or self._named_field(lines[:_OPENING])
            rows, texts = [], []
            for number, line in enumerate(lines, read + 1):
                if not line or line.isspace():
                    continue
                place, record = f"{name}, line {number}", None
                try:
                    if self.skips and not line.isascii():
                        _require_decoded(line, place)
                    record = records.parse_json(line, name, number)
                    field = field or records.json_field(record, self.field, place)
                    texts.append(records.json_text(record, field, place))
                except LmkitError as error:
                    self._skip(error)
                    if field is None and isinstance(record, dict):
                        fieldless = error
                else:
                    self._require_free(record)
                    rows.append(line)
            read += len(lines)
            yield Batch(name, rows, texts)
        if field is None and fieldless:  # in every record, so the mistake is in the request
            raise fieldless
        if stream.damage:
            cause = f"the file is cut off or damaged from here on ({stream.damage})"
            self._skip(LmkitError(f"{name}, line {read + 1}: {cause}; copy it again"))

    def _lines(self, member: Member, stream: "_UpToDamage") -> Iterator[str]:
        """If the file is damaged, its last line may break off anywhere, even within a letter."""
        try:
            for lines in records.line_batches(member, self.encoding, lenient=self.skips):
                if not stream.damage:
                    yield from lines
        except LmkitError:
            if not stream.damage:
                raise

    def _named_field(self, opening: list[str]) -> str | None:
        """So that a first record which lacks the text does not pass off its id as that."""
        for line in opening:
            with suppress(LmkitError):
                record = records.parse_json(line, "", 1)
                if isinstance(record, dict) and (field := records.named([*record], self.field)):
                    return field
        return None


def _require_decoded(line: str, place: str) -> None:
    try:
        line.encode()
    except UnicodeEncodeError:
        raise LmkitError(
            f"{place}: bytes that are not text; mend them, or try --encoding"
        ) from None


class _UpToDamage(io.RawIOBase):
    """Ends where a compressed file is damaged. One long read would lose the lines before that."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.file = file
        self.damage: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.damage else self.file.readinto1(buffer)
        except files.reading_errors() as error:
            if not files.is_damage(error):
                raise
            self.damage = error
            return 0


class ParquetReader(BatchReader):
    def _batches(self) -> Iterator[Batch]:
        try:
            with records.parquet(self.member, self.field) as dataset:
                import pyarrow

                schema = dataset.file.schema_arrow
                self._require_free(schema.names)
                yield Batch(self.member.name, pyarrow.RecordBatch.from_pylist([], schema), [])
                start = 0
                for group in range(dataset.file.num_row_groups):
                    stop = start + dataset.file.metadata.row_group(group).num_rows
                    yield from self._row_group(dataset, group, start, stop)
                    start = stop
        except DamagedError as error:
            self._skip(error)

    def _row_group(
        self, dataset: records.Parquet, group: int, start: int, stop: int
    ) -> Iterator[Batch]:
        """Damage costs the rest of its row group, as the next can be read without it."""
        try:
            with records.reading_parquet(
                lambda: f"{self.member.name}, rows {start + 1} to {stop},"
            ):
                for rows in dataset.batches(groups=[group]):
                    yield self._decoded(dataset, rows, start)
                    start += len(rows)
        except DamagedError as error:
            self._skip(error, stop - start)

    def _decoded(self, dataset: records.Parquet, rows: Any, start: int) -> Batch:
        name = self.member.name
        with suppress(UnicodeDecodeError):
            return Batch(name, rows, dataset.texts(rows))
        is_good = [True] * len(rows)
        for row, text in enumerate(rows.column(dataset.field)):
            try:
                text.as_py()
            except UnicodeDecodeError:
                is_good[row] = False
                self._skip(LmkitError(f"{name}, row {start + row + 1}: not utf-8 text; mend it"))
        rows = rows.filter(is_good)
        return Batch(name, rows, dataset.texts(rows))
