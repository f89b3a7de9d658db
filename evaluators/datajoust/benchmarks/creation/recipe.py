"""From labelled rows to a creation challenge: a small pool to start from, and large test sets."""

from dataclasses import replace
from typing import Any

import numpy as np

from datajoust.benchmarks.creation.matches import shows_pixels
from datajoust.benchmarks.creation.reading import plain_embedder
from datajoust.benchmarks.creation.scoring import upload_rows
from datajoust.benchmarks.creation.spec import MAX_CAP, EmbedderSpec
from datajoust.benchmarks.creation.visible import table_of
from datajoust.benchmarks.selection.recipe import USES, PoolAssessor, SelectionRecipe
from datajoust.core.errors import Refused
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.prepare.embedders.networks import PretrainedEmbedder
from datajoust.prepare.embedders.standard import Pixels
from datajoust.prepare.noise import DEFAULT_RATE, Noise
from datajoust.prepare.options import Options
from datajoust.prepare.recipe import Recipe
from datajoust.prepare.writer import FolderWriter
from datajoust.results import TaskResult

POOL_PER_CLASS = 25
ROOM = 4  # the default cap, in pools
PRETRAINED_CAP = 1000  # which a worker without a GPU embeds in minutes

OVERVIEW = """\
The model is fixed, and the training set is up to you. Start from a small labelled pool, and clean it, add to it or
replace it with rows that you collected or generated.

We train the fixed model on what you upload, and measure it on rows that you never see.
"""

DATA_PAGE = """\
`pool` is there to start from, and `dev` to try ideas on. Each is a CSV file of ids and labels, and a NumPy file with
one vector for each row. The images or clips themselves are in a zip beside them, named for their ids; a table's own
columns are in `pool-table.csv`. The kit's `sample` folder holds the pool as a submission.
"""


class CreationAssessor(PoolAssessor):
    ceiling_title = "The whole pool, filled to the cap with held-out rows"

    def of_answer(self, answer: Any) -> TaskResult:
        """A baseline has only the pool to draw on, so the slow search for copies of test rows is spared."""
        return self.trained(upload_rows(self.track, answer), answer.labels)

    def ceiling(self) -> TaskResult:
        sets = [self.track.rows(files) for files in (self.task.pool, self.task.dev, self.task.private) if files]
        return self.trained(*self.clean_rows(sets, self.spec.cap))


class CreationRecipe(Recipe):
    goal = "Build the training set that teaches a fixed model the most."
    overview = OVERVIEW
    data_page = DATA_PAGE
    noise_note = SelectionRecipe.noise_note
    takes_cap = takes_raw = shuffles = needs_media = True
    assessor = CreationAssessor

    def write_track(self, writer: FolderWriter, dataset: Dataset, options: Options) -> dict[str, Any]:
        cap, noise = options.cap, options.noise
        if cap and cap > MAX_CAP:
            raise Refused(f"The cap of a creation track is at most {MAX_CAP:,}.")
        if documents := dataset.features.documents:  # Copies of hidden rows are found by their text too.
            dataset = replace(dataset, features=replace(dataset.features, raw=documents.__getitem__))
        # The pool and dev stay small, however many training rows the data has.
        dataset = dataset.with_few_shown(2 * POOL_PER_CLASS * dataset.class_count, writer.rng)
        embedder, share = dataset.features.embedder, min(0.2, POOL_PER_CLASS * dataset.class_count / len(dataset))
        shares = {"public": 0.5 - share, "private": 0.5 - share, "pool": share, "dev": share}
        splits = writer.encoded(dataset.split(shares, writer.rng), "pool")
        pool = splits["pool"]
        if noise:
            splits["pool"] = replace(pool, labels=noise.apply(pool.objective, pool.labels, pool.vectors, writer.rng))
        task: dict[str, Any] = {"name": dataset.name, "classes": list(pool.classes), "encoding": "data/encoding.json"}
        writer.path(task["encoding"]).write_text(pool.encoding.model_dump_json(), encoding="utf-8")
        task |= {name: writer.add_dataset(name, splits[name], use) for name, use in USES.items()}
        medium = embedder.medium if embedder and embedder.medium != "text" else "table"
        if medium == "images" and not shows_pixels(embedder):  # Copies are then found by the hidden rows' thumbnails.
            for name in ("public", "private"):
                task[name] |= writer.add_media(name, splits[name])
        if medium == "table":
            task["table"] = "data/pool-table.csv"
            pairs = zip(map(dataset.features.cells, pool.rows), splits["pool"].label_names, strict=True)
            writer.path(task["table"]).write_bytes(table_of(pool.encoding, list(pairs)))
        cap = cap or min(ROOM * len(pool), PRETRAINED_CAP if isinstance(embedder, PretrainedEmbedder) else MAX_CAP)
        track: dict[str, Any] = {"title": f"{cap:,} rows", "benchmark": "creation", "medium": medium}
        raw = dataset.features.raw and dataset.features.raw(pool.rows[:1])
        if embedder and not (isinstance(raw, np.ndarray) and embedder == plain_embedder(raw.shape[1:])):
            track["embedder"] = EmbedderSpec.of(embedder).model_dump(exclude_defaults=True)
        if depth := dataset.features.bit_depth:
            track["bit_depth"] = depth
        return track | {"model": "logistic_regression", "metric": "macro_f1", "cap": cap, "tasks": [task]}

    def write_example(self, writer: FolderWriter, title: str = "") -> None:
        digits = handwritten_digits(writer.rng, media=True, embedder=Pixels(side=8, colour=False))
        summary = "Build a better training set of handwritten digits than a small and partly mislabelled one."
        wrong = f"{DEFAULT_RATE:.0%} of the pool's labels were made wrong for this challenge. Those of `dev` are right."
        options = Options(noise=Noise(rate=DEFAULT_RATE))
        self.write_challenge(writer, digits, options, summary, f"{DIGITS_CREDIT}\n{wrong}", title)
