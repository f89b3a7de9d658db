"""Embedders that run a pretrained model of the transformers library."""

import json
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from datajoust.arrays import Floats, blocks
from datajoust.core.errors import InvalidChallenge, Problem, printable, quoted
from datajoust.data import pretrained
from datajoust.data.media.clips import RATE
from datajoust.prepare.embedders import Embedder

MAX_ASPECT = 4
MAX_TOKENS = 256
_SHORTENING = 10
_is_preparing = ContextVar("is_preparing", default=False)
_loaded = lru_cache(maxsize=2)(pretrained.load)


@contextmanager
def preparing() -> Iterator[None]:
    """Embedding may then use a GPU, or every core. Scoring does neither, so that no score depends on the hardware."""
    token = _is_preparing.set(True)
    try:
        yield
    finally:
        _is_preparing.reset(token)


def _on_every_core(run: Callable[[Sequence[Any]], Any], inputs: Sequence[Any], step: int) -> list[Any]:
    """Each core takes inputs of its own. PyTorch would share out each operation, and wait for the slowest core."""
    import torch

    cores = torch.get_num_threads()
    parts = [inputs[part] for part in blocks(len(inputs), max(1, min(step, len(inputs) // cores)))]
    threads = min(cores, len(parts))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,)) as pool:
            return list(pool.map(run, parts))
    finally:
        torch.set_num_threads(cores)


class PretrainedEmbedder(Embedder):
    reader: ClassVar[str]
    step: ClassVar[int] = 8  # inputs in one pass, which bounds the memory of attention
    step_of_a_core: ClassVar[int] = 0  # the same when preparing on a CPU; 0 where `run` is not safe in threads

    model: pretrained.Name  # A hub name or a folder.
    revision: pretrained.Revision  # A commit, or the hash of a folder.

    @classmethod
    def pinned(cls, model: str | None = None) -> Self:
        name, revision = pretrained.pin(model or pretrained.DEFAULTS[cls.medium])
        return cls(model=name, revision=revision)

    def describe(self) -> str:
        name = Path(self.model).name if Path(self.model).is_absolute() else self.model
        return self.description.format(model=f"{name} (revision {self.revision[:12]})")

    def load(self) -> None:
        pretrained.require_allowed(self.model, self.revision)  # also where it is loaded already
        _loaded(self.model, self.revision, self.reader)

    @abstractmethod
    def run(self, network: Any, prepare: Any, folder: Path, inputs: Sequence[Any]) -> Any:
        """A tensor with a row for each input."""

    def embed_batch(self, inputs: Sequence[Any]) -> Floats:
        import torch

        self.load()
        network, prepare, folder = _loaded(self.model, self.revision, self.reader)
        gpu = torch.accelerator.current_accelerator(check_available=True) if _is_preparing.get() else None
        network.to(gpu or "cpu")

        def run(part: Sequence[Any]) -> Any:
            with torch.inference_mode():
                return self.run(network, prepare, folder, part)

        try:
            if _is_preparing.get() and self.step_of_a_core and not gpu:
                parts = _on_every_core(run, inputs, self.step_of_a_core)
            else:
                parts = [run(inputs[part]) for part in blocks(len(inputs), self.step)]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            message = f"the model {quoted(self.model)} cannot embed {self.medium}: {printable(str(error))}"
            raise InvalidChallenge(Problem("embedder", message)) from error
        return np.asarray(torch.cat(parts).float().cpu().numpy())


class ImageModel(PretrainedEmbedder):
    medium = "images"
    description = "what the pretrained model {model} makes of the image"
    requirements = ("pillow", "torch", "transformers")
    reader = "AutoImageProcessor"
    step_of_a_core = 2

    def run(self, network: Any, prepare: Any, folder: Path, inputs: Sequence[Any]) -> Any:
        import torch

        pixels = prepare(images=list(map(_not_a_strip, inputs)), return_tensors="pt")["pixel_values"]
        states = getattr(network, "vision_model", network)(pixel_values=pixels.to(network.device)).last_hidden_state
        if states.ndim == 4:  # a convolutional network's map
            return states.mean(dim=(2, 3))
        return torch.cat([states[:, 0], states[:, 1:].mean(dim=1)], dim=1)


def _not_a_strip(image: Any) -> Any:
    """Processors scale the shorter side up, which would make a thin strip enormous."""
    width, height = (min(side, MAX_ASPECT * min(image.size)) for side in image.size)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


class SpeechModel(PretrainedEmbedder):
    medium = "audio"
    description = "the mean over the clip of the last encoder layer of the pretrained model {model}"
    requirements = ("soundfile", "torch", "torchaudio", "transformers")
    reader = "AutoFeatureExtractor"
    step, step_of_a_core = 1, 4

    def run(self, network: Any, prepare: Any, folder: Path, inputs: Sequence[Floats]) -> Any:
        import torch

        encoder = network.get_encoder() if network.config.is_encoder_decoder else network
        if network.config.model_type == "whisper":
            states = _whisper_states(encoder, prepare, inputs)
        else:  # Clip by clip, since padding to the longest of a batch would change what a model hears.
            states = [_states(encoder, prepare, [clip])[0] for clip in inputs]
        return torch.stack([one.mean(dim=0) for one in states])


def _states(encoder: Any, prepare: Any, clips: Sequence[Floats], **padding: int) -> Any:
    long_enough = [np.pad(clip, (0, max(0, RATE // 10 - len(clip)))) for clip in clips]
    features = prepare(long_enough, sampling_rate=RATE, return_tensors="pt", **padding)
    return encoder(**features.to(encoder.device)).last_hidden_state


def _whisper_states(encoder: Any, prepare: Any, clips: Sequence[Floats]) -> list[Any]:
    """For a word, a tenth of Whisper's window of 30 seconds is a tenth of the work. Such clips go through together."""
    window = prepare.n_samples
    if all(len(clip) <= window // _SHORTENING for clip in clips):
        encoder, window = _shortened(encoder).to(encoder.device), window // _SHORTENING
    elif len(clips) > 1:
        return [_whisper_states(encoder, prepare, [clip])[0] for clip in clips]
    states = _states(encoder, prepare, clips, max_length=window)
    return [one[: 1 + len(one) * len(clip) // window] for one, clip in zip(states, clips, strict=True)]


@lru_cache(maxsize=1)
def _shortened(encoder: Any) -> Any:
    return pretrained.shortened_whisper(encoder, encoder.config.max_source_positions // _SHORTENING)


class SentenceModel(PretrainedEmbedder):
    medium = "text"
    description = "the sentence embedding of the pretrained model {model}"
    requirements = ("torch", "transformers")
    reader = "AutoTokenizer"
    step = 32

    def run(self, network: Any, prepare: Any, folder: Path, inputs: Sequence[str]) -> Any:
        import torch

        length = min(MAX_TOKENS, prepare.model_max_length)
        texts = [text[: 100 * length] for text in inputs]
        tokens = prepare(texts, padding=True, truncation=True, max_length=length, return_tensors="pt")
        states = network(**tokens.to(network.device)).last_hidden_state
        pooling = folder / "1_Pooling/config.json"  # where a sentence model says how it was trained to be read
        if pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"):
            return torch.nn.functional.normalize(states[:, 0])
        return torch.nn.functional.normalize((states * tokens["attention_mask"][:, :, None]).sum(dim=1))
