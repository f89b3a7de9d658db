"""Train a network on labelled raw rows, whatever they are, and predict with it."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.nn import functional

from datajoust.arrays import Floats, Ints, Labels, blocks
from datajoust.core.errors import InvalidChallenge, Problem
from datajoust.data.raw import Raw, form_of, medium_of
from datajoust.models import Prediction, Rows
from datajoust.models.context import Context
from datajoust.models.heads import head_for
from datajoust.models.networks.devices import mixed_precision, running, seeded
from datajoust.models.networks.loop import Trainer, adamw, by_content, diverged, fit_name

if TYPE_CHECKING:
    from datajoust.models.networks.supervised import SupervisedNetwork

_PREPARED_AT_ONCE = 256


class Architecture(ABC):
    """What differs between the networks."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def inputs(self, raw: Any) -> Any:
        """A compact tensor with an entry for each raw row. It is made once, for all steps and seeds."""

    def augmented(self, batch: Any, rng: np.random.Generator) -> Any:
        return batch

    @abstractmethod
    def network(self, example: Any, outputs: int) -> Any:
        """A new module, which takes a batch of inputs like this one."""

    def optimizer(self, network: Any) -> Any:
        return adamw(network.parameters(), self.model.rate, self.model.decay)


class _Fit:
    """One seed's network."""

    def __init__(self, data: _Data, outputs: int, seed: int, context: Context, device: Any) -> None:
        self._data, self._device, model = data, device, data.model
        with seeded(seed):
            self.network = data.architecture.network(data.inputs[:1], outputs).to(device)
        optimizers, name = [data.architecture.optimizer(self.network)], fit_name(model, seed, data.hash)
        self.trainer = Trainer(self.network, optimizers, model.steps, seed, name, context)

    def loss(self, rows: Ints, rng: np.random.Generator) -> Any:
        data, chosen = self._data, torch.from_numpy(rows)
        batch, targets = data.inputs[chosen].to(self._device), data.targets[chosen].to(self._device)
        outputs = self.network(data.architecture.augmented(batch, rng)).float()
        if data.loss == "cross_entropy":
            return functional.cross_entropy(outputs, targets, label_smoothing=data.model.smoothing)
        compute = functional.mse_loss if data.loss == "squared_error" else functional.binary_cross_entropy_with_logits
        return compute(outputs, targets)


class _Data:
    """The training rows, as the network takes them. `targets` are in that order already."""

    def __init__(
        self, model: SupervisedNetwork, raw: Raw, order: Ints, targets: Labels, loss: str, hashed: bytes
    ) -> None:
        self.model, self.architecture, self.loss, self.hash = model, model.architecture(), loss, hashed
        self.inputs, self.targets = self.prepared(raw, order), torch.from_numpy(targets)

    def prepared(self, raw: Raw, order: Ints) -> Any:
        if not self.model.takes(medium_of(raw)):
            raise InvalidChallenge(Problem("model", f"the fixed model cannot learn from {form_of(raw)}"))
        return torch.cat([self.architecture.inputs(raw[order[part]]) for part in blocks(len(order), _PREPARED_AT_ONCE)])


def _outputs(network: Any, inputs: Any, batch: int, device: Any) -> Floats:
    with torch.inference_mode(), mixed_precision(device):
        outputs = torch.cat([network.eval()(part.to(device)).float() for part in inputs.split(batch)])
    if not outputs.isfinite().all():
        raise diverged("in its last steps")
    return np.asarray(outputs.cpu().numpy())


def _contents(raw: Raw, labels: Labels) -> Iterator[bytes]:
    return (row.tobytes() + label.tobytes() for row, label in zip(raw, labels, strict=True))


def batches(count: int, size: int, seed: int) -> Callable[[int], Ints]:
    """The rows of any step, in passes that are each shuffled anew."""

    @lru_cache(maxsize=2)
    def shuffled(number: int) -> Ints:
        return np.random.default_rng([seed, number, 1]).permutation(count)

    def rows_of(step: int) -> Ints:
        passes, places = np.divmod(np.arange(step * size, (step + 1) * size), count)
        return np.concatenate([shuffled(one)[places[passes == one]] for one in np.unique(passes).tolist()])

    return rows_of


def _trained(data: _Data, outputs: int, seed: int, context: Context, device: Any) -> Any:
    fit, rows_of = _Fit(data, outputs, seed, context, device), batches(len(data.inputs), data.model.batch, seed)
    fit.trainer.run(lambda step, rng: fit.loss(rows_of(step), rng))
    return fit.network


def train(
    model: SupervisedNetwork, rows: Rows, labels: Labels, seeds: Sequence[int], context: Context
) -> Callable[[Rows, bool], Prediction]:
    order, hashed = by_content(_contents(raw := rows.raw(), labels))
    head, one_at_a_time = head_for(labels[order]), threading.Lock()
    with running(model, context) as device:
        data = _Data(model, raw, order, head.targets, head.loss, hashed)
        networks = [_trained(data, head.width, seed, context, device) for seed in seeds]

    def predict(test: Rows, with_scores: bool) -> Prediction:
        # The model's needs allow for one batch, and a tokenizer cannot be shared.
        with one_at_a_time, running(model, context):
            inputs = data.prepared(test.raw(), np.arange(len(test)))
            outputs = np.stack([_outputs(network, inputs, model.batch, device) for network in networks])
        return head.prediction(outputs, with_scores)

    return predict


class NetworkStepper:
    """Where the benchmark chooses the rows of each step."""

    def __init__(
        self, model: SupervisedNetwork, rows: Rows, labels: Ints, class_count: int, seed: int, context: Context
    ) -> None:
        self._context, raw = context, rows.raw()
        with running(model, context) as device:
            hashed = by_content(_contents(raw, labels))[1]
            self._data = _Data(model, raw, np.arange(len(rows)), labels, "cross_entropy", hashed)
            self._fit = _Fit(self._data, class_count, seed, context, device)

    def learn(self, rows: Ints) -> None:
        with running(self._data.model, self._context):
            self._fit.network.train()
            self._fit.trainer.step(lambda _, rng: self._fit.loss(rows, rng))

    def predict(self, test: Rows) -> Ints:
        with running(model := self._data.model, self._context) as device:
            inputs = self._data.prepared(test.raw(), np.arange(len(test)))
            return np.asarray(_outputs(self._fit.network, inputs, model.batch, device).argmax(axis=1))

    def checkpoint(self) -> bytes:
        return self._fit.trainer.checkpoint()

    def restore(self, checkpoint: bytes) -> bool:
        return self._fit.trainer.restore(checkpoint)
