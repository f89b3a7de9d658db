"""Mel-frequency cepstral coefficients, by torchaudio."""

from pathlib import Path
from typing import Any

import numpy as np

from datajoust.arrays import Floats
from datajoust.errors import Refused
from datajoust.prepare.embedders import Embedder, Unreadable

RATE = 16_000
RATE_STEP = 25
COEFFICIENTS = 13
TIME_BINS = 8
WINDOW = 400
MAX_SECONDS = 60
MAX_RATE = 384_000
SILENCE = 0.02  # of the clip's peak


class Mfcc(Embedder):
    medium = "audio"
    description = f"{COEFFICIENTS} MFCCs of the clip at 16 kHz, averaged in each of {TIME_BINS} time bins"

    def __init__(self) -> None:
        try:
            import soundfile  # noqa: F401
            import torchaudio
        except ImportError as error:
            raise Refused(
                f'Embedding audio needs the "models" extra ({error.name} is missing). '
                'From a checkout, run: pip install ".[models]"'
            ) from None
        settings = {"n_fft": WINDOW, "hop_length": 160, "n_mels": 40}
        self._transform = torchaudio.transforms.MFCC(RATE, COEFFICIENTS, melkwargs=settings)
        self._resamplers: dict[int, Any] = {}

    def embed(self, path: Path) -> Floats:
        import torch
        import torchaudio

        samples, rate = _read_mono(path)
        # Resampling from a rate that shares no factor with ours takes gigabytes, and 12 Hz cannot be heard.
        rate = RATE_STEP * max(1, round(rate / RATE_STEP))
        if rate not in self._resamplers:
            self._resamplers[rate] = torchaudio.transforms.Resample(rate, RATE)
        with torch.inference_mode():
            wave = self._resamplers[rate](torch.from_numpy(samples))
            wave = torch.nn.functional.pad(wave, (0, max(0, WINDOW - len(wave))))
            bins = torch.nn.functional.adaptive_avg_pool1d(self._transform(wave), TIME_BINS)
        return np.asarray(bins.numpy().ravel())


def _read_mono(path: Path) -> tuple[Floats, int]:
    """The clip at full volume, without the silence at either end, so that time bins line up."""
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as clip:
            if clip.frames > MAX_SECONDS * clip.samplerate or clip.samplerate > MAX_RATE:
                raise Unreadable(f"longer than {MAX_SECONDS} seconds, or above {MAX_RATE // 1000} kHz")
            samples, rate = clip.read(dtype="float32", always_2d=True).mean(axis=1), clip.samplerate
    except soundfile.LibsndfileError as error:
        raise Unreadable(error.error_string) from None
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if not np.isfinite(samples).all() or not samples.any():
        raise Unreadable("silent, or holds samples that are not numbers")
    samples /= np.abs(samples).max()
    loud = np.flatnonzero(np.abs(samples) > SILENCE)
    return samples[loud[0] : loud[-1] + 1], rate
