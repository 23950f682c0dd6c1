"""Each city's temperature less its countryside's, by date, by season and by distance, and the trend of that."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from ..choices import ALL, month_numbers
from ..cube.cube import Cube
from ..cube.legend import Legend
from ..cube.timeline import Timeline
from ..cube.titles import period_name
from ..drift.period import trend_period
from ..errors import InputError
from ..parallel import blocks
from ..parallel.runner import map_bands
from ..read.series.series import Series
from ..read.series.unit_columns import with_units
from ..read.table_files.table import Table
from ..runtime.job import Job
from ..summaries.climatology import Cycle
from ..trends.all_year import DEFAULT_TEST, AllYearFitter
from ..trends.area_means import area_means
from ..trends.caveats import warn_about_record, without_tests_of_a_forecast
from ..trends.tested_rows import significance
from ..trends.trend import FEWEST_YEARS
from ..trends.trend_summary import AreaTrend
from ..write.rasters import Output
from ..write.series_table import long_table
from ..write.sink import Header
from ..write.tables import TableOutput
from .cities import cities_in_land_cover, cities_in_polygons
from .ground import Ground, is_in_degrees
from .island_layout import CellZones, IslandLayout, at_city_scale, require_memory
from .island_map import BANDS, IslandMap
from .island_result import HeatIslands
from .survey import Survey, survey_cube

# A date counts if this much of the city and of its countryside is in view.
_LEAST_IN_VIEW = 0.2
# Beyond these, the sums differ with the order of the blocks.
_DECIMALS = 6
_CLOSE_UPS = 3


def measure_heat_islands(
    cube: Cube,
    ground: Ground,
    job: Job,
    *,
    urban: Table | None = None,
    urban_field: str | None = None,
    months: str | Iterable[str] | None = None,
    min_area: float = 10.0,
    alpha: float = 0.05,
    min_years: int | None = None,
    output: TableOutput | None = None,
    trends: TableOutput | None = None,
    profile: TableOutput | None = None,
    map: Output | None = None,
) -> HeatIslands:
    """Raises `cities.NoCityError` if the map has no city."""
    cube.require_numbers()
    if urban is None and ground.landcover is None:
        raise InputError("Give LANDCOVER, or the city as URBAN polygons, or both.")
    if not cube.grid.crs:
        raise InputError(f"{cube.name} has no coordinate system, so distances from a city cannot be measured on it.")
    if not is_in_degrees(cube.quantity) and (cube.quantity.units or cube.quantity.standard_name):
        raise InputError(f"A heat island needs temperatures, and {cube.name} does not seem to hold any. Check UNITS.")
    cube = at_city_scale(cube.in_months(month_numbers(months)), job)
    require_memory(cube.grid.whole.cells, 0, cube.name, job)
    drift = trend_period(cube.timeline, cube.quantity)
    drift.announce(job)
    with job.phase(0, 0.6):
        surveyed = survey_cube(cube, ground, blocks.series_shape(cube, job.settings, bytes_per_cell=256), job)
    with job.phase(0.6, 0.7):
        if urban is None:
            towns = cities_in_land_cover(surveyed, min_area, job)
        else:
            towns = cities_in_polygons(surveyed, urban, urban_field, job)
        layout = IslandLayout(towns, surveyed, job)
    with job.phase(0.7, 0.85):
        columns = _series(surveyed, layout, job)
    cities = layout.city_table()
    names, intensity = cities.zone.to_numpy(), columns["intensity"]
    # A record that has drifted throughout still has an intensity, but no trend.
    used = drift.kept if len(drift.kept) else cube.bands
    if np.isnan(intensity[used]).all():
        raise InputError(f"{cube.name} has no date on which a fifth of both a city and its countryside has values.")

    is_compared = (columns["rural_valid"] >= _LEAST_IN_VIEW) & np.isin(cube.bands, used)[:, None]
    with job.phase(0.85, 0.95):
        drawn = IslandMap(layout, np.where(is_compared, columns["rural"], np.nan), job)

    timeline = cube.timeline[used]
    is_long = cube.timeline[drift.kept].year_count >= FEWEST_YEARS
    if is_long:
        warn_about_record(timeline, cube.quantity, DEFAULT_TEST, job)
    by_city = Series("the record", "intensity", names, timeline, intensity[used], cube.quantity)
    summary, yearly = _by_season(by_city, alpha, min_years, is_long=is_long)
    series = long_table(names, [(name, cube.timeline, values.T) for name, values in columns.items()], job)
    found = HeatIslands(
        quantity=cube.quantity,
        timeline=timeline,
        grid=cube.grid,
        drift=drift,
        alpha=alpha,
        series=with_units(series, {"intensity": cube.quantity}),
        trends=summary,
        profile=drawn.profile(job),
        cities=cities,
        yearly=yearly,
        maps=drawn.overviews(cube.grid.whole),
        close_ups=drawn.close_ups(names[np.isfinite(intensity[used]).any(axis=0)][:_CLOSE_UPS]),
        cover_dates=surveyed.cover_dates,
        has_heights=surveyed.has_heights,
    )
    with job.phase(0.95, 1):
        _write(found, drawn, output, trends, profile, map, job)
    found.log(job)
    return found


def _series(surveyed: Survey, layout: IslandLayout, job: Job) -> dict[str, np.ndarray]:
    """Steps by cities. The countryside's values are moved to the city's height."""
    zones = CellZones([city.cells for city in layout.cities] + [land.cells for land in layout.countrysides])
    means = area_means(surveyed.cube, zones, job)
    (urban, rural), (urban_valid, rural_valid) = np.hsplit(means.values, 2), np.hsplit(means.in_view, 2)
    corrections = np.array([land.lapse_rates * np.nan_to_num(land.rise) for land in layout.countrysides])
    rural = rural + corrections.T[surveyed.seasons.of_slot[surveyed.seasons.cycle.of_band]]
    intensity = np.where(np.minimum(urban_valid, rural_valid) >= _LEAST_IN_VIEW, urban - rural, np.nan)
    columns = {"intensity": intensity, "urban": urban, "rural": rural}
    columns |= {"urban_valid": urban_valid, "rural_valid": rural_valid}
    return {name: values.round(_DECIMALS) for name, values in columns.items()}


def _by_season(
    intensity: Series, alpha: float, min_years: int | None, *, is_long: bool
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The table of means and trends, and each season's yearly means."""
    tables, yearly, names = [], {}, intensity.zones
    for season, part in intensity.seasons().items():
        values, dates = part.values, part.timeline
        if season != ALL and len(dates) == len(intensity.timeline):
            continue
        fields = dict.fromkeys(AreaTrend._fields, np.full(len(names), np.nan))
        if is_long and (season == ALL or dates.year_count >= (min_years or FEWEST_YEARS)):
            fitter = AllYearFitter(dates, part.quantity, part.name, alpha=alpha, min_years=min_years)
            fitted = without_tests_of_a_forecast(fitter(values).fields, part.quantity)
            fields = {name: fitted[name] for name in fields}
        mean, by_year = _means(values, dates)
        yearly[season], years = by_year.set_axis(names, axis=1), by_year.count().to_numpy()
        error = np.where(years >= FEWEST_YEARS, by_year.sem(), np.nan)
        margin = -special.stdtrit(np.maximum(years - 1, 1), alpha / 2) * error
        levels = {"intensity": mean, "intensity_low": mean - margin, "intensity_high": mean + margin}
        tables.append(
            pd.DataFrame({"zone": names, "season": season, **levels, **fields, "n": np.isfinite(values).sum(0)})
        )
    table = pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)
    # The seasons are one family of tests, or one of four would often pass by chance.
    families = [significance(p, alpha) for _, p in table.p.groupby(table.season == ALL)]
    table.insert(len(table.columns) - 1, "significant", pd.concat(families))
    return table, yearly


def _means(intensity: np.ndarray, dates: Timeline) -> tuple[np.ndarray, pd.DataFrame]:
    """Over the record and by year. A year with a cloudy winter must not seem to have a summer's heat island."""
    cycle = Cycle.of(dates)
    usual = cycle.means(intensity, bridge=True)
    mean = usual.mean(axis=0)
    return mean, pd.DataFrame(intensity - usual[cycle.of_band] + mean).groupby(dates.years).mean()


def _write(
    found: HeatIslands,
    drawn: IslandMap,
    series: TableOutput | None,
    trends: TableOutput | None,
    profile: TableOutput | None,
    raster: Output | None,
    job: Job,
) -> None:
    tables = {
        "Heat island": (series, found.series),
        "Heat island trends": (trends, found.trends.merge(found.cities, on="zone")),
        "Heat island profile": (profile, found.profile),
    }
    for what, (output, table) in tables.items():
        if output:
            output.legend = Legend.of(what, found.quantity, period_name(found.timeline))
            with job.phase(0, 0):
                output.write(table)
    if raster:
        with raster.open(Header(drawn.grid, BANDS, found.legend.tags)) as write:
            map_bands(job, drawn, write)
