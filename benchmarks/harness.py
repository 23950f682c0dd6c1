"""Starts QGIS, makes inputs, and times tools and peers."""

import hashlib
import json
import os
import platform
import re
import subprocess
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("LANDTHERM_DATA", HERE.parents[1] / "shared/data"))
SHARED_FOLDER = "LANDTHERM_BENCH_FOLDER"
"""The environment variable that says where one run keeps the cubes that its benchmarks share."""
CUBE_PROFILE = {
    "driver": "GTiff",
    "dtype": "float32",
    "nodata": np.nan,
    "interleave": "band",
    "tiled": True,
    "blockxsize": 128,
    "blockysize": 128,
    "compress": "zstd",
    "zstd_level": 1,
    "predictor": 2,
    "num_threads": "all_cpus",
    "bigtiff": "if_safer",
}
PLACE = {"crs": "EPSG:4326", "transform": Affine(0.01, 0, 62, 0, -0.01, 38)}
failures: list[str] = []


def machine() -> str:
    from qgis.core import Qgis

    described = Path("/proc/cpuinfo").read_text()
    processor = re.findall(r"model name\s*: (.*)", described)[0]
    megahertz = float(re.findall(r"cpu MHz\s*: (.*)", described)[0])
    vectors = "AVX-512" if "avx512f" in described else "AVX2" if "avx2" in described else "no AVX2"
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {processor} ({megahertz / 1000:.1f} GHz, {vectors}), "
        f"{gigabytes:.0f} GB, {platform.system()}, QGIS {Qgis.version()}, Python {platform.python_version()}. "
        f"The load average is {os.getloadavg()[0]:.1f}."
    )


@cache
def start_qgis() -> tuple[Any, ...]:
    from processing.core.Processing import Processing
    from qgis.core import QgsApplication

    from landtherm.processing.provider import Provider

    application = QgsApplication([], False)
    application.initQgis()
    Processing.initialize()
    provider = Provider()
    QgsApplication.processingRegistry().addProvider(provider)
    warnings.simplefilter("ignore")  # QGIS has turned them on.
    return application, provider


def run_tool(tool: str, feedback: Any = None, **parameters: Any) -> dict[str, Any]:
    import processing

    start_qgis()
    return processing.run(_algorithm(tool), json.loads(json.dumps(parameters, default=str)), feedback=feedback)


def _algorithm(tool: str) -> str:
    return tool if ":" in tool else f"landtherm:{tool}"


def run_command(tool: str, environment: dict[str, str] | None = None, **parameters: Any) -> float:
    """Runs a tool through qgis_process. Returns its peak memory in MB."""
    # A process starts with its parent's peak, so a small one stands between.
    wrapper = "import resource,subprocess,sys;ran=subprocess.run(sys.argv[1:],capture_output=True,text=True);"
    wrapper += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss);"
    wrapper += "sys.exit(ran.returncode and ran.stderr[-2000:])"
    command = ["python", "-c", wrapper, "qgis_process", "run", _algorithm(tool), "-"]
    request = json.dumps({"inputs": parameters}, default=str)
    return int(subprocess.check_output(command, input=request.encode(), env=os.environ | (environment or {}))) / 1024


def run_peer(name: str, *arguments: object) -> Any:
    """Calls a function of peers.py in the peers' own environment, which brings its own GDAL."""
    clean = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "PROJ", "GDAL"))}
    command = [f"{HERE.parent}/.peers/bin/python", f"{HERE}/peers.py", name, json.dumps(arguments, default=str)]
    return json.loads(subprocess.check_output(command, env=clean))


