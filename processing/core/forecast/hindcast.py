"""Forecasts from any origins by the network and the baselines, each knowing only what came before."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..models.card import Card
from ..models.channel_weights import ChannelWeights, mix
from ..models.model import Model
from ..models.runners import run_network
from .axis import Axis
from .features import Windows, steps_around
from .future import response_to_future
from .normals import Design, Normals, without_gaps

METHODS = ("network", "climatology", "trend", "damped", "persistence")
"""`trend` is climatology plus trend, and `damped` the normal plus the last departure, fading by its autocorrelation."""
NETWORK = METHODS.index("network")
ORIGIN_AXIS = -3
"""In each array of a Hindcast."""
# Features for this many values at once stay within a few megabytes.
_VALUES_AT_ONCE = 2**20
# Keeps a fading number away from the denormal ones, on which processors are very slow.
_NEGLIGIBLE = 1e-25


@dataclass(frozen=True, eq=False)
class Hindcast:
    """Arrays of targets by origins by leads by cells."""

    predictions: np.ndarray
    """One such array for each of METHODS. The network's is NaN if the model has none."""
    observed: np.ndarray
    spread: np.ndarray
    ensemble_spread: np.ndarray | None = None

    def take(self, cells: np.ndarray | slice) -> "Hindcast":
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        return Hindcast(**{name: np.ascontiguousarray(array[..., cells]) for name, array in arrays.items()})


@dataclass(frozen=True, eq=False)
class Forecaster:
    model: Model
    axis: Axis
    channel_weights: ChannelWeights
    members: int = 1
    seed: int = 0
    first_unseen: int = 0
    """The network was trained on this record up to here, so earlier errors would flatter it."""
    has_future: bool = False
    """Whether a weather forecast follows the variables, as future.py lays it out."""

    @property
    def card(self) -> Card:
        return self.model.card

    @cached_property
    def design(self) -> Design:
        return Design(self.axis, self.card.sequencing)

    def backtest_origins(self, origin: int, count: int) -> np.ndarray:
        """The latest steps before `origin` that have a whole window in the record's months."""
        time = self.card.sequencing
        usable = self.axis.origins(time.window)
        return usable[
            (self.first_unseen <= usable) & (usable < origin) & ((origin - usable) % time.backtest_every == 0)
        ][-count:]


