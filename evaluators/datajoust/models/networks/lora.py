"""LoRA: a pretrained network is frozen, and each of its linear layers learns a correction of low rank."""

from copy import deepcopy
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D


class _Corrected(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layer: Any, rank: int) -> None:
        super().__init__()
        inputs, outputs = layer.weight.shape if isinstance(layer, Conv1D) else reversed(layer.weight.shape)
        self.layer = layer
        self.down, self.up = torch.nn.Linear(inputs, rank, bias=False), torch.nn.Linear(rank, outputs, bias=False)
        torch.nn.init.zeros_(self.up.weight)

    def forward(self, values: Any) -> Any:
        return self.layer(values) + self.up(self.down(values))


def add_lora(network: Any, rank: int) -> int:
    """In place, inside `devices.seeded`. Gives the number of layers corrected: those in the repeated blocks."""
    network.requires_grad_(False)
    blocks = tuple(f"{name}." for name, one in network.named_modules() if isinstance(one, torch.nn.ModuleList))
    layers = {name: one for name, one in network.named_modules() if isinstance(one, torch.nn.Linear | Conv1D)}
    chosen = [name for name in layers if name.startswith(blocks)]
    for name in chosen:
        network.set_submodule(name, _Corrected(layers[name], rank))
    return len(chosen)


def copy_to_tune(network: Any, rank: int) -> Any:
    """For one seed. With LoRA the weights never change, so all seeds share them."""
    return deepcopy(network, {id(one): one for one in network.parameters() if rank})
