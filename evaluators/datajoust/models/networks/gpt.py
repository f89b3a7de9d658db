"""The language model: its parameters and presets."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

from pydantic import Field, model_validator

from datajoust.arrays import Labels
from datajoust.data.pretrained import Name, Revision, pinned_parameters
from datajoust.data.raw import Medium
from datajoust.models import Prediction, Rows
from datajoust.models.context import NO_CONTEXT, Context
from datajoust.models.networks import HEAD_WIDTH, NetworkModel

_PRETRAINED_VOCABULARY, _BYTES_A_TOKEN = 50_000, 4  # about
# What each preset changes for a pretrained model, whose steps cost far more.
_TO_CONTINUE = {
    "tiny": {"steps": 40, "batch": 4},
    "small": {"steps": 1000, "batch": 16},
    "medium": {"steps": 10_000, "batch": 16},
}


class Gpt(NetworkModel):
    """A decoder over bytes, from scratch. With `pretrained`, that model is trained further instead."""

    title = "Language model"
    inputs = ("text",)
    objectives = ("language",)
    requirements = (*NetworkModel.requirements, "transformers")
    presets = {
        "tiny": {},
        "small": {"device": "gpu", "context": 512, "steps": 4000, "batch": 64, "rate": 0.002}
        | {"width": 384, "depth": 6, "buckets": 65_536},
        "medium": {"device": "gpu", "context": 1024, "steps": 40_000, "batch": 48, "rate": 0.0008}
        | {"width": 768, "depth": 12, "buckets": 131_072},
    }

    steps: int = Field(default=600, ge=1, le=10**8)  # Training steps. More text buys no more of them.
    batch: int = Field(default=32, ge=2, le=65_536)  # Windows of text in each step.
    context: int = Field(default=64, ge=8, le=32_768)  # A window's length, in bytes or a pretrained model's tokens.
    decay: float = Field(default=0.01, ge=0, le=10)  # AdamW's weight decay.
    rate: float = Field(default=0.01, gt=0)  # From scratch: the highest learning rate.
    width: int = Field(default=64, ge=HEAD_WIDTH, le=8192, multiple_of=HEAD_WIDTH)  # From scratch: the width.
    depth: int = Field(default=2, ge=1, le=96)  # From scratch: the number of blocks.
    buckets: int = Field(default=16_384, ge=1, le=2**24)  # From scratch: embeddings for hashed runs of 2 to 6 bytes.
    pretrained: Name | None = None  # A causal language model to continue: a hub name or a folder that is allowed.
    revision: Revision | None = None  # Its commit, or the hash of its folder. `prepare` writes it.
    million_weights: float = Field(default=125, gt=0)  # Its size, which only decides the estimate of time and memory.
    lora: int = Field(default=8, ge=0, le=256)  # The rank of its LoRA. With 0, the whole network is tuned.
    tuning_rate: float = Field(default=0.001, gt=0)  # Its highest learning rate. Tuning it whole needs about 0.00005.

    @model_validator(mode="before")
    @classmethod
    def _with_shorter_preset(cls, given: Any) -> Any:
        is_continued = isinstance(given, dict) and given.get("pretrained")
        return _TO_CONTINUE.get(str(given.get("preset")).strip().casefold(), {}) | given if is_continued else given

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if (self.pretrained is None) != (self.revision is None):
            raise ValueError("give both `pretrained` and `revision`, or neither")
        return self

    @property
    def pretrained_model(self) -> tuple[str, str] | None:
        return (self.pretrained, self.revision) if self.pretrained and self.revision else None

    @property
    def unused_parameters(self) -> set[str]:
        if self.pretrained:
            return {"rate", "width", "depth", "buckets"}
        return {"pretrained", "revision", "million_weights", "lora", "tuning_rate"}

    @property
    def tokens_seen(self) -> int:
        return self.steps * self.batch * self.context

    @property
    def bytes_seen(self) -> int:
        return self.tokens_seen * (_BYTES_A_TOKEN if self.pretrained else 1)

    @classmethod
    def parameters_for(cls, medium: Medium, name: str | None) -> dict[str, Any]:
        return pinned_parameters(name) if name else {}

    def train(
        self, rows: Rows, labels: Labels, seeds: Sequence[int], context: Context = NO_CONTEXT
    ) -> Callable[[Rows, bool], Prediction]:
        """Its prediction for a document is the number of bits in which it could send that document."""
        from datajoust.models.networks.language import train

        return train(self, rows, seeds, context)

    def step_cost(self) -> tuple[float, float]:
        tokens = self.batch * self.context
        if self.pretrained:
            weights = self.million_weights * 1e6
            kept = 4 * weights * (1 if self.lora else 4 + self.fewest_runs)
            return 6 * weights * tokens, kept + (100 * math.sqrt(weights) + 16 * _PRETRAINED_VOCABULARY) * tokens
        products = self.width * (self.depth * (12 * self.width + self.context) + 256)
        kept = 4 * (4 + self.fewest_runs) * self.width * (12 * self.depth * self.width + self.buckets)
        return 6 * products * tokens, kept + 100 * self.depth * self.width * tokens + self.tokens_seen
