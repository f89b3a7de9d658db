"""How a labelled dataset becomes a track of each benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from datajoust.benchmarks.acquisition import building as acquisition
from datajoust.benchmarks.creation import building as creation
from datajoust.benchmarks.debugging import building as debugging
from datajoust.benchmarks.selection import building as selection
from datajoust.benchmarks.whole_tasks import TASK_SPLITS
from datajoust.errors import Refused, quoted, suggestion
from datajoust.folder.writing import FolderWriter
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.noise import DEFAULT_RATE, Noise


@dataclass(frozen=True)
class Recipe:
    goal: str
    overview: str
    data_page: str
    rows_per_class: int  # the fewest that give every set of rows one of each class
    write_track: Callable[[FolderWriter, Dataset], dict[str, Any]]


def find_recipe(benchmark: str, task_name: str, *, cap: int | None, noise: Noise | None) -> Recipe:
    recipes = {
        "selection": Recipe(
            "Choose the few rows that teach a fixed model the most.",
            selection.OVERVIEW,
            selection.DATA_PAGE,
            len(selection.SHARES),
            partial(selection.write_track, task_name=task_name, cap=cap),
        ),
        "debugging": Recipe(
            "Some labels are wrong. Say which to check first.",
            debugging.OVERVIEW,
            debugging.DATA_PAGE,
            len(TASK_SPLITS) * 4,
            partial(debugging.write_track, noise=noise or Noise(rate=DEFAULT_RATE)),
        ),
        "acquisition": Recipe(
            "Spend a budget on sellers of uneven quality.",
            acquisition.OVERVIEW,
            acquisition.DATA_PAGE,
            len(TASK_SPLITS) * (len(acquisition.SHARES) + 1),
            acquisition.write_track,
        ),
        "creation": Recipe(
            "Build the training set that teaches a fixed model the most.",
            creation.OVERVIEW,
            creation.DATA_PAGE,
            len(selection.SHARES),
            partial(creation.write_track, task_name=task_name, cap=cap),
        ),
    }
    if (name := benchmark.casefold()) not in recipes:
        raise Refused(f"A challenge cannot be prepared for {quoted(benchmark)}; {suggestion(benchmark, recipes)}")
    if (cap and name not in ("selection", "creation")) or (noise and name != "debugging"):
        raise Refused(f"A cap is for selection and creation, noise is for debugging, and this is for {name}.")
    return recipes[name]
