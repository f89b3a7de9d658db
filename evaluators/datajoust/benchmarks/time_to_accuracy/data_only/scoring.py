"""Feed a team's rows to the fixed trainer, and count the examples that it needs."""

import hashlib
import io
import json
import time
import zipfile
from collections.abc import Sequence

import numpy as np

from datajoust.arrays import blocks
from datajoust.benchmarks.selection.spec import SelectionTask, Subset
from datajoust.benchmarks.time_to_accuracy.data_only.progress import Progress
from datajoust.benchmarks.time_to_accuracy.data_only.spec import DataOnlySpec
from datajoust.core.errors import InvalidChallenge, Problem
from datajoust.data.rows import RowSet
from datajoust.metrics import Outcome
from datajoust.models import PREDICTION_BLOCK, Resumable, Rows, Stepper, StepwiseModel
from datajoust.models.context import Context
from datajoust.results import Split, TaskResult
from datajoust.scoring.subgroups import Subgroups
from datajoust.scoring.track import Track

NOT_INCREMENTAL = "this mode needs a model that learns batch by batch, such as softmax_sgd or convnet"


class _Training:
    """All seeds take each step together. At the end of its rows, the trainer starts on them again in the same order."""

    def __init__(self, track: Track[DataOnlySpec], task: SelectionTask, subset: Subset) -> None:
        if not isinstance(model := track.model, StepwiseModel):
            raise InvalidChallenge(Problem("model", NOT_INCREMENTAL))
        self._spec, self._chosen = track.spec, Rows.at(track.rows(task.pool), subset.rows)
        seeds = [*track.spec.seeds, *(track.spare_seeds if model.starts_at_random else [])]
        given = (self._chosen, subset.labels, len(task.classes), track.spec.steps)
        self.learners = [model.begin(*given, seed, track.context) for seed in seeds]
        self.examples = 0
        self.seconds = 0.0  # of training alone, for each seed

    def step(self) -> bool:
        """Whether the model is to be tested now."""
        spec, first = self._spec, self.examples
        self.examples = min(first + spec.batch, spec.max_examples)
        rows = np.arange(first, self.examples) % len(self._chosen)
        started = time.thread_time()  # Other work on the machine does not add to this.
        for learner in self.learners:
            learner.learn(rows)
        self.seconds += (time.thread_time() - started) / len(self.learners)
        return self.examples % (spec.batch * spec.check_every) == 0 or self.examples == spec.max_examples


class _Checkpoints:
    """One file for all seeds and the tests so far, since they must resume from the same step."""

    def __init__(self, context: Context, name: str, training: _Training, parts: list[Progress]) -> None:
        self._learners = [one for one in training.learners if isinstance(one, Resumable)]
        self._store = context.checkpoints if self._learners else None
        self._interval, self._saved_at = context.checkpoint_seconds, time.monotonic()
        self._name, self._training, self._parts = name, training, parts

    def save(self, *, is_last: bool) -> None:
        if not self._store or not (is_last or time.monotonic() - self._saved_at >= self._interval):
            return
        state = [self._training.examples, self._training.seconds, [part.state() for part in self._parts]]
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("state.json", json.dumps(state), zipfile.ZIP_DEFLATED)
            for number, learner in enumerate(self._learners):
                archive.writestr(str(number), learner.checkpoint())
        self._store.save(self._name, content.getvalue())
        self._saved_at = time.monotonic()

    def restore(self) -> None:
        if not (content := self._store and self._store.restore(self._name)):
            return
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
        except zipfile.BadZipFile:  # Starting again ends the same.
            return
        if not all(learner.restore(files[str(number)]) for number, learner in enumerate(self._learners)):
            raise ValueError("The checkpoint is of another network.")
        self._training.examples, self._training.seconds, states = json.loads(files["state.json"])
        for part, state in zip(self._parts, states, strict=True):
            part.restore(state)


def _outcomes(learners: list[Stepper], test: RowSet, classes: list[str]) -> list[Outcome]:
    rows, truth = Rows.of(test), test.labels(classes)
    parts = [rows[block] for block in blocks(len(test), PREDICTION_BLOCK)]
    return [Outcome(truth, np.concatenate(list(map(one.predict, parts))), len(classes)) for one in learners]


def score_task(
    track: Track[DataOnlySpec], task: SelectionTask, subset: Subset, splits: Sequence[Split]
) -> dict[Split, TaskResult]:
    spec = track.spec
    tests = {split: track.rows(files) for split, files in spec.scored_rows(task).items() if split in splits}
    subgroups = {split: Subgroups(track, task, test) for split, test in tests.items()}
    by_split = {
        split: [Progress(spec, subset, *part) for part in (subgroups[split].whole, *subgroups[split].parts)]
        for split in tests
    }
    training, all_parts = _Training(track, task, subset), [part for parts in by_split.values() for part in parts]
    name = hashlib.sha256(repr((task.name, *tests)).encode() + subset.rows.tobytes()).hexdigest()[:32]
    checkpoints = _Checkpoints(track.context, name, training, all_parts)

    def is_over() -> bool:
        return training.examples == spec.max_examples or all(part.is_over for part in all_parts)

    checkpoints.restore()
    while not is_over():
        if training.step():
            for split, parts in by_split.items():
                if unfinished := [part for part in parts if not part.is_over]:
                    outcomes = _outcomes(training.learners, tests[split], task.classes)
                    for part in unfinished:
                        part.follow(training.examples, training.seconds, outcomes)
        checkpoints.save(is_last=is_over())
    price = spec.hourly_price if track.hourly_price is None else track.hourly_price
    return {
        split: subgroups[split].added_to(whole.result(price), [part.result(price) for part in parts])
        for split, (whole, *parts) in by_split.items()
    }
