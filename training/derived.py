"""Adds the derived predictors to the stations' rows, and measures what a model needs to derive them on a map."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from ..processing.core.air_temperature import derived
from ..processing.core.cube.grid import Grid
from ..processing.core.models.card import Card, Channel
from ..processing.core.models.derivation import Derivation
from ..processing.core.stations.logarithm import Logarithm
from ..processing.core.summaries.means import mean_of_known
from ..processing.core.summaries.scene_means import SCENE

# A predictor with one value for each date is fitted on the dates alone, so it needs enough of them.
_DATES_FOR_EACH_PREDICTOR, _MONTHS_FOR_A_SEASON = 5, 10
# Stations scatter about as much as dates do, so an offset that rests on only a few is shrunk towards 0.
_SHRINKAGE_IN_STATIONS = 2
_ROUNDS = 20


class StationRows(NamedTuple):
    rows: pd.DataFrame
    channels: tuple[Channel, ...]
    derivation: Derivation | None = None


def with_derived(rows: pd.DataFrame, channels: tuple[Channel, ...], grid: Grid | None) -> StationRows:
    """`rows` have gaps, and those count: on a map, too, a date's mean takes in the stations that observed nothing."""
    names = [channel.name for channel in channels]
    # The date's mean at the stations takes the place of the scene's mean, which changes with a map's extent.
    channels = tuple(channel for channel in channels if channel.name not in {name + SCENE for name in names})
    rows = rows.dropna(subset=["x", "y"])
    complete = rows.dropna(subset=names)
    rows = rows[rows["zone"].isin(complete["zone"])]
    places = rows.drop_duplicates("zone")
    predictors = [channel for channel in channels if not channel.target]
    cubes = [channel.name for channel in predictors if not is_fixed(complete, channel.name)]
    spare = complete["date"].nunique() // _DATES_FOR_EACH_PREDICTOR - len(cubes)

    values, usual = {channel.name: rows[channel.name].to_numpy() for channel in predictors}, {}
    for name in cubes if spare >= 0 else ():
        table = rows.pivot_table(name, "date", "zone", dropna=False)[places["zone"]]
        usual[name] = _usual_departures(table.to_numpy())
        means = pd.Series(derived.date_means(table.to_numpy(), usual[name]), table.index)
        values[name + derived.DATE_MEAN] = rows["date"].map(means).to_numpy()
    logarithms = {
        channel.name: logarithm
        for channel in predictors
        if channel.name not in cubes
        and channel.standard_name != "surface_altitude"
        and (logarithm := Logarithm.fit(complete.drop_duplicates("zone")[channel.name].to_numpy(), channel.units))
    }
    derivation = Derivation(places["crs"].iloc[0], _sampled_points(places, grid), usual, logarithms)
    values |= derived.of_rasters(derivation, values)
    position = derived.position(derivation, rows["x"].to_numpy(), rows["y"].to_numpy())
    values |= {name: axis for name, axis in position.items() if np.ptp(axis) > 0}
    if spare >= len(derived.SEASON) and complete["date"].dt.month.nunique() >= _MONTHS_FOR_A_SEASON:
        values |= derived.season(rows["date"].to_numpy())
    added = tuple(Channel(name) for name in values if name not in names)
    return StationRows(rows.assign(**values), channels + added, derivation)


def _sampled_points(places: pd.DataFrame, grid: Grid | None) -> tuple[tuple[float, float], ...]:
    """The centres of the stations' cells, where the grid is known. A model needs no more, and it may be handed on."""
    x, y = places["x"].to_numpy(), places["y"].to_numpy()
    if grid:
        x = grid.west + ((x - grid.west) // grid.cell_width + 0.5) * grid.cell_width
        y = grid.north - ((grid.north - y) // grid.cell_height + 0.5) * grid.cell_height
    return tuple(zip(x.tolist(), y.tolist(), strict=True))


def is_fixed(rows: pd.DataFrame, name: str) -> bool:
    """Whether a predictor never changes at a station."""
    return bool((rows.groupby("zone")[name].nunique() == 1).all())


def _usual_departures(values: np.ndarray) -> tuple[float, ...]:
    """From dates by stations. The stations' and the dates' means are found in turn, because of the gaps."""
    usual = np.zeros(values.shape[1])
    for _ in range(_ROUNDS):
        usual = mean_of_known(values - derived.date_means(values, usual)[:, None])
    return tuple(usual.round(3).tolist())


def given_predictors(card: Card) -> list[str]:
    """Those that are not derived."""
    names = [channel.name for channel in card.predictors]
    return [name for name in names if not card.derivation or derived.raster_of(name) == name]


def read_by_network(card: Card, selected: set[str]) -> np.ndarray:
    """Marks the predictors that follow from the selected rasters. A cube gives way to its mean and its departure."""
    names = [channel.name for channel in card.predictors]
    if not card.derivation:
        return np.isin(names, list(selected))
    replaced = card.derivation.usual_departures
    return np.array([derived.raster_of(name) in {*selected, None} and name not in replaced for name in names])


def with_date_offsets(card: Card, rows: pd.DataFrame) -> Card:
    """Each date's mean error of a linear regression: the weather that no predictor shows.

    A network would otherwise learn it by recognising the dates, which makes it worse on all other dates.
    """
    if not card.derivation:
        return card
    x, y = rows[[channel.name for channel in card.predictors]], rows[card.first_target.name]
    x = (x - x.mean()) / x.std()
    errors = (y - LinearRegression().fit(x, y).predict(x)).groupby(rows["date"])
    offsets = (errors.sum() / (errors.count() + _SHRINKAGE_IN_STATIONS)).round(3)
    by_key = dict(zip(derived.date_keys(offsets.index.to_numpy()), offsets.tolist(), strict=True))
    return replace(card, derivation=replace(card.derivation, date_offsets=by_key))
