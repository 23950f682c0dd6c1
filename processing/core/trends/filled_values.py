"""How much less a series with filled gaps says about its trend than it seems to."""

import numpy as np

from ..runtime.kernels import kernel


def filling_inflation(anomalies: np.ndarray, t: np.ndarray, year_count: int) -> np.ndarray:
    """A factor on each series' test variance. `anomalies` are series by steps, and `t` is in years.

    Filled values lie close to the running mean of the observed ones. They carry each year's weather into the next,
    and hide the scatter, by more than a short record's own autocorrelation can show. The rule is fitted to simulations.
    """
    firsts, lasts = np.searchsorted(t, t - 1.001), np.searchsorted(t, t + 1.001)
    return 1 + (3 + 30 * _share_near_running_mean(anomalies, firsts, lasts)) / year_count


@kernel
def _share_near_running_mean(anomalies: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """A cube does not record which values were filled, so their share is estimated from Geary's ratio.

    For normal residuals, mean(|r|)² / mean(r²) is 2 / π, and it falls by the share that is set to 0. Long tails also
    lower it, which errs on the safe side.
    """
    shares = np.zeros(len(anomalies))
    sums, counts = np.zeros(len(firsts) + 1), np.zeros(len(firsts) + 1)
    for cell in range(len(anomalies)):
        values = anomalies[cell]
        for step in range(len(values)):
            valid = values[step] == values[step]
            sums[step + 1], counts[step + 1] = sums[step] + (values[step] if valid else 0.0), counts[step] + valid
        sizes = squares = 0.0
        for step in range(len(values)):
            if values[step] == values[step]:
                first, last = np.uint64(firsts[step]), np.uint64(lasts[step])
                residual = values[step] - (sums[last] - sums[first]) / (counts[last] - counts[first])
                sizes += abs(residual)
                squares += residual**2
        if squares:
            shares[cell] = max(1 - np.pi / 2 * sizes**2 / (squares * counts[-1]), 0.0)
    return shares
