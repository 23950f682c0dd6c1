from typing import Any

from ..choices import ZONE_STATISTICS
from ..errors import InputError
from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values


class ZonalSeries(Tool):
    """Summarises cubes by zone: a table with a row for each zone and date.

    Each cell counts by the exact fraction that the zone covers and by its true area. Where cloud hides part of a
    zone, the mean is that of the cells' anomalies plus the whole zone's usual value, so a hidden mountain does not
    read as a warm month. Features with the same name form one zone.
    """

    title = "Zonal series"
    section = PREPARE
    keywords = "zonal statistics, polygons, basin, province, land cover, time series, table"
    parameters = (
        p.rasters("INPUT", "Cubes", "Each gives its own columns. They may be on different grids."),
        p.polygons("ZONES", "Zones", "Polygons, in any coordinate system. They may overlap."),
        p.field(
            "ZONE_FIELD", "Zone name field", "By default, the field called zone, or else a running number.", "ZONES"
        ),
        p.raster("CLASSES", "Or a class raster", "Each whole number in it is a zone.", optional=True),
        p.choices(
            "STATISTICS",
            "Statistics",
            "The valid fraction of each zone is always added. sum weights cells by the fraction covered alone.",
            ZONE_STATISTICS,
            ["mean"],
        ),
        p.variables(),
        *p.period(),
        *p.overrides(),
        p.gap_rule("anomaly allows for which cells are missing; plain averages whatever values there are."),
        p.table_output("OUTPUT", "Series table", "zone, date, each variable's mean, and its other statistics."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..read.cubes.open_many import open_cubes
        from ..read.cubes.reader import ReadOptions
        from ..zones.areas import open_areas
        from ..zones.zonal import zonal_series

        if len(given := [values[name] for name in ("ZONES", "CLASSES") if values[name] is not None]) != 1:
            raise InputError("Give either ZONES or CLASSES.")
        zones = open_areas(given[0], job)
        cubes = open_cubes(values["INPUT"], job, values.gather(ReadOptions, allow_undated=True))
        return zonal_series(cubes, zones, values["OUTPUT"], job, **values.pick("ZONE_FIELD", "STATISTICS", "GAPS"))
