"""The default monthly forecast against the best simple method, and the reliability of its chances, on real records."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from harness import DATA, print_table

from landtherm import api
from landtherm.processing.core.cube.quantity import Quantity
from landtherm.processing.core.cube.timeline import Timeline
from landtherm.processing.core.forecast.block_forecaster import BlockForecaster
from landtherm.processing.core.forecast.hindcast import METHODS, History
from landtherm.processing.core.forecast.planning import ForecastOptions, plan_forecast
from landtherm.processing.core.models.candidates import CandidateInput
from landtherm.processing.core.read.series.series import SeriesOptions, read_series
from landtherm.processing.core.read.table_files.reader import read_table
from landtherm.processing.core.runtime.job import Job, Silence

_LEADS, _CELLS = 12, 128
_WELL_FILLED = 0.05
"""The least share of the chances that a bin must hold."""
_TEMPERATURE = Quantity("temperature", "temperature", "degC")


class _Case(NamedTuple):
    read: Callable[[], tuple[np.ndarray, np.ndarray]]
    validation: tuple[int, int]
    test: tuple[int, int]


def _cases(data: Path) -> dict[str, _Case]:
    def cells(cube: Any, count: int = _CELLS) -> tuple[np.ndarray, np.ndarray]:
        values = cube.values.reshape(len(cube), -1)
        filled = np.flatnonzero(np.isfinite(values).mean(axis=0) > 0.6)
        return cube.time.values, values[:, np.unique(filled[np.linspace(0, len(filled) - 1, count).astype(int)])]

    def globe() -> tuple[np.ndarray, np.ndarray]:
        cube = api.open_cube(data / "erai-global-monthly/erai_t2m_monthly_1deg_land_1981_2019.nc", end=2018)
        return cells(cube[:, ::5, ::5], 3 * _CELLS)

    def opened(file: str, variable: str) -> tuple[np.ndarray, np.ndarray]:
        return cells(api.open_cube(data / file, variable=variable))

    def buffalo() -> tuple[np.ndarray, np.ndarray]:
        file = data / "buffalo-appeears-2000-2017/MOD11A2.006_aid0001.nc"
        return cells(api.aggregate(file, variable="LST_Day_1km", period="month"))

    def iran() -> tuple[np.ndarray, np.ndarray]:
        with Job("bench", feedback=Silence()) as job:
            table = read_table(data / "iran-caspian-monthly-2000-2024/MOD21C3_Monthly_LSTNight_2000_2024.csv", job)
            series = read_series(table, SeriesOptions(zone_field="St_Name"), job)
        return series.timeline.starts, series.values

    peru = partial(opened, "era5-peru-monthly/era5_peru_monthly_1960_2020.nc", "t2m")
    bavaria = partial(opened, "bavaria-monthly-2003-2016/bavaria_lst_monthly.nc", "lst_avg")
    return {
        "globe": _Case(globe, (2004, 2008), (2009, 2018)),
        "Peru": _Case(peru, (1985, 2008), (2009, 2020)),
        "Buffalo": _Case(buffalo, (2007, 2011), (2012, 2017)),
        "Iran": _Case(iran, (2007, 2014), (2015, 2024)),
        "Bavaria": _Case(bavaria, (2009, 2012), (2013, 2016)),
    }


def _forecaster(record: Timeline, job: Job) -> BlockForecaster:
    given = [CandidateInput(_TEMPERATURE, list)]
    return plan_forecast(ForecastOptions(device="cpu"), record, "record", given, list, job).forecaster([_TEMPERATURE])


def _replay(record: Timeline, values: np.ndarray, origins: np.ndarray, job: Job) -> dict[str, np.ndarray]:
    """The tool's own forecast from each origin, knowing nothing later, as arrays of origins by leads by cells."""
    every = np.arange(max(origins[0] - 60, 11), origins[-1] + 1)
    history = History.of(_forecaster(record, job), values[None], (1, values.shape[1]), every)
    departures, latest, _ = history._network_departures(_LEADS)

    def remembered(self: History, _: int) -> tuple[np.ndarray, np.ndarray, None]:
        """Each backtest would repeat the network's runs of the one before."""
        rows = self.origins - every[0]
        return departures[:, rows], latest[:, rows], None

    found: dict[str, list[np.ndarray]] = {}
    with patch.object(History, "_network_departures", remembered):
        predictions = history.at(slice(-len(origins), None)).hindcast(_LEADS).predictions[:, 0]
        for origin in origins:
            forecaster = _forecaster(record[: origin + 1], job)
            made, steps = forecaster(values[None, : origin + 1, None]), forecaster.normal.steps
            # The thirds that a user would work out: those of each calendar month in the normal's years.
            months = [values[steps][(origin + lead - steps.start) % 12 :: 12] for lead in range(1, 5)]
            bounds = np.stack([_thirds(month) for month in months], axis=1)
            arrays = {name: array[0] for name, array in (made.values._asdict() | made.outlook._asdict()).items()}
            for name, array in (arrays | {"low": bounds[0], "high": bounds[1]}).items():
                found.setdefault(name, []).append(array)
    return {name: np.stack(arrays) for name, arrays in found.items()} | dict(zip(METHODS, predictions, strict=True))


