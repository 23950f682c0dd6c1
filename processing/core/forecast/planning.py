"""Settles a forecast before any values are read: the model, its inputs, the origin and the steps ahead."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ..choices import MODELS, month_numbers
from ..cube.dates import parse_bound
from ..cube.grid import Grid
from ..cube.quantity import CELSIUS, DEGREES, Quantity
from ..cube.timeline import Timeline, month_names
from ..drift.curves import parse_curves
from ..drift.period import trend_period
from ..errors import InputError, listing
from ..models.binding import Binding, bind, parse_mapping
from ..models.candidates import CandidateInput, without_repeats
from ..models.card import Card
from ..models.model import Model, on_device, read_model, shipped
from ..runtime.job import File, Job
from .axis import Axis, amounts_to, model_step, step_noun, steps_a_year
from .baseline import BASELINE, baseline_model
from .block_forecaster import BlockForecaster
from .future import air_response
from .future_days import MAPPING_KEY
from .model_choice import ADJECTIVES, pick_model
from .normals import TREND_YEARS
from .thirds import StatedNormal

_LAST_YEAR = 2250


@dataclass(frozen=True)
class ForecastOptions:
    """The forecasting tools' parameters of the same names."""

    model: str = "auto"
    model_file: File | None = None
    future: Any = None
    steps: int | None = None
    origin: Any = None
    level: float = 0.9
    fallback: bool = True
    device: str = "auto"
    mapping: str | Mapping[str, str] | None = None
    members: int = 10
    seed: int = 0
    outside_area: bool = False
    normal_start: int | None = None
    normal_end: int | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    model: Model
    binding: Binding
    axis: Axis
    leads: np.ndarray
    """How far past the origin each forecast step is. Months that the record skips are skipped here too."""
    options: ForecastOptions
    future_variable: str | None = None
    """What MAPPING says to read from FUTURE."""

    @property
    def air_variable(self) -> int:
        """The variable that FUTURE continues."""
        card = self.model.card
        return int(self.binding.inward[card.position(air_response(card).air)].argmax())

    def forecaster(self, quantities: Sequence[Quantity], grid: Grid | None = None) -> BlockForecaster:
        """`quantities` are those of the variables, once they have been read."""
        options, card = self.options, self.model.card
        is_training_grid = grid and card.grid and card.grid.matches(grid)
        # A series model does not record its places, and a user's own was most likely trained on this record.
        may_have_learnt = is_training_grid or (not card.grid and card.name not in MODELS)
        first_unseen = bisect(self.axis.timeline.labels, card.trained_until) if may_have_learnt else 0
        units = [CELSIUS if quantity.units == DEGREES else quantity.units for quantity in quantities]
        comparable = tuple(
            not channel.is_unit_free or (channel.units != "1" and channel.units == units[int(weights.argmax())] != "")
            for channel, weights in zip(card.inputs, self.binding.inward, strict=True)
        )
        return BlockForecaster(
            self.model,
            self.axis,
            self.binding.channel_weights(card),
            options.members,
            options.seed,
            first_unseen,
            has_future=options.future is not None,
            leads=self.leads,
            level=options.level,
            fallback=options.fallback,
            comparable=comparable,
            line_errors=_line_errors(self.axis, quantities[0]),
            normal=StatedNormal.of(self.axis, card.sequencing, options.normal_start, options.normal_end),
        )


def plan_forecast(
    options: ForecastOptions,
    record: Timeline,
    name: str,
    given: list[CandidateInput],
    beside: Callable[[], list[CandidateInput]],
    job: Job,
) -> Plan:
    """`given` starts with the input, whose steps are `record`. `beside` lists the other variables of its file."""
    mapping, given = parse_mapping(options.mapping), without_repeats(given)
    future_variable = mapping.pop(MAPPING_KEY, None) if options.future is not None else None
    known = _up_to_origin(record, options.origin, name)
    if model_step(known) != model_step(record):
        raise InputError(f"Up to ORIGIN, {name} has only {known.describe()}. A forecast needs several years.")

    @cache
    def found_beside() -> list[CandidateInput]:
        given_names = {candidate.name for candidate in given}
        return [candidate for candidate in beside() if candidate.name not in given_names]

    if options.model == "auto" and not options.model_file:
        model = pick_model(known, name, given, found_beside, mapping, job)
    else:
        if options.model == BASELINE and not options.model_file:
            model = baseline_model(known, given[0].quantity, name)
        else:
            model = read_model(options.model_file or shipped(options.model), job)
        job.info(f"Model: {model.card.name}. {model.card.description}".strip())
    card = model.card
    if (step := model_step(record)) != card.sequencing.step:
        raise InputError(
            f"The model {card.name} needs {ADJECTIVES[card.sequencing.step]} steps, and {name} has {step} steps. "
            "Use Aggregate to make them, or choose another model."
        )
    if model.has_network:
        binding = bind(card, given + (found_beside() if len(card.inputs) > 1 else []), mapping)
    else:
        binding = Binding(given[:1], [given[0].quantity], np.ones((1, 1)))
    if options.future is not None:
        _require_future(card, binding, name)
    if len(card.inputs) > 1:
        job.info(f"Inputs: {binding.describe(card)}.")
    if unused := [candidate.name for candidate in given if candidate not in binding.candidates]:
        job.warn(f"The model {card.name} does not use {listing(unused)}.")
    if card.caution:
        job.warn(f"{card.name}: {card.caution}")
    record = _in_known_months(card, known, name)
    axis, leads = _look_ahead(card, record, options.steps, name, job)
    axis = _without_drift(axis, card, record, given[0].quantity, name, job)
    return Plan(on_device(model, options.device, job), binding, axis, leads, options, future_variable)


