"""A pretrained network of the transformers library, with a new last layer."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from datajoust.core.errors import InvalidChallenge, Problem, printable, quoted
from datajoust.data import pretrained
from datajoust.data.media.clips import RATE
from datajoust.data.raw import Documents
from datajoust.models.networks import HOP
from datajoust.models.networks.devices import seeded
from datajoust.models.networks.fitting import Architecture
from datajoust.models.networks.loop import adamw
from datajoust.models.networks.lora import add_lora, copy_to_tune
from datajoust.models.networks.residual import waves

_MOST_BYTES_A_TOKEN = 100


class _Tuned(nn.Module):  # type: ignore[misc]
    def __init__(self, body: Any, summary: Callable[[Any, Any], Any], width: int, outputs: int) -> None:
        super().__init__()
        self.body, self._summary, self.head = body, summary, nn.Linear(width, outputs)
        nn.init.normal_(self.head.weight, std=0.01)  # A wild start would undo what the body has learnt.

    def train(self, mode: bool = True) -> Any:
        """Never in training mode, where dropout would draw from a generator that no checkpoint holds."""
        return super().train(False)

    def forward(self, batch: Any) -> Any:
        summary = self._summary(self.body, batch)
        return self.head(nn.functional.layer_norm(summary, summary.shape[1:]))


class _Pretrained(Architecture):
    reader: ClassVar[str]  # a class of transformers

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        with seeded(0):
            whole, self.prepare, _ = pretrained.load(model.pretrained, model.revision, self.reader)
            self._body = self.body(whole)

    def body(self, whole: Any) -> Any:
        return whole.get_encoder() if whole.config.is_encoder_decoder else whole

    @abstractmethod
    def summary(self, body: Any, batch: Any) -> Any:
        """A vector for each input."""

    def network(self, example: Any, outputs: int) -> Any:
        body = copy_to_tune(self._body, self.model.lora)
        try:
            with torch.no_grad():
                width = self.summary(body.cpu(), example).shape[1]
        except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise self._unfit(f"cannot be tuned on {self.model.medium}: {printable(str(error))}") from error
        if self.model.lora and not add_lora(body, self.model.lora):
            raise self._unfit("has no linear layers for LoRA; set `lora: 0` and a lower `rate` to tune it whole")
        return _Tuned(body, self.summary, width, outputs).eval()

    def _unfit(self, fault: str) -> InvalidChallenge:
        return InvalidChallenge(Problem("model", f"the model {quoted(self.model.pretrained)} {fault}"))

    def optimizer(self, network: Any) -> Any:
        optimizer = adamw(network.body.parameters(), self.model.rate, self.model.decay)
        optimizer.add_param_group({"params": network.head.parameters(), "lr": self.model.head_rate})
        return optimizer


class _OnImages(_Pretrained):
    reader = "AutoImageProcessor"

    def body(self, whole: Any) -> Any:
        body = getattr(whole, "vision_model", whole)
        for name, weights in body.named_parameters():
            if "position_embedding" in name:  # They are resized, and a GPU has no repeatable gradient for that.
                weights.requires_grad_(False)
        return body

    def inputs(self, raw: NDArray[np.uint8]) -> Any:
        return torch.from_numpy(raw)

    def summary(self, body: Any, batch: Any) -> Any:
        size = (self.model.side, self.model.side)
        pixels = nn.functional.interpolate(batch.permute(0, 3, 1, 2) / 255, size, mode="bilinear", antialias=True)
        mean, spread = (
            pixels.new_tensor(one).view(-1, 1, 1) for one in (self.prepare.image_mean, self.prepare.image_std)
        )
        any_size = {"interpolate_pos_encoding": True} if hasattr(body.config, "patch_size") else {}
        states = body(pixel_values=(pixels - mean) / spread, **any_size).last_hidden_state
        if states.ndim == 4:  # a convolutional network's map
            return states.mean(dim=(2, 3))
        return torch.cat([states[:, 0], states[:, 1:].mean(dim=1)], dim=1)


class _OnRecordings(_Pretrained):
    reader = "AutoFeatureExtractor"

    @property
    def _frames(self) -> int:
        return int(-(-round(self.model.seconds * RATE) // HOP))

    def body(self, whole: Any) -> Any:
        encoder = super().body(whole)
        return pretrained.shortened_whisper(encoder, self._frames) if whole.config.model_type == "whisper" else encoder

    def inputs(self, raw: NDArray[np.int16]) -> Any:
        clips = list(waves(raw, self.model.seconds).numpy())
        window = {"max_length": self._frames * HOP} if self._body.config.model_type == "whisper" else {}
        return self.prepare(clips, sampling_rate=RATE, return_tensors="pt", **window)[self.prepare.model_input_names[0]]

    def summary(self, body: Any, batch: Any) -> Any:
        return body(batch).last_hidden_state.mean(dim=1)


class _OnTexts(_Pretrained):
    reader = "AutoTokenizer"

    def inputs(self, raw: Documents) -> Any:
        """Tokens, and -1 after the end of each text."""
        length = min(self.model.tokens, self.prepare.model_max_length)
        texts = [one[: _MOST_BYTES_A_TOKEN * length].tobytes().decode(errors="replace") for one in raw]
        tokens = np.full((len(texts), length), -1, np.int32)
        for row, found in zip(tokens, self.prepare(texts, truncation=True, max_length=length).input_ids, strict=True):
            row[: max(1, len(found))] = found or 0  # Some tokenizers make nothing of an empty text.
        return torch.from_numpy(tokens)

    def summary(self, body: Any, batch: Any) -> Any:
        tokens = batch[:, : int((batch >= 0).sum(dim=1).max())].long()
        is_text = tokens >= 0
        states = body(input_ids=tokens.clamp(min=0), attention_mask=is_text.long()).last_hidden_state
        return (states * is_text[:, :, None]).sum(dim=1) / is_text.sum(dim=1, keepdim=True)


ARCHITECTURES: dict[str, Callable[[Any], Architecture]] = {
    "images": _OnImages,
    "audio": _OnRecordings,
    "text": _OnTexts,
}
