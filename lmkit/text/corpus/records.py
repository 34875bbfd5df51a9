"""Reads datasets, whose records have their text in a field: JSON Lines, CSV, Parquet, data frames."""

import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from lmkit.runtime import decoding, files
from lmkit.runtime.errors import LmkitError, needing
from lmkit.runtime.files import NotTextError
from lmkit.text.corpus.sources import Member, random_access
from lmkit.text.tables import frames
from lmkit.text.tables.layout import find_layout
from lmkit.text.tables.reader import data_rows, sample, width_error
from lmkit.text.tables.rows import has_quoting
from lmkit.text.tables.schema import Schema

USUAL_FIELDS = "text", "content", "body", "document", "sentence"
LARGEST_RECORD = 1 << 26  # characters
_OPENING = 20  # lines, which tell JSON Lines from a list
_ROWS_AT_ONCE = 1024
_DECODER = json.JSONDecoder(parse_int=float)  # `int` refuses very long numbers, which are not used


class Record(NamedTuple):
    text: str
    place: str
    extra: dict[str, Any]  # those of the other fields that were asked for which it has


class DamagedError(LmkitError):
    """A file, or a part of one, is not what its format says."""


def text_field(names: Iterable[str], strings: list[str], wanted: str | None, place: str) -> str:
    """The field that was asked for, or one with a usual name, or the only one that holds strings."""
    names = list(names)
    if (found := named(names, wanted)) is not None:
        return found
    if not wanted and len(strings) == 1:
        return strings[0]
    listed = f"{', '.join(names) or 'none':.300}"
    if wanted:
        raise LmkitError(f"{place} has no field {wanted!r}; give --field one of these: {listed}")
    raise NotTextError(f"{place} has no obvious text field; give --field one of these: {listed}")


def named(names: list[str], wanted: str | None) -> str | None:
    if wanted in names:
        return wanted
    plain = {str(name).strip().lower(): name for name in reversed(names)}
    sought = [wanted.lower()] if wanted else USUAL_FIELDS
    return next((plain[name] for name in sought if name in plain), None)


@lru_cache(maxsize=256)
def _extra_fields(names: tuple[str, ...], extra: tuple[str, ...]) -> dict[str, str]:
    """Each of the `extra` fields that is among the names, with its spelling there."""
    return {each: found for each in extra if (found := named(list(names), each)) is not None}


def lines(member: Member, encoding: str | None) -> Iterator[str]:
    """A file's lines, without their ends. One that is too long for a record is an error."""
    return itertools.chain.from_iterable(line_batches(member, encoding))


def line_batches(
    member: Member, encoding: str | None, lenient: bool = False
) -> Iterator[list[str]]:
    return decoding.split_lines(_bounded(member, encoding, lenient))


def _bounded(member: Member, encoding: str | None, lenient: bool) -> Iterator[str]:
    line, length = 1, 0
    for text in decoding.decoded(member.file, member.name, encoding, lenient=lenient):
        ends = text.count("\n")
        line += ends
        length = len(text) - text.rfind("\n") + (0 if ends else length)
        if length > LARGEST_RECORD:
            raise _too_long(f"{member.name}, line {line},")
        yield text


def whole(texts: Iterable[str], name: str) -> str:
    """A document that can be parsed only in one piece."""
    document = io.StringIO()
    for text in texts:
        document.write(text)
        if document.tell() > LARGEST_RECORD:
            raise _too_long(name)
    return document.getvalue()


def _too_long(place: str) -> LmkitError:
    return LmkitError(f"{place} is longer than {LARGEST_RECORD:,} characters; split it up")


def _json_lines(
    written: Iterable[str], name: str, wanted: str | None, extra: Sequence[str]
) -> Iterator[Record]:
    """The first record decides the field, and all must have it."""
    field = names = None
    for number, line in enumerate(written, 1):
        if line and not line.isspace():
            place = f"{name}, line {number}"
            record = parse_json(line, name, number)
            field = json_field(record, wanted, place, extra) if field is None else field
            text = json_text(record, field, place)
            if record.keys() != names:  # seldom, as most records have the last one's fields
                names, others = record.keys(), _json_extra_fields(record, extra)
            yield Record(text, place, _json_values(record, others) if others else {})