def seconds(work: Callable[..., object], *arguments: Any, repeats: int = 2, **keywords: Any) -> float:
    """The best of a few runs, so that none pays for imports or compilation."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        cells = (
            f"{value:,.0f}"
            if isinstance(value, float) and value >= 100
            else f"{value:.3g}"
            if isinstance(value, float)
            else str(value)
            for value in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def surviving(measure: Callable[[str], Sequence[object]], labels: Iterable[str]) -> Iterator[list]:
    """A row for each label. One that fails says so, and the rest are still measured."""

    def row(label: str) -> list:
        try:
            return [label, *measure(label)]
        except Exception:
            traceback.print_exc()
            failures.append(label)
            return [label, "FAILED"]

    return map(row, labels)


def dates(count: int, step: str) -> np.ndarray:
    if step == "8-day":
        years = np.arange("1998", "2100", dtype="datetime64[Y]").astype("datetime64[D]")
        return (years[:, None] + np.arange(0, 365, 8)).ravel()[:count]
    return np.arange("1998", "2100", dtype=f"datetime64[{step[0].upper()}]")[:count].astype("datetime64[D]")


def temperatures(when: np.ndarray, side: int, gaps: float, seed: int = 0) -> Iterable[np.ndarray]:
    """Maps with a seasonal cycle, a trend that varies by cell and AR(1) noise, quantised to 0.02 like MODIS."""
    random = np.random.default_rng(len(when) + seed)
    trend, noise = random.normal(0.03, 0.03, (side, side)).astype(np.float32), np.zeros((side, side), np.float32)
    for years in ((when - when[0]).astype(float) / 365.25).tolist():
        noise = 0.3 * noise + 1.5 * random.standard_normal((side, side), np.float32)
        values = np.round((trend * years + noise + float(15 - 12 * np.cos(2 * np.pi * years))) * 50) / 50
        values.ravel()[np.flatnonzero(random.random(side**2, np.float32) < gaps)] = np.nan
        yield values


def make_cube(
    path: Path,
    count: int,
    step: str,
    side: int,
    gaps: float,
    *,
    variable: str = "lst",
    units: str = "degC",
    factor: float = 1,
    seed: int = 0,
    **layout: Any,
) -> Path:
    """A run makes each cube once, and `path` is a link to it. So it may be replaced, but must not be edited."""
    when, profile = dates(count, step), CUBE_PROFILE | PLACE | layout
    key = hashlib.sha256(repr((count, step, side, gaps, variable, units, factor, seed, profile)).encode()).hexdigest()
    kept = Path(os.environ.get(SHARED_FOLDER, path.parent), key)
    path.unlink(missing_ok=True)
    if kept.exists():
        path.hardlink_to(kept)
        return path
    with rasterio.open(path, "w", height=side, width=side, count=count, **profile) as file:
        file.update_tags(units=units, variable=variable)
        for band, values in enumerate(temperatures(when, side, gaps, seed), 1):
            file.write(values * factor, band)
            file.set_band_description(band, str(when[band - 1]))
    kept.hardlink_to(path)
    return path


def write_map(path: Path, values: np.ndarray, **tags: str) -> Path:
    """One map on the cubes' grid, such as elevation."""
    with rasterio.open(path, "w", height=len(values), width=len(values), count=1, **CUBE_PROFILE, **PLACE) as file:
        file.write(values.astype(np.float32), 1)
        file.update_tags(**tags)
    return path


def write_plainly(path: Path, values: np.ndarray) -> None:
    """The floor for writing: the cube format, from memory, compressed on every core."""
    count, height, width = values.shape
    with rasterio.open(path, "w", count=count, height=height, width=width, **CUBE_PROFILE, **PLACE) as file:
        file.write(values)


def read_plainly(path: Path | str) -> np.ndarray:
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"), rasterio.open(path) as file:
        return file.read()


def chosen(variable: str, known: Iterable[str]) -> list[str]:
    """Those that an environment variable lists, or all of them."""
    return [name for name in known if name in os.environ.get(variable, name).split(",")]


def read_through(path: Path) -> None:
    """The floor for reading a file that need not fit in memory: each core decodes its share, in the stored order."""
    with rasterio.open(path) as file:
        together = max(2**22 // (file.width * file.height), 1)
        pieces = [{"indexes": file.indexes[first : first + together]} for first in range(0, file.count, together)]
        if file.count > 1 and file.profile["interleave"] == "pixel":
            pieces = [{"window": window} for _, window in file.block_windows()]
    cores = min(len(os.sched_getaffinity(0)), len(pieces))

    def read_share(core: int) -> None:
        with rasterio.open(path) as own:
            for piece in pieces[core::cores]:
                own.read(**piece)

    with rasterio.Env(GDAL_CACHEMAX=16 * 2**20), ThreadPoolExecutor(cores) as threads:
        list(threads.map(read_share, range(cores)))
