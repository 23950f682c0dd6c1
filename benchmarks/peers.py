"""Times other tools. Runs in .peers/, and prints its answer as JSON."""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import rasterio


class Timing(NamedTuple):
    seconds: float
    cores: float
    """The processor time over the wall time."""


def timed(work: Callable[..., object], *arguments: Any, repeats: int = 2, **keywords: Any) -> Timing:
    """The quickest of a few runs. LandTherm's side of a comparison is timed with this too."""
    timings = []
    for _ in range(repeats):
        start, used = time.perf_counter(), time.process_time()
        work(*arguments, **keywords)
        elapsed = time.perf_counter() - start
        timings.append(Timing(elapsed, (time.process_time() - used) / elapsed))
    return min(timings)


def trend(path: str) -> list[Timing]:
    """skyborn's and pymannkendall's time for a cell, with Hamed and Rao's test, on a sample that is in memory."""
    import pymannkendall
    from skyborn.calc import mann_kendall_multidim

    with rasterio.open(path) as file:
        series = file.read(window=((0, 256), (0, 256))).reshape(file.count, -1).astype(float)
    answers = []
    for run in (
        lambda sample: mann_kendall_multidim(sample, test="hamed_rao"),
        lambda sample: [pymannkendall.hamed_rao_modification_test(cell) for cell in sample.T],
    ):
        cells, timing = 4, Timing(0, 0)
        while timing.seconds < 0.3 and cells < series.shape[1]:
            cells *= 2
            timing = timed(run, np.ascontiguousarray(series[:, :cells]))
        answers.append(Timing(timing.seconds / cells, timing.cores))
    return answers


def zonal(cube: str, zones: str, output: str, try_both: bool) -> Timing:
    """exactextract's means of every band, file to file, by the quicker of its two strategies."""
    # It would import these on its own time.
    import fiona  # noqa: F401
    import pandas as pd  # noqa: F401
    import pyproj  # noqa: F401
    from exactextract import exact_extract

    def extract(strategy: str) -> None:
        exact_extract(cube, zones, "mean", strategy=strategy, output="pandas").to_csv(output)

    return min(timed(extract, way, repeats=1) for way in ("raster-sequential", "feature-sequential")[: 1 + try_both])


def zonal_means(raster: str, zones: str) -> list[float]:
    """exactextract's mean of one band, weighted by coverage and by each cell's area on the sphere."""
    from exactextract import exact_extract

    table = exact_extract(raster, zones, "mean(coverage_weight=area_spherical_m2)", output="pandas")
    return table["mean"].tolist()


def geodetector(path: str) -> dict[str, float]:
    """Seconds for py-geodetector's factor and interaction detectors on a table in memory, and one q to compare."""
    import pandas as pd
    from geodetector import GeoDetector

    table, answers = pd.read_csv(path), []

    def detect() -> None:
        detector = GeoDetector(table, "y")
        detector.factor_detector()
        answers.append(detector.interaction_detector())

    return timed(detect, repeats=5)._asdict() | {"q": float(answers[0].loc["x1", "x0"])}


def odc_stac(url: str, box: list[float], loads: list[list], threads: int) -> dict[str, float]:
    """Seconds to search and to load each (layers, first year, last year) into memory, and how many files held data."""
    import odc.stac
    import pystac_client
    import requests

    odc.stac.configure_rio(cloud_defaults=True)
    start = time.perf_counter()
    search = pystac_client.ItemSearch(f"{url}/search", collections=["modis-11A2-061"], bbox=box, limit=1000)
    items = list(search.items())
    token = requests.get(url.replace("stac/v1", "sas/v1/token/modiseuwest/modis-061-cogs"), timeout=60).json()["token"]
    values = 0
    for layers, first, last in loads:
        chosen = [item for item in items if first <= item.properties["start_datetime"][:4] <= last]
        types = {"*": {"assets": {"*": {"data_type": "uint16"}}}}
        options = {"pool": threads, "stac_cfg": types, "patch_url": lambda href: f"{href}?{token}"}
        loaded = odc.stac.load(chosen, layers, bbox=box, **options)
        values += sum(int((layer > 0).any(("y", "x")).sum()) for layer in loaded.values())
    return {"seconds": time.perf_counter() - start, "files": values}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
