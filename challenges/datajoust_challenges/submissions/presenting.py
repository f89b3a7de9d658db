"""Results, laid out for templates. Nothing here knows a benchmark: only the kinds of detail it may return."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import Any

from datajoust.results import Bars, Detail, Matrix, Measure, Result, Table
from datajoust_challenges.submissions.charts import lay_out_curve

HEAT_LEVELS = 6
MAX_MATRIX_CLASSES = 40


def present(result: Result, measures: Sequence[Measure], task_order: Sequence[str]) -> dict[str, Any]:
    shown = [measure for measure in measures if measure.name in result.metrics]
    # PostgreSQL does not keep the order of a JSON object's keys.
    tasks = [(name, result.tasks[name]) for name in task_order if name in result.tasks]
    return {
        "result": result,
        "measures": shown,
        "figures": [(measure, result.metrics[measure.name]) for measure in shown],
        "details": _details(result.details),
        "tasks": [
            {
                "name": name,
                "figures": [measure.format(task.metrics[measure.name]) for measure in shown],
                "details": _details(task.details),
            }
            for name, task in tasks
        ],
    }


def _details(details: Mapping[str, Detail]) -> list[dict[str, Any]]:
    return [
        {"template": f"submissions/details/{detail.kind}.html", "detail": detail, **_LAYOUTS[detail.kind](detail)}
        for _, detail in sorted(details.items())
    ]


def _table(table: Table) -> dict[str, Any]:
    rows = [
        [
            (row[column.name], False) if column.decimals is None else (f"{row[column.name]:,.{column.decimals}f}", True)
            for column in table.columns
        ]
        for row in table.rows
    ]
    return {"rows": rows}


def _matrix(matrix: Matrix) -> dict[str, Any]:
    if len(matrix.labels) > MAX_MATRIX_CLASSES:
        return {"rows": []}
    rows = [
        (
            label,
            [(f"{count:,.1f}".removesuffix(".0"), ceil(HEAT_LEVELS * count / (sum(row) or 1))) for count in row],
        )
        for label, row in zip(matrix.labels, matrix.counts, strict=True)
    ]
    return {"rows": rows}


def _bars(bars: Bars) -> dict[str, Any]:
    rows = [
        (label, [(f"{series.fractions[row]:.1%}", series.texts[row]) for series in bars.series])
        for row, label in enumerate(bars.labels)
    ]
    return {"rows": rows}


_LAYOUTS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "table": _table,
    "matrix": _matrix,
    "curve": lay_out_curve,
    "bars": _bars,
    "sealed": lambda _: {},
}
