"""Where a network runs, and the conditions under which it gives the same bits every time."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch

from datajoust.core.compute import processor_name
from datajoust.core.errors import counted
from datajoust.models.context import Context

if TYPE_CHECKING:
    from datajoust.models.networks import NetworkModel

_global_generator = threading.Lock()


def choose_device(model: NetworkModel, context: Context) -> Any:
    has_gpu = model.device == "gpu" and torch.cuda.is_available()
    return torch.device(context.device or ("cuda" if has_gpu else "cpu"))


def describe_device(model: NetworkModel, context: Context) -> str:
    if (device := choose_device(model, context)).type == "cuda":
        return f"{torch.cuda.get_device_name(device)}, {'bfloat16' if _has_bfloat16(device) else 'float32'}"
    return f"{processor_name()}, {counted(model.threads, 'thread')}"


@contextmanager
def running(model: NetworkModel, context: Context) -> Iterator[Any]:
    """Gives the device. Training and predicting both belong inside, in whichever thread does them.

    The recipe sets the number of threads, and not the machine, because it decides the order of sums.
    """
    device, before = choose_device(model, context), torch.get_num_threads()
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    if device.type == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        torch.backends.cudnn.benchmark = False
    torch.set_num_threads(model.threads)
    try:
        yield device
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
            raise MemoryError(f"the fixed model ran out of memory on {device}") from error
        raise
    finally:
        torch.set_num_threads(before)
        if device.type == "cuda":
            torch.use_deterministic_algorithms(was_deterministic)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For making a network, on the CPU. All threads share PyTorch's generator, so nothing else may draw from it."""
    with _global_generator, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def mixed_precision(device: Any) -> Any:
    """bfloat16 has the range of float32, so the loss needs no scaling."""
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device))


def _has_bfloat16(device: Any) -> bool:
    return bool(device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8)
