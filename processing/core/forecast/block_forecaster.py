"""The forecast for a block of places, with its limits, its backtest and its warnings."""

from dataclasses import dataclass, fields

import numpy as np
from scipy import special

from .backtest import FEWEST_ORIGINS, Backtest, origin_count, pick
from .features import LARGEST_ANOMALY, steps_around
from .hindcast import METHODS, Forecaster, Hindcast, History
from .tiles import Tile, tiles

SCORED = (*METHODS, "forecast", "departure")
"""The errors of each method and of what is given, then the network's distance from the normal."""
FACTS = ("method", "high_until", "medium_until", "outside")
SKILL_FIELDS = ("skill", "rmse", *(f"rmse_{name}" for name in METHODS), "departure")


def skill_fields(rmse: np.ndarray) -> dict[str, np.ndarray]:
    """From an array for each of SCORED. The skill is the network's own, which no choice of method has flattered."""
    own = dict(zip(SCORED, rmse, strict=True))
    with np.errstate(invalid="ignore", divide="ignore"):
        skill = np.where(own["climatology"] > 0, 1 - (own["network"] / own["climatology"]) ** 2, np.nan)
    return dict(zip(SKILL_FIELDS, (skill, own["forecast"], *rmse[: len(METHODS)], own["departure"]), strict=True))


