"""Recordings at any rate, in mono or stereo. These need the `models` extra."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import ceil
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from datajoust.arrays import Floats
from datajoust.data.media.zips import Media, Unreadable
from datajoust.data.raw import Shape

SUFFIXES = frozenset({".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf"})
RATE = 16_000
MAX_SECONDS = 60
MAX_RATE = 384_000
MAX_CHANNELS = 8
SILENCE = 0.02  # of the clip's peak
_LONGEST_RAW_SECONDS = 30
_RATE_STEP = 25
_BLOCK_FRAMES = 2**18


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Any]:
    import soundfile

    try:
        with soundfile.SoundFile(file) as clip:
            if clip.frames > MAX_SECONDS * clip.samplerate:
                raise Unreadable(f"longer than {MAX_SECONDS} seconds, or of unknown length")
            if clip.samplerate > MAX_RATE or clip.channels > MAX_CHANNELS:
                raise Unreadable(f"above {MAX_RATE // 1000} kHz or {MAX_CHANNELS} channels")
            yield clip
    except soundfile.LibsndfileError as error:
        raise Unreadable(f"not a sound recording, or a damaged one ({error.error_string.rstrip('.')})") from None


def duration(file: IO[bytes]) -> float:
    """In seconds, from the header alone."""
    with _opened(file) as clip:
        return float(clip.frames / clip.samplerate)


def read_clip(file: IO[bytes]) -> Floats:
    """Mono at 16 kHz and full volume, without the silence at either end, so that time bins line up."""
    parts = [np.zeros(0, dtype=np.float32)]
    with _opened(file) as clip, np.errstate(all="ignore"):
        rate = clip.samplerate
        for _ in range(0, clip.frames, _BLOCK_FRAMES):
            parts.append(clip.read(_BLOCK_FRAMES, dtype="float32", always_2d=True).mean(axis=1))
    samples = np.concatenate(parts)
    if not np.isfinite(samples).all() or not samples.any():
        raise Unreadable("silent, or holds samples that are not numbers")
    samples /= np.abs(samples).max()
    loud = np.flatnonzero(np.abs(samples) > SILENCE)
    # Resampling from a rate that shares no factor with ours takes gigabytes, and 12 Hz cannot be heard.
    return _resampled(samples[loud[0] : loud[-1] + 1], _RATE_STEP * max(1, round(rate / _RATE_STEP)))


def _resampled(samples: Floats, rate: int) -> Floats:
    if rate == RATE:
        return samples
    import torch

    with torch.inference_mode():
        return np.asarray(_resampler(rate)(torch.from_numpy(samples)).numpy())


@lru_cache(maxsize=8)
def _resampler(rate: int) -> Any:
    import torchaudio

    return torchaudio.transforms.Resample(rate, RATE)


def encode_wav(samples: Floats) -> Media:
    """Of mono samples at 16 kHz."""
    import soundfile

    soundfile.write(buffer := io.BytesIO(), samples / max(1, np.abs(samples).max()), RATE, "PCM_16", format="WAV")
    return ".wav", buffer.getvalue()


def loudest(samples: NDArray[Any], length: int) -> NDArray[Any]:
    """The part of at most this many samples that holds the most energy."""
    if len(samples) <= length:
        return samples
    energy = np.append(0, np.square(samples, dtype=np.float64).cumsum())
    return samples[(start := int((energy[length:] - energy[:-length]).argmax())) : start + length]


def in_window(samples: NDArray[Any], length: int) -> NDArray[Any]:
    """Its loudest part, in the middle of exactly this many samples."""
    room = length - len(part := loudest(samples, length))
    return np.pad(part, (room // 2, room - room // 2))


def as_samples(samples: Floats, shape: Shape) -> NDArray[np.int16]:
    return np.asarray((in_window(samples, shape[0]).clip(-1, 1) * (2**15 - 1)).round(), np.int16)


def common_shape(sample: Iterable[Floats]) -> Shape:
    """A length, in quarters of a second, that holds nearly all of these clips whole."""
    quarters = np.quantile(list(map(len, sample)) or [RATE], 0.98) / (RATE // 4)
    return (min(ceil(quarters), 4 * _LONGEST_RAW_SECONDS) * RATE // 4,)
