"""The block runner and the writer: no result depends on the blocks, and a failed run loses nothing."""

import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from threadpoolctl import threadpool_info

from helpers import Log, Result, dataset, days, files_here, run, write_cube, write_nc, write_tif
from landtherm import api
from landtherm.processing.core.cube.cube import Raster
from landtherm.processing.core.cube.grid import Grid
from landtherm.processing.core.parallel import blocks
from landtherm.processing.core.parallel.runner import run_tasks
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.runtime.settings import Settings
from landtherm.processing.provider import TOOLS

DATES = days("2000", 120, "MS")


@pytest.fixture(scope="module")
def values():
    random = np.random.default_rng(0)
    values = np.round(random.normal(15, 2, (120, 150, 270)), 1).astype("float32")
    return np.where(random.random(values.shape) < 0.1, np.nan, values)


@pytest.fixture(scope="module")
def expected(values):
    cube = dataset({"v": (values, {})}, DATES, -np.arange(150) / 10, np.arange(270) / 10)
    return api.aggregate(cube, period="year").values, api.trend(cube).to_array().values


@pytest.mark.parametrize(("threads", "memory"), [(1, 1024), (5, 32)])
@pytest.mark.parametrize("layout", ["tiled", "striped", "by pixel", "by date"])
def test_results_do_not_depend_on_layout_threads_or_memory(values, expected, layout, threads, memory, monkeypatch):
    monkeypatch.setenv("LANDTHERM_THREADS", str(threads))
    monkeypatch.setenv("LANDTHERM_MEMORY_MB", str(memory))
    if layout == "by date":
        cube = dataset({"v": (values, {})}, DATES, -np.arange(150) / 10, np.arange(270) / 10)
        path = write_nc("cube.nc", cube, encoding={"v": {"chunksizes": (1, 150, 270)}})
    else:
        interleave = "pixel" if layout == "by pixel" else "band"
        path = write_cube("cube.tif", values, DATES, tiled=layout == "tiled", interleave=interleave)
    outputs = run("buildcube", INPUT=[path], RETAINED="TEMPORARY_OUTPUT")
    np.testing.assert_array_equal(Result(outputs).values, values)
    np.testing.assert_allclose(Result(outputs["RETAINED"]).values[0], np.isfinite(values).mean(axis=0), rtol=1e-6)
    np.testing.assert_array_equal(Result(run("aggregate", INPUT=path, PERIOD="year")).values, expected[0])
    np.testing.assert_array_equal(Result(run("trend", INPUT=path)).values, expected[1])


class Imagined(Raster):
    def __init__(self, extent, chunk):
        self.count, self.grid = extent[0], Grid("", 0, 0, 1, 1, *extent[1:])
        self.chunk = tuple(map(min, chunk, extent))

    def __len__(self):
        return self.count

    def read(self, window, bands, tally):
        raise AssertionError("Planning reads nothing.")


sizes = st.tuples(*[st.sampled_from([1, 7, 128, 300, 1200, 26000])] * 3)


@given(sizes, sizes, st.integers(1, 16), st.sampled_from([128, 1024]))
def test_blocks_fit_the_budget_whatever_the_raster(extent, chunk, threads, memory):
    raster, settings = Imagined(extent, chunk), Settings(threads, memory)
    series, bands = blocks.series_shape(raster, settings, 72), blocks.band_shape(raster, settings)
    assert series.bands == len(raster)
    assert blocks.fits_tiles(raster, bands)
    assert min(*series, *bands) > 0
    assert 8 * max(series.values, bands.values) * threads <= memory * 2**20


@pytest.mark.parametrize("tool", ["buildcube", "aggregate", "trend"])
def test_a_cancel_stops_the_run_and_keeps_the_earlier_output(values, tool, monkeypatch):
    monkeypatch.setenv("LANDTHERM_THREADS", "1")
    cube, log, seen = write_cube("cube.tif", values, DATES, interleave="band"), Log(), []
    Path("out.tif").write_text("earlier")
    log.progressChanged.connect(lambda percent: (seen.append(percent), percent > 5 and log.cancel()))
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(tool, log, INPUT=cube, OUTPUT=Path("out.tif"))
    assert max(seen) < 80
    assert (files_here(), Path("out.tif").read_text()) == (["cube.tif", "out.tif"], "earlier")


