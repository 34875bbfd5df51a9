"""Writes a dataset's records as they were, with new columns: JSON Lines or Parquet."""

import itertools
import json
from collections.abc import Iterable
from typing import IO, Any, TypeAlias

import numpy as np

from lmkit.models.datasets.columns import Table
from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError, needing
from lmkit.runtime.files import Location
from lmkit.text.corpus import records, sources
from lmkit.text.corpus.batches import Batch, JsonLinesReader, ParquetReader
from lmkit.text.corpus.reader import ReadOptions

ROW_GROUP_SIZE = 1 << 26  # bytes


class JsonLinesCopy:
    """The fields are spliced into each line, so that all else stays just as it was written."""

    name = "JSON Lines"
    reader = JsonLinesReader

    def __init__(self, output: IO[bytes]) -> None:
        self.output = output

    @staticmethod
    def columns_in(file: IO[bytes]) -> Iterable[str]:
        try:
            return json.loads(file.readline(records.LARGEST_RECORD), parse_int=float).keys()
        except (ValueError, AttributeError, RecursionError):
            return ()

    def write(self, batch: Batch, table: Table, keep: np.ndarray) -> None:
        parts: list[Iterable[str]] = [
            [line.rstrip()[:-1] for line in itertools.compress(batch.rows, keep.tolist())]
        ]
        for name, column in table.items():
            parts += [itertools.repeat(f", {json.dumps(name)}: "), _as_json(column[keep])]
        lines = zip(*parts, itertools.repeat("}\n"))
        self.output.write("".join(itertools.chain.from_iterable(lines)).encode())

    def close(self) -> None:
        self.output.flush()


def _as_json(column: np.ndarray) -> list[str]:
    values = column.tolist()
    if column.dtype == object:
        written = {name: json.dumps(name) for name in set(values)}
        return [written[name] for name in values]
    numbers = list(map(repr, values))
    for row in np.flatnonzero(~np.isfinite(column)):
        numbers[row] = "null"
    return numbers


class ParquetCopy:
    name = "Parquet"
    reader = ParquetReader

    def __init__(self, output: IO[bytes]) -> None:
        self.output = output
        self.writer: Any = None
        self.held: list[Any] = []
        self.size = 0

    @staticmethod
    def columns_in(file: IO[bytes]) -> Iterable[str]:
        with needing("PyArrow", extra="parquet"):
            import pyarrow.parquet
        try:
            return pyarrow.parquet.read_schema(file).names
        except pyarrow.ArrowException:
            return ()

    def write(self, batch: Batch, table: Table, keep: np.ndarray) -> None:
        import pyarrow.parquet

        rows = batch.rows
        for name, column in table.items():
            rows = rows.append_column(name, _as_arrow(column))
        self.writer = self.writer or pyarrow.parquet.ParquetWriter(self.output, rows.schema)
        if not rows.schema.equals(self.writer.schema):
            raise LmkitError(
                f"{batch.name} has other columns than the files before; "
                "name a folder for the output, or score it apart"
            )
        self.held.append(rows if keep.all() else rows.filter(keep))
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


def _as_arrow(column: np.ndarray) -> Any:
    import pyarrow

    if column.dtype == object:
        return pyarrow.array(column, pyarrow.string())
    return pyarrow.array(column, mask=~np.isfinite(column))


Copy: TypeAlias = type[JsonLinesCopy | ParquetCopy]


def copy_for(found: list[Location], how: ReadOptions, output: Any) -> Copy:
    """The format of the files, with which the name of an output must agree."""
    formats = {how.format_of(files.format_suffix(each)) for each in found}
    if len(formats) != 1 or not formats <= {"jsonl", "parquet", "text"}:
        raise LmkitError("a dataset to score is either JSON Lines or Parquet; name such files only")
    is_parquet = formats == {"parquet"}
    copy = ParquetCopy if is_parquet else JsonLinesCopy
    named = (
        ReadOptions().format_of(files.format_suffix(output)) if sources.is_location(output) else ""
    )
    if named not in ("", "text", "parquet" if is_parquet else "jsonl"):
        raise LmkitError(f"the dataset is {copy.name}, and so is the result; name the output so")
    return copy
