"""Zonal series beside exactextract and QGIS's own zonal statistics."""

import os
from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from harness import HERE, make_cube, print_table, run_peer, run_tool, seconds

from landtherm import api

_BANDS_FOR_QGIS = 4


def make_zones(path: Path, count: int, side: int) -> Path:
    """Voronoi cells over the cube, with a vertex every cell or so."""
    area = shapely.box(62, 38 - side / 100, 62 + side / 100, 38)
    seeds = np.random.default_rng(count).uniform(area.bounds[:2], area.bounds[2:], (count, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=area))
    gpd.GeoDataFrame(
        {"zone": range(count)}, geometry=shapely.segmentize(shapely.intersection(cells, area), 0.01), crs=4326
    ).to_file(path)
    return path


def zones(folder: Path) -> None:
    cube, output = make_cube(folder / "cube.tif", 288, "month", 800, 0.15), folder / "series.csv"

    def band_by_band(polygons: Path) -> None:
        for band in range(1, _BANDS_FOR_QGIS + 1):
            parameters = {"INPUT": polygons, "INPUT_RASTER": cube, "RASTER_BAND": band, "STATISTICS": [2]}
            run_tool("native:zonalstatisticsfb", OUTPUT=output, **parameters)

    def rows() -> Iterator[list]:
        for count in (400, 5, 50_000):
            polygons = make_zones(folder / f"{count}.gpkg", count, 800)
            ours = seconds(run_tool, "zonalseries", INPUT=[cube], ZONES=polygons, OUTPUT=output)
            packaged = seconds(
                run_tool, "zonalseries", repeats=1, INPUT=[cube], ZONES=polygons, OUTPUT=folder / "series.gpkg"
            )
            peer = run_peer("zonal", cube, polygons, output, count <= 400)
            native = seconds(band_by_band, polygons, repeats=1) * 288 / _BANDS_FOR_QGIS
            yield [f"{count:,}", ours, packaged, peer, peer / ours, native, native / ours]

    header = ["polygons", "to CSV", "to GeoPackage", "exactextract", "ratio", "QGIS, band by band", "ratio"]
    print_table("Zonal series, seconds for 800 x 800 x 288", header, rows())


def agreement(folder: Path) -> None:
    data = Path(os.environ.get("LANDTHERM_DATA", HERE / "../../shared/data")) / "afghanistan-zones"
    rain = data / "clipped_chirps-v2.0.2023.tif"
    if not rain.exists():
        print("\nSkipped the agreement with exactextract: LANDTHERM_DATA has no afghanistan-zones.")
        return

    def rows() -> Iterator[list]:
        for path in sorted(data.glob("*.json")):
            ours = api.zonal_series(rain, path).precipitation
            yield [path.stem, len(ours), np.abs(ours / run_peer("zonal_means", rain, path) - 1).max()]

    print_table("CHIRPS 2023 by zone, against exactextract", ["zones", "count", "largest relative difference"], rows())
