"""Reads the parameter FUTURE, checks it against the record, and puts it after a model's variables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..align.joined import Joined
from ..choices import ALL
from ..cube.cube import Cube
from ..cube.grid import Grid, Window
from ..cube.quantity import CELSIUS, DEGREES
from ..cube.tally import Tally
from ..errors import InputError, counted, in_words, naming, quoted
from ..parallel import blocks
from ..parallel.runner import map_blocks
from ..products.units import TO_CELSIUS
from ..read.cubes.reader import ReadOptions, cube_of, list_source, picked_variable
from ..read.cubes.selection import likely, list_selections, select
from ..read.series.drift_reading import RowOfZones
from ..read.series.joining import aligned
from ..read.series.series import Series, SeriesOptions, read_series, value_fields
from ..read.series.temperatures import errors_by_unit
from ..read.table_files.reader import read_table
from ..runtime.job import Job
from ..summaries.means import mean_of_known
from ..zones.areas import is_raster_source
from .future import OVERLAP_DAYS, air_response, backtest_note
from .future_days import DailyMeans, air_variables
from .planning import Plan
from .stack import stack_cubes, stack_series

_LATEST_START = 7
"""In days after the origin. Reanalyses are published about five days late."""
# Kelvins from what the record has at that time of year: any weather can be the first, and none the second.
_ORDINARY, _IMPOSSIBLE = 12, 30


def cubes_with_future(cubes: Sequence[Cube], plan: Plan, job: Job) -> Joined:
    """As `stack_cubes`, and then the weather forecast if there is one."""
    stack = stack_cubes(cubes, plan.axis)
    if (given := plan.options.future) is None:
        return stack
    air = plan.air_variable
    recorded = cubes[air].quantity.variable
    if is_raster_source(given):
        sources = _open_rasters(given, recorded, plan.future_variable, job)
    else:
        series = _read_table(given, recorded, plan.future_variable, SeriesOptions(), (), job)
        sources = [_Everywhere(one, stack.grid) for one in series]
    days, record = _daily_means(sources, plan, job), stack.sources[stack.owners == air]
    # The first cube gives the grid.
    bands = [record[:0], record[_like_the_coming_days(plan)], days.bands[OVERLAP_DAYS:]]
    usual, coming = _means_by_cell(Joined([cubes[0], cubes[air], days], bands), len(bands[1]), job)
    if np.isnan(coming + usual).all():
        raise InputError(f"FUTURE ({days.name}) has no values where {cubes[air].name} has air temperatures.")
    if missed := int((np.isnan(coming) & np.isfinite(usual)).sum()):
        job.warn(f"FUTURE has no values for {counted(missed, 'cell')}. The forecast there uses the record alone.")
    _settle_unit(days, coming, usual, "Give it a unit with Build cube from downloads and UNITS.", job)
    job.info(backtest_note(plan.model.card))
    last = np.append(np.full(plan.axis.known - len(days), -1), days.bands)
    return Joined([*cubes, days], [*np.split(stack.sources, len(cubes)), last])


def series_with_future(series: Sequence[Series], plan: Plan, fields: SeriesOptions, job: Job) -> np.ndarray:
    """As `stack_series`, and then the weather forecast if there is one."""
    variables, main = stack_series(series, plan.axis, job), series[0]
    if (given := plan.options.future) is None:
        return variables
    if is_raster_source(given):
        raise InputError(
            "FUTURE must be a table here. Make one from the raster with Sample at stations or Zonal series."
        )
    air = plan.air_variable
    found = _read_table(given, series[air].variable, plan.future_variable, fields, main.zones, job)
    days = _daily_means([_at_zones(one, main, job) for one in found], plan, job)
    coming = mean_of_known(days.load()[OVERLAP_DAYS:, 0])
    usual = mean_of_known(variables[air, _like_the_coming_days(plan)])
    if (unused := np.isnan(coming) | np.isnan(variables[air]).all(axis=0)).all():
        raise InputError(f"FUTURE ({days.name}) has no values for the coming days in any zone with air temperatures.")
    if unused.any():
        job.warn(f"The forecast of {naming('zone', main.zones[unused])} uses the record alone, without FUTURE.")
    _settle_unit(days, coming, usual, f"Set UNITS to {found[0].variable}=degC, or to degF or K.", job)
    job.info(backtest_note(plan.model.card))
    last = np.full_like(variables[:1], np.nan)
    last[0, -len(days) :] = days.load()[:, 0]
    return np.concatenate([variables, last])


def _open_rasters(source: Any, recorded: str, mapped: str | None, job: Job) -> list[Cube]:
    name, layers = list_source(source, job)
    names = [option.variable for option in likely(list_selections(layers, name))]
    chosen = air_variables(names, recorded, mapped or picked_variable(source), name)
    return [cube_of(name, select(layers, name, variable), ReadOptions(), job) for variable in chosen]


def _read_table(
    source: Any, recorded: str, mapped: str | None, fields: SeriesOptions, zones: Sequence[str] | np.ndarray, job: Job
) -> list[Series]:
    table = read_table(source, job)
    fields = replace(fields.found_in(table), value_field=None, start=None, end=None)
    if set(names := value_fields(table, fields)) & set(zones):
        return [read_series(table, fields, job)]
    chosen = air_variables(names, recorded, mapped, table.name)
    return [read_series(table, replace(fields, value_field=name), job) for name in chosen]


def _at_zones(future: Series, main: Series, job: Job) -> Cube:
    if len(future.zones) == len(main.zones) == 1 and main.zones[0] == ALL:
        future = replace(future, zones=main.zones)
    if list(future.zones) != [ALL] and set(future.zones).isdisjoint(main.zones):
        raise InputError(
            f"FUTURE has the zones {quoted(future.zones, 3)}, and {main.name} has {quoted(main.zones, 3)}. Use the "
            "same names, or leave the zones out to give one series to all."
        )
    shared = np.isin(main.zones, future.zones) | (list(future.zones) == [ALL])
    values = np.full((len(future.timeline), len(main.zones)), np.nan)
    values[:, shared] = aligned(future, replace(future, zones=main.zones[shared]), job)
    return RowOfZones(future.name, future.timeline, values, future.quantity)


class _Everywhere(Cube):
    """One series in every cell."""

    def __init__(self, series: Series, grid: Grid) -> None:
        if len(series.zones) > 1:
            raise InputError(
                f"FUTURE must be a raster, or a table with one series for the whole map. {series.name} has "
                f"{len(series.zones):,}. Make a raster of them with Interpolate stations."
            )
        self.name, self.grid, self.timeline, self.quantity = series.name, grid, series.timeline, series.quantity
        self.values = series.values.astype(np.float32)

    def read(self, window: Window, bands: np.ndarray, tally: Tally) -> np.ndarray:
        return np.tile(self.values[bands, None], (1, *window.shape))


def _daily_means(sources: Sequence[Cube], plan: Plan, job: Job) -> DailyMeans:
    """The last days of the record, and the coming ones that the model takes."""
    axis, most, given = plan.axis, len(air_response(plan.model.card).errors), sources[0].timeline
    days = DailyMeans(sources, axis.timeline[axis.known - OVERLAP_DAYS : axis.known + most])
    origin, *labels = days.timeline.labels[OVERLAP_DAYS - 1 :]
    coming, overlap = np.flatnonzero(days.is_covered[OVERLAP_DAYS:]), int(days.is_covered[:OVERLAP_DAYS].sum())
    if not len(coming) or coming[0] >= _LATEST_START:
        is_early = given.ends[-1] <= days.timeline.starts[OVERLAP_DAYS]
        raise InputError(
            f"The forecast begins after {origin}, so FUTURE needs whole days in the week from {labels[0]}. "
            f"It has {given.describe()}. "
            + ("Give a newer weather forecast, or set ORIGIN." if is_early else "Bring the record up to date.")
        )
    names = " and ".join(source.quantity.variable for source in sources)
    job.info(
        f"FUTURE: the daily mean of {names}, on {len(coming)} of the coming days, up to {labels[coming[-1]]}."
        + f" The model takes at most {most} days." * bool(given.starts[-1] >= days.timeline.ends[-1])
        + f" Its difference from the record on the {counted(overlap, 'day')} that both have is corrected."
        * bool(overlap)
    )
    if missing := [labels[day] for day in range(coming[-1]) if day not in coming]:
        job.warn(f"FUTURE has no whole day on {in_words(missing)}, so the forecast is less sure.")
    return days


def _like_the_coming_days(plan: Plan) -> np.ndarray:
    """Steps of the record: the last ten, and those around the coming days in the two years before."""
    steps = plan.axis.known + np.concatenate([np.arange(-5, 15) - 730, np.arange(-5, 15) - 365, np.arange(-10, 0)])
    return steps[steps >= 0]


def _means_by_cell(raster: Joined, split: int, job: Job) -> np.ndarray:
    """Of the bands before `split`, and of the rest."""
    means = np.empty((2, *raster.grid.whole.shape), np.float32)

    def take(block: blocks.Block, values: np.ndarray) -> None:
        means[block.window.of_bands] = mean_of_known(values[:split]), mean_of_known(values[split:])

    with job.phase(0, 0):
        map_blocks(job, raster, blocks.series_shape(raster, job.settings, 0), None, take)
    return means


def _settle_unit(days: DailyMeans, coming: np.ndarray, usual: np.ndarray, advice: str, job: Job) -> None:
    """Both arrays are means by place. A wrong unit would look like a heat wave."""
    units, errors = days.quantity.units, errors_by_unit(coming, usual)
    if units not in ("", CELSIUS, DEGREES):
        raise InputError(f"FUTURE needs air temperature, and {days.quantity.variable} is in {units}.")
    best = CELSIUS if units == CELSIUS else min(errors, key=errors.__getitem__)
    if np.isinf(errors[CELSIUS]) or errors[CELSIUS] < (_IMPOSSIBLE if best == CELSIUS else _ORDINARY):
        return
    if errors[CELSIUS] < _IMPOSSIBLE or errors[best] > _ORDINARY:
        raise InputError(
            f"Read as °C, FUTURE ({days.name}) is {errors[CELSIUS]:,.0f} degrees from the record's air temperature at "
            f"that time of year. Check its values and its unit. {advice}"
        )
    days.scale, days.offset = TO_CELSIUS[best]
    job.info(f"FUTURE is read as {best}, because only in that unit does it agree with the record.")
