"""Several results' curves over one another."""

from collections.abc import Mapping

from datajoust.results import Result
from datajoust.results.details import Curve, Plot, Series


def overlaid(results: Mapping[str, Result]) -> list[Plot]:
    """For each curve or plot that these results hold: the first series of each result, by its name."""
    alike: dict[tuple[str, ...], dict[str, Plot]] = {}
    for name, result in results.items():
        for task in ("", *sorted(result.tasks)):
            for key, detail in (result.tasks[task] if task else result).details.items():
                plot = detail.as_plot() if isinstance(detail, Curve) else detail
                if isinstance(plot, Plot):
                    title = f"{plot.title}: {task}" if task and len(result.tasks) > 1 else plot.title
                    alike.setdefault((task, key, plot.x.scale, plot.y.scale), {})[name] = plot.model_copy(
                        update={"title": title}
                    )
    return [_together(plots) for plots in alike.values()]


def _together(plots: Mapping[str, Plot]) -> Plot:
    first = next(iter(plots.values()))
    own = [one.model_copy(update={"title": name}) for name, plot in plots.items() for one in plot.series[:1]]
    series, axis = [*own, *(one for one in first.series if one.is_guide)], first.x
    ends = [one.points[-1][0] for one in own if one.points]
    if ends and 0 < min(ends) < max(ends) / 10:  # On a plain axis, the slowest would squeeze the others into a line.
        start = min(x for one in own for x, _ in one.points if x > 0)
        series, axis = [_without_zero(one, start) for one in series], axis.model_copy(update={"scale": "log"})
    return first.model_copy(update={"caption": "", "x": axis, "series": series})


def _without_zero(series: Series, start: float) -> Series:
    if series.is_guide:
        return series.model_copy(update={"points": [(max(x, start), y) for x, y in series.points]})
    first = sum(x <= 0 for x, _ in series.points)
    return series.model_copy(update={"points": series.points[first:], "labels": series.labels[first:]})
