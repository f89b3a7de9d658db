"""A small residual network, over an image's pixels or over the time of a recording's log-mel features."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from datajoust.data.media.clips import RATE, in_window
from datajoust.models.networks import HOP
from datajoust.models.networks.fitting import Architecture

_SMALLEST_MAP = 4  # A map of this size is not halved.
_WINDOW = 512
_QUIET = 1e-4  # the power of silence, whose logarithm must be finite


class _Residual(nn.Sequential):  # type: ignore[misc]
    def forward(self, values: Any) -> Any:
        return values + super().forward(values)


def _layers(
    inputs: int, outputs: int, kernel: tuple[int, int], pooling: tuple[int, int] | None = None
) -> Iterator[Any]:
    yield nn.Conv2d(inputs, outputs, kernel, padding=(kernel[0] // 2, kernel[1] // 2), bias=False)
    if pooling:  # It comes first, so that the next two layers have less to do.
        yield nn.MaxPool2d(pooling, ceil_mode=True)
    yield nn.BatchNorm2d(outputs)
    yield nn.ReLU(inplace=True)


class ResidualNetwork(nn.Module):  # type: ignore[misc]
    """It takes batches of shape (rows, height, width, channels), the layout in which convolutions are quickest."""

    def __init__(self, model: Any, example: Any, outputs: int) -> None:
        super().__init__()
        _, height, size, channels = example.shape
        kernel, pooling = ((3, 3), (2, 2)) if height > 1 else ((1, 5), (1, 2))
        layers: list[Any] = []
        for stage in range(3):
            width = model.width * 2**stage
            layers += _layers(channels, width, kernel, pooling if size / 2**stage > _SMALLEST_MAP else None)
            for _ in range(model.depth if stage else 0):
                layers.append(_Residual(*_layers(width, width, kernel), *_layers(width, width, kernel)))
            channels = width
        self.body, self.head = nn.Sequential(*layers), nn.Linear(channels, outputs)
        self.to(memory_format=torch.channels_last)

    def forward(self, batch: Any) -> Any:
        values = batch / 64 - 2 if batch.dtype == torch.uint8 else batch
        return self.head(self.body(values.permute(0, 3, 1, 2)).mean(dim=(2, 3)))


def _sampled(batch: Any, down: NDArray[Any], across: NDArray[Any]) -> Any:
    """Each input at its own rows and columns. Beyond an edge, the edge is repeated."""
    count, height, width, _ = batch.shape
    lines = torch.from_numpy(np.arange(count)[:, None] * height + down.clip(0, height - 1)).to(batch.device)
    columns = torch.from_numpy(across.clip(0, width - 1)).to(batch.device)
    moved = batch.flatten(0, 1).index_select(0, lines.flatten()).view_as(batch)
    return moved.gather(2, columns[:, None, :, None].expand_as(batch))


class OnPixels(Architecture):
    def inputs(self, raw: NDArray[np.uint8]) -> Any:
        pixels, size = torch.from_numpy(raw), (self.model.side, self.model.side)
        if raw.shape[1:3] == size:
            return pixels
        resized = nn.functional.interpolate(pixels.permute(0, 3, 1, 2), size, mode="bilinear", antialias=True)
        return resized.permute(0, 2, 3, 1).contiguous()

    def augmented(self, batch: Any, rng: np.random.Generator) -> Any:
        if not (most := round(self.model.shift * self.model.side)) and not self.model.mirror:
            return batch
        down, across = np.arange(self.model.side) + rng.integers(-most, most + 1, (2, len(batch), 1))
        if self.model.mirror:
            across = np.where(rng.random((len(batch), 1)) < 0.5, across[:, ::-1], across)
        return _sampled(batch, down, across)

    def network(self, example: Any, outputs: int) -> Any:
        return ResidualNetwork(self.model, example, outputs)


def waves(raw: NDArray[np.int16], seconds: float) -> Any:
    """From -1 to 1, and of that length."""
    if raw.shape[1] != (length := round(seconds * RATE)):
        raw = np.stack([in_window(row, length) for row in raw])
    return torch.from_numpy(raw) / 2**15


class OnLogMels(Architecture):
    """The bands are the channels of an image that is one pixel high."""

    def __init__(self, model: Any) -> None:
        import torchaudio

        super().__init__(model)
        self._mels = torchaudio.transforms.MelSpectrogram(RATE, _WINDOW, hop_length=HOP, n_mels=model.mels)

    def inputs(self, raw: NDArray[np.int16]) -> Any:
        levels = (self._mels(waves(raw, self.model.seconds)) + _QUIET).log() / 4 + 1
        return levels.transpose(1, 2)[:, None].contiguous()

    def augmented(self, batch: Any, rng: np.random.Generator) -> Any:
        count, _, frames, _ = batch.shape
        move, stretch = rng.uniform(-self.model.shift, self.model.shift, (2, count, 1))
        times = (np.arange(frames) - frames / 2) * (1 + stretch) + frames * (0.5 + move)
        return _sampled(batch, np.zeros((count, 1), np.int64), times.round().astype(np.int64))

    def network(self, example: Any, outputs: int) -> Any:
        return ResidualNetwork(self.model, example, outputs)
