"""Real data that comes with scikit-learn, for examples and the demo."""

import numpy as np

from datajoust.arrays import Floats, Ints

DIGITS = [str(digit) for digit in range(10)]
DIGITS_CREDIT = """\
Each vector is an 8 by 8 image, row by row, with values from 0 to 1. The images are the
*Optical Recognition of Handwritten Digits* set by E. Alpaydin and C. Kaynak
(UCI Machine Learning Repository, CC BY 4.0), as shipped with scikit-learn.
"""


def handwritten_digits() -> tuple[Floats, Ints]:
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return (pixels / 16).astype(np.float32), labels
