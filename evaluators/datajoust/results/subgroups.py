"""The score of each subgroup of a task's test rows, such as a speaker's, and the table that shows them."""

from collections.abc import Callable, Mapping

from datajoust.results.details import Column, Record, Table

DETAIL = "subgroups"  # the table's key among a task's details. Whoever may not see the table gets no subgroups.


class Subgroup(Record):
    score: float
    rows: int
    interval: tuple[float, float] | None = None  # 95%, where the test rows were resampled


def subgroup_table(subgroups: Mapping[str, Subgroup], text_of: Callable[[float], str]) -> Table:
    columns = [
        Column(name="subgroup", title="Subgroup"),
        Column(name="rows", title="Test rows", decimals=0),
        Column(name="score", title="Score", is_figure=True),
    ]
    rows: list[dict[str, str | int | float]] = [
        {"subgroup": name, "rows": one.rows, "score": text_of(one.score)} for name, one in subgroups.items()
    ]
    if any(one.interval for one in subgroups.values()):
        columns.append(Column(name="interval", title="95% interval", is_figure=True))
        for row, one in zip(rows, subgroups.values(), strict=True):
            row["interval"] = " to\N{NO-BREAK SPACE}".join(map(text_of, one.interval or ()))
    return Table(title="By subgroup", columns=columns, rows=rows)
