"""The forecast for a block of places, with its prediction intervals, its backtest and its warnings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ..cube.timeline import Timeline
from .backtest import Backtest, origin_count
from .blend import BLENDED, FEWEST_ORIGINS, blend, even_share, extended
from .features import LARGEST_ANOMALY, steps_around
from .forecasts import MAIN_TARGET, SCORED, Diagnostics, Forecasts, ForecastValues, Totals
from .hindcast import METHODS, NETWORK, ORIGIN_AXIS, Forecaster, Hindcast, History
from .squared_errors import Squares
from .stand_in import StandIn
from .thirds import Outlook, StatedNormal
from .tiles import Tile, tiles

# The share of normal errors that lie within one RMSE.
_ONE_RMSE = 0.6827


@dataclass(frozen=True, eq=False, kw_only=True)
class BlockForecaster(Forecaster):
    leads: np.ndarray
    level: float
    fallback: bool
    comparable: tuple[bool, ...]
    """For each of the model's inputs, whether it is in the units that it was trained in."""
    line_errors: np.ndarray
    """By lead, the standard error that a drift correction or a join gives the first target's trend line."""
    normal: StatedNormal
    outlook_targets: int | None = None
    """How many of the targets need an anomaly and chances, if not all."""
    stand_in: StandIn | None = None
    """Set if the network was backtested on a sample of the places."""

    @property
    def future(self) -> Timeline:
        return self.axis.timeline[self.axis.known - 1 + self.leads]

    @cached_property
    def origins(self) -> np.ndarray:
        """The backtest's origins, then the forecast's."""
        last = self.axis.known - 1
        return np.append(self.backtest_origins(last, origin_count(self.level)), last)

    @property
    def tested_leads(self) -> int:
        return max(min(int(self.leads[-1]), self.card.backtest_leads), self.card.judged_leads)

    def empty(self, places: int) -> Forecasts:
        def blank(*shape: int) -> np.ndarray:
            return np.full((*shape, places), np.nan, np.float32)

        targets, leads = len(self.channel_weights.targets), self.tested_leads
        by_origin = (targets, len(self.origins) - 1, leads)
        totals = Totals(
            squares=np.zeros((len(SCORED), *by_origin)),
            counts=np.zeros(by_origin),
            weights=np.zeros(len(BLENDED)),
            outlooks=np.zeros((len(Outlook._fields), len(self.leads))),
            outlook_counts=np.zeros((len(Outlook._fields), len(self.leads))),
            outside=np.zeros(len(self.comparable)),
            ensemble=np.zeros(len(self.leads)),
        )
        values = ForecastValues._make(blank(targets, len(self.leads)) for _ in ForecastValues._fields)
        outlook = Outlook._make(blank(self.outlook_targets or targets, len(self.leads)) for _ in Outlook._fields)
        diagnostics = Diagnostics._make(blank(targets) for _ in Diagnostics._fields)
        rmse = {name: blank(targets, leads) for name in SCORED}
        return Forecasts(
            values, outlook, rmse, blank(targets, leads), diagnostics, totals, blank(len(self.origins) - 1)
        )

    def __call__(self, variables: np.ndarray) -> Forecasts:
        """From variables by steps by rows by columns, with the model's halo around them."""
        result = self.empty(int(np.prod(np.subtract(variables.shape[2:], 2 * self.card.halo))))
        for tile in tiles(self.card, variables, result.totals.counts.size):
            result.put(tile.places, self._forecast_tile(tile))
        return result

    def _forecast_tile(self, tile: Tile) -> Forecasts:
        history = History.of(self, tile.variables, tile.shape, self.origins)
        earlier, history = history.at(slice(-1)), history.at(slice(-1, None))
        if self.stand_in:
            past = self.stand_in.hindcast(earlier, self.tested_leads)
        else:
            past = earlier.hindcast(self.tested_leads).take(tile.inner)
        ahead = history.hindcast(int(self.leads[-1])).take(tile.inner)
        backtest = Backtest.of(past, self.level, even_share(self.model), fallback=self.fallback)

        weights = extended(backtest.weights, int(self.leads[-1]), has_trend=self.card.sequencing.trend)
        forecast = blend(ahead.predictions, weights).squeeze(ORIGIN_AXIS)[:, self.leads - 1]
        spread = ahead.spread.squeeze(ORIGIN_AXIS)
        half_width = self._half_widths(backtest.scaled_half_width, self.level, history, tile, spread)
        lowest = np.array(self.channel_weights.lowest, np.float32)[:, None, None]
        values = ForecastValues(forecast, np.maximum(forecast - half_width, lowest), forecast + half_width)
        outlook = self._outlook(
            tile, forecast, self._half_widths(backtest.scaled_rmse, _ONE_RMSE, history, tile, spread)
        )

        squares, counts = self._squares(past, backtest), backtest.scorer.counts
        with np.errstate(invalid="ignore", divide="ignore"):
            rmse = np.where(counts >= FEWEST_ORIGINS, np.sqrt([one.by_place / counts for one in squares]), np.nan)
        given, outside = np.isfinite(forecast).any(axis=1), self._outside(history)[:, tile.inner]
        first = backtest.weights[:, :, 0]
        notes = first.argmax(axis=0), *backtest.last_leads, outside.any(axis=0), first[NETWORK]
        diagnostics = Diagnostics._make(np.where(given, array, np.nan) for array in notes)
        members = np.zeros_like(spread) if ahead.ensemble_spread is None else ahead.ensemble_spread.squeeze(ORIGIN_AXIS)
        totals = Totals(
            squares=np.array([one.by_origin for one in squares]),
            counts=backtest.scorer.counts_by_origin,
            weights=first[:, MAIN_TARGET, given[MAIN_TARGET]].sum(axis=1, dtype=float),
            outlooks=np.nansum(outlook[:, MAIN_TARGET], axis=-1, dtype=float),
            outlook_counts=np.isfinite(outlook[:, MAIN_TARGET]).sum(axis=-1),
            outside=(outside & given[MAIN_TARGET]).sum(axis=1),
            ensemble=np.nansum(members[MAIN_TARGET, self.leads - 1] ** 2, axis=1),
        )
        counts = np.where(given[:, None], counts, np.nan)
        one_ahead = blend(past.predictions[..., :1, :], backtest.weights[:, :, :1])[MAIN_TARGET, :, 0]
        scores = dict(zip(SCORED, rmse, strict=True))
        return Forecasts(values, Outlook(*outlook), scores, counts, diagnostics, totals, one_ahead)

    def _outlook(self, tile: Tile, forecast: np.ndarray, rmse: np.ndarray) -> np.ndarray:
        """The fields of Outlook by targets by steps by cells."""
        future, weights = self.axis.known - 1 + self.leads, self.channel_weights
        targets = weights.targets[: self.outlook_targets]
        outlooks = [
            self.normal.outlook(tile.variables[target][:, tile.inner], future, *arrays)
            for target, *arrays in zip(targets, forecast, rmse, weights.lowest, strict=False)
        ]
        return np.swapaxes(outlooks, 0, 1)

    def _squares(self, past: Hindcast, backtest: Backtest) -> list[Squares]:
        """For each of SCORED."""
        by_method = dict(zip(METHODS, past.predictions, strict=True))
        normal = by_method["trend" if self.card.sequencing.trend else "climatology"]
        found = backtest.squares | {
            "persistence": backtest.scorer(by_method["persistence"]),
            "departure": backtest.scorer(by_method["network"], normal),
        }
        return [found[name] for name in SCORED]

    def _half_widths(
        self, tested: np.ndarray, level: float, history: History, tile: Tile, spread: np.ndarray
    ) -> np.ndarray:
        """At each forecast step, in the targets' units, from the backtest's scaled ones for that `level`."""
        widths = self._scaled_half_widths(tested, level, history, tile, spread.shape[1]) * spread
        if self.line_errors.any():
            line_margin = special.ndtri((1 + level) / 2) * self.line_errors[: spread.shape[1], None]
            widths[MAIN_TARGET] = np.hypot(widths[MAIN_TARGET], line_margin)
        return widths[:, self.leads - 1]

    def _scaled_half_widths(
        self, tested: np.ndarray, level: float, history: History, tile: Tile, leads: int
    ) -> np.ndarray:
        """Past the backtest, intervals start from its last one and grow with the trend's standard error."""
        axis, widths = self.axis, np.full((len(tested), leads, tested.shape[2]), np.nan, np.float32)
        widths[:, : tested.shape[1]] = tested[:, :leads]
        if not np.isnan(widths).any():
            return widths
        base = np.fmax.reduce(tested, axis=1)
        # With no backtest at all, the errors of the normal and of the spread are allowed for.
        freedom = max((axis.known - 1) / max(axis.steps_a_year, 1), 3)
        untested = special.stdtrit(2 * freedom, (1 + level) / 2) * np.sqrt(1 + 1 / freedom)
        base = np.where(np.isnan(base), untested, np.maximum(base, special.ndtri((1 + level) / 2)))
        years = axis.timeline.decimal_years
        distance = years[axis.known - 1 : axis.known + leads] - years[: axis.known].mean()
        added = (distance[1:] ** 2 - distance[0] ** 2)[:, None] * self.card.sequencing.trend
        fitted = history.target_normals
        error = np.stack([normals.slope_error[-1, tile.inner] for normals in fitted])
        autocorrelation = np.clip([normals.autocorrelation[-1, tile.inner] for normals in fitted], 0, 0.95)
        growth = np.sqrt(1 + (error**2 * (1 + autocorrelation) / (1 - autocorrelation))[:, None] * added)
        return np.where(np.isnan(widths), base[:, None] * growth, widths)

    def _outside(self, history: History) -> np.ndarray:
        """The model's inputs by cells: whether the last window holds something that training never did."""
        if not self.model.has_network:
            return np.zeros((1, history.variables.shape[2]), bool)
        steps, flags = steps_around(self.origins[-1:], self.card.sequencing.window, 0), []
        for channel, values, normals, comparable in zip(
            self.card.inputs, history.inputs, history.input_normals, self.comparable, strict=True
        ):
            window, margin = values[steps[0]], 1e-4 * (channel.high - channel.low)
            if comparable:
                flags.append((window < channel.low - margin) | (window > channel.high + margin))
            else:
                flags.append(np.abs(window - normals.at(steps)[0]) > LARGEST_ANOMALY * normals.spread_at(steps)[0])
        return np.any(flags, axis=1)