def json_records(
    member: Member, field: str | None, encoding: str | None, extra: Sequence[str]
) -> Iterator[Record]:
    """A file named `.json` holds either JSON Lines or one list of records."""
    written = lines(member, encoding)
    opening = [*itertools.islice(written, _OPENING)]
    first = next(filter(None, map(str.strip, opening)), "{}")
    written = itertools.chain(opening, written)
    if member.suffix != ".json" or (first[0], first[-1]) == ("{", "}"):
        yield from _json_lines(written, member.name, field, extra)
        return
    parsed = parse_json(whole((line + "\n" for line in written), member.name), member.name, 1)
    for number, record in enumerate(parsed if isinstance(parsed, list) else [parsed], 1):
        place = f"{member.name}, record {number}"
        if isinstance(record, str):
            yield Record(record, place, {})
        else:
            field = json_field(record, field, place, extra) if number == 1 else field
            yield mapped(record, field, place, extra)


def mapped(record: Any, field: str | None, place: str, extra: Sequence[str]) -> Record:
    """A record that is given as a dictionary."""
    text = json_text(record, json_field(record, field, place, extra), place)
    return Record(text, place, _json_values(record, _json_extra_fields(record, extra)))


def parse_json(written: str, name: str, line: int) -> Any:
    try:
        return _DECODER.decode(written)
    except json.JSONDecodeError as error:
        raise LmkitError(
            f"{name}, line {line + error.lineno - 1}: not JSON ({error.msg.removesuffix(' at')} at "
            f"column {error.colno}); mend or remove the record"
        ) from None
    except RecursionError:
        raise LmkitError(f"{name}, line {line}: nested too deeply; remove the record") from None


def json_field(record: Any, wanted: str | None, place: str, extra: Sequence[str] = ()) -> str:
    if not isinstance(record, Mapping):
        raise NotTextError(f'{place} is no record; write each as {{"text": "..."}}')
    if wanted and "." in wanted and isinstance(record.get(wanted.partition(".")[0]), dict):
        return wanted
    taken = _extra_fields(tuple(record), tuple(extra)).values()
    strings = [name for name in record if isinstance(record[name], str) and name not in taken]
    return text_field(record, strings, wanted, place)


def _json_value(record: Any, field: str) -> Any:
    """A dotted name leads into nested records."""
    for name in [field] if field in record else field.split("."):
        record = record[name]
    return record


def _json_extra_fields(record: Any, extra: Sequence[str]) -> dict[str, str]:
    dotted = {name: name for name in extra if "." in name}
    return dotted | _extra_fields(tuple(record), tuple(extra))


def _json_values(record: Any, fields: dict[str, str]) -> dict[str, Any]:
    found = {}
    for name, field in fields.items():
        try:
            found[name] = _json_value(record, field)
        except (KeyError, TypeError):
            continue
    return found


def json_text(record: Any, field: str, place: str) -> str:
    try:
        value = _json_value(record, field)
    except (KeyError, TypeError):
        raise LmkitError(f"{place}: there is no field {field!r}; mend or remove it") from None
    if value is not None and not isinstance(value, str):
        raise LmkitError(f"{place}: {field!r} is not a string; mend it, or name another --field")
    return value or ""


def table_records(
    member: Member, field: str | None, encoding: str | None, extra: Sequence[str]
) -> Iterator[Record]:
    written = (line + "\n" for line in lines(member, encoding))
    opening = sample(written)
    schema = Schema(
        {"text": [field] if field else USUAL_FIELDS},
        {f"other {name}": [name] for name in extra},
        header="required",
        option="--field",
        delimiters="\t,;|" if member.suffix == ".tsv" else ",\t;|",
        is_chosen=bool(field),
    )
    layout = find_layout(opening, member.name, schema)
    if not (header := layout.header):
        return
    others = {
        name: header.index(each) for name, each in _extra_fields((*header,), (*extra,)).items()
    }
    rest = [name for column, name in enumerate(header) if others and column not in others.values()]
    column = header.index(text_field(header, rest, field, member.name))
    quotes = has_quoting(opening[layout.start :], layout.delimiter)
    for line, row in data_rows(itertools.chain(opening, written), member.name, layout, quotes):
        place = f"{member.name}, line {line}"
        if len(row) <= column:
            raise width_error(place, len(row), layout)
        cells = {name: row[at] for name, at in others.items() if at < len(row)} if others else {}
        yield Record(row[column], place, cells)


