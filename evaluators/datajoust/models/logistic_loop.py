"""The loss of a large binary logistic regression, compiled by Numba.

Such a fit waits for memory. BLAS reads the rows twice: for their logits, and then for the gradient. This reads them
once, as they are stored, and computes in double precision.
"""

import numpy as np
from numba import njit

from datajoust.arrays import Floats

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_compiled
def binary_loss(vectors: Floats, targets: Floats, penalty: float, parameters: Floats) -> tuple[float, Floats]:
    """The mean over rows, with the penalty, and its gradient. The last parameter is the intercept."""
    count, width = vectors.shape
    total, gradient = 0.0, np.zeros(width + 1)
    logits, slopes = np.zeros(4), np.zeros(4)
    for start in range(0, count, 4):
        # Four rows at a time keep more reads under way. Past the end, the last row stands in, with no weight.
        a, b = vectors[start], vectors[min(start + 1, count - 1)]
        c, d = vectors[min(start + 2, count - 1)], vectors[min(start + 3, count - 1)]
        of_a = of_b = of_c = of_d = parameters[width]
        for n in range(width):
            of_a += a[n] * parameters[n]
            of_b += b[n] * parameters[n]
            of_c += c[n] * parameters[n]
            of_d += d[n] * parameters[n]
        logits[0], logits[1], logits[2], logits[3] = of_a, of_b, of_c, of_d
        slopes[:] = 0
        for row in range(min(4, count - start)):
            logit, target = logits[row], targets[start + row]
            odds = np.exp(-abs(logit))
            total += np.log1p(odds) + max(logit, 0.0) - target * logit
            slopes[row] = ((1.0 if logit > 0 else odds) / (1 + odds) - target) / count
            gradient[width] += slopes[row]
        of_a, of_b, of_c, of_d = slopes[0], slopes[1], slopes[2], slopes[3]
        for n in range(width):
            gradient[n] += of_a * a[n] + of_b * b[n] + of_c * c[n] + of_d * d[n]
    total /= count
    for n in range(width):
        total += 0.5 * penalty * parameters[n] ** 2
        gradient[n] += penalty * parameters[n]
    return total, gradient