def test_linear_algebra_takes_one_thread_in_a_task_and_gets_its_threads_back():
    def threads(_=None):
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    before, inside = threads(), set()
    with Job("test") as job:
        run_tasks(job, threads, range(6), lambda _, found: inside.update(found))
    assert (inside, threads()) == ({1}, before)


def test_progress_rises_to_the_end(values):
    log, seen = Log(), []
    log.progressChanged.connect(seen.append)
    run("trend", log, INPUT=write_cube("cube.tif", values, DATES))
    assert seen == sorted(seen)
    assert (len(seen) > 5, seen[-1]) == (True, pytest.approx(100))


@pytest.mark.parametrize(
    "tool", sorted({tool.id for tool in TOOLS} - {"checkenvironment", "installdependencies", "exportmap"})
)
def test_no_progress_bar_goes_back_or_stops_short(examples, tool):
    log, seen = Log(), []
    log.progressChanged.connect(seen.append)
    run(tool, log, **examples[tool])
    assert np.diff([0, *seen]).min() > -1e-6
    assert seen[-1] == pytest.approx(100)


def test_geodetectors_bar_moves_while_it_averages_a_cube(values):
    log, seen = Log(), []
    log.progressChanged.connect(lambda percent: seen.append((percent, "level.tif holds only" in log)))
    level = write_tif("level.tif", (np.indices(values.shape[1:]).sum(axis=0) % 5).astype("u1"))
    run("geodetector", log, TARGET=write_cube("cube.tif", values, DATES), FACTORS=[level])
    assert max(percent for percent, is_averaged in seen if not is_averaged) > 75


def test_a_result_beyond_the_memory_budget_stays_on_disk(monkeypatch):
    cube = write_cube("cube.tif", np.arange(3)[:, None, None] * np.ones((1000, 1000)), days("2000", 3, "YS"))
    assert api.trend(cube, "small.tif").slope.chunks is None
    monkeypatch.setenv("LANDTHERM_MEMORY_MB", "32")
    found = api.trend(cube, "large.tif")
    assert found.slope.chunks
    assert (found.slope.values == 10).all()


def test_an_output_may_not_replace_an_input():
    cube = write_cube("cube.tif", np.arange(120), DATES)
    before = cube.read_bytes()
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("aggregate", INPUT=cube, OUTPUT=cube)
    assert (files_here(), cube.read_bytes()) == (["cube.tif"], before)


@pytest.mark.parametrize("name", ["out.tif", "out.nc"])
@pytest.mark.parametrize("room", [0.02, 0.5, 0.995])
def test_running_out_of_room_is_an_error(values, name, room):
    cube = write_cube("cube.tif", values[:24], DATES[:24])
    api.build_cube(cube, name)
    size = Path(name).stat().st_size
    Path(name).unlink()
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size * room), limits[1]))
    try:
        with pytest.raises(api.LandThermError, match=f"Cannot write .*{name}"):
            api.build_cube(cube, name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert files_here() == ["cube.tif"]


def test_stale_statistics_do_not_outlive_their_raster():
    Path("out.tif.aux.xml").write_text("<PAMDataset/>")
    run("aggregate", INPUT=write_cube("cube.tif", np.arange(120), DATES), OUTPUT=Path("out.tif"))
    assert files_here() == ["cube.tif", "out.tif"]


def test_paths_with_spaces_and_other_scripts():
    cube = write_cube("دمشق شرق/my cube.tif", np.arange(120), DATES)
    run("aggregate", INPUT=cube, PERIOD="year", OUTPUT=Path("温度 maps/年.nc"))
    assert Result(run("trend", INPUT=Path("温度 maps/年.nc")))["slope"] == pytest.approx(120, rel=1e-3)
