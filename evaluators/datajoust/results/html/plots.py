"""A plot as SVG, with its legend and its table.

Charting libraries need scripts or inline styles, which the site's pages do without. Places are percentages, so that
a plot fills any width while its text keeps its size.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from html import escape
from itertools import pairwise
from math import ceil, floor, log10

from datajoust.results.details import Axis, Plot, Series
from datajoust.results.html.tables import cell, table

# Each has a colour and a dash of its own, and four markers take turns, so that colour is never the only sign.
STYLES = 8
_MARKERS = ("M-4,0a4,4 0 1,0 8,0a4,4 0 1,0 -8,0", "M-4,-4h8v8h-8z", "M0,-5l5,9h-10z", "M0,-5l5,5l-5,5l-5,-5z")
_WIDE = 30  # An axis that may be logarithmic is so only where its values differ by this factor.
_DAY = 86_400
_TIME_STEPS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, _DAY, 2 * _DAY)
_MOST_LABELLED = 8  # Other points, and those whose name has no room, have only their tooltips.


def is_logarithmic(axis: Axis, values: Sequence[float]) -> bool:
    return axis.scale == "log" and 0 < min(values) < max(values) / _WIDE


class _Scale:
    """Round ticks that take in all the values."""

    def __init__(self, axis: Axis, values: Sequence[float]) -> None:
        self._axis, self._is_log = axis, is_logarithmic(axis, values)
        low, high = (self._stretched(end(values)) for end in (min, max))
        self._step = self._round_step(high - low or (1 if axis.scale == "time" else abs(high) / 10 or 1))
        # In steps. A span of time is not rounded outwards, which would draw days that have not come.
        first, last = low / self._step, high / self._step
        is_exact = axis.scale == "time" and floor(last) > ceil(first)
        self._first = first if is_exact else floor(first + 1e-9)
        self._last = last if is_exact else max(ceil(last - 1e-9), self._first + 1)

    def _stretched(self, value: float) -> float:
        return log10(value) if self._is_log else value

    def _round_step(self, span: float) -> float:
        if self._is_log:
            return max(1, ceil(span / 4))
        if self._axis.scale == "time":
            return next((step for step in _TIME_STEPS if step >= span / 4), ceil(span / 4 / _DAY) * _DAY)
        magnitude = 10.0 ** floor(log10(span / 4))
        return next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= span / 5)

    def place(self, value: float) -> float:
        return 100 * (self._stretched(value) / self._step - self._first) / (self._last - self._first)

    def ticks(self) -> Iterator[tuple[float, str]]:
        for number in range(ceil(self._first), floor(self._last) + 1):
            value = 10.0 ** (number * self._step) if self._is_log else number * self._step
            yield self.place(value), self._tick_text(value)

    def _tick_text(self, value: float) -> str:
        if self._axis.scale != "time":
            size, unit = next((pair for pair in ((1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, ""))
            return f"{round(value / size, 12):g}{unit}"
        moment = datetime.fromtimestamp(value, UTC)
        if self._step >= _DAY or value % _DAY == 0:
            return f"{moment.day} {moment:%b}"
        return f"{moment:%H:%M}" if self._step >= 60 else f"{moment:%H:%M:%S}"


def _text(axis: Axis, value: float) -> str:
    if axis.scale == "time":
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M}"
    if axis.decimals is not None:
        return f"{value:,.{axis.decimals}f}"
    return f"{value:.3g}" if abs(value) < 1 else f"{value:,.2f}"


def draw_plot(plot: Plot) -> str:
    points = [point for series in plot.series for point in series.points]
    if not points:
        return '<p class="muted">There is nothing to draw yet.</p>'
    x, y = _Scale(plot.x, [point[0] for point in points]), _Scale(plot.y, [point[1] for point in points])
    labelled = (pair for series in plot.series for pair in zip(series.points, series.labels, strict=False))
    markers = [(x.place(across), 100 - y.place(up)) for (across, up), label in labelled if label]
    parts = [
        *(
            f'<line class="grid" x2="100%" y1="{100 - at:.2f}%" y2="{100 - at:.2f}%"/>'
            f'<text x="-8" y="{100 - at:.2f}%" dy=".35em" text-anchor="end">{text}</text>'
            for at, text in y.ticks()
        ),
        *(f'<text x="{at:.2f}%" y="100%" dy="1.5em" text-anchor="middle">{text}</text>' for at, text in x.ticks()),
        *(_series(plot, series, number, x, y, markers) for number, series in enumerate(plot.series)),
    ]
    legend = "".join(
        f'<li><svg aria-hidden="true" class="{_style(series, number)}">{_sample(series, number)}</svg>'
        f"{escape(series.title)}</li>"
        for number, series in enumerate(plot.series)
        if series.points
    )
    label = escape(f"{plot.title}: {plot.y.title} against {plot.x.title}. The table below has its figures.")
    return (
        f'<div class="plot"><p class="axis">{escape(plot.y.title)}</p>'
        f'<div class="area"><svg role="img" aria-label="{label}">{"".join(parts)}</svg></div>'
        f'<p class="axis across">{escape(plot.x.title)}</p><ul class="legend">{legend}</ul>'
        f'<details><summary>As a table</summary><div class="figures-table" tabindex="0">{_table(plot)}</div>'
        "</details></div>"
    )


def _style(series: Series, number: int) -> str:
    return "series guide" if series.is_guide else f"series style-{number % STYLES}"


def _marker(number: int) -> str:
    return f'<path class="marker" d="{_MARKERS[number % len(_MARKERS)]}"/>'


def _sample(series: Series, number: int) -> str:
    line = "" if series.joined == "apart" else '<path class="line" d="M0,7h26"/>'
    return line + (f'<svg x="13" y="7">{_marker(number)}</svg>' if any(series.labels) else "")


def _series(plot: Plot, series: Series, number: int, x: _Scale, y: _Scale, markers: list[tuple[float, float]]) -> str:
    places, parts = [(x.place(across), 100 - y.place(up)) for across, up in series.points], []
    if series.joined != "apart" and places:
        move = "H{:.2f}V{:.2f}" if series.joined == "steps" else "L{:.2f},{:.2f}"
        path = "M{:.2f},{:.2f}".format(*places[0]) + "".join(move.format(*b) for a, b in pairwise(places) if a != b)
        parts.append(
            f'<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="line" d="{path}">'
            f"<title>{escape(series.title)}</title></path></svg>"
        )
    named: list[tuple[float, float]] = []
    for (across, up), point, label in zip(places, series.points, series.labels, strict=False):
        if label:
            tip = f"{label}\n{plot.x.title}: {_text(plot.x, point[0])}\n{plot.y.title}: {_text(plot.y, point[1])}"
            side = 'x="-8" text-anchor="end"' if across > 60 else 'x="8"'
            is_clear = all(abs(across - other[0]) > 30 or abs(up - other[1]) > 7 for other in named)
            is_named = series.names_points and is_clear and len(named) < _MOST_LABELLED
            is_named = is_named and not _covers(label[:24], across, up, markers)
            named += [(across, up)] * is_named
            name = f'<text class="name" {side} y="-7">{escape(label[:24])}</text>' if is_named else ""
            parts.append(
                f'<svg x="{across:.2f}%" y="{up:.2f}%"><title>{escape(tip)}</title>{_marker(number)}{name}</svg>'
            )
    return f'<g class="{_style(series, number)}">{"".join(parts)}</g>'


def _covers(name: str, across: float, up: float, markers: list[tuple[float, float]]) -> bool:
    """On a phone, where a letter takes 3% of the width and a line 10% of the height."""
    side = -1 if across > 60 else 1
    return any(0 < side * (x - across) < 5 + 3 * len(name) and 1 < up - y < 10 for x, y in markers)


def _table(plot: Plot) -> str:
    head = [cell("Series", tag="th"), cell("Point", tag="th")]
    head += [cell(axis.title, "number", "th") for axis in (plot.x, plot.y)]
    body = (
        [cell(series.title), cell(label), cell(_text(plot.x, x), "number"), cell(_text(plot.y, y), "number")]
        for series in plot.series
        for (x, y), label in zip(series.points, series.labels or [""] * len(series.points), strict=True)
    )
    return table("compact", [head], body)
