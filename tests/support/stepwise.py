"""A plug-in model that learns step by step and needs no PyTorch. Tests also install this file as a plug-in."""

import hashlib
import io
import os
import time
from pathlib import Path

import numpy as np

from datajoust.core.errors import Problem, Rejected
from datajoust.models import FixedModel, Prediction
from datajoust.models.context import NO_CONTEXT, Needs, TrainingStep


class Stepwise(FixedModel):
    title = "Stepwise"
    fewest_runs = 1

    steps: int = 100
    device: str = "cpu"
    memory_mb: int = 0
    seconds: float = 1000

    @property
    def needs(self):
        return Needs(self.device, self.memory_mb, self.seconds)

    def train(self, rows, labels, seeds, context=NO_CONTEXT):
        classes, numbers = np.unique(labels, return_inverse=True)
        runs = [self._fit(rows.vectors, np.eye(len(classes))[numbers], seed, context) for seed in seeds]
        return lambda test, _: Prediction(np.stack([classes[(test.vectors @ one).argmax(axis=1)] for one in runs]))

    def _fit(self, vectors, targets, seed, context):
        name = hashlib.sha256(vectors.tobytes() + targets.tobytes() + bytes([seed])).hexdigest()[:16]
        done, weights = 0, np.zeros((vectors.shape[1], targets.shape[1]))
        if context.checkpoints and (saved := context.checkpoints.restore(name)):
            with np.load(io.BytesIO(saved)) as arrays:
                done, weights = int(arrays["step"]), arrays["weights"]
        for step in range(done + 1, self.steps + 1):
            batch = np.random.default_rng([seed, step]).integers(len(vectors), size=4)
            errors = vectors[batch] @ weights - targets[batch]
            weights = weights - 0.005 * vectors[batch].T @ errors
            if context.checkpoints and (step % 20 == 0 or step == self.steps):
                np.savez(file := io.BytesIO(), step=step, weights=weights)
                context.checkpoints.save(name, file.getvalue())
            context.report(progress := TrainingStep(name, step, self.steps, float((errors**2).mean())))
            after_step(progress, context)
        return weights


def after_step(progress, context):
    """In a worker's evaluation: note the step, and stay at step 50 for as long as the gate is there."""
    if (gate := os.environ.get("STEPWISE_GATE")) and context.checkpoints:
        with Path(f"{gate}.steps").open("a") as file:
            print(os.getpid(), progress.step, os.environ.get("CUDA_VISIBLE_DEVICES") or "none", file=file)
        while progress.step == 50 and Path(gate).exists():
            time.sleep(0.1)
            context.report(progress)


def diverge(*_):
    raise Rejected(Problem("diverged", "the loss is not a number"))
