"""Fitted baselines: ridge, boosting, a random forest, and the climatology of a fixed period."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor

from ..processing.core.errors import InputError
from ..processing.core.forecast.axis import STEPS_A_YEAR
from ..processing.core.forecast.features import steps_around
from ..processing.core.forecast.normals import Design
from ..processing.core.models.card import Card
from .recipe import Baseline
from .records import TEST, TRAIN, VALIDATION, Record
from .ridge import ridge_weights

_MOST_ORIGINS = 6000
_MOST_ROWS = {"boosting": 200_000, "forest": 40_000}
_CELLS_AT_ONCE = 256


def predict(baseline: Baseline, card: Card, record: Record, origins: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """Targets by origins by leads by the record's cells."""
    design = Design(record.axis, replace(card.sequencing, trend=False))
    if baseline.method == "normal":
        return _fixed_normal(baseline, card, record, design, origins[:, None] + leads)
    known = record.origins([TRAIN, VALIDATION], card.sequencing.window)
    if baseline.refit:
        known = np.arange(card.sequencing.window - 1, origins[-1])
    every = np.union1d(np.random.default_rng(0).permutation(known)[:_MOST_ORIGINS], origins)
    pieces = zip(*_rows(baseline, card, record, design, every, leads), strict=True)
    x, y, normal = (np.concatenate(piece, axis=1) for piece in pieces)
    tested, learns = np.searchsorted(every, origins), record.places(TRAIN) | baseline.by_cell
    result = np.full((len(card.targets), len(origins), len(leads), x.shape[1]), np.nan, np.float32)
    for position, lead in enumerate(leads):
        if baseline.leads and lead not in baseline.leads:
            continue
        # Which origins' outcomes may be learnt from: those past at each test origin, or those outside the test part.
        allowed = every + lead <= origins[:, None] if baseline.refit else (record.parts[every + lead] != TEST)[None]
        for target in range(len(card.targets)):
            outcomes = np.where(learns, y[:, :, position, target], np.nan)
            fitted = (_ridge if baseline.method == "ridge" else _trees)(baseline, x, outcomes, allowed, tested)
            result[target, :, position] = fitted + normal[tested, :, position, target]
    return result


def _fixed_normal(baseline: Baseline, card: Card, record: Record, design: Design, steps: np.ndarray) -> np.ndarray:
    fitted_steps = record.during(baseline.period) if baseline.period else np.flatnonzero(record.parts == TRAIN)
    if not len(fitted_steps):
        raise InputError(f"The source {record.source.name} has no steps in a baseline's period.")
    kept = np.isin(np.arange(record.axis.known), fitted_steps)[:, None]
    fitted = [
        design.fit(np.where(kept, record.flat[index], np.nan), fitted_steps[-1:], with_autocorrelation=False)
        for index in card.targets
    ]
    return np.stack([normals.at(steps.reshape(1, -1)).reshape(*steps.shape, -1) for normals in fitted])


def _rows(
    baseline: Baseline, card: Card, record: Record, design: Design, origins: np.ndarray, leads: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Predictors, outcomes and their normals, as origins by cells by the rest. Anomalies are from the climatology."""
    lags, last = baseline.lags or card.sequencing.window, record.axis.known - 1
    past = np.maximum(steps_around(origins, max(lags, baseline.mean_years * STEPS_A_YEAR[record.axis.step]), 0), 0)
    ahead = origins[:, None] + leads
    for start in range(0, record.flat.shape[2], _CELLS_AT_ONCE):
        predictors, outcomes, normals = [], [], []
        for index, values in enumerate(record.flat[:, :, start : start + _CELLS_AT_ONCE]):
            fitted = design.fit(values, origins, with_autocorrelation=False)
            anomalies = np.nan_to_num(values[past] - fitted.at(past))
            predictors += [
                anomalies[:, -lags:],
                *([anomalies.mean(axis=1, keepdims=True)] if baseline.mean_years else []),
            ]
            if baseline.method != "ridge":
                predictors += [values[origins[:, None]], fitted.spread_at(origins[:, None])]
            if index in card.targets:
                normals.append(fitted.at(ahead))
                outcomes.append(
                    np.where((ahead <= last)[:, :, None], values[np.minimum(ahead, last)], np.nan) - normals[-1]
                )
        angle, ones = 2 * np.pi * design.years[origins, None, None], np.ones_like(predictors[0][:, :1])
        predictors += [ones] if baseline.method == "ridge" else [ones * np.sin(angle), ones * np.cos(angle)]
        x = np.concatenate(predictors, axis=1, dtype=np.float32).transpose(0, 2, 1)
        yield x, np.stack(outcomes, -1).transpose(0, 2, 1, 3), np.stack(normals, -1).transpose(0, 2, 1, 3)


def _ridge(baseline: Baseline, x: np.ndarray, y: np.ndarray, allowed: np.ndarray, tested: np.ndarray) -> np.ndarray:
    known = np.isfinite(y) & allowed.any(axis=0)[:, None]
    rows = np.concatenate([x, np.nan_to_num(y)[:, :, None]], axis=2) * known[:, :, None]
    if baseline.by_cell:
        sums = (rows.transpose(1, 2, 0) @ rows.transpose(1, 0, 2))[None].astype(float)
    else:
        sums = np.tensordot(allowed.astype(float), rows.transpose(0, 2, 1) @ rows, 1)[:, None]
    return (x[tested] * ridge_weights(sums[..., :-1, :-1], sums[..., :-1, -1])).sum(axis=2)


def _trees(baseline: Baseline, x: np.ndarray, y: np.ndarray, allowed: np.ndarray, tested: np.ndarray) -> np.ndarray:
    rows = np.argwhere(np.isfinite(y) & allowed.all(axis=0)[:, None])
    origins, cells = np.random.default_rng(0).permutation(rows)[: _MOST_ROWS[baseline.method]].T
    model = (
        HistGradientBoostingRegressor(max_iter=150, early_stopping=True, random_state=0)
        if baseline.method == "boosting"
        else RandomForestRegressor(50, min_samples_leaf=10, max_features=0.3, random_state=0)
    )
    model.fit(x[origins, cells], y[origins, cells])
    return model.predict(x[tested].reshape(-1, x.shape[2])).reshape(len(tested), -1)
