"""A board's pictures as files that stand alone. Only a worker imports this, since Matplotlib is slow to load."""

import io
import warnings
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from django.utils.text import slugify
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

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
_CORNERS: dict[tuple[int, int], Any] = {
    (x, y): {"ha": "left" if x > 0 else "right", "va": "bottom" if y > 0 else "top"} for y in (4, -4) for x in (4, -4)
}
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
    _name_points(figure, axes, plot)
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
    return line


def _name_points(figure: Figure, axes: Axes, plot: Plot) -> None:
    """A name takes the first corner of its marker where no other marker is nearer and no name lies, or is left out."""
    figure.draw_without_rendering()  # Only now do the points have their places.
    points = [
        (label, (_placed(plot.x, x), _placed(plot.y, y)), series.names_points)
        for series in plot.series
        for (x, y), label in zip(series.points, series.labels, strict=False)
        if label
    ]
    as_number: Any = axes.convert_xunits  # of a date
    markers = np.array([axes.transData.transform((as_number(x), y)) for _, (x, y), _ in points])
    taken: list[Bbox] = []
    for label, place in [(label, place) for label, place, is_named in points if is_named][:MOST_ROWS]:
        for offset, corner in _CORNERS.items() if len(taken) < _MOST_NAMED else ():
            name = axes.annotate(printable(label, 24), place, offset, textcoords="offset points", fontsize=7, **corner)
            box = name.get_window_extent()
            nearest = np.linalg.norm(markers - markers.clip(box.min, box.max), axis=1).min() * 72 / figure.dpi
            is_inside = axes.bbox.padded(6).count_contains(box.corners()) == 4
            if is_inside and nearest > 0.99 * np.hypot(*offset) and not box.count_overlaps(taken):
                name.set_in_layout(False)
                taken.append(box.padded(3))
                break
            name.remove()


def _placed(axis: Axis, value: float) -> Any:
    return datetime.fromtimestamp(value, UTC) if axis.scale == "time" else value