@dataclass(eq=False)
class Totals:
    """What is added up over all places."""

    squares: np.ndarray
    """SCORED by targets by origins by leads."""
    counts: np.ndarray
    """Targets by origins by leads."""
    methods: np.ndarray
    """Targets by METHODS: how many places are given each."""
    outside: np.ndarray
    """For each of the model's inputs, how many places have it outside the training range."""
    ensemble: np.ndarray
    """The members' variance at each forecast step of the first target."""

    def add(self, other: "Totals") -> None:
        for field in fields(self):
            getattr(self, field.name)[...] += getattr(other, field.name)


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Each array ends with the places."""

    values: np.ndarray
    """Forecast, lower and upper, by targets by steps."""
    rmse: np.ndarray
    """SCORED by targets by backtested leads."""
    counts: np.ndarray
    """Targets by backtested leads."""
    facts: np.ndarray
    """FACTS by targets."""
    totals: Totals


@dataclass(frozen=True, eq=False)
class BlockForecaster:
    forecaster: Forecaster
    leads: np.ndarray
    level: float
    fallback: bool
    comparable: tuple[bool, ...]
    """For each of the model's inputs, whether it is in the units that it was trained in."""
    line_errors: np.ndarray
    """By lead, the standard error that a drift correction or a join gives the first target's trend line."""

    @property
    def origins(self) -> np.ndarray:
        """The backtest's, then the forecast's own."""
        last = self.forecaster.axis.known - 1
        return np.append(self.forecaster.backtest_origins(last, origin_count(self.level)), last)

    @property
    def tested_leads(self) -> int:
        card = self.forecaster.model.card
        return max(min(int(self.leads[-1]), card.backtest_leads), card.judged_leads)

    def empty(self, places: int) -> Forecasts:
        targets, leads = len(self.forecaster.wiring.targets), self.tested_leads
        by_origin = (targets, len(self.origins) - 1, leads)
        totals = (
            (len(SCORED), *by_origin),
            by_origin,
            (targets, len(METHODS)),
            (len(self.comparable),),
            (len(self.leads),),
        )
        shapes = (3, targets, len(self.leads)), (len(SCORED), targets, leads), (targets, leads), (len(FACTS), targets)
        values, rmse, counts, facts = (np.full((*shape, places), np.nan, np.float32) for shape in shapes)
        return Forecasts(values, rmse, counts, facts, Totals(*(np.zeros(shape) for shape in totals)))

    def __call__(self, variables: np.ndarray) -> Forecasts:
        """From variables by steps by rows by columns, with the model's halo around them."""
        model = self.forecaster.model
        result = self.empty(int(np.prod(np.subtract(variables.shape[2:], 2 * model.card.halo))))
        for tile in tiles(model, variables):
            self._fill(result, tile)
        return result

    def _fill(self, result: Forecasts, tile: Tile) -> None:
        card = self.forecaster.model.card
        history = self.forecaster.history(tile.variables, tile.shape, self.origins)
        past = history.hindcast(slice(-1), self.tested_leads).take(tile.inner)
        ahead = history.hindcast(slice(-1, None), int(self.leads[-1])).take(tile.inner)
        backtest = Backtest.of(past, card.judged_leads, self.level, fallback=self.fallback)

        forecast = pick(ahead.predictions, backtest.method)[:, 0]
        reach = self._scaled_limits(backtest, history, tile, forecast.shape[1]) * ahead.spread[:, 0]
        if self.line_errors.any():
            reach[0] = np.hypot(
                reach[0], special.ndtri((1 + self.level) / 2) * self.line_errors[: reach.shape[1], None]
            )
        lowest = np.array(self.forecaster.wiring.lowest, np.float32)[:, None, None]
        values = np.stack([forecast, np.maximum(forecast - reach, lowest), forecast + reach])[:, :, self.leads - 1]
        result.values[..., tile.places] = values

        squares, valid = self._squares(past, backtest)
        counts = valid.sum(axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            result.rmse[..., tile.places] = np.where(
                counts >= FEWEST_ORIGINS, np.sqrt(squares.sum(axis=2) / counts), np.nan
            )
        given, outside = np.isfinite(values[0]).any(axis=1), self._outside(history)[:, tile.inner]
        facts = np.stack(np.broadcast_arrays(backtest.method, *backtest.last_leads(), outside.any(axis=0)))
        result.counts[..., tile.places] = np.where(given[:, None], counts, np.nan)
        result.facts[..., tile.places] = np.where(given, facts, np.nan)

        methods = ((backtest.method[:, None] == np.arange(len(METHODS))[:, None]) & given[:, None]).sum(axis=2)
        members = np.zeros_like(forecast[0]) if ahead.ensemble_spread is None else ahead.ensemble_spread[0, 0]
        sums = squares.sum(axis=-1, dtype=float), valid.sum(axis=-1), methods, (outside & given[0]).sum(axis=1)
        result.totals.add(Totals(*sums, np.nansum(members[self.leads - 1] ** 2, axis=1)))

    def _squares(self, past: Hindcast, backtest: Backtest) -> tuple[np.ndarray, np.ndarray]:
        normal = past.predictions[
            METHODS.index("trend" if self.forecaster.model.card.sequencing.trend else "climatology")
        ]
        squares = np.concatenate([past.predictions - past.observed, [backtest.errors, past.predictions[0] - normal]])
        valid = squares[0] == squares[0]
        np.copyto(squares, 0, where=~valid)
        return np.square(squares, out=squares), valid

    def _scaled_limits(self, backtest: Backtest, history: History, tile: Tile, leads: int) -> np.ndarray:
        """Past the backtest, limits start from its widest late ones and grow with the trend's own error."""
        tested, axis = backtest.scaled_limit, self.forecaster.axis
        limits = np.full((len(tested), leads, tested.shape[2]), np.nan, np.float32)
        limits[:, : tested.shape[1]] = tested[:, :leads]
        if not np.isnan(limits).any():
            return limits
        late = tested[:, tested.shape[1] // 2 :]
        with np.errstate(invalid="ignore"):
            base = np.nansum(late, axis=1) / np.isfinite(late).sum(axis=1)
        # With no backtest at all, the normal's own error and the spread's are allowed for.
        freedom = max((axis.known - 1) / max(axis.steps_a_year, 1), 3)
        untested = special.stdtrit(2 * freedom, (1 + self.level) / 2) * np.sqrt(1 + 1 / freedom)
        base = np.where(np.isnan(base), untested, np.maximum(base, special.ndtri((1 + self.level) / 2)))
        years = axis.timeline.decimal_years
        distance = years[axis.known - 1 : axis.known + leads] - years[: axis.known].mean()
        added = (distance[1:] ** 2 - distance[0] ** 2)[:, None] * self.forecaster.model.card.sequencing.trend
        memory, error = (
            np.stack([getattr(own, name)[-1, tile.inner] for own in history.target_normals])
            for name in ("memory", "slope_error")
        )
        memory = np.clip(memory, 0, 0.95)
        growth = np.sqrt(1 + (error**2 * (1 + memory) / (1 - memory))[:, None] * added)
        return np.where(np.isnan(limits), base[:, None] * growth, limits)

    def _outside(self, history: History) -> np.ndarray:
        """The model's inputs by cells: whether the last window holds something that training never did."""
        card = self.forecaster.model.card
        steps, flags = steps_around(self.origins[-1:], card.sequencing.window, 0), []
        for channel, values, normals, comparable in zip(
            card.inputs, history.inputs, history.input_normals, self.comparable, strict=True
        ):
            window, last = values[steps[0]], normals.take(slice(-1, None))
            margin = 1e-4 * (channel.high - channel.low)
            if comparable:
                flags.append((window < channel.low - margin) | (window > channel.high + margin))
            else:
                flags.append(np.abs(window - last.at(steps)[0]) > LARGEST_ANOMALY * last.spread_at(steps)[0])
        return np.any(flags, axis=1)
