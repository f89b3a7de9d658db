"""The demo's challenge folders."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from datajoust.benchmarks.acquisition.recipe import AcquisitionRecipe
from datajoust.benchmarks.creation.recipe import CreationRecipe
from datajoust.benchmarks.debugging.recipe import DebuggingRecipe
from datajoust.benchmarks.prompting import example as prompting
from datajoust.benchmarks.slicing.recipe import SlicingRecipe
from datajoust.benchmarks.test_creation.recipe import TestCreationRecipe
from datajoust.benchmarks.time_to_accuracy.data_only import example as data_only
from datajoust.benchmarks.valuation.recipe import ValuationRecipe
from datajoust.models.networks.supervised import Convnet
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.writer import FolderWriter, new_folder
from datajoust_platform.demo import network, speech

# The data is public, so a secret seed would guard nothing, and a fixed one gives every demo the documented scores.
SEED = 1
_WITH_WRONG_LABELS = f"{DIGITS_CREDIT}\nThe wrong labels were put there for this challenge."
_DETECTOR_CONCEPTS = {"three": 3, "eight": 8, "nine": 9}
_DETECTOR_SHARES = {"pool": 0.5, "dev": 0.06, "public": 0.22, "private": 0.22}
_DETECTOR_CAP = 200

_DETECTOR_OVERVIEW = f"""\
You have a pool of handwritten digits **without labels**, and a fixed logistic regression that must learn
three detectors: one each for the digits 3, 8 and 9.

For each detector, choose up to {_DETECTOR_CAP} images from the pool and label them yourself: `1` for the digit,
`0` for anything else. A small labelled `dev` set shows what you are looking for.

Each detector is measured by its F1 on images that you never see. Your score is the mean of the three.
"""

_DETECTOR_DATA = f"""\
`pool.csv` lists the ids that you may choose, and `pool.npy` holds their images in the same order.
`dev.npy` holds the labelled examples, with a file of labels for each task.

```python
import numpy as np, pandas as pd

ids = pd.read_csv("pool.csv")["id"]
images = np.load("pool.npy")
```

{DIGITS_CREDIT}"""


def _digit_detectors(writer: FolderWriter) -> None:
    """Vision selection: the pool has no labels, and participants supply them."""
    splits = handwritten_digits(writer.rng, media=True).split(_DETECTOR_SHARES, writer.rng)
    pool = splits.pop("pool")
    pool_files = writer.add_rows("data/pool", pool.ids, None, pool.vectors) | writer.add_media("pool", pool)
    dev_media = writer.add_media("dev", splits["dev"])
    tasks = []
    for name, digit in _DETECTOR_CONCEPTS.items():
        task = {"name": name, "classes": ["0", "1"], "pool": pool_files}
        for split, rows in splits.items():
            labels = [str(int(label == digit)) for label in rows.labels]
            task[split] = {
                "rows": writer.add_table(f"data/{split}-{name}.csv", rows.ids, labels),
                "vectors": writer.add_vectors(f"data/{split}.npy", rows.vectors),
            } | (dev_media if split == "dev" else {})
        tasks.append(task)
    track = {"name": "detectors", "title": "Three detectors", "benchmark": "selection"}
    settings = {"model": "logistic_regression", "metric": "f1", "labels": "supplied", "cap": _DETECTOR_CAP}
    writer.describe(
        title="Digit detectors",
        summary="Find and label the handwritten digits that teach a fixed model to spot a 3, an 8 and a 9.",
        overview=_DETECTOR_OVERVIEW,
        data=_DETECTOR_DATA,
        tracks=[track | settings | {"tasks": tasks}],
    )


class _FourMarkets(AcquisitionRecipe):
    markets = {"practice": "dev", "north": "public", "south": "public", "west": "private"}


def _label_repair(writer: FolderWriter) -> None:
    summary = "Three in ten labels of these handwritten digits are wrong. Say which to check first."
    digits = handwritten_digits(writer.rng, media=True)
    DebuggingRecipe().write_challenge(writer, digits, Options(), summary, _WITH_WRONG_LABELS, "Label repair")


def _digit_market(writer: FolderWriter) -> None:
    summary = "Spend a budget on handwritten digits, from sellers whose labels you cannot fully trust."
    about = f"{DIGITS_CREDIT}\nThe sellers, their prices and their mistakes are made up."
    digits = handwritten_digits(writer.rng, media=True)
    _FourMarkets().write_challenge(writer, digits, Options(), summary, about, "Digit market")


def _example(recipe: Recipe, title: str, writer: FolderWriter, about: str = DIGITS_CREDIT) -> None:
    """As `datajoust init` writes it, with pictures to browse."""
    digits = handwritten_digits(writer.rng, media=True)
    recipe.write_challenge(writer, digits, recipe.example_options, recipe.example_summary, about, title)


CHALLENGES: dict[str, Callable[[FolderWriter], None]] = {
    "digit-detectors": _digit_detectors,
    "spoken-commands": speech.write,
    "label-repair": _label_repair,
    "digit-market": _digit_market,
    "digit-workshop": partial(CreationRecipe().write_example, title="Digit workshop"),
    "digit-blind-spots": partial(_example, SlicingRecipe(), "Digit blind spots"),
    "digit-sprint": partial(data_only.write_digits, title="Digit sprint", media=True),
    "digit-values": partial(_example, ValuationRecipe(), "Digit values", about=_WITH_WRONG_LABELS),
    "hard-digits": partial(_example, TestCreationRecipe(), "Hard digits"),
}
if not Convnet.why_unusable():
    CHALLENGES["digit-network"] = network.write
PROMPTING = "never-name-a-colour"  # only where there is a generator of text


def write_demo(name: str, parent: Path, generator: str | None = None) -> Path:
    with new_folder(parent / name, SEED) as writer:
        if name == PROMPTING and generator:  # One rating settles a pair, so that one person can try the whole flow.
            prompting.write_colours(writer, title="Never name a colour", generator=generator, ratings=1)
        else:
            CHALLENGES[name](writer)
    return parent / name
