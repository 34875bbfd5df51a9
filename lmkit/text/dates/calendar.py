"""Reads dates in their usual spellings, and gives the year, month or day that each lies in."""

import calendar
import datetime
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from dateutil import parser

from lmkit.runtime.errors import LmkitError

Period = Literal["year", "month", "day"]
UNITS = {"year": "datetime64[Y]", "month": "datetime64[M]", "day": "datetime64[D]"}

_EPOCH = datetime.datetime(1970, 1, 1)
_DEFAULTS = datetime.datetime(4, 1, 1), datetime.datetime(8, 3, 3)  # to see what a date leaves out
_TIME = re.compile(
    r"(?i)(?:t|\b)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?:z| ?[+-]\d\d(?::?\d\d)?)?"
)
_GAP = r"\s?[-_./ 年月]\s?"
_YEAR_FIRST = re.compile(rf"(\d{{3,4}})(?:{_GAP}(\d\d?)(?:{_GAP}(\d\d?))?)?[.年月日]?")
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(?:(\d\d)(?:T?\d{6}Z?)?)?")
_YEAR_LAST = re.compile(rf"(?:(\d\d?){_GAP})?(\d\d?){_GAP}(\d{{4}})")
_SHORT_YEAR = re.compile(rf"(?!\d{{4}})\w+{_GAP}\w+,?{_GAP}\d\d")
_NUMBER = re.compile(r"-\d+|\d{4}\.\d")  # 1999.1 may be January, October or a tenth of a year
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\.\d+|\d{3})?")  # in seconds or milliseconds

_YEAR = r"(?:1\d{3}|20\d\d)"
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
MONTH_NAME = "(?<![a-z])(?:{})(?![a-z])".format(
    "|".join(name for names in parser.parserinfo.MONTHS for name in names)
)
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_LOOSE_GAP = r"[-_./, ]{0,2}"
_IN_NAMES = [  # the most exact first
    re.compile(rf"(?i)(?<!\d)(?:{pattern})(?!\d)")
    for pattern in (
        rf"{_YEAR}{_GAP}(?:0?[1-9]|1[0-2]){_GAP}\d\d?",
        rf"{_YEAR}{_MONTH}{_DAY}(?:\d{{6}})?",
        rf"\d\d?{_GAP}\d\d?{_GAP}{_YEAR}",
        rf"{_YEAR}{_LOOSE_GAP}{MONTH_NAME}{_LOOSE_GAP}{_ORDINAL}",
        rf"(?:{_ORDINAL}{_LOOSE_GAP}{MONTH_NAME}|{MONTH_NAME}{_LOOSE_GAP}{_ORDINAL}[-_./, ])"
        rf"{_LOOSE_GAP}{_YEAR}",
        rf"{_YEAR}{_LOOSE_GAP}{MONTH_NAME}|{MONTH_NAME}{_LOOSE_GAP}{_YEAR}",
        rf"{_YEAR}(?:{_GAP})?{_MONTH}|{_YEAR}/[1-9]|{_MONTH}{_GAP}{_YEAR}",
        rf"{_YEAR}(?!s\b)",
    )
]
DATE_PART = re.compile(rf"(?i)(?:\d|[-_. ]|{MONTH_NAME})+")


class Date(NamedTuple):
    year: int
    month: int = 0  # if it is not known
    day: int = 0

    @classmethod
    def of(cls, moment: datetime.date) -> "Date":
        return cls(moment.year, moment.month, moment.day)

    @property
    def exists(self) -> bool:
        return (
            1 <= self.year <= 9999
            and self.month <= 12
            and self.day <= (self.month and calendar.monthrange(self.year, self.month)[1])
        )

    def number(self, by: Period) -> int:
        """The number of its year, month or day, from 0 for the first of 1970, as NumPy counts."""
        if by == "day":
            return datetime.date(*self).toordinal() - _EPOCH.toordinal()
        years = self.year - _EPOCH.year
        return years if by == "year" else 12 * years + self.month - 1


