"""Runs every analysis that a study's inputs allow. One that fails gives its reason, and the others go on."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ..align.near import stored_near
from ..correlation.correlation_map import map_correlations
from ..correlation.result import Correlations
from ..cube.cube import Cube, Subset
from ..cube.steps import DAY, MONTHS_IN
from ..cube.titles import short_title
from ..drift.period import TrendPeriod, trend_period
from ..drift.state import CORRECTED, drifted_steps
from ..errors import CancelledError, ClusterError, InputError, LandThermError, OutputError
from ..geodetector.detection import Detection
from ..geodetector.on_rasters import detect_in_cubes
from ..geodetector.strata import DiscretizationOptions
from ..heat.cities import NoCityError
from ..heat.ground import Ground
from ..heat.heat_island import measure_heat_islands
from ..heat.hot_spot_result import HotSpotMap
from ..heat.hot_spots import map_hot_spots
from ..heat.island_result import HeatIslands
from ..parallel.stored import StoredCube
from ..products.land_cover import land_classes
from ..runtime.job import Job
from ..summaries.time_mean import time_mean
from ..trends.change_point_map import map_change_points
from ..trends.change_point_result import ChangePoints
from ..trends.profile_result import TrendProfile
from ..trends.seasonal_trends import SeasonalTrends, map_seasonal_trends
from ..trends.trend import FEWEST_YEARS
from ..trends.trend_map import MappedTrend, map_trend
from ..trends.trend_profile import profile_trends
from ..trends.trend_summary import AreaTrend
from ..zones.named_polygons import NamedPolygons
from .files import StudyFiles
from .inputs import Inputs
from .outlook import Outlook, project
from .record import Record, describe_record
from .words import ALPHA
from .zones import ZoneResults, compare_zones

logger = logging.getLogger("landtherm")
_RECORD = "the temperature record"
"""What messages call it, because they go into the report, whose readers do not know the files."""


@dataclass(eq=False)
class Analyses:
    """A part is None if it had no input, or if it is among the `problems`."""

    inputs: Inputs
    drift: TrendPeriod
    record: Record
    trend: MappedTrend | None = None
    seasons: SeasonalTrends | None = None
    zones: ZoneResults | None = None
    hot_spots: HotSpotMap | None = None
    heat_islands: HeatIslands | None = None
    breaks: ChangePoints | None = None
    pattern: Detection | None = None
    correlations: Correlations | None = None
    profiles: list[TrendProfile] = field(default_factory=list)
    outlook: Outlook | None = None
    problems: dict[str, list[str]] = field(default_factory=dict)
    """By section: what could not be worked out, and why."""

    @property
    def has_drift(self) -> bool:
        """Whether the trend includes orbit drift that was not corrected."""
        if not self.trend:
            return False
        means = self.trend.means
        return bool(drifted_steps(means.timeline, means.quantity).any()) and means.quantity.drift != CORRECTED

    @property
    def shift_year(self) -> int | None:
        """When the whole area clearly shifted."""
        return int(self.breaks.area.year) if self.breaks and self.breaks.area.significant else None


@dataclass(frozen=True)
class _Part:
    section: str
    what: str
    effort: float
    """For the progress bar."""
    run: Callable[[], None]


def analyse(inputs: Inputs, zones: NamedPolygons | None, files: StudyFiles, job: Job) -> Analyses:
    """Each input is decoded once."""
    with job.phase(0, 0.15):
        cube = StoredCube.of(inputs.temperature, job)
    cube.name = _RECORD
    with job.phase(0.15, 0.2):
        factors = [stored_near(_around_the_dates(factor, cube), cube, job) for factor in job.each(inputs.factors)]
    drift = trend_period(cube.timeline, cube.quantity)
    if len(drift.kept) < len(cube) and cube.timeline[drift.kept].year_count < FEWEST_YEARS:
        # Too little is left for a trend, but the drifted years still have a mean.
        drift = TrendPeriod(cube.bands, "with orbit drift")
    observed = Subset(cube, drift.kept)
    with job.phase(0.2, 0.25), files.raster("mean") as output:
        record = describe_record(observed, output, job)
    found = Analyses(replace(inputs, temperature=cube, factors=factors), drift, record)
    parts = _Planner(found, observed, zones, files, job).parts()
    with job.phase(0.25, 1):
        for part in job.each(parts, [part.effort for part in parts]):
            _attempt(part, found, job)
    return found


def _around_the_dates(factor: Cube, cube: Cube) -> Cube:
    """It begins a year earlier, because a driver may act with a delay. Land cover keeps all its maps."""
    steps = factor.timeline.between(cube.timeline.starts[0] - 400 * DAY, cube.timeline.ends[-1])
    return Subset(factor, steps) if len(steps) > 1 and factor.quantity.kind != "class" else factor


def _attempt(part: _Part, found: Analyses, job: Job) -> None:
    try:
        part.run()
    except (CancelledError, OutputError, ClusterError):
        raise
    except Exception as error:
        logger.debug("%s failed.", part.what, exc_info=True)
        cause = str(error) if isinstance(error, LandThermError) else f"LandTherm met a fault: {error!r}."
        cause = re.sub(f"^{_RECORD}", _RECORD.capitalize(), cause)
        found.problems.setdefault(part.section, []).append(message := f"{part.what} could not be worked out. {cause}")
        job.warn(message)


@dataclass(frozen=True)
class _Planner:
    found: Analyses
    observed: Cube
    """The steps that orbit drift leaves usable. The other tools' analyses choose their own."""
    zones: NamedPolygons | None
    files: StudyFiles
    job: Job

    @property
    def cube(self) -> Cube:
        return self.found.inputs.temperature

    @property
    def ground(self) -> Ground:
        cover = self.found.inputs.land_cover
        return Ground(cover if cover and land_classes(cover.quantity) else None, self.found.inputs.elevation)

    def parts(self) -> list[_Part]:
        inputs = self.found.inputs
        wanted = [
            (True, _Part("trend", "The trend", 10, self.trends)),
            (self.zones, _Part("zones", "The comparison of zones", 2, self.compare_zones)),
            (self.cube.grid.whole.cells > 1, _Part("hot_spots", "Hot spots", 8, self.hot_spots)),
            (inputs.land_cover, _Part("heat_island", "The heat island", 3, self.heat_islands)),
            (True, _Part("breaks", "Abrupt shifts", 3, self.breaks)),
            (inputs.factors, _Part("drivers", "The causes of the differences between places", 2, self.pattern)),
            (inputs.drivers, _Part("drivers", "The links through time", 3, self.correlations)),
            *((True, self.profile_part(factor)) for factor in (inputs.land_cover, inputs.elevation) if factor),
            (True, _Part("outlook", "The outlook", 0.1, self.outlook)),
        ]
        return [part for has_input, part in wanted if has_input]

    def profile_part(self, factor: Cube) -> _Part:
        return _Part("drivers", f"The trend by {short_title(factor.quantity)}", 2, partial(self.profile, factor))

    def trends(self) -> None:
        with self.files.raster("trend") as output:
            if MONTHS_IN.get(self.cube.timeline.step, 0) > MONTHS_IN["season"]:
                self.found.trend = map_trend(
                    self.cube, output, self.job, test="autocorrelated", months=None, alpha=ALPHA, min_years=None
                )
                return
            seasons = map_seasonal_trends(self.cube, output, self.job, alpha=ALPHA)
        self.found.trend, self.found.seasons = seasons.year, seasons if len(seasons.seasons) > 1 else None

    def compare_zones(self) -> None:
        assert self.zones  # nosec B101: this part is planned only with zones
        mean_map, with_trends = self.found.record.mean_map, bool(self.found.trend)
        self.found.zones = compare_zones(self.observed, mean_map, self.zones, self.job, with_trends=with_trends)

    def hot_spots(self) -> None:
        zones = self.zones if self.found.zones else None
        with self.files.raster("hot_spots") as output:
            self.found.hot_spots = map_hot_spots(
                self.cube, output, self.job, ground=self.ground, zones=zones, alpha=ALPHA
            )

    def heat_islands(self) -> None:
        if not self.ground.landcover:
            raise InputError(
                "The land cover is not a product that LandTherm knows, so its built-up class is not known."
            )
        with suppress(NoCityError), self.files.raster("heat_island") as output:
            self.found.heat_islands = measure_heat_islands(self.cube, self.ground, self.job, alpha=ALPHA, map=output)

    def breaks(self) -> None:
        with self.files.raster("abrupt_shifts") as output:
            self.found.breaks = map_change_points(self.cube, output, self.job, alpha=ALPHA)

    def pattern(self) -> None:
        with self.job.phase(0, 0):
            maps = [time_mean(factor, self.job) for factor in self.found.inputs.factors]
        options = DiscretizationOptions(alpha=ALPHA)
        self.found.pattern = detect_in_cubes(self.found.record.mean_map, maps, options, self.job)

    def correlations(self) -> None:
        with self.files.raster("drivers") as output:
            self.found.correlations = map_correlations(
                self.cube, self.found.inputs.drivers, output, self.job, alpha=ALPHA
            )

    def profile(self, factor: Cube) -> None:
        self.found.profiles.append(profile_trends(self.cube, factor, self.job, alpha=ALPHA))

    def outlook(self) -> None:
        if self.found.has_drift:
            raise InputError("The satellite's orbit has drifted, so the trend would carry a false change forward.")
        if year := self.found.shift_year:
            raise InputError(f"The record shifts abruptly in {year}, so it has no steady trend to continue.")
        trend = self.found.trend.summary.area if self.found.trend else AreaTrend()
        self.found.outlook = project(self.found.record.yearly, trend)
