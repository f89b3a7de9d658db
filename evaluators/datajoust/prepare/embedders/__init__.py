"""Embedders turn images, clips or texts into vectors."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

from datajoust.arrays import Floats
from datajoust.core.registry import Registry, why_missing
from datajoust.data.media.zips import Unreadable
from datajoust.data.raw import Medium
from datajoust.folder.fields import Spec

__all__ = ["BATCH", "EMBEDDERS", "Embedder", "Medium", "Unreadable"]

BATCH = 32


class Embedder(Spec):
    """A subclass's fields are its parameters. Making one must load nothing, since the site does that to check them."""

    medium: ClassVar[Medium]
    description: ClassVar[str]  # completes "Each vector holds ..."; may name parameters in braces
    requirements: ClassVar[tuple[str, ...]] = ()  # the distributions that it needs
    needs_scaling: ClassVar[bool] = True
    learns: ClassVar[bool] = False  # whether it must be `fitted` first; for text alone

    @abstractmethod
    def embed_batch(self, inputs: Sequence[Any]) -> Floats:
        """A vector for each RGB image, array of mono samples at 16 kHz, or string. None may depend on the others."""

    def suited_to(self, sample: Iterable[Any]) -> Self:
        """With the shape of its input chosen for such data. A track records the parameters."""
        return self

    def fitted(self, texts: Sequence[str]) -> Self:
        """With parameters learnt from rows that participants see."""
        return self

    def load(self) -> None:
        """Do now whatever is slow the first time."""

    @property
    def width(self) -> int | None:
        """The length of its vectors, where that is known without loading anything."""
        return None

    def describe(self) -> str:
        return self.description.format(**dict(self))

    @classmethod
    def why_unusable(cls) -> str:
        """Empty where all that it needs is installed."""
        return why_missing(cls.requirements, f"Embedding {cls.medium} this way")


EMBEDDERS: Registry[type[Embedder]] = Registry(
    "embedder",
    "datajoust.embedders",
    {
        "mfcc": "datajoust.prepare.embedders.standard:Mfcc",
        "pixels": "datajoust.prepare.embedders.standard:Pixels",
        "tfidf": "datajoust.prepare.embedders.standard:Tfidf",
        "speech-model": "datajoust.prepare.embedders.networks:SpeechModel",
        "image-model": "datajoust.prepare.embedders.networks:ImageModel",
        "sentence-model": "datajoust.prepare.embedders.networks:SentenceModel",
    },
)
