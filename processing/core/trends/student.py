"""The two-sided p of Student's t. For whole degrees of freedom, a short sum is several times faster than scipy."""

import numpy as np
from scipy import special

from ..runtime.kernels import lean_kernel

# The sum gives 1 - p, which holds too few of the digits of a smaller p.
_SMALLEST_SUMMED = 1e-5


def student_p(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    p = np.empty(len(t))
    _sum_series(np.abs(t), freedom, p)
    small = p < _SMALLEST_SUMMED
    p[small] = 2 * special.stdtr(freedom[small], -np.abs(t[small]))
    return p


@lean_kernel
def _sum_series(t: np.ndarray, freedom: np.ndarray, p: np.ndarray) -> None:
    """Abramowitz and Stegun (1964), 26.7.3 and 26.7.4."""
    for index in range(len(t)):
        count = int(freedom[index]) if freedom[index] > 0 else 0
        tangent = t[index] / np.sqrt(freedom[index])
        squared_cosine, total = 1 / (1 + tangent * tangent), 0.0
        for power in range(count - 1, 0, -2):
            total = 1 + total * squared_cosine * (power / (power + 1))
        if count % 2:
            p[index] = 1 - (np.arctan(tangent) + tangent * squared_cosine * total) * 2 / np.pi
        else:
            p[index] = 1 - tangent * np.sqrt(squared_cosine) * total
