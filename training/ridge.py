"""Ridge regression from its sums, as the linear parts, the baselines and the soil's response to air all fit it."""

import numpy as np


def ridge_weights(gram: np.ndarray, moment: np.ndarray, share: float = 1e-3, penalty: float = 1e-6) -> np.ndarray:
    """From X'X and X'y, or stacks of them.

    Each weight is penalised by a `share` of its predictor's sum of squares, plus `penalty`.
    """
    penalties = np.eye(gram.shape[-1]) * (share * gram + penalty)
    return np.linalg.solve(gram + penalties, moment[..., None])[..., 0]