def _thirds(years: np.ndarray) -> np.ndarray:
    bounds = np.quantile(years, [1 / 3, 2 / 3], axis=0, method="weibull")
    gappy = np.isnan(bounds[0])
    if gappy.any():
        bounds[:, gappy] = np.nanquantile(years[:, gappy], [1 / 3, 2 / 3], axis=0, method="weibull")
    return bounds


def _reliability(found: dict[str, np.ndarray], observed: np.ndarray) -> list[tuple[float, float, float]]:
    """For each tenth of the chances of leads 1 to 4: its share of them, their mean, and how often it came true."""
    below, above = observed[:, :4] < found["low"], observed[:, :4] > found["high"]
    chances = np.stack([found[f"chance_{third}"][:, :4] for third in ("below", "near", "above")])
    known = np.isfinite(chances + observed[:, :4] + found["low"])
    chances, happened = chances[known], np.stack([below, ~below & ~above, above])[known]
    bins = (np.minimum(chances * 10, 9).astype(int) == tenth for tenth in range(10))
    return [(held.mean(), chances[held].mean(), happened[held].mean()) for held in bins if held.any()]


def _score(part: str) -> None:
    errors, bins = [], []
    for name, case in _cases(DATA).items():
        (dates, values), (first, last) = case.read(), getattr(case, part)
        record = Timeline.of(dates, "month")
        record, values = record[record.years <= last], values[record.years <= last].astype(np.float32)
        origins = np.flatnonzero(record.years >= first) - 1
        with Job("bench", feedback=Silence()) as job:
            tiles = [
                _replay(record, values[:, start : start + _CELLS], origins, job)
                for start in range(0, values.shape[1], _CELLS)
            ]
        found = {key: np.concatenate([tile[key] for tile in tiles], axis=-1) for key in tiles[0]}
        observed = np.pad(values, [(0, _LEADS), (0, 0)], constant_values=np.nan)[origins[:, None] + 1 + range(_LEADS)]
        squares = {key: np.nanmean((found[key] - observed) ** 2, axis=(0, 2)) for key in ("forecast", *METHODS)}
        near = {key: float(np.sqrt(by_lead[:4].mean())) for key, by_lead in squares.items()}
        best = min(METHODS[1:], key=near.__getitem__)
        excess = np.sqrt(squares["forecast"] / np.min([squares[key] for key in METHODS[1:]], axis=0)) - 1
        slack = np.minimum(observed - found["lower"], found["upper"] - observed)
        held = (slack >= 0).sum(axis=(0, 2)) / np.isfinite(slack).sum(axis=(0, 2))
        rmses = f"{near['forecast']:.3f}", f"{near['network']:.3f}", f"{near[best]:.3f}, {best}"
        gaps = f"{near['forecast'] / near[best] - 1:+.1%}", f"{excess.max():+.1%} at {excess.argmax() + 1}"
        errors.append([name, f"{first}-{last}", *rmses, *gaps, f"{held.min():.0%} to {held.max():.0%}"])
        reliability = _reliability(found, observed)
        filled = [(said, came) for share, said, came in reliability if share >= _WELL_FILLED]
        thin = [(said, came) for share, said, came in reliability if _WELL_FILLED > share >= 0.01]
        listed = ("; ".join(f"{said:.0%}: {came:.0%}" for said, came in pairs) for pairs in (filled, thin))
        bins.append([name, *listed, f"{100 * max(abs(said - came) for said, came in filled):.1f}"])
    header = ["record", "years", "default", "network", "best simple method", "leads 1 to 4", "worst lead", "held"]
    print_table(f"Monthly RMSE over leads 1 to 4, and what 90% intervals hold: {part} years", header, errors)
    header = ["record", "bins with 5% or more", "bins with 1% to 5%", "largest gap in the first, points"]
    print_table(f"Stated chance: how often it came true, {part} years", header, bins)


def skill(_: Path) -> None:
    _score("test")


def skill_validation(_: Path) -> None:
    """Every choice is made on these years."""
    _score("validation")
