from ..core.choices import ZONE_STATISTICS
from ..core.errors import InputError
from ..core.job import Job
from . import parameters as p
from .tool import PREPARE, Tool, Values, gather, options


class ZonalSeries(Tool):
    """Summarises cubes by zone: a table with a row for each zone and date.

    Each cell counts by the exact fraction that the zone covers and by its true area. Where cloud hides part of a
    zone, the mean is that of the cells' anomalies plus the whole zone's usual value, so a hidden mountain does not
    read as a warm month. Features with the same name form one zone.
    """

    title = "Zonal series"
    section = PREPARE
    keywords = "zonal statistics, polygons, basin, province, land cover, time series, table"

    def declare(self) -> list[p.Parameter]:
        return [
            p.rasters("INPUT", "Cubes", "Each gives its own columns. They may be on different grids."),
            p.table(
                "ZONES",
                "Zones",
                "Polygons, in any coordinate system. They may overlap.",
                "VectorPolygon",
                optional=True,
            ),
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
            p.gap_rule("anomaly allows for which cells are missing; plain averages whatever values there are."),
            p.table_output("OUTPUT", "Series table", "zone, date, each variable's mean, and its other statistics."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.cube.reader import Reading
        from ..core.cube.several import open_cubes
        from ..core.table.writer import TableOutput
        from ..core.zones.areas import open_areas
        from ..core.zones.zonal import zonal_series

        if bool(values["ZONES"]) == bool(values["CLASSES"]):
            raise InputError("Give either ZONES or CLASSES.")
        output, zones = TableOutput(values["OUTPUT"], job), open_areas(values["ZONES"] or values["CLASSES"], job)
        cubes = open_cubes(values["INPUT"], job, gather(Reading, values | {"ALLOW_UNDATED": True}))
        zonal_series(cubes, zones, output, job, **options(values, "ZONE_FIELD", "STATISTICS", "GAPS"))
