"""The geometry of a curve, for a template to draw as SVG."""

from math import ceil, floor, log10
from typing import Any

from datajoust.results import Curve

LEFT, RIGHT, TOP, BOTTOM = 56, 544, 12, 236  # of the plotting area, in a view of 560 x 284


def _step(span: float) -> float:
    """A round distance that puts about five ticks on an axis."""
    magnitude = 10.0 ** floor(log10(span / 5))
    return next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= span / 6)


def lay_out_curve(curve: Curve) -> dict[str, Any]:
    values = [curve.start, *curve.values]
    extent = values if curve.target is None else [*values, curve.target]
    rise = _step(max(extent) - min(extent) or 0.1)
    low = floor(min(extent) / rise + 1e-9)
    high = max(ceil(max(extent) / rise - 1e-9), low + 1)
    steps = max(1, len(curve.values))

    def x(step: int) -> str:
        return f"{LEFT + (RIGHT - LEFT) * step / steps:.1f}"

    def y(value: float) -> str:
        return f"{BOTTOM - (BOTTOM - TOP) * (value / rise - low) / (high - low):.1f}"

    changes = (f"H{x(step)}V{y(values[step])}" for step in range(1, len(values)) if values[step] != values[step - 1])
    reached = curve.reached_at
    return {
        "area": {"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
        "path": f"M{LEFT},{y(curve.start)}{''.join(changes)}H{RIGHT}",
        "x_ticks": [(x(step), f"{step:,}") for step in range(0, steps + 1, max(1, int(_step(steps))))],
        "y_ticks": [(y(tick * rise), f"{round(tick * rise, 10):g}") for tick in range(low, high + 1)],
        "target": None if curve.target is None else y(curve.target),
        "reached": None if reached is None else {"x": x(reached), "y": y(values[reached])},
    }
