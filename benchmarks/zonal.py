"""Zonal series beside exactextract and QGIS's own zonal statistics."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from harness import DATA, make_cube, print_table, run_peer, run_tool, seconds
from peers import Timing, timed
from scale import SIDES, STEPS

from landtherm import api

# QGIS takes one band at a time, and the same time for each, so its time for these is scaled up.
_BANDS_FOR_QGIS = 2
_SIDE = SIDES["usual"]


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
    cube, output = make_cube(folder / "cube.tif", STEPS, "month", _SIDE, 0.15), folder / "series.csv"

    def band_by_band(polygons: Path) -> None:
        for band in range(1, _BANDS_FOR_QGIS + 1):
            parameters = {"INPUT": polygons, "INPUT_RASTER": cube, "RASTER_BAND": band, "STATISTICS": [2]}
            run_tool("native:zonalstatisticsfb", OUTPUT=folder / "native.csv", **parameters)

    def rows() -> Iterator[list]:
        for count in (400, 5, 50_000):
            polygons, is_few = make_zones(folder / f"{count}.gpkg", count, _SIDE), count <= 400
            summarise = partial(run_tool, "zonalseries", INPUT=[cube], ZONES=polygons)
            ours = timed(summarise, repeats=3 if is_few else 1, OUTPUT=output)
            packaged = seconds(summarise, repeats=1, OUTPUT=folder / "series.gpkg")
            peer = Timing(*run_peer("zonal", cube, polygons, folder / f"peer-{count}.csv", is_few))
            native = seconds(band_by_band, polygons, repeats=1 + is_few) * STEPS / _BANDS_FOR_QGIS
            yield [f"{count:,}", *ours, packaged, *peer, peer.seconds / ours.seconds, native, native / ours.seconds]

    header = ["polygons", "to CSV", "cores", "to GeoPackage", "exactextract", "cores", "ratio"]
    header += [f"QGIS, scaled up from {_BANDS_FOR_QGIS} bands", "ratio"]
    print_table(f"Zonal series, seconds for {STEPS} x {_SIDE} x {_SIDE}", header, rows())


def agreement(folder: Path) -> None:
    data = DATA / "afghanistan-zones"
    rain = data / "clipped_chirps-v2.0.2023.tif"
    if not rain.exists():
        print("\nSkipped the agreement with exactextract: LANDTHERM_DATA has no afghanistan-zones.")
        return

    def rows() -> Iterator[list]:
        for path in sorted(data.glob("*.json")):
            ours = api.zonal_series(rain, path).precipitation
            yield [path.stem, len(ours), np.abs(ours / run_peer("zonal_means", rain, path) - 1).max()]

    print_table("CHIRPS 2023 by zone, against exactextract", ["zones", "count", "largest relative difference"], rows())
