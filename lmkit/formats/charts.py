"""Draws values over time: as bars of characters, or as lines in a picture."""

import io
import itertools
import textwrap
import warnings
from typing import Any, NamedTuple

import numpy as np

from lmkit.runtime.errors import LmkitError, needing

MOST_LINES = 40  # in a picture: ten colours in four dashes
_BLOCKS = " ▁▂▃▄▅▆▇█"
_ZERO = "_"
_MARGIN = 8  # columns, for the scale
_WIDEST_BAR = 6
_ROUND_STEPS = {
    "datetime64[D]": (1, 2, 7, 14),
    "datetime64[M]": (1, 2, 3, 6),
    "datetime64[Y]": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000),
}
_DASHES = "-", "--", ":", "-."
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "lmkit"}


class Line(NamedTuple):
    name: str
    values: np.ndarray
    uses: int


class TimeChart(NamedTuple):
    period: str
    dates: np.ndarray  # ascending, in NumPy's unit for the period; there may be gaps
    unit: str
    lines: list[Line]


def in_characters(chart: TimeChart, width: int) -> str:
    """Bars for each line, on a scale of its own. A bar is a period, or the mean of several."""
    places = (chart.dates - chart.dates[0]).astype(np.int64)
    room = max(width - _MARGIN - 1, 12)  # columns
    span = int(places[-1]) + 1  # periods
    step = -(-span // room)  # periods in a bar
    thickness = min(max(room // span, 1), _WIDEST_BAR)
    sizes = np.bincount(places // step)
    height = min(max(12 // len(chart.lines), 2), 8)
    bar = f"a bar is {f'the mean of {step} {chart.period}s' if step > 1 else f'a {chart.period}'}"
    rows = [f"{chart.unit.capitalize()}; {bar}"]
    for name, values, uses in chart.lines:
        with np.errstate(invalid="ignore"):
            means = np.bincount(places // step, values) / sizes
        rows += ["", f"{name} ({uses:,} in all)", *_bars(np.repeat(means, thickness), height)]
    starts = chart.dates[0] + step * np.arange(len(sizes))
    return "\n".join(row.rstrip() for row in rows + _axis(starts, thickness, room))


def _bars(values: np.ndarray, height: int) -> list[str]:
    """Anything above zero shows. Where there is no value, nothing does."""
    top = float(np.nanmax(values))
    eighths = np.maximum(np.rint(np.nan_to_num(values) / (top or 1) * 8 * height), values > 0)
    levels = range(height if top else 1)
    rows = [[_BLOCKS[int(each)] for each in np.clip(eighths - 8 * level, 0, 8)] for level in levels]
    rows[0] = [_ZERO if value == 0 else block for value, block in zip(values, rows[0], strict=True)]
    scale = [f"{top:,.0f}" if 100 <= top < 1e6 else f"{top:.3g}"] + [""] * (len(rows) - 1)
    return [
        f"{label:>{_MARGIN}}{'┤' if label else '│'}{''.join(row)}"
        for label, row in zip(scale, reversed(rows), strict=True)
    ]


def _axis(starts: np.ndarray, thickness: int, room: int) -> list[str]:
    """A tick under the first bar and then at round distances, each with its period."""
    labels = starts.astype(str)
    distances = (1, 2, 3, 6, 12) if starts.dtype == "datetime64[M]" else (1, 2, 5, 10, 14)
    every = next(each for each in distances if each * thickness >= len(labels[0]) + 2)
    width = every * thickness
    shown = labels[::every][: (room - len(labels[0])) // width + 1]
    ticks = "".join("┬".ljust(width, "─") for _ in shown).ljust(room, "─")
    return [
        " " * _MARGIN + "└" + ticks[: len(labels) * thickness],
        " " * (_MARGIN + 1) + "".join(label.ljust(width) for label in shown),
    ]


def require_matplotlib() -> None:
    with needing("matplotlib", extra="plot"):
        import matplotlib  # noqa: F401


def as_picture(chart: TimeChart, format: str) -> bytes:
    """All lines on one scale, as `png` or `svg`. The same chart gives the same bytes."""
    if len(chart.lines) > MOST_LINES:
        raise LmkitError(f"a picture holds {MOST_LINES} phrases; ask for fewer, or write CSV")
    require_matplotlib()
    from matplotlib import style

    picture = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        undated = {"Date": None} if format == "svg" else {}
        _figure(chart).savefig(picture, format=format, dpi=150, metadata=undated)
    if format == "png" and any("Glyph" in str(notice.message) for notice in notices):
        raise LmkitError("the font of a PNG file lacks some of these letters; write an SVG file")
    return picture.getvalue()


def _figure(chart: TimeChart) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, max(4.5, 0.23 * len(chart.lines))), layout="constrained")
    axes = figure.subplots()
    times = chart.dates.astype(np.int64)
    marker = "." if len(times) <= 30 else ""
    styles = itertools.product(_DASHES, range(10))
    for line, (dash, colour) in zip(chart.lines, styles, strict=False):
        axes.plot(
            times, line.values, f"C{colour}", ls=dash, marker=marker, label="-", clip_on=False
        )
    ticks = _round_dates(chart)
    axes.set_xticks(ticks.astype(np.int64), ticks.astype(str))
    # Named afterwards, since Matplotlib leaves out the labels that start with an underscore.
    legend = figure.legend(loc="outside right upper", frameon=False)
    for text, line in zip(legend.get_texts(), chart.lines, strict=True):
        text.set_text(textwrap.fill(line.name, 32, max_lines=2, placeholder="…"))
    top = max(line.values.max() for line in chart.lines) or 1
    axes.set(ylabel=chart.unit, ylim=(0, 1.05 * top), xlim=(times[0] - 0.5, times[-1] + 0.5))
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    return figure


def _round_dates(chart: TimeChart) -> np.ndarray:
    """As many as there is room to name: some of the days, or the starts of months or years."""
    dates = np.arange(chart.dates[0], chart.dates[-1] + 1)
    most = 6 if chart.period == "day" else 9
    for unit, steps in _ROUND_STEPS.items():
        if np.can_cast(unit, dates.dtype):
            starts = dates[dates.astype(unit) == dates]
            numbers = (starts.astype(unit) - np.datetime64("2000")).astype(np.int64)
            for step in steps:
                if len(ticks := starts[numbers % step == 0]) <= most:
                    return ticks
    return dates[:1]
