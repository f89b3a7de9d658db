"""What a result shows beside its figures: tables, matrices, curves, plots and bars."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class _Detail(Record):
    title: str
    caption: str = ""
    # Would give away a hidden task's truth, so the site shows it only once the round has ended.
    sealed: bool = False
    # For organizers alone, and present only where there is something to tell them. Participants never learn of it.
    confidential: bool = False


class Column(Record):
    name: str
    title: str
    decimals: int | None = None  # None for a column of text
    is_figure: bool = False  # Its text is aligned as numbers are.


class Table(_Detail):
    kind: Literal["table"] = "table"
    columns: list[Column]
    rows: list[dict[str, str | int | float]]


class Matrix(_Detail):
    """`counts[i][j]` is how many rows of class `labels[i]` were predicted as `labels[j]`."""

    kind: Literal["matrix"] = "matrix"
    labels: list[str]
    counts: list[list[float]]


class Axis(Record):
    title: str
    decimals: int | None = None  # None keeps the digits that matter
    scale: Literal["linear", "log", "time"] = "linear"  # Log, if the values spread widely. Time: seconds since 1970.


class Series(Record):
    title: str
    points: list[tuple[float, float]]
    labels: list[str] = []  # One for each point, or none. A point with a label gets a marker and a tooltip.
    joined: Literal["line", "steps", "apart"] = "line"
    names_points: bool = False  # Write the labels beside the first points, as far as there is room.
    is_guide: bool = False  # such as a target


class Plot(_Detail):
    """A leaderboard and a comparison draw the first series of several results over one another."""

    kind: Literal["plot"] = "plot"
    x: Axis
    y: Axis
    series: list[Series]


class Curve(_Detail):
    """`start` is the value before any step, and `values[k - 1]` the value after step k."""

    kind: Literal["curve"] = "curve"
    step_title: str
    value_title: str
    start: float
    values: list[float]
    target: float | None = None
    reached_at: int | None = None

    def as_plot(self) -> Plot:
        values, last = [self.start, *self.values], len(self.values)
        steps = [k for k in range(last + 1) if k in (0, last, self.reached_at) or values[k] != values[k - 1]]
        labels = ["The target is reached" if step == self.reached_at else "" for step in steps]
        series = [Series(title=self.value_title, points=[(k, values[k]) for k in steps], labels=labels, joined="steps")]
        if self.target is not None:
            series.append(Series(title="Target", points=[(0, self.target), (last, self.target)], is_guide=True))
        x, y = Axis(title=self.step_title, decimals=0), Axis(title=self.value_title, decimals=3)
        return Plot(title=self.title, caption=self.caption, x=x, y=y, series=series)


class BarSeries(Record):
    title: str
    fractions: list[float]  # each bar's length, from 0 to 1
    texts: list[str]


class Bars(_Detail):
    kind: Literal["bars"] = "bars"
    label_title: str
    labels: list[str]
    series: list[BarSeries]


class Sealed(_Detail):
    kind: Literal["sealed"] = "sealed"


Detail = Annotated[Table | Matrix | Curve | Plot | Bars | Sealed, Field(discriminator="kind")]
