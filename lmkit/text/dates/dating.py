"""Finds the date of each part of a corpus: in a field of its record, or else in its file's name."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any, Literal

from lmkit.runtime import files
from lmkit.runtime.errors import LmkitError
from lmkit.text.corpus import sources
from lmkit.text.corpus.reader import Part, Source
from lmkit.text.dates.calendar import DATE_PART, Calendar, dates_in

Within = Literal["name", "folder"]

USUAL_FIELDS = tuple(
    "date datetime timestamp published published_at created_at created created_utc year time".split()
)
# Four digits after a word that counts things, or that would be a year before 1500 and do not lead.
_SERIAL = re.compile(
    r"(?i)(?:(?<![a-z])(?:scan|img|image|dsc|photo|page|no|nr|id|invoice|ticket)[-_. #]*"
    r"|(?<=\D)(?=1[0-4]))(\d{4})"
)
_CLOCK = re.compile(r"\d{3,6}(?:\.0)?")  # a time of day, such as 1030
_PATTERN_SIGN = re.compile(r"[*?\[]")
_NOT_A_PATH = re.compile(r"nltk:|\w+://[^/]*")


class Dating:
    """Gives each part the number of its period. `fields` are those that it needs of a record."""

    def __init__(
        self,
        corpus: Iterable[Source],
        calendar: Calendar,
        field: str | None,
        within: Within | None = None,
    ) -> None:
        if within not in (None, "name", "folder") or (within and field):
            raise LmkitError("give --date-in name, --date-in folder or a --date-field")
        self.calendar, self.field, self.within = calendar, field, within
        self.fields = (field,) if field else () if within else (*USUAL_FIELDS, "month", "day")
        self._above = _folder_above(corpus)
        self._first: Part | None = None  # the first part of the present file
        self._field: str | None = None  # the field that dates that part
        self._named: int | None = None  # the period in the file's name

    def __call__(self, part: Part) -> int:
        if not self._first or part.name != self._first.name:
            self._first = part
            self._field = self._field_of(part)
            self._named = None
        if self._field:
            value = _value(part.extra, self._field)
            if value is None:
                raise LmkitError(f"{part.place} has no {self._field!r}; add a date or remove it")
            if self._may_be_time(value):
                raise LmkitError(
                    f"{part.place}: the {self._field!r} {value} may be a time of day; if it is a "
                    f"date, give --date-field {self._field}, or else name the field that has one"
                )
            return self.calendar.period(value, part.place)
        if field := self._field_of(part):
            raise LmkitError(f"{self._first.place} has no {field!r}; add a date or remove it")
        if self._named is None:
            self._named = self._period_in_name(part)
        return self._named

    def _may_be_time(self, value: Any) -> bool:
        is_given = self.field or self.calendar.pattern
        return (
            not is_given
            and "time" in str(self._field)
            and bool(_CLOCK.fullmatch(str(value).strip()))
        )

    def _field_of(self, part: Part) -> str | None:
        return self.field or next((name for name in USUAL_FIELDS if name in part.extra), None)

    def _period_in_name(self, part: Part) -> int:
        if not part.name:
            raise LmkitError(f'{part.place} has no date; write it as {{"date": ..., "text": ...}}')
        path = self._path(part.name)
        if self.within == "folder":
            found = [path.parent.name] if self.calendar.pattern else _dates_along(path.parent)
        elif self.calendar.pattern:
            found = [_stem(path)]
        else:
            found = dates_in(path.name) if self.within else _dates_along(path)
        periods = {self.calendar.period(written, part.name) for written in found}
        if len(periods) > 1:
            raise LmkitError(
                f"{part.name} may be of {' or '.join(found)}; keep one in its name, "
                "or give --date-in name or --date-in folder"
            )
        if not periods:
            hint = "" if part.place == part.name else ", or name its field with --date-field"
            if dates_in(path.name):
                hint = ", or give --date-in name if the number there is a year"
            raise LmkitError(
                f"{part.place} has no date; put one such as 1999 or 1999-03-24 in the name of the "
                f"file or of its folder{hint}"
            )
        return periods.pop()

    def _path(self, name: str) -> PurePath:
        """Without the folders above the corpus: `backup-2019` does not date what lies in it."""
        if start := _NOT_A_PATH.match(name):
            return PurePath(name[start.end() :].partition("?")[0])
        path = _absolute(name)
        return path.relative_to(self._above if path.is_relative_to(self._above) else path.parent)


def _value(fields: Mapping[str, Any], name: str) -> Any:
    """None if it is blank. A year may go on in fields for the month and the day."""
    if name == "year" and fields.get("year") and fields.get("month"):
        given = filter(None, map(fields.get, ("year", "month", "day")))
        return " ".join(str(value).removesuffix(".0") for value in given)
    return None if fields.get(name) == "" else fields.get(name)


def _dates_along(path: PurePath) -> list[str]:
    """The dates in the last part of a path that has any. One may run on, as in 1999/03/24.txt.

    A mere number in a name, as in scan_1043, gives way to the date of a folder above.
    """
    depth = next((n for n in range(len(path.parts), 0, -1) if dates_in(path.parts[n - 1])), 0)
    if not depth:
        return []
    name, above = path.parts[depth - 1], PurePath(*path.parts[: depth - 1])
    found = dates_in("/".join(path.parts[depth - 1 :]))
    serials = _SERIAL.findall(name)
    if all(len(each) < 8 and each[:4] in serials for each in found):
        return _dates_along(above)
    if any(len(each) > 4 for each in found) or not (outer := _dates_along(above)):
        return found
    if all(each in "".join(outer) for each in found):
        return outer
    is_plain = name.startswith(found[0]) and not any(map(DATE_PART.fullmatch, above.parts))
    return found if is_plain else outer + found


def _stem(path: PurePath) -> str:
    return (path.with_suffix("") if path.suffix.lower() in files.COMPRESSIONS else path).stem


def _absolute(name: str) -> Path:
    return Path(os.path.abspath(files.expand(name)))  # noqa: PTH100 (pathlib's keeps "..")


def _folder_above(corpus: Iterable[Source]) -> Path:
    """The deepest folder that holds all of the corpus, and whose name is not a piece of a date."""
    names = [_PATTERN_SIGN.split(str(each))[0] for each in corpus if sources.is_location(each)]
    folders = [_absolute(name or "*").parent for name in names if not _NOT_A_PATH.match(name)]
    above = Path(os.path.commonpath(folders)) if folders else Path.cwd()
    while DATE_PART.fullmatch(above.name):
        above = above.parent
    return above
