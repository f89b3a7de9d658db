"""The embedders that need no pretrained model: an image's pixels, a clip's MFCCs, and a text's TF-IDF."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from math import log
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from datajoust.arrays import Floats
from datajoust.data.media.clips import RATE
from datajoust.data.media.images import as_pixels, common_shape
from datajoust.data.raw import Shape
from datajoust.prepare.embedders import Embedder

COEFFICIENTS = 13
TIME_BINS = 8
WINDOW = 400
MAX_WORDS = 2000
# Chinese and Japanese put no spaces between words, so there each character counts as one.
_WORD = r"[\u3040-\u30ff\u4e00-\u9fff]|(?:[^\W\u3040-\u30ff\u4e00-\u9fff]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"


class Pixels(Embedder):
    medium = "images"
    description = "the image at {side} by {side} pixels, row by row, with values from 0 to 1"
    requirements = ("pillow",)
    needs_scaling = False

    side: int = Field(default=32, ge=1, le=64)  # Images are resized to a square of this many pixels a side.
    colour: bool = True  # Whether to keep colour, or use grey.

    def suited_to(self, sample: Iterable[Any]) -> Self:
        return self.for_shape(common_shape(sample))

    def for_shape(self, shape: Shape) -> Self:
        return type(self)(side=min(self.side, shape[0]), colour=shape[2] == 3)

    @property
    def width(self) -> int:
        return self.side**2 * (3 if self.colour else 1)

    def describe(self) -> str:
        return f"{super().describe()}, in {'RGB' if self.colour else 'grey'}"

    def embed_batch(self, inputs: Sequence[Any]) -> Floats:
        shape = (self.side, self.side, 3 if self.colour else 1)
        return np.array([as_pixels(image, shape).ravel() for image in inputs], dtype=np.float32) / np.float32(255)


class Mfcc(Embedder):
    medium = "audio"
    description = f"{COEFFICIENTS} MFCCs of the clip at 16 kHz, averaged in each of {TIME_BINS} time bins"
    requirements = ("soundfile", "torch", "torchaudio")

    def embed_batch(self, inputs: Sequence[Floats]) -> Floats:
        import torch
        from torch.nn.functional import adaptive_avg_pool1d, pad

        # Clip by clip: torchaudio sets the floor of its decibels by the loudest in a batch.
        with torch.inference_mode():
            waves = (pad(torch.from_numpy(samples), (0, max(0, WINDOW - len(samples)))) for samples in inputs)
            return np.array([adaptive_avg_pool1d(_mfcc_transform()(wave), TIME_BINS).numpy().ravel() for wave in waves])


@cache
def _mfcc_transform() -> Any:
    import torchaudio

    return torchaudio.transforms.MFCC(RATE, COEFFICIENTS, melkwargs={"n_fft": WINDOW, "hop_length": 160, "n_mels": 40})


class Tfidf(Embedder):
    medium = "text"
    description = f"TF-IDF over at most {MAX_WORDS:,} words"
    needs_scaling = False
    learns = True

    # Each word's inverse document frequency.
    weights: dict[str, Annotated[float, Field(gt=0, le=100)]] = Field(default={}, max_length=MAX_WORDS)

    def fitted(self, texts: Sequence[str]) -> Self:
        words_of = _word_counter(None).build_analyzer()
        counts = Counter(word for text in texts for word in set(words_of(text)))
        commonest = sorted(counts, key=lambda word: (-counts[word], word))[:MAX_WORDS]
        return type(self)(weights={word: log((1 + len(texts)) / (1 + counts[word])) + 1 for word in sorted(commonest)})

    @property
    def width(self) -> int:
        return max(1, len(self.weights))

    @cached_property
    def _words(self) -> Any:
        return _word_counter(list(self.weights))

    def embed_batch(self, inputs: Sequence[str]) -> Floats:
        from sklearn.preprocessing import normalize

        if not self.weights:
            return np.zeros((len(inputs), 1), dtype=np.float32)
        weighted = self._words.transform(inputs).multiply(np.array(list(self.weights.values())))
        return np.asarray(normalize(weighted).astype(np.float32).toarray())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _word_counter(vocabulary: list[str] | None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(token_pattern=_WORD, vocabulary=vocabulary, preprocessor=_folded, lowercase=False)
