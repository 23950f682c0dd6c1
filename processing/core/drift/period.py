"""Which steps of a drifting record a trend may use: one end date for the whole map."""

from dataclasses import dataclass

import numpy as np

from ..cube.quantity import Quantity
from ..cube.timeline import Timeline
from ..errors import InputError
from ..runtime.job import Job
from .curves import parse_curves, slope_errors
from .satellites import DAY, NIGHT, drifting_satellites, opposite
from .state import CORRECTED, drifted_steps

# A later end is preferred while its expected error is at most this much above the lowest.
_TOLERANCE = 1.05


@dataclass(frozen=True, eq=False)
class TrendPeriod:
    kept: np.ndarray
    """The indices of the steps to use."""
    note: str = ""
    """A few words to follow the years, as in "2003 to 2021, before orbit drift"."""
    explanation: str = ""
    needs_care: bool = False

    def label(self, used: Timeline) -> str:
        return ", ".join(filter(None, [used.period_label, self.note]))

    def announce(self, job: Job) -> None:
        if self.explanation:
            (job.warn if self.needs_care else job.info)(self.explanation)

    def require_years(self, timeline: Timeline, fewest: int, name: str) -> None:
        """Refuses a record that is too short only because of the drift."""
        if (count := timeline[self.kept].year_count) < fewest <= timeline.year_count:
            raise InputError(
                f"{name} has {count} years that are free of orbit drift, and this needs {fewest}. "
                f"Download earlier years too. {self.explanation}"
            )


def trend_period(timeline: Timeline, quantity: Quantity) -> TrendPeriod:
    drifted, years = drifted_steps(timeline, quantity), timeline.years
    if not drifted.any():
        return TrendPeriod(np.arange(len(timeline)))
    satellite = " or ".join(option.name for option in drifting_satellites(quantity))
    cause = f"{satellite or 'The satellite'}'s orbit has drifted since {quantity.drift_from}"
    is_corrected = quantity.drift == CORRECTED
    if quantity.drift_rule == "keep" and not is_corrected:
        text = f"{cause}, and DRIFT=keep uses those years as they are. The trend includes false cooling or warming."
        return TrendPeriod(np.arange(len(timeline)), "with orbit drift", text, needs_care=True)
    if quantity.drift_rule == "exclude":
        text = f"{cause}, and DRIFT=exclude leaves out the {drifted.sum():,} drifted steps."
        return _stable_period(drifted, quantity, text, needs_care=False)
    if not is_corrected:
        text = f"{cause}, which shows as false cooling or warming, so the trend leaves out the {drifted.sum():,} "
        text += f"drifted steps. {_how_to_correct(quantity)} DRIFT=keep uses them as they are."
        return _stable_period(drifted, quantity, text, needs_care=True)
    last = years[-1] if quantity.drift_rule == "keep" else _last_helpful_year(timeline, quantity, drifted)
    text = f"{cause}, and the values are corrected for it. "
    if last < years[-1]:
        text += f"The trend ends in {last}: after that, what the correction may miss outweighs the extra years. "
        text += f"{_how_to_continue(quantity)} "
    if last < years[drifted][0]:
        return _stable_period(drifted, quantity, text.strip(), needs_care=False)
    text += "The confidence interval and the p-value allow for the correction's error."
    return TrendPeriod(np.flatnonzero(years <= last), "corrected for orbit drift", text)


def _stable_period(drifted: np.ndarray, quantity: Quantity, text: str, *, needs_care: bool) -> TrendPeriod:
    note = "without drifted scenes" if quantity.drifted_dates else "before orbit drift"
    return TrendPeriod(np.flatnonzero(~drifted), note, text, needs_care)


def _last_helpful_year(timeline: Timeline, quantity: Quantity, drifted: np.ndarray) -> int:
    """More years average out the weather, but bring more of the correction's error."""
    years = timeline.years
    ends = np.arange(years[drifted][0] - 1, years[-1] + 1)
    distinct = np.unique(years)
    spreads = np.array([np.var(used) * len(used) if len(used := distinct[distinct <= end]) else 0 for end in ends])
    missed = slope_errors(parse_curves(quantity.shared_errors), timeline.decimal_years, years <= ends[:, None])
    with np.errstate(divide="ignore"):
        errors = np.hypot(float(quantity.yearly_noise) / np.sqrt(spreads), missed)
    return int(ends[errors <= min(_TOLERANCE * errors.min(), errors[0])][-1])


def _how_to_correct(quantity: Quantity) -> str:
    possible = drifting_satellites(quantity)
    if not possible:
        return "To get further, make it again from temperatures that are corrected for the drift."
    if not possible[0].has_night:
        return "To get further, download Landsat 8 and 9 for those years instead."
    other = f"the {opposite(quantity.overpass)} layer" if quantity.overpass else f"both the {DAY} and {NIGHT} layers"
    advice = f"To have them corrected, download {other} and the view times too, with at least three earlier years"
    if len(possible) > 1:
        return f"{advice}, and name the product (such as MOD11A2) in the file's name or as PRODUCT in Build cube."
    return f"{advice}, and start from that download."


def _how_to_continue(quantity: Quantity) -> str:
    record = "this record" if quantity.platform == "Aqua" else "Aqua's record"
    return f"To get further, download VIIRS (VJ121A2) and continue {record} with it in Join records."