class Parquet(NamedTuple):
    file: Any
    field: str

    def batches(
        self, columns: list[str] | None = None, groups: list[int] | None = None
    ) -> Iterator[Any]:
        return self.file.iter_batches(_ROWS_AT_ONCE, groups, columns)

    def texts(self, batch: Any) -> list[str]:
        return [text or "" for text in batch.column(self.field).to_pylist()]


@contextmanager
def parquet(member: Member, field: str | None, extra: Sequence[str] = ()) -> Iterator[Parquet]:
    with needing("PyArrow", extra="parquet"):
        import pyarrow.parquet

    kinds = pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()
    with random_access(member.file) as source, reading_parquet(lambda: member.name):
        file = pyarrow.parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        schema = file.schema_arrow
        strings = [
            each.name
            for each in schema
            if (each.type.value_type if pyarrow.types.is_dictionary(each.type) else each.type)
            in kinds
        ]
        taken = _extra_fields(tuple(schema.names), tuple(extra)).values()
        free = [name for name in strings if name not in taken]
        field = text_field(schema.names, free, field, member.name)
        if field not in strings:
            raise LmkitError(f"{member.name}: {field!r} is not text; name another --field")
        yield Parquet(file, field)


@contextmanager
def reading_parquet(place: Callable[[], str]) -> Iterator[None]:
    """Turn what Arrow raises into an error that names the place which had been reached."""
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, UnicodeDecodeError, OSError) as error:
        if isinstance(error, OSError) and not files.is_damage(error):
            raise
        cause = " ".join(str(error).split()).rstrip(".")
        is_damage = isinstance(error, (ValueError, OSError))  # and no lack of memory or of a codec
        if not is_damage:
            raise LmkitError(f"cannot read {place()} as Parquet: {cause}") from error
        raise DamagedError(f"cannot read {place()} as Parquet: {cause}; copy it again") from error


def parquet_records(
    member: Member, field: str | None, _encoding: str | None, extra: Sequence[str]
) -> Iterator[Record]:
    with parquet(member, field, extra) as dataset:
        others = _extra_fields(tuple(dataset.file.schema_arrow.names), tuple(extra))
        numbers = itertools.count(1)
        for batch in dataset.batches(list({dataset.field, *others.values()})):
            columns = {name: frames.values(batch.column(found)) for name, found in others.items()}
            for text in dataset.texts(batch):
                cells = {name: next(column) for name, column in columns.items()}
                yield Record(text, f"{member.name}, row {next(numbers)}", cells)


def frame_records(frame: Any, field: str | None, extra: Sequence[str] = ()) -> Iterator[Record]:
    columns = dict(frames.columns(frame))
    others = _extra_fields(tuple(columns), tuple(extra))
    strings = [
        name
        for name, column in columns.items()
        if name not in others.values()
        and isinstance(next(filter(_is_given, frames.values(column)), None), str)
    ]
    field = text_field(columns, strings, field, frames.NAME)
    extras = {name: frames.values(columns[found]) for name, found in others.items()}
    for number, text in enumerate(frames.values(columns[field]), 1):
        place = f"{frames.NAME}, row {number}"
        cells = {name: next(column) for name, column in extras.items()}
        yield Record(json_text({field: text}, field, place), place, cells)


def texts_of(given: Any, field: str | None = None) -> Iterable[str]:
    """The texts of a data frame or of one of its columns. Anything else as it is."""
    if frames.is_frame(given):
        return (record.text for record in frame_records(given, field))
    return frames.items(given)


def _is_given(value: Any) -> bool:
    return value is not None
