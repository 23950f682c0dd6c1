"""The standard error of the kriging, as a cube that is computed when it is read.

Solving each date's whole system at each cell would cost the square of the number of stations. So a run of dates shares
one system without covariates, and each date adds only what sets it apart: its covariates, and the stations that are
missing or under cloud. That is exact (Cressie 1993, universal kriging).
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ..cube.cube import DerivedCube
from ..cube.grid import Window
from ..cube.quantity import Quantity
from ..cube.tally import Tally
from ..cube.titles import STANDARD_ERROR
from ..runtime.cancellation import checkpoint
from ..runtime.kernels import runs
from .kriged_surface import KrigedCube, on_date
from .kriging import Covariance, KrigingSystem, Sites

_CELLS_AT_ONCE = 2048
# A run of dates ends when one of them lacks more of its stations than this, or when it holds too many numbers.
_MOST_SHARE_MISSING, _MOST_NUMBERS = 1 / 3, 2**24


class _DateVariance:
    """What one date's unknowns add to the variance of a shared system.

    They are the covariates' coefficients, the noise at stations under cloud, and the values of missing stations.
    """

    def __init__(self, covariance: Covariance, shared: KrigingSystem, terms: np.ndarray, present: np.ndarray) -> None:
        hidden = covariance.hidden(terms)
        unusual = ~present | (hidden > 0)
        design = np.hstack([np.nan_to_num(terms), np.eye(len(terms))[:, unusual]])
        prior_precisions = 1 / np.append(covariance.variances, np.where(present, hidden, np.inf)[unusual])
        root = linalg.cholesky(design.T @ shared.inverse @ design + np.diag(prior_precisions), lower=True)
        whitening = linalg.lapack.dtrtri(root, lower=True)[0]
        self.covariance = covariance
        self.of_terms = whitening[:, : terms.shape[1]].astype(np.float32)
        self.of_weights = (whitening @ design.T).astype(np.float32)

    def at(self, weights: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """`weights` are the shared system's, as stations by places. `terms` are places by covariates."""
        unexplained = self.of_weights @ weights
        unexplained -= self.of_terms @ np.where(np.isnan(terms), np.float32(0), terms).T
        return np.einsum("ij,ij->j", unexplained, unexplained) + self.covariance.hidden(terms)


class StandardErrorCube(DerivedCube):
    def __init__(self, kriged: KrigedCube) -> None:
        super().__init__(kriged)
        self.kriged, measured = kriged, kriged.quantity
        self.quantity = Quantity(measured.variable + STANDARD_ERROR, units=measured.units, credit=measured.credit)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        kriged, covariance = self.kriged, self.kriged.covariance
        points, terms = kriged.cells(window, bands, tally)
        wanted = np.flatnonzero(np.isfinite(terms[0][0]))
        found = np.full((len(bands), window.cells), np.nan, np.float32)
        deviations = np.sqrt(kriged.variances[bands, None]).astype(np.float32)
        for groups, stations in self._sharing_dates(bands) if len(wanted) else ():
            sites = Sites(kriged.points[stations], np.empty((stations.sum(), 0)))
            shared = KrigingSystem(replace(covariance, variances=np.empty(0)), sites)
            dates = [
                _DateVariance(covariance, shared, kriged.stations(step).terms[stations], kriged.present[step, stations])
                for step in (bands[steps[0]] for steps in groups)
            ]
            for cells in runs(wanted, _CELLS_AT_ONCE):
                weights, variances = shared.weights_and_variances(cdist(sites.points, points[cells]))
                weights, terms_here = weights.astype(np.float32), [term[:, cells] for term in terms]
                for steps, date in zip(groups, dates, strict=True):
                    checkpoint()
                    relative = np.maximum(variances + date.at(weights, on_date(terms_here, steps[0])), 0)
                    errors = np.sqrt(relative, dtype=np.float32) * deviations[steps]
                    found[steps if isinstance(cells, slice) else steps[:, None], cells] = errors
        return found.reshape(-1, *window.shape)

    def _sharing_dates(self, bands: np.ndarray) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
        """Groups of positions among `bands` that can share a system, and the stations that any of them has."""
        run: list[np.ndarray] = []
        stations = np.zeros(len(self.kriged.points), bool)
        fewest = len(stations)
        for steps in sorted(self.kriged.alike(bands), key=min):
            present = self.kriged.present[bands[steps[0]]]
            count = (stations | present).sum()
            missing = count - min(fewest, present.sum())
            size = len(run) * count * (missing + len(self.kriged.terms) + 1)
            if missing > _MOST_SHARE_MISSING * count or size > _MOST_NUMBERS:
                yield run, stations
                run, stations, fewest = [], present, len(stations)
            run, stations, fewest = [*run, steps], stations | present, min(fewest, present.sum())
        yield run, stations
