"""The recipe of `convnet` as a PyTorch tutorial would train it: a DataLoader, and augmenting image by image."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from datajoust.arrays import Ints
from datajoust.models.context import Context
from datajoust.models.networks.devices import mixed_precision, running
from datajoust.models.networks.loop import up_then_down
from datajoust.models.networks.residual import ResidualNetwork
from datajoust.models.networks.supervised import Convnet


def write_files(folder: Path, images: Any) -> list[Path]:
    paths = [folder / f"{number}.png" for number in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image).save(path)
    return paths


class _Images(torch.utils.data.Dataset):  # type: ignore[misc]
    def __init__(self, images: Sequence[Any], labels: Ints, shift: int) -> None:
        self._images, self._labels, self._shift = images, labels, shift

    def __len__(self) -> int:
        return len(self._labels)

    def __getitem__(self, row: int) -> tuple[Any, int]:
        image = self._images[row]
        pixels = torch.from_numpy(np.array(Image.open(image) if isinstance(image, Path) else image))[None] / 64 - 2
        if not self._shift:
            return pixels, int(self._labels[row])
        side, top, left = pixels.shape[-1], random.randint(0, 2 * self._shift), random.randint(0, 2 * self._shift)
        padded = functional.pad(pixels, [self._shift] * 4, "replicate")
        return padded[:, top : top + side, left : left + side], int(self._labels[row])


def _endless(loader: Any) -> Iterator[Any]:
    while True:
        yield from loader


def train(model: Convnet, images: Sequence[Any], labels: Ints) -> float:
    """On grey images, as arrays or files. Gives the last loss."""
    with running(model, Context()) as device:
        network = ResidualNetwork(model, torch.empty(1, model.side, model.side, 1), int(labels.max()) + 1)
        network = torch.nn.Sequential(network.body, torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), network.head)
        network.to(device, memory_format=torch.contiguous_format)
        for weight in network.parameters():  # The strides of a first layer with one channel fit either layout.
            weight.data = weight.data.flatten().clone().view(weight.shape)
        optimizer = torch.optim.AdamW(network.parameters(), model.rate, (0.9, 0.99), weight_decay=model.decay)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: up_then_down((step + 0.5) / model.steps))
        dataset = _Images(images, labels, round(model.shift * model.side))
        loader = torch.utils.data.DataLoader(dataset, model.batch, shuffle=True, drop_last=True)
        for batch, targets in islice(_endless(loader), model.steps):
            with mixed_precision(device):
                outputs = network(batch.to(device))
                loss = functional.cross_entropy(outputs, targets.to(device), label_smoothing=model.smoothing)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        return float(loss.detach())
