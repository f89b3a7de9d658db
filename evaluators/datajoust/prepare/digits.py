"""Real data that comes with scikit-learn, for examples and the demo."""

import numpy as np

from datajoust.data.media.images import encode_png
from datajoust.prepare.datasets import Dataset
from datajoust.prepare.embedders.columns import FILES, Column, Features
from datajoust.prepare.embedders.standard import Pixels

DIGITS_CREDIT = """\
Each vector is an 8 by 8 image, row by row, with values from 0 to 1. The images are the
*Optical Recognition of Handwritten Digits* set by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0), as shipped with scikit-learn.
"""


def handwritten_digits(
    rng: np.random.Generator, *, media: bool = False, embedder: Pixels | None = None, raw: bool = False
) -> Dataset:
    """With an `embedder`, the vectors are exactly what it makes of the media."""
    from PIL import Image
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    grey = (pixels * 255 / 16).round().astype(np.uint8).reshape(-1, 8, 8, 1)
    images = [Image.fromarray(one[:, :, 0]) for one in grey]
    vectors = embedder.embed_batch(images) if embedder else (pixels / 16).astype(np.float32)
    picture = (lambda row: encode_png(images[row])) if media else None
    column = Column(FILES, "embedded", vectors, needs_scaling=False)
    features = Features([column], embedder, picture, raw=grey.__getitem__ if raw else None)
    return Dataset.with_new_ids([str(digit) for digit in range(10)], labels, features, rng, name="digits")
