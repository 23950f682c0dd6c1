"""A static model's scores on held-out stations, beside a linear model, a random forest and the stations' spline."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from ..processing.core.air_temperature.derived import offsets_on
from ..processing.core.choices import ALL, SEASONS
from ..processing.core.evaluation import scores
from ..processing.core.models.card import Card
from ..processing.core.stations.spline import basis, fit_splines, linear_terms
from ..processing.core.stations.stations import FEWEST_STATIONS
from .derived import given_predictors

SUMMER_MEANS = "JJA means"


def baseline_predictions(
    card: Card, rows: pd.DataFrame, tested: np.ndarray, network: np.ndarray
) -> dict[str, np.ndarray]:
    """For the `tested` rows, from the others. `network` has the model's answer for every row."""
    x, y = (
        rows[[channel.name for channel in card.predictors]].to_numpy(),
        rows[card.first_target.name].to_numpy(),
    )
    models = {
        "linear": LinearRegression(),
        "forest": RandomForestRegressor(100, min_samples_leaf=3, max_features=0.5, random_state=0),
    }
    # The rivals get all that the network gets.
    offsets = offsets_on(card.derivation, rows["date"].to_numpy())
    found = {
        name: model.fit(x[~tested], (y - offsets)[~tested]).predict(x[tested]) + offsets[tested]
        for name, model in models.items()
    }
    heights = next(
        (rows[channel.name].to_numpy() for channel in card.inputs if channel.standard_name == "surface_altitude"), 0 * y
    )
    found["spline"] = _spline(rows, y, heights, tested)
    found["network + residuals"] = network[tested] + _spline(rows, y - network, 0 * y, tested)
    return found


def _spline(rows: pd.DataFrame, values: np.ndarray, heights: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Through the other stations, date by date."""
    points = rows[["x", "y"]].to_numpy()
    points = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    terms, result = linear_terms(points, heights), np.full(len(rows), np.nan)
    for of_date in rows.groupby("date").indices.values():
        known, wanted = of_date[~tested[of_date]], of_date[tested[of_date]]
        if len(known) >= FEWEST_STATIONS and len(wanted):
            fit = fit_splines(points[known], terms[known], values[known, None])
            result[wanted] = (basis(points[wanted], points[known]) @ fit.bends + terms[wanted] @ fit.plane)[:, 0]
    return result[tested]


def errors_by_station(rows: pd.DataFrame, card: Card) -> pd.DataFrame:
    """The count `n`, and the sums of squared errors of the network and of the simple method."""
    squares = rows[["network", "linear"]].sub(rows[card.first_target.name], axis=0) ** 2
    return squares.assign(n=1).groupby(rows["zone"]).sum().reset_index()


def score_stations(rows: pd.DataFrame, card: Card, methods: list[str], source: str) -> pd.DataFrame:
    """By region, for each step and for each station's mean of each summer."""
    target, names = card.first_target.name, given_predictors(card)
    summer = rows[(rows["date"].dt.month - 1).isin(SEASONS["JJA"])]
    means = (
        summer.groupby(["region", "zone", "fold", summer["date"].dt.year])[[target, *names, *methods]]
        .mean()
        .reset_index()
    )
    if means["fold"].nunique() > 1:
        # The fairer linear model for means is one that was fitted to means.
        for fold, held_out in means.groupby("fold"):
            others = means[means["fold"] != fold]
            means.loc[held_out.index, "linear on means"] = (
                LinearRegression().fit(others[names], others[target]).predict(held_out[names])
            )
    table = []
    for days, frame in ((ALL, rows), (SUMMER_MEANS, means)):
        for region, group in [(ALL, frame), *(frame.groupby("region") if len(card.regions) > 1 else ())]:
            present = [name for name in (*methods, "linear on means") if name in group and group[name].notna().any()]
            for method in present:
                found = scores.scores(scores.sums(group[method].to_numpy(), group[target].to_numpy()))
                key = {"source": source, "target": target, "region": region, "days": days, "method": method}
                table.append(key | {name: value.item() for name, value in found.items() if name != "skill"})
    return pd.DataFrame(table)
