from typing import Any

import numpy as np

from datajoust.benchmarks.creation.visible import VisibleTask


def augmented(task: VisibleTask, rng: np.random.Generator) -> list[tuple[Any, str]]:
    """The pool, filled up to the cap with slightly changed copies of its rows."""
    rows = task.within_cap(np.arange(len(task.labels)), rng)
    pairs = [(task.example(row), task.label_texts[row]) for row in rows]
    for row in np.resize(rows, task.cap - len(rows)).tolist():
        if task.medium == "table":
            changed = _crossed(
                task.example(row), task.example(rng.choice(rows[task.strata[rows] == task.strata[row]])), rng
            )
        else:
            changed = (_moved if task.medium == "images" else _respoken)(task.example(row), rng)
        pairs.append((changed, task.label_texts[row]))
    return pairs


def _moved(image: Any, rng: np.random.Generator) -> Any:
    from PIL.Image import Resampling

    shift = tuple(rng.uniform(-0.04, 0.04, 2) * image.size)
    return image.rotate(rng.uniform(-8, 8), Resampling.BILINEAR, translate=shift, fillcolor=image.getpixel((0, 0)))


def _respoken(samples: Any, rng: np.random.Generator) -> Any:
    """A little faster or slower, over faint noise."""
    changed = np.interp(np.arange(0, len(samples), rng.uniform(0.9, 1.1)), np.arange(len(samples)), samples)
    return changed + rng.normal(scale=rng.uniform(0, 0.002), size=len(changed))


def _crossed(one: dict[str, Any], other: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    """Each cell from either of two rows with like labels."""
    return {name: cell if rng.random() < 0.7 else other[name] for name, cell in one.items()}
