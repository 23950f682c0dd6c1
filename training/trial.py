"""Runs an exported model on the test part, through the plugin's own inference, beside the baselines."""

from dataclasses import dataclass, replace

import numpy as np

from ..processing.core.forecast.backtest import Backtest, origin_count
from ..processing.core.forecast.blend import blend, even_share
from ..processing.core.forecast.hindcast import METHODS, NETWORK, Forecaster, Hindcast, History
from ..processing.core.forecast.tiles import Tile, tiles
from ..processing.core.models.channel_weights import ChannelWeights
from ..processing.core.models.model import Model
from ..processing.core.parallel.runner import run_tasks
from ..processing.core.runtime.job import Job
from . import baselines
from .recipe import Scoring
from .records import TEST, Record

DEFAULT = "default"
"""What the tools give: the network and the baselines, weighted by the backtest."""
WITH_FUTURE = "{} with FUTURE"


@dataclass(frozen=True, eq=False)
class Trial:
    """Arrays of targets by origins by leads by cells."""

    steps: np.ndarray
    """Origins by leads."""
    observed: np.ndarray
    predictions: dict[str, np.ndarray]
    shares: dict[tuple[str, str], np.ndarray]
    """Further figures to average, by method and name."""


def try_out(model: Model, record: Record, scoring: Scoring, leads: np.ndarray, job: Job) -> Trial:
    card, time = model.card, model.card.sequencing
    lowest = tuple(record.quantities[index].lowest for index in card.targets)
    forecaster = Forecaster(model, record.axis, ChannelWeights.direct(card, lowest), scoring.members)
    origins = record.origins([TEST], time.window)[:: scoring.every]
    steps, tested = origins[:, None] + leads, record.places(TEST)
    shape = (len(card.targets), *steps.shape, len(tested))
    arrays: dict[object, np.ndarray] = {}
    earlier = (
        [forecaster.backtest_origins(origin, origin_count(scoring.level)) for origin in origins]
        if scoring.level
        else []
    )
    every = np.unique(np.concatenate([origins, *earlier]))
    now = np.searchsorted(every, origins)

    def tried(forecaster: Forecaster, tile: Tile) -> dict[object, np.ndarray]:
        past = History.of(forecaster, tile.variables, tile.shape, every).hindcast(int(leads[-1])).take(tile.inner)
        found: dict[object, np.ndarray] = dict(zip(METHODS, past.predictions[:, :, now], strict=True))
        found["observed"] = past.observed[:, now]
        if past.ensemble_spread is not None:
            found["network", "ensemble_spread"] = past.ensemble_spread[:, now]
        if scoring.level:
            found |= _with_intervals(past, every, origins, earlier, even_share(model), scoring.level)
        return {key: array[:, :, leads - 1] for key, array in found.items()}

    def work(tile: Tile) -> dict[object, np.ndarray]:
        found = tried(forecaster, tile)
        if card.future:
            # No origin here is the record's last, so only the number of the weather forecast's days matters.
            future, most = np.full_like(tile.variables[:1], np.nan), len(card.future.errors)
            future[0, -most:][: scoring.future_days] = 0
            variables = np.concatenate([tile.variables, future])
            driven = tried(replace(forecaster, has_future=True), tile._replace(variables=variables))
            for method in ("network", DEFAULT) if scoring.level else ("network",):
                found[WITH_FUTURE.format(method)] = driven[method]
                if scoring.level:
                    found[WITH_FUTURE.format(method), "coverage"] = driven[method, "coverage"]
        return found

    def take(tile: Tile, found: dict[object, np.ndarray]) -> None:
        for key, array in found.items():
            arrays.setdefault(key, np.full(shape, np.nan, np.float32))[..., tile.places] = array

    values = np.where(tested, record.values, np.nan) if card.kind == "series" else record.values
    padded = np.pad(values, [(0, 0)] * 2 + [(card.halo, card.halo)] * 2, constant_values=np.nan)
    run_tasks(
        job, work, list(tiles(card, padded, len(card.targets) * len(every) * int(leads[-1]), card.targets[0])), take
    )
    for name, baseline in scoring.baselines.items():
        predicted = baselines.predict(baseline, card, record, origins, leads)
        arrays[name] = np.maximum(predicted, np.reshape(lowest, (-1, 1, 1, 1)))
    at_origin = record.flat[card.targets][:, origins, None]
    counts = (record.parts[steps] == TEST)[:, :, None] & tested & np.isfinite(arrays["network"] + at_origin)
    observed = np.where(counts, arrays.pop("observed"), np.nan)
    predictions = {key: array for key, array in arrays.items() if isinstance(key, str)}
    return Trial(steps, observed, predictions, {key: array for key, array in arrays.items() if isinstance(key, tuple)})


def _with_intervals(
    past: Hindcast, every: np.ndarray, origins: np.ndarray, earlier: list[np.ndarray], share: float, level: float
) -> dict[object, np.ndarray]:
    """Repeats, at each test origin, the backtest that the tools would run there."""
    found: dict[object, list[np.ndarray]] = {}
    leads = np.arange(1, past.observed.shape[2] + 1)
    for origin, backtested in zip(origins, earlier, strict=True):
        rows, now = np.searchsorted(every, backtested), np.searchsorted(every, [origin])
        observed = np.where((backtested[:, None] + leads <= origin)[:, :, None], past.observed[:, rows], np.nan)
        known = Hindcast(past.predictions[:, :, rows], observed, past.spread[:, rows])
        for method in ("network", DEFAULT):
            backtest = Backtest.of(known, level, share, fallback=method == DEFAULT)
            given = blend(past.predictions[:, :, now], backtest.weights)
            slack = backtest.scaled_half_width[:, None] * past.spread[:, now] - np.abs(given - past.observed[:, now])
            found.setdefault((method, "coverage"), []).append(np.where(np.isnan(slack), np.nan, slack >= 0))
        found.setdefault(DEFAULT, []).append(given)
        found.setdefault((DEFAULT, "fallback"), []).append(1 - backtest.weights[NETWORK, :, None])
    return {key: np.concatenate(parts, axis=1) for key, parts in found.items()}