def _require_future(card: Card, binding: Binding, name: str) -> None:
    if not card.future:
        raise InputError(
            f"The model {card.name} takes no weather forecast, so leave FUTURE empty. It is for daily soil temperature "
            "at three or more depths, with soil-daily or a soil model that you train with air temperature."
        )
    if not binding.inward[card.position(card.future.air)].any():
        raise InputError(
            f"FUTURE continues the record's air temperature, and {name} has none. Add the past air temperatures as a "
            f"driver, or name them in MAPPING: {card.future.air}=yours."
        )


def _without_drift(axis: Axis, card: Card, record: Timeline, quantity: Quantity, name: str, job: Job) -> Axis:
    """Ends the normal and its trend line where a trend would end. The network still starts from the latest steps."""
    period = trend_period(record, quantity)
    unbroken = int(np.count_nonzero(period.kept == np.arange(len(period.kept))))
    years, history = record.decimal_years, card.sequencing.history
    if unbroken < len(record) and not amounts_to(years[unbroken] - years[0], history):
        if np.ptp(years) + 1 < TREND_YEARS:
            job.warn(f"{name} has too few years before its orbit drifted, so the forecast includes the drift.")
            return axis
        raise InputError(f"The model {card.name} needs {history} years before the orbit drifted. {period.explanation}")
    period.announce(job)
    if unbroken == len(record):
        return axis
    return replace(axis, last_fitted=int(np.searchsorted(axis.timeline.starts, record.starts[unbroken - 1])))


def _line_errors(axis: Axis, quantity: Quantity) -> np.ndarray:
    """The standard error that a drift correction or a join gives the trend line, at each step after the record."""
    years = axis.timeline.decimal_years - axis.timeline.decimal_years[0]
    fitted = slice(axis.known if axis.last_fitted is None else axis.last_fitted + 1)
    squares = np.zeros(len(years) - axis.known)
    for curve in parse_curves(quantity.shared_errors):
        line = np.polyfit(years[fitted], curve.at(axis.timeline.decimal_years[fitted]), 1)
        squares += np.polyval(line, years[axis.known :]) ** 2
    return np.sqrt(squares)


def _up_to_origin(record: Timeline, origin: Any, name: str) -> Timeline:
    if (end := parse_bound("ORIGIN", origin, is_end=True)) is not None:
        start = parse_bound("ORIGIN", origin)
        if end <= record.starts[0] or start >= record.ends[-1]:
            raise InputError(f"ORIGIN ({origin}) is outside {name}, which has {record.describe()}.")
        record = record[record.between(None, end)]
    return record


def _in_known_months(card: Card, record: Timeline, name: str) -> Timeline:
    if months := month_numbers(card.sequencing.months):
        kept = record.in_months(months)
        if len(record) - 1 not in kept:
            raise InputError(
                f"The model {card.name} knows only {month_names(months)}, and {name} ends on {record.labels[-1]}. "
                "Set ORIGIN to a date in those months."
            )
        record = record[kept].only(tuple(sorted(set(months) & set(record.months or months))))
    return record


def _look_ahead(card: Card, record: Timeline, steps: int | None, name: str, job: Job) -> tuple[Axis, np.ndarray]:
    time, noun = card.sequencing, step_noun(card.sequencing.step)
    wanted = int(steps or time.default_steps or time.horizon)
    if wanted > time.most_steps:
        raise InputError(
            f"The model {card.name} forecasts at most {time.most_steps:,} {noun}s, and STEPS is {wanted:,}."
        )
    reach = wanted
    if record.months and time.step != "year":
        # The record may end just before the months that it skips.
        reach = min(12 * wanted + round(steps_a_year(time.step)), time.most_steps)
    axis = Axis.of(record, time.step, max(reach, card.backtest_leads) + time.horizon)
    if not amounts_to(len(record) / axis.steps_a_year, time.history) or axis.known < time.window:
        window = f", and at least {time.window} steps" * (time.window > 1)
        raise InputError(
            f"The model {card.name} needs {time.history} years of {ADJECTIVES.get(time.step, time.step)} history"
            f"{window}. Up to the origin, {name} has {record.describe()}."
        )
    leads = np.flatnonzero(axis.in_season[axis.known :][:reach])[:wanted] + 1
    if len(leads) < wanted:
        message = f"{len(leads)} of the next {reach} {noun}s are in the months that {name} and the model know."
        if not len(leads):
            raise InputError(f"{message} Set an earlier ORIGIN.")
        job.warn(f"Only {message}")
    if axis.timeline.years[axis.known - 1 + leads[-1]] > _LAST_YEAR:
        raise InputError(f"STEPS reaches past the year {_LAST_YEAR}, which is the limit.")
    if time.trend and np.ptp(record.decimal_years) + 1 < TREND_YEARS and leads[-1] > card.backtest_leads:
        job.warn(f"A trend needs {TREND_YEARS} years, so the later steps repeat the usual cycle with no warming.")
    return axis, leads
