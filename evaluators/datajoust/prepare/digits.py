"""Real data that comes with scikit-learn, for examples and the demo."""

import numpy as np

from datajoust.prepare.datasets import Dataset

DIGITS_CREDIT = """\
Each vector is an 8 by 8 image, row by row, with values from 0 to 1. The images are the
*Optical Recognition of Handwritten Digits* set by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0), as shipped with scikit-learn.
"""


def handwritten_digits(rng: np.random.Generator) -> Dataset:
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return Dataset.with_new_ids([str(digit) for digit in range(10)], labels, (pixels / 16).astype(np.float32), rng)
