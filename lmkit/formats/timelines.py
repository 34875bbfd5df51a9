"""Frequencies over time, and their forms: a chart in characters, CSV, PNG and SVG."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from lmkit.display.tables import if_possible
from lmkit.formats import charts, signatures
from lmkit.runtime import files, outputs
from lmkit.runtime.errors import LmkitError
from lmkit.runtime.files import Location
from lmkit.runtime.provenance import traced
from lmkit.runtime.terminal import visible_line
from lmkit.text.dates.calendar import MONTH_NAME

SUFFIXES = ".csv", ".png", ".svg"
# What a spreadsheet may take for a formula, a number, a truth value or a date.
_CONVERTED = re.compile(rf"(?i)[\W\d_]|(?:true|false)$|{MONTH_NAME}\W*\d")


class Series(NamedTuple):
    """A phrase's figures, for each period. Only the frequencies are smoothed."""

    counts: np.ndarray
    totals: np.ndarray
    frequencies: np.ndarray


class Timeline(Mapping[str, Series]):
    """The series of each phrase. Printing it draws a chart."""

    def __init__(
        self, by: str, dates: np.ndarray, series: dict[str, Series], smoothing: int
    ) -> None:
        self.by, self.dates, self.smoothing, self._series = by, dates, smoothing, series
        self.periods: list[str] = dates.astype(str).tolist()

    def __getitem__(self, phrase: str) -> Series:
        return self._series[phrase]

    def __iter__(self) -> Iterator[str]:
        return iter(self._series)

    def __len__(self) -> int:
        return len(self._series)

    def __repr__(self) -> str:
        return f"<Timeline of {list(self)}, from {self.periods[0]} to {self.periods[-1]}>"

    def __str__(self) -> str:
        return self.chart()

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(self.chart())

    def _repr_svg_(self) -> str | None:
        return if_possible(lambda: charts.as_picture(self._chart(), "svg").decode())

    def chart(self, width: int = 80) -> str:
        return charts.in_characters(self._chart(), width)

    def records(self) -> Iterator[dict[str, Any]]:
        """One for each phrase and period, as for JSON Lines or a data frame."""
        for phrase, series in self.items():
            columns = (column.tolist() for column in series)
            for period, count, total, frequency in zip(self.periods, *columns, strict=True):
                figures = {"count": count, "total": total, "frequency": frequency}
                yield {"phrase": phrase, "period": period, **figures}

    def csv(self) -> str:
        """A row for each period, with each phrase's frequency and then each one's count."""
        table = io.StringIO()
        names = [f"'{name}" if _CONVERTED.match(name) else name for name in map(visible_line, self)]
        header = [self.by, *names, *(f"{name} (count)" for name in names)]
        csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(header)
        columns = [series.frequencies.tolist() for series in self.values()]
        columns += [series.counts.tolist() for series in self.values()]
        csv.writer(table, lineterminator="\n").writerows(zip(self.periods, *columns, strict=True))
        return table.getvalue()

    @traced
    def save(self, location: Location) -> None:
        """As CSV, PNG or SVG, as the name says."""
        kind, suffix = kind_of(location), files.format_suffix(location)
        if suffix == ".csv":  # without the mark, Excel takes UTF-8 for something else
            text = self.csv()
            data = text.encode("ascii" if text.isascii() else "utf-8-sig")
        else:
            data = charts.as_picture(self._chart(), suffix.removeprefix("."))
        with outputs.writing(location, kind) as file:
            file.write(data)

    def _chart(self) -> charts.TimeChart:
        unit = "uses per million words"
        if self.smoothing:
            unit += f", smoothing {self.smoothing}"
        lines = [
            charts.Line(visible_line(name), 1e6 * frequencies, sum(counts.tolist()))
            for name, (counts, _, frequencies) in self.items()
        ]
        return charts.TimeChart(self.by, self.dates, unit, lines)


def kind_of(location: Location) -> outputs.Kind:
    """What a timeline would be saved as, if it can be."""
    if (suffix := files.format_suffix(location)) not in SUFFIXES:
        raise LmkitError(f"cannot tell what to write to {location}; name a .png, .svg or .csv file")
    if suffix == ".csv":
        return signatures.TIMELINE
    charts.require_matplotlib()
    return signatures.PICTURE
