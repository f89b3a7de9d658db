"""Spoil the training rows, so that the fixed model fails on a few coherent groups of test rows."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from datajoust.arrays import Floats, Ints
from datajoust.benchmarks.slicing.spec import TOP, SlicingSpec, SlicingTask
from datajoust.core.compute import scoring_conditions
from datajoust.core.errors import Refused
from datajoust.data.rows import RowSet
from datajoust.data.tables.delimited import write_table
from datajoust.models import Rows
from datajoust.objectives.probabilities import as_probabilities
from datajoust.scoring.track import Track

KINDS = ("rare", "correlated", "mislabelled")
SHARE_OF_CLASS, FEWEST_ROWS = 0.2, TOP + 2
MARGIN = 0.3  # by which the model's error rate on a slice must exceed that on all rows
MOST_FITS = 12


@dataclass(frozen=True)
class Slice:
    members: Ints  # test rows
    dropped: Ints  # training rows
    mislabelled: Ints  # training rows, which get the rival's label
    rival: int


class Planter:
    def __init__(self, track: Track[SlicingSpec], task: SlicingTask, train: RowSet, rng: np.random.Generator) -> None:
        self.spec, self.task, self.rng, self.train, self.test = track.spec, task, rng, train, track.rows(task.test)
        self.labels, self.truth = train.labels(task.classes), self.test.labels(task.classes)
        self.training, self.testing = (np.asarray(rows.vectors, np.float32) for rows in (train, self.test))
        self.taught = np.unique(self.labels)

    def plant(self) -> tuple[dict[str, Slice], Floats]:
        """The slices on which the model does fail, and its probabilities. The others are drawn again."""
        kept: dict[str, Slice] = {}
        best: tuple[dict[str, Slice], Floats] = ({}, np.empty(0))
        for _ in range(MOST_FITS):
            slices = dict(kept)
            for kind in KINDS:
                if kind not in slices and (drawn := self._draw(kind, list(slices.values()))):
                    slices[kind] = drawn
            probabilities = self._probabilities(list(slices.values()))
            is_wrong = probabilities.argmax(axis=1) != self.truth
            least = is_wrong.mean() + MARGIN
            kept = {kind: one for kind, one in slices.items() if is_wrong[one.members].mean() > least}
            best = max(best, (kept, probabilities), key=lambda found: len(found[0]))
            if len(kept) == len(KINDS):
                break
        return best

    def _draw(self, kind: str, others: list[Slice]) -> Slice | None:
        """The rows of a class that lie farthest in one direction from its centre."""
        is_free = ~np.isin(np.arange(len(self.truth)), [row for one in others for row in one.members])
        counts = np.bincount(self.truth[is_free], minlength=len(self.task.classes))
        if not len(large := self.taught[counts[self.taught] >= 2 * FEWEST_ROWS]) or len(self.taught) < 2:
            return None
        unused = np.setdiff1d(large, [self.truth[one.members[0]] for one in others])
        label = self.rng.choice(unused if len(unused) else large)
        rows = np.flatnonzero(is_free & (self.truth == label))
        size, centre = max(FEWEST_ROWS, round(SHARE_OF_CLASS * len(rows))), self.testing[rows].mean(axis=0)
        members = self.rng.choice(rows, 1)
        for _ in range(3):  # From one row, the direction settles on a group of rows that are alike.
            direction = self.testing[members].mean(axis=0) - centre
            members = rows[np.argsort(-self.testing[rows] @ direction, kind="stable")[:size]]
        rivals, middle = self.taught[self.taught != label], self.testing[members].mean(axis=0)
        distances = [np.linalg.norm(self.training[self.labels == one].mean(axis=0) - middle) for one in rivals]
        rival = int(rivals[np.argmin(distances)])

        def farthest(of_class: int, share: float, side: int = 1) -> Ints:
            own = np.flatnonzero(self.labels == of_class)
            return own[np.argsort(-side * self.training[own] @ direction, kind="stable")[: int(share * len(own))]]

        share, none = size / len(rows), members[:0]
        if kind == "mislabelled":
            return Slice(members, none, farthest(label, share), rival)
        if kind == "rare":
            return Slice(members, farthest(label, 1.75 * share), none, rival)
        # In what is left of the two classes, the direction tells them apart.
        return Slice(members, np.append(farthest(label, 0.5), farthest(rival, 0.5, side=-1)), none, rival)

    def _probabilities(self, slices: list[Slice]) -> Floats:
        labels, rows = self.labels.copy(), np.arange(len(self.labels))
        for one in slices:
            labels[one.mislabelled], rows = one.rival, np.setdiff1d(rows, one.dropped)
        predict = self.spec.model.build().train(Rows.at(self.train, rows), labels[rows], self.spec.seeds)
        scores = np.mean(np.asarray(predict(Rows.of(self.test), True).scores), axis=0)
        probabilities = np.zeros((len(scores), len(self.task.classes)), np.float32)
        probabilities[:, np.unique(labels[rows])] = as_probabilities(scores)
        return probabilities


def planted_files(track: Track[SlicingSpec], rng: np.random.Generator) -> Iterator[tuple[str, bytes]]:
    for task in track.spec.tasks:
        # Made once: two models' predictions for the same rows would differ just where the slices are.
        if task.train and not (track.files.has(task.slices) or track.files.has(task.predictions)):
            with scoring_conditions():
                slices, probabilities = Planter(track, task, track.rows(task.train), rng).plant()
            if not slices:
                needs = f"a class with {2 * FEWEST_ROWS} test rows, and a model that gets most rows right"
                raise Refused(f"No slice could be planted in task {task.name}. It needs {needs}.")
            test = track.rows(task.test)
            lines = [(one, kind) for kind, found in slices.items() for one in test.ids(np.sort(found.members))]
            yield task.slices, write_table(["id", "slice"], lines)
            np.save(file := io.BytesIO(), probabilities)
            yield task.predictions, file.getvalue()
