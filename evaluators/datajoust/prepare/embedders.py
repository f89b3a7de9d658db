"""Embedders turn a media file into a vector."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from datajoust.arrays import Floats
from datajoust.registry import Registry


class Unreadable(Exception):
    """This one file cannot be embedded. The message says why."""


class Embedder(ABC):
    medium: ClassVar[str]
    description: ClassVar[str]  # completes "Each vector holds ..."

    @abstractmethod
    def embed(self, path: Path) -> Floats: ...


EMBEDDERS: Registry[type[Embedder]] = Registry(
    "embedder", "datajoust.embedders", {"mfcc": "datajoust.prepare.mfcc:Mfcc"}
)
