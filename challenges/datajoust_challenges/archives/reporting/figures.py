"""A board's pictures as files that stand alone. Only a worker imports this, since Matplotlib is slow to load."""

import io
import warnings
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import cycle
from typing import Any

import matplotlib
from django.utils.text import slugify
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from datajoust.core.errors import printable
from datajoust.results.details import Axis, Plot, Series
from datajoust.results.html.plots import is_logarithmic
from datajoust_challenges.archives.reporting.boards import ResultTable

MOST_ROWS, _MOST_NAMED = 40, 8
_SETTINGS: Any = {
    "text.parse_math": False,  # A name with dollar signs stays text.
    "svg.fonttype": "none",
    "svg.hashsalt": "datajoust",
    "pdf.fonttype": 42,  # Many publishers refuse type 3.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
}
# The page's colours, after Okabe and Ito. Dashes and markers differ too, for print without colour.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#b85c93", "#b07a00", "#3d95c9", "#000000", "#7a6f00")
_DASHES, _MARKERS, _GREY = ("-", "--", ":", "-."), "os^D", "#6b7280"
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def picture_files(tables: Sequence[ResultTable]) -> dict[str, bytes]:
    """By name. For each split: the rows with their intervals, and all that the page of results draws."""
    files: dict[str, bytes] = {}
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The SVG has the text, whatever the font lacks.
        for number, (title, figure) in enumerate(_figures(tables), 1):
            for kind, metadata in _UNDATED.items():
                figure.savefig(content := io.BytesIO(), format=kind, metadata=metadata)
                files[f"{number}-{slugify(title)[:60] or 'picture'}.{kind}"] = content.getvalue()
    return files


def _figures(tables: Sequence[ResultTable]) -> Iterator[tuple[str, Figure]]:
    drawn: list[Plot] = []  # Some are the same on both splits.
    for table in (one for one in tables if not one.view.by):
        if figure := _intervals(table):
            yield f"{table.name} scores", figure
        for plot in table.pictures():
            if plot not in drawn and any(series.points for series in plot.series):
                drawn.append(plot)
                yield plot.title, _plot(plot)


def _intervals(table: ResultTable) -> Figure | None:
    measure = table.leaderboard.score_measure
    if not (rows := [row for row in table.rows if not measure.is_missed(row.score)][:MOST_ROWS]):
        return None
    axes = (figure := Figure((6.5, 1.1 + 0.22 * len(rows)))).add_subplot()
    for place, row in enumerate(rows):
        colour = _GREY if row.is_baseline else _COLOURS[0]
        if row.certainty and row.certainty.interval:
            axes.hlines(place, *row.certainty.interval, color=colour)
        axes.plot(row.score, place, "s" if row.is_baseline else "o", color=colour, markersize=4)
    names = [printable(table.team_of(row), 40) for row in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    has_intervals = any(row.certainty for row in rows)
    axes.set_xlabel(f"{measure.title}, {table.view.split}{', with 95% intervals' if has_intervals else ''}")
    shown = f": the best {len(rows)} of {len(table.rows):,} rows" if len(rows) < len(table.rows) else ""
    axes.set_title(printable(str(table.board), 60) + shown, loc="left")
    axes.grid(axis="x", alpha=0.3)
    return figure


def _plot(plot: Plot) -> Figure:
    axes = (figure := Figure((6.5, 4))).add_subplot()
    drawn = [series for series in plot.series if series.points]
    styles = zip(drawn, cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS))
    lines = [_draw(axes, plot, *style) for style in styles]
    for at, (axis, own) in enumerate(((plot.x, axes.xaxis), (plot.y, axes.yaxis))):
        own.set_label_text(printable(axis.title))
        if axis.scale == "time":
            own.set_major_locator(locator := AutoDateLocator(UTC, minticks=2))  # type: ignore[no-untyped-call]
            own.set_major_formatter(ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]
        elif is_logarithmic(axis, [point[at] for series in drawn for point in series.points]):
            (axes.set_yscale if at else axes.set_xscale)("log")
            own.set_major_formatter("{x:g}")  # Its own would be mathematics, which is turned off.
            own.set_minor_formatter("")
    axes.set_title(printable(plot.title, 80), loc="left")
    axes.grid(alpha=0.3)
    titles = [printable(series.title, 36) for series in drawn]
    figure.legend(lines, titles, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw(axes: Axes, plot: Plot, series: Series, colour: str, dashes: str, marker: str) -> Any:
    points = [(_placed(plot.x, x), _placed(plot.y, y)) for x, y in series.points]
    labelled = [number for number, label in enumerate(series.labels) if label]
    style: dict[str, Any] = {"color": _GREY, "linestyle": "--", "linewidth": 1}
    if not series.is_guide:
        style = {"color": colour, "linestyle": "" if series.joined == "apart" else dashes, "markersize": 4}
        style |= {"marker": marker, "markevery": labelled} if labelled else {}
    drawstyle = "steps-post" if series.joined == "steps" else "default"
    [line] = axes.plot(*zip(*points, strict=True), drawstyle=drawstyle, **style)
    for number in _with_room(plot, series, labelled) if series.names_points else []:
        name = printable(series.labels[number], 24)
        axes.annotate(name, points[number], (4, 4), textcoords="offset points", fontsize=7)
    return line


def _with_room(plot: Plot, series: Series, numbers: list[int]) -> list[int]:
    """The first points whose names do not run into each other."""
    across, up = zip(*(point for one in plot.series for point in one.points), strict=True)
    width, height = (max(across) - min(across)) / 5, (max(up) - min(up)) / 20
    named: list[int] = []
    for number in numbers:
        x, y = series.points[number]
        others = (series.points[one] for one in named)
        if len(named) < _MOST_NAMED and all(abs(x - a) > width or abs(y - b) > height for a, b in others):
            named.append(number)
    return named


def _placed(axis: Axis, value: float) -> Any:
    return datetime.fromtimestamp(value, UTC) if axis.scale == "time" else value