@dataclass(frozen=True)
class Calendar:
    """How dates are read. `day_first` decides 03/04/2001; `pattern` is one for `strptime`."""

    by: Period = "year"
    day_first: bool | None = None
    pattern: str | None = None

    def __post_init__(self) -> None:
        if self.by not in UNITS:
            raise LmkitError(f"unknown period {self.by!r}; use year, month or day")

    def period(self, value: Any, place: str) -> int:
        """The number of the period of a date, a number or a string."""
        try:
            return _period(self, _without_time(value, keeps_time=bool(self.pattern)))
        except ValueError as error:
            raise LmkitError(f"{place}: {value!r:.60} {error}") from None

    def bounds(self, value: Any, place: str) -> tuple[int, int]:
        """The first and the last period that a year, a month or a day lies in."""
        candidates = [date for date in _candidates(_without_time(value), None) if date.exists]
        if len(candidates) != 1:
            raise LmkitError(
                f"{place}: cannot read {value!r:.60}; write 1999, 1999-03 or 1999-03-24"
            )
        year, month, day = candidates[0]
        last = Date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
        return Date(year, month or 1, day or 1).number(self.by), last.number(self.by)


def dates_in(name: str) -> list[str]:
    """The most exact dates that are written in the name of a file."""
    return next(filter(None, (pattern.findall(name) for pattern in _IN_NAMES)), [])


def _without_time(value: Any, keeps_time: bool = False) -> Date | str:
    """A value as a date or as text. With the time cut off, most are found in `_period`'s cache."""
    if isinstance(value, datetime.date) and value == value:  # which pandas's NaT is not
        return Date.of(value)
    text = str(value)[:200].strip().removesuffix(".0")
    return text if keeps_time else _TIME.sub(" ", text).strip(" ,")


@lru_cache(maxsize=1 << 16)
def _period(settings: Calendar, written: Date | str) -> int:
    if settings.pattern and isinstance(written, str):
        written = _by_pattern(written, settings.pattern)
    candidates = [date for date in _candidates(written, settings.day_first) if date.exists]
    if not candidates and _SHORT_YEAR.fullmatch(str(written)):
        raise ValueError(
            "lacks its century; write it out, or give a --date-format such as %d/%m/%y"
        )
    if not candidates:
        order = {None: "", True: " with the day first", False: " with the month first"}
        raise ValueError(
            f"is no date{order[settings.day_first]}; write it as 1999-03-24, or give --date-format"
        )
    if not all(date[list(UNITS).index(settings.by)] for date in candidates):
        raise ValueError(
            f"does not tell the {settings.by}; complete it, or count --by a longer period"
        )
    numbers = {date.number(settings.by) for date in candidates}
    if len(numbers) > 1:
        raise ValueError("can be read in two ways; give --day-first or --month-first")
    return numbers.pop()


def _by_pattern(written: str, pattern: str) -> Date:
    try:
        moment = datetime.datetime.strptime(written, pattern)
    except (ValueError, re.error):
        raise ValueError(f"does not fit the --date-format {pattern!r}; mend either") from None
    year, month, day = (re.search(f"%[{codes}cx]", pattern) for codes in ("Yy", "mbBj", "dj"))
    return Date(moment.year * bool(year), moment.month * bool(month), moment.day * bool(day))


def _candidates(text: Date | str, day_first: bool | None) -> list[Date]:
    """The dates that a text may mean. Figures are read here, as dateutil swaps them until they fit."""
    if isinstance(text, Date):
        return [text]
    if _NUMBER.fullmatch(text):
        return []
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        return [Date(*map(int, match.groups("0")))]
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups("0"))
        orders = {True: Date(year, second, first), False: Date(year, first, second)}
        if not match[1]:
            return [orders[True]]
        return list(set(orders.values())) if day_first is None else [orders[day_first]]
    if match := _UNIX_TIME.fullmatch(text):
        return [Date.of(_EPOCH + datetime.timedelta(seconds=int(match[1])))]
    return _in_words(text, day_first)


def _in_words(text: str, day_first: bool | None) -> list[Date]:
    """By dateutil if a month is named; or else, as for `Spring 1999`, as in the name of a file."""
    if re.search(f"(?i){MONTH_NAME}", text):
        try:
            spaced = re.sub("[_/]", " ", text)
            one, other = (parser.parse(spaced, default=each, ignoretz=True) for each in _DEFAULTS)
        except (ValueError, OverflowError):
            pass
        else:
            parts = zip(Date.of(one), Date.of(other), strict=True)
            return [Date(*(a * (a == b) for a, b in parts))] if str(one.year) in text else []
    found = dates_in(text)
    return _candidates(found[0], day_first) if len(found) == 1 and found != [text] else []
