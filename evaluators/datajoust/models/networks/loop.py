"""The one training loop. A step depends only on the weights, the optimizers' state, the seed and its number.

So a fit that resumes from a checkpoint ends with the same bits as one that was never stopped.
"""

import hashlib
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError

from datajoust.arrays import Ints
from datajoust.core.errors import Problem, Rejected
from datajoust.models.context import Context, TrainingStep
from datajoust.models.networks import NetworkModel
from datajoust.models.networks.devices import mixed_precision

# From a step's number, counted from 0, and that step's own generator, to the loss of a batch.
Loss = Callable[[int, np.random.Generator], Any]
HIGHEST_LOSS = 1000  # A guess costs about 10 at most.
_GPU_REPORT_STEPS = 20  # Reading a loss makes the CPU wait for the GPU.


def by_content(rows: Iterable[bytes]) -> tuple[Ints, bytes]:
    """An order of these rows, and a hash of them all. Neither depends on the order in which they came."""
    digests = np.array([hashlib.sha256(row).digest() for row in rows], dtype="S32")
    order = np.argsort(digests, kind="stable")
    return order, hashlib.sha256(digests[order].tobytes()).digest()


def fit_name(model: NetworkModel, seed: int, data_hash: bytes) -> str:
    """It covers all that decides a fit, so no checkpoint is ever restored into another."""
    return hashlib.sha256(repr((model, seed, data_hash)).encode()).hexdigest()[:32]


def up_then_down(progress: float) -> float:
    """The share of the highest learning rate, where this share of the steps is done."""
    return min(progress / 0.2, (1 - progress) / 0.8)


def adamw(parameters: Iterable[Any], rate: float, decay: float) -> Any:
    """Biases and the scales of normalisation do not decay."""
    trained = [one for one in parameters if one.requires_grad]
    matrices, others = [one for one in trained if one.ndim > 1], [one for one in trained if one.ndim <= 1]
    groups = [{"params": matrices}, {"params": others, "weight_decay": 0}]
    return torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), weight_decay=decay, fused=True)


def diverged(when: str) -> Rejected:
    message = f"training diverged {when}, so there is no score; if other data does that too, tell the organizers"
    return Rejected(Problem("diverged", message))


@dataclass
class Trainer:
    """Use it inside `devices.running`. The network is on its device, and draws no random numbers of its own."""

    network: Any
    optimizers: Sequence[Any]  # each made with its highest learning rate; their state is tensors alone
    steps: int
    seed: int
    name: str  # from `fit_name`
    context: Context
    schedule: Callable[[float], float] = up_then_down
    longest_gradient: float | None = None  # Longer ones are shortened.
    done: int = 0

    def __post_init__(self) -> None:
        self._trained = {name: one for name, one in self.network.named_parameters() if one.requires_grad}
        self._device = next(self.network.parameters()).device
        self._rates = [group["lr"] for group in self._groups()]
        self._losses: list[Any] = []  # since the last report

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]

    def run(self, loss: Loss) -> None:
        """All the steps that its checkpoint, if there is one, has not taken."""
        store, saved_at = self.context.checkpoints, time.monotonic()
        if store and (content := store.restore(self.name)):
            self.restore(content)
        while self.done < self.steps:
            self.step(loss)
            is_due = self.done == self.steps or time.monotonic() - saved_at >= self.context.checkpoint_seconds
            if store and is_due:
                store.save(self.name, self.checkpoint())
                saved_at = time.monotonic()

    def step(self, loss: Loss) -> None:
        share = self.schedule((self.done + 0.5) / self.steps)
        for group, rate in zip(self._groups(), self._rates, strict=True):
            group["lr"] = rate * share
        with mixed_precision(self._device):
            value = loss(self.done, np.random.default_rng([self.seed, self.done]))
        value.backward()
        if self.longest_gradient:
            torch.nn.utils.clip_grad_norm_(self._trained.values(), self.longest_gradient, foreach=True)
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        self.done += 1
        self._losses.append(value.detach())
        if self._device.type == "cpu" or self.done % _GPU_REPORT_STEPS == 0 or self.done == self.steps:
            self._report()

    def _report(self) -> None:
        mean, self._losses = float(torch.stack(self._losses).float().mean()), []
        is_broken = self.done == self.steps and not all(one.isfinite().all() for one in self._trained.values())
        if is_broken or not math.isfinite(mean) or mean > HIGHEST_LOSS:
            raise diverged(f"at step {self.done:,} of {self.steps:,}")
        self.context.report(TrainingStep(self.name, self.done, self.steps, mean))

    def _weights(self) -> dict[str, Any]:
        """All that training changes, which for LoRA is a small part of the network."""
        return {f"network/{name}": one for name, one in (self._trained | dict(self.network.named_buffers())).items()}

    def checkpoint(self) -> bytes:
        tensors = self._weights() | {"done": torch.tensor(self.done)}
        for number, optimizer in enumerate(self.optimizers if self.done < self.steps else ()):
            for position, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}/{position}/{key}": value for key, value in state.items()}
        copy = {"memory_format": torch.contiguous_format, "copy": True}
        return bytes(safetensors.torch.save({key: one.detach().to("cpu", **copy) for key, one in tensors.items()}))

    def restore(self, content: bytes) -> bool:
        """A damaged checkpoint is passed over: starting again ends the same."""
        try:
            tensors, weights = safetensors.torch.load(content), self._weights()
        except SafetensorError:
            return False
        if "done" not in tensors or any(
            key not in tensors or tensors[key].shape != weights[key].shape for key in weights
        ):
            return False
        with torch.no_grad():
            for key, weight in weights.items():
                weight.copy_(tensors.pop(key))
        self.done = int(tensors.pop("done"))
        for number, optimizer in enumerate(self.optimizers):
            _restore_optimizer(optimizer, f"{number}/", tensors)
        return True


def _restore_optimizer(optimizer: Any, prefix: str, tensors: dict[str, Any]) -> None:
    parameters = [one for group in optimizer.param_groups for one in group["params"]]
    states: dict[int, dict[str, Any]] = {}
    for name, value in tensors.items():
        if name.startswith(prefix):
            _, position, key = name.split("/")
            # A fused step walks through a parameter and its state together, so both need the same layout.
            like = parameters[int(position)]
            state = torch.empty_like(like).copy_(value) if value.shape == like.shape else value
            states.setdefault(int(position), {})[key] = state
    optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
