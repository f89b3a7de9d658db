"""A curve as SVG."""

from html import escape
from math import ceil, floor, log10

from datajoust.results import Curve

LEFT, RIGHT, TOP, BOTTOM = 56, 544, 12, 236  # of the plotting area, in a view of 560 x 284


def _step(span: float) -> float:
    """A round distance that puts about five ticks on an axis."""
    magnitude = 10.0 ** floor(log10(span / 5))
    return next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= span / 6)


def draw_curve(curve: Curve) -> str:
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

    parts, note = [], ""
    for tick in (number * rise for number in range(low, high + 1)):
        parts.append(f'<path class="grid" d="M{LEFT},{y(tick)}H{RIGHT}"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{y(tick)}" dy=".35em" text-anchor="end">{round(tick, 10):g}</text>')
    for step in range(0, steps + 1, max(1, int(_step(steps)))):
        parts.append(f'<text x="{x(step)}" y="{BOTTOM + 18}" text-anchor="middle">{step:,}</text>')
    parts.append(f'<text x="300" y="278" text-anchor="middle">{escape(curve.step_title)}</text>')
    parts.append(
        f'<text transform="translate(11 124) rotate(-90)" text-anchor="middle">{escape(curve.value_title)}</text>'
    )
    changes = (f"H{x(step)}V{y(values[step])}" for step in range(1, len(values)) if values[step] != values[step - 1])
    parts.append(f'<path class="line" d="M{LEFT},{y(curve.start)}{"".join(changes)}H{RIGHT}"/>')
    if curve.target is not None and (reached := curve.reached_at) is not None:
        parts.append(
            f'<path class="target" d="M{LEFT},{y(curve.target)}H{RIGHT}M{x(reached)},{y(values[reached])}V{BOTTOM}"/>'
        )
        parts.append(f'<circle cx="{x(reached)}" cy="{y(values[reached])}" r="5"/>')
        note = f'<p class="muted">The target of {curve.target:.3f} is reached at {reached:,} of {steps:,}.</p>'
    label = f"{escape(curve.value_title)} goes from {curve.start:.3f} to {values[-1]:.3f}."
    return f'<svg class="chart" viewBox="0 0 560 284" role="img" aria-label="{label}">{"".join(parts)}</svg>{note}'