@dataclass(frozen=True, eq=False)
class History:
    """Some places' record, with their normals at each origin."""

    forecaster: Forecaster
    variables: np.ndarray
    """Variables by steps by cells, on a map of `shape`."""
    shape: tuple[int, int]
    origins: np.ndarray
    """They ascend."""
    target_normals: list[Normals]

    @classmethod
    def of(
        cls, forecaster: Forecaster, variables: np.ndarray, shape: tuple[int, int], origins: np.ndarray
    ) -> "History":
        normals = [forecaster.design.fit(variables[target], origins) for target in forecaster.channel_weights.targets]
        return cls(forecaster, variables, shape, origins, normals)

    def at(self, which: slice) -> "History":
        """With only some of the origins."""
        normals = [fitted.take(which) for fitted in self.target_normals]
        return replace(self, origins=self.origins[which], target_normals=normals)

    @property
    def card(self) -> Card:
        return self.forecaster.card

    @property
    def weights(self) -> ChannelWeights:
        return self.forecaster.channel_weights

    @cached_property
    def inputs(self) -> list[np.ndarray]:
        return self.weights.inputs(self.variables)

    @cached_property
    def input_normals(self) -> list[Normals]:
        by_target = dict(zip(self.weights.targets, self.target_normals, strict=True))
        return [
            by_target.get(self.weights.source(index))  # type: ignore[arg-type]
            or self.forecaster.design.fit(values, self.origins, with_autocorrelation="memory" in channel.extras)
            for index, (channel, values) in enumerate(zip(self.card.inputs, self.inputs, strict=True))
        ]

    def hindcast(self, leads: int) -> Hindcast:
        found = self.simple_hindcast(leads)
        return self._with_network(found, leads) if self.forecaster.model.has_network else found

    def departures(self, target: int, count: int) -> np.ndarray:
        """A target's last `count` departures from normal at each origin, with 0 for a gap."""
        steps, values = steps_around(self.origins, count, 0), self.variables[self.weights.targets[target]]
        return without_gaps(values[steps] - self.target_normals[target].at(steps))

    def future_response(self, leads: int) -> np.ndarray:
        """What the weather forecast adds to the network's answer, as targets by origins by leads by cells."""
        added = response_to_future(self.card, self.inputs, self.input_normals, self.origins, self.variables[-1], leads)
        return np.stack([mix(outward, added) for outward in self.weights.outward]).astype(np.float32)

    def simple_hindcast(self, leads: int) -> Hindcast:
        """Of every method but the network."""
        origins = self.origins
        steps = steps_around(origins, 0, leads)
        predictions = np.empty((len(METHODS), len(self.weights.targets), *steps.shape, self.variables.shape[2]), "f4")
        observed, spread = np.empty_like(predictions[NETWORK]), np.empty_like(predictions[NETWORK])
        predictions[NETWORK] = np.nan
        for index, target in enumerate(self.weights.targets):
            values, normals = self.variables[target], self.target_normals[index]
            _, climatology, trend, damped, persistence = predictions[:, index]
            normals.at(steps, trend=False, out=climatology)
            normals.at(steps, trend=True, out=trend)
            normal, last = trend if self.card.sequencing.trend else climatology, values[origins][:, None]
            _faded(self.departures(index, 1), normals, damped)
            damped += normal
            # The normal stands in for a gap, and where there is no normal there is no forecast.
            np.multiply(normal, np.isnan(last).astype(np.float32), out=persistence)
            persistence += without_gaps(last)
            if (lowest := self.weights.lowest[index]) > -np.inf:
                np.maximum(predictions[:, index], lowest, out=predictions[:, index])
            values.take(steps, axis=0, out=observed[index], mode="clip")
            observed[index, steps >= len(values)] = np.nan
            normals.spread_at(steps, out=spread[index])
        return Hindcast(predictions, observed, spread)

    def _with_network(self, simple: Hindcast, leads: int) -> Hindcast:
        origins = self.origins
        departures, latest, ensemble_spread = self._network_departures(leads)
        added = self.future_response(leads) if self.forecaster.has_future else None
        for index, target in enumerate(self.weights.targets):
            normals, outward = self.target_normals[index], self.weights.outward[index]
            if outward.max() == 1 and self.weights.source(self.card.targets[outward.argmax()]) == target:
                departure = departures[outward.argmax()]
            else:
                # What the network's depths cannot explain of this one fades by its autocorrelation.
                explained, explained_at_origin = (mix(outward, without_gaps(part)) for part in (departures, latest))
                last = self.departures(index, 1)
                departure = explained + _faded(last - explained_at_origin, normals, np.empty_like(explained))
            predicted = normals.at(steps_around(origins, 0, leads)) + departure
            if added is not None:
                predicted += added[index]
            np.maximum(predicted, self.weights.lowest[index], out=simple.predictions[NETWORK, index])
        return replace(simple, ensemble_spread=ensemble_spread)

    def _network_departures(self, leads: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Of the network's targets from their normals: forecast, at the origins, and the ensemble's spread."""
        time, cells = self.card.sequencing, self.variables.shape[2]
        size = (time.window + time.horizon) * len(self.card.features) * cells
        numbers = np.arange(len(self.origins))
        at_once = max(_VALUES_AT_ONCE * self.forecaster.model.batch // 256 // size, 1)
        members = self.forecaster.members if self.card.noise else 1
        # Each member is a further origin, so an ensemble runs as one batch.
        run_origins, run_members = numbers.repeat(members), np.tile(np.arange(members), len(numbers))
        rolled = np.zeros((len(self.card.targets), len(run_origins), leads + 1, cells), np.float32)
        taper = self._lead_taper(leads)
        for start in range(0, len(run_origins), at_once):
            runs = slice(start, start + at_once)
            rolled[:, runs, : len(taper)] = self._roll(run_origins[runs], run_members[runs], len(taper) - 1) * taper
        spread = None
        if members > 1:
            ensemble = rolled.reshape(len(rolled), len(numbers), members, leads + 1, cells)
            rolled, spread = ensemble.mean(axis=2), ensemble[:, :, :, 1:].std(axis=2, ddof=1)
        return rolled[:, :, 1:], rolled[:, :, :1], spread

    def _lead_taper(self, leads: int) -> np.ndarray:
        """How much of the network's departure is kept, from lead 0 for as long as any is.

        Past the backtest, all that a series' rollout has left is a small constant bias, so it fades to the normal.
        """
        card, tested = self.card, self.card.backtest_leads
        if card.kind != "series" or card.first_target.transform == "value":
            return np.ones((leads + 1, 1), np.float32)
        kept = np.interp(np.arange(min(leads, 3 * tested) + 1), [tested, 3 * tested], [1, 0])
        return kept.astype(np.float32)[:, None]

    def _roll(self, numbers: np.ndarray, members: np.ndarray, leads: int) -> np.ndarray:
        """Feeds the network its own answers until they reach `leads`. Drivers stay at their normal."""
        card, time, origins = self.card, self.card.sequencing, self.origins[numbers]
        normals = [fitted.take(numbers) for fitted in self.input_normals]
        reach = -(-leads // time.horizon) * time.horizon
        path = np.full((len(card.inputs), len(origins), time.window + reach, self.variables.shape[2]), np.nan, "f4")
        for input_path, values in zip(path, self.inputs, strict=True):
            input_path[:, : time.window] = values[steps_around(origins, time.window, 0)]
        # A member's noise depends on its seed and origin alone, not on what else is in the batch.
        runs = zip(origins, members, strict=True) if card.noise else ()
        randoms = [np.random.default_rng([self.forecaster.seed, origin, member]) for origin, member in runs]
        windows = Windows(card, normals, origins, reach)
        for shift in range(0, reach, time.horizon):
            draws = [random.standard_normal(card.noise, np.float32) for random in randoms]
            noise = np.stack(draws) if draws else None
            features, end = windows.encode(path[:, :, shift : shift + time.window], shift), shift + time.window
            offset, factor = windows.horizon_scaling(card.targets, shift)
            answer = offset + factor * run_network(self.forecaster.model, features, self.shape, noise)
            path[card.targets, :, end : end + time.horizon] = np.moveaxis(answer, 2, 0)
        span = slice(time.window - 1, time.window + leads)
        return np.stack([path[index, :, span] - windows.expected[index][:, span] for index in card.targets])


def _faded(departure: np.ndarray, normals: Normals, by_lead: np.ndarray) -> np.ndarray:
    """Fills `by_lead` with what is left of a departure at the origins."""
    kept, left = np.clip(normals.autocorrelation, 0, 0.999), departure[:, 0]
    for lead in range(by_lead.shape[1]):
        left = by_lead[:, lead] = left * kept + _NEGLIGIBLE
    return by_lead
