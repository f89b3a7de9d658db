"""The networks that learn labels from raw rows: their parameters and presets."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from datajoust.arrays import Ints, Labels
from datajoust.data.media.clips import RATE
from datajoust.data.pretrained import DEFAULTS, Name, Revision, pinned_parameters
from datajoust.data.raw import Medium, Shape
from datajoust.models import Prediction, Rows, Stepper, StepwiseModel
from datajoust.models.context import NO_CONTEXT, Context, Needs
from datajoust.models.networks import HOP, NetworkModel

if TYPE_CHECKING:  # which needs PyTorch
    from datajoust.models.networks.fitting import Architecture

_ON_GPU = {"device": "gpu", "batch": 256}
Side = Annotated[int, Field(ge=4, le=512)]
Seconds = Annotated[float, Field(ge=0.25, le=30)]


class SupervisedNetwork(NetworkModel, StepwiseModel):
    objectives = ("classification", "multilabel", "regression")

    decay: float = Field(default=0.1, ge=0, le=10)  # AdamW's weight decay.
    smoothing: float = Field(default=0.1, ge=0, lt=1)  # Label smoothing, in classification.

    @abstractmethod
    def architecture(self) -> "Architecture": ...

    def train(
        self, rows: Rows, labels: Labels, seeds: Sequence[int], context: Context = NO_CONTEXT
    ) -> Callable[[Rows, bool], Prediction]:
        from datajoust.models.networks.fitting import train

        return train(self, rows, labels, seeds, context)

    def begin(self, rows: Rows, labels: Ints, class_count: int, steps: int, seed: int, context: Context) -> Stepper:
        from datajoust.models.networks.fitting import NetworkStepper

        return NetworkStepper(self.model_copy(update={"steps": steps}), rows, labels, class_count, seed, context)

    def needs_for(self, steps: int, batch: int) -> Needs:
        return self.model_copy(update={"steps": steps, "batch": batch}).needs


class ResidualModel(SupervisedNetwork):
    """Three stages, each of which halves the size. The last two double the channels, and have residual blocks."""

    width: int = Field(default=16, ge=2, le=512)  # Channels in the first stage.
    depth: int = Field(default=1, ge=0, le=16)  # Residual blocks in each later stage.

    def _cost(self, places: float, channels: int, taps: int, shrinking: int) -> tuple[float, float]:
        """`places` is the size of the input, which each stage divides by `shrinking`."""
        products = values = 0.0
        for stage in range(3):
            width, convolutions = self.width * 2**stage, 2 * self.depth * bool(stage)
            products += taps * width * places * (channels + convolutions * width / shrinking)
            values += width * places * (2 + 4 * convolutions / shrinking)
            places, channels = places / shrinking, width
        return 6 * products * self.batch, 8 * values * self.batch


class Convnet(ResidualModel):
    title = "Convolutional network"
    inputs = ("images",)
    presets = {
        "tiny": {},  # It moves no image: that hides much of the harm of wrong labels, and so what teams can gain.
        "small": _ON_GPU | {"width": 64, "steps": 4000, "rate": 0.004, "shift": 0.06},
        "medium": _ON_GPU | {"width": 128, "depth": 2, "side": 64, "steps": 20_000, "rate": 0.002, "shift": 0.06},
    }

    steps: int = Field(default=400, ge=1, le=10**8)  # Training steps. More rows buy no more of them.
    batch: int = Field(default=64, ge=2, le=65_536)  # Images in each step.
    rate: float = Field(default=0.01, gt=0)  # The highest learning rate.
    side: Side = 32  # Images are resized to a square of this many pixels a side.
    shift: float = Field(default=0, ge=0, le=0.5)  # Training moves each image by up to this share of its side.
    mirror: bool = False  # Whether training mirrors half of the images. That would spoil digits or letters.

    def architecture(self) -> "Architecture":
        from datajoust.models.networks.residual import OnPixels

        return OnPixels(self)

    def suited_to(self, shape: Shape) -> tuple[Self, Shape]:
        side = max(4, min(self.side, shape[0]))
        return self.model_copy(update={"side": side}), (side, side, shape[2])

    def step_cost(self) -> tuple[float, float]:
        return self._cost(self.side**2, 3, taps=9, shrinking=4)


class KeywordNet(ResidualModel):
    title = "Keyword network"
    inputs = ("audio",)
    requirements = (*NetworkModel.requirements, "torchaudio")
    presets = {
        "tiny": {},
        "small": _ON_GPU | {"width": 64, "depth": 2, "mels": 64, "steps": 6000, "rate": 0.004},
        "medium": _ON_GPU | {"width": 128, "depth": 4, "mels": 80, "steps": 30_000, "rate": 0.002},
    }

    steps: int = Field(default=500, ge=1, le=10**8)  # Training steps. More rows buy no more of them.
    batch: int = Field(default=64, ge=2, le=65_536)  # Recordings in each step.
    rate: float = Field(default=0.01, gt=0)  # The highest learning rate.
    width: int = Field(default=24, ge=2, le=512)  # Channels in the first stage.
    seconds: Seconds = 1  # Recordings are padded to this length, or cut to their loudest part.
    mels: int = Field(default=40, ge=8, le=80)  # Mel bands.
    shift: float = Field(default=0.1, ge=0, le=0.5)  # Training moves and stretches each by up to this share.

    def architecture(self) -> "Architecture":
        from datajoust.models.networks.residual import OnLogMels

        return OnLogMels(self)

    def suited_to(self, shape: Shape) -> tuple[Self, Shape]:
        return self.model_copy(update={"seconds": shape[0] / RATE}), shape

    def step_cost(self) -> tuple[float, float]:
        return self._cost(self.seconds * RATE / HOP, self.mels, taps=5, shrinking=2)


class Finetune(SupervisedNetwork):
    title = "Fine-tuned network"
    inputs = ("images", "audio", "text")
    requirements = (*NetworkModel.requirements, "pillow", "transformers")
    presets = {
        "tiny": {},
        "small": {"device": "gpu", "steps": 1000, "batch": 32, "rate": 0.0005, "side": 224, "tokens": 256},
        "medium": {"device": "gpu", "steps": 5000, "batch": 64, "rate": 0.00005, "side": 224, "tokens": 512, "lora": 0},
    }

    medium: Medium  # What the pretrained model takes.
    pretrained: Name  # A hub name or a folder, which the operator must allow.
    revision: Revision  # Its commit, or the hash of its folder. `prepare` writes it.
    million_weights: float = Field(default=25, gt=0)  # Its size, which only decides the estimate of time and memory.
    lora: int = Field(default=8, ge=0, le=256)  # The rank of LoRA. With 0, the whole network is tuned.
    steps: int = Field(default=60, ge=1, le=10**8)  # Training steps. More rows buy no more of them.
    batch: int = Field(default=16, ge=2, le=65_536)  # Rows in each step.
    rate: float = Field(default=0.001, gt=0)  # The highest learning rate. Tuning it whole needs about 0.00005.
    head_rate: float = Field(default=0.01, gt=0)  # The same, for the new last layer.
    side: Side = 56  # Images are resized to a square of this many pixels a side.
    seconds: Seconds = 1  # Recordings are padded to this length, or cut to their loudest part.
    tokens: int = Field(default=64, ge=4, le=8192)  # Texts are cut to this many tokens.

    @property
    def pretrained_model(self) -> tuple[str, str]:
        return self.pretrained, self.revision

    @property
    def unused_parameters(self) -> set[str]:
        sizes = {"images": "side", "audio": "seconds", "text": "tokens"}
        return {name for medium, name in sizes.items() if medium != self.medium}

    def takes(self, kind: str) -> bool:
        return kind == self.medium

    @classmethod
    def parameters_for(cls, medium: Medium, name: str | None) -> dict[str, Any]:
        return {"medium": medium} | pinned_parameters(name or DEFAULTS[medium])

    def architecture(self) -> "Architecture":
        from datajoust.models.networks.tuning import ARCHITECTURES

        return ARCHITECTURES[self.medium](self)

    def suited_to(self, shape: Shape) -> tuple[Self, Shape]:
        if self.medium == "audio":
            return self.model_copy(update={"seconds": shape[0] / RATE}), shape
        side = min(self.side, shape[0])  # Smaller images are enlarged by the batch.
        return self, (side, side, shape[2])

    def step_cost(self) -> tuple[float, float]:
        """As if it were a transformer, whose patches have 14 pixels a side."""
        places = {"images": (self.side / 14) ** 2, "audio": self.seconds * RATE / HOP, "text": self.tokens}[self.medium]
        weights, tokens = self.million_weights * 1e6, places * self.batch
        kept = 4 * weights * (1 if self.lora else 4 + self.fewest_runs)
        return (4 if self.lora else 6) * weights * tokens, kept + 100 * math.sqrt(weights) * tokens
