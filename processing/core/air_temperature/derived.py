"""The predictors that a static model derives from its rasters. Training and mapping both compute them here."""

from collections.abc import Mapping

import numpy as np

from ..cube.grid import parse_crs
from ..models.derivation import Derivation
from ..summaries.means import mean_of_known

Values = Mapping[str, np.ndarray]
DEPARTURE, DATE_MEAN, LOGARITHM = ":departure", ":date_mean", ":log"
"""What is added to a raster's name."""
POSITION, SEASON = ("place:x", "place:y"), ("season:sine", "season:cosine")
_DAYS_IN_A_YEAR = 365.25


def raster_of(predictor: str) -> str | None:
    """The name of the raster that a predictor is, or is derived from."""
    if predictor in (*POSITION, *SEASON):
        return None
    return predictor.removesuffix(DEPARTURE).removesuffix(DATE_MEAN).removesuffix(LOGARITHM)


def is_bounded(predictor: str) -> bool:
    """Whether it can never leave the range of the training data."""
    return predictor in (*POSITION, *SEASON) or predictor.endswith(LOGARITHM)


def date_means(at_stations: np.ndarray, usual_departures: np.ndarray | tuple[float, ...]) -> np.ndarray:
    """From dates by stations. Each station's usual departure is taken out, so that cloud does not move the mean."""
    return mean_of_known(at_stations - np.asarray(usual_departures), axis=1)


def season(starts: np.ndarray) -> dict[str, np.ndarray]:
    days = (starts - starts.astype("datetime64[Y]")) / np.timedelta64(1, "D")
    angles = 2 * np.pi * days / _DAYS_IN_A_YEAR
    return dict(zip(SEASON, (np.sin(angles), np.cos(angles)), strict=True))


def position(derivation: Derivation, x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """From coordinates in the derivation's system. They are held within the stations' range."""
    stations = np.transpose(derivation.stations)
    if derivation.crs and parse_crs(derivation.crs).is_geographic:
        # An area across 180 degrees stays in one piece.
        x, stations[0] = ((axis - stations[0, 0] + 180) % 360 - 180 for axis in (x, stations[0]))
    return {
        name: np.fmin(np.fmax(axis, known.min()), known.max())
        for name, axis, known in zip(POSITION, (x, y), stations, strict=True)
    }


def of_rasters(derivation: Derivation, values: Values) -> dict[str, np.ndarray]:
    """The departures and logarithms of the rasters among `values`, which also has the dates' means."""
    departures = {
        name + DEPARTURE: values[name] - values[name + DATE_MEAN]
        for name in derivation.usual_departures
        if name + DATE_MEAN in values
    }
    return departures | {
        name + LOGARITHM: logarithm.of(values[name])
        for name, logarithm in derivation.logarithms.items()
        if name in values
    }


def date_keys(starts: np.ndarray) -> list[str]:
    return np.datetime_as_string(starts, "m").tolist()


def offsets_on(derivation: Derivation | None, starts: np.ndarray) -> np.ndarray:
    """What is added to the network's answer: 0 on a date that was not in the training."""
    offsets = derivation.date_offsets if derivation else {}
    return np.array([offsets.get(key, 0.0) for key in date_keys(starts)])
