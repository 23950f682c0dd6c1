"""The kernels are compiled in the background, and Cancel does not wait for a kernel that is being compiled."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from helpers import Log, days, monthly_record, write_cube
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.setup import packages, warm_up
from stand_ins import needs_qgis

# In a process of its own, in which no other test has loaded a kernel.
SURVEY = """
import importlib, json
from pathlib import Path
from numba.extending import is_jitted
import numpy as np, pandas as pd, xarray as xr
from landtherm import api
from landtherm.api import _warm_up

_warm_up.main(Path("record.txt").resolve(), "this")
root, kernels = Path(api.__file__).parents[1], set()
for path in (root / "processing/core").rglob("*.py"):
    if "runtime.kernels import" in path.read_text(encoding="utf-8"):
        module = importlib.import_module(".".join(["landtherm", *path.relative_to(root).with_suffix("").parts]))
        kernels |= set(filter(is_jitted, vars(module).values()))

def with_callees(function, found):
    # A kernel that comes from the cache has its callees built in.
    if function not in found:
        found.add(function)
        for callee in filter(is_jitted, map(function.py_func.__globals__.get, function.py_func.__code__.co_names)):
            with_callees(callee, found)
    return found

def signatures():
    return {f"{kernel.__module__}.{kernel.__name__}{types}" for kernel in kernels for types in kernel.signatures}

reached, rehearsed = set(), signatures()
for kernel in filter(lambda kernel: kernel.signatures, kernels):
    with_callees(kernel, reached)
dates = np.concatenate([pd.date_range(str(year), periods=46, freq="8D") for year in range(2001, 2017)])
axes = {"time": dates, "lat": np.arange(40.0), "lon": np.arange(150.0)}
values = np.random.default_rng(0).normal(20, 2, (len(dates), 40, 150))
api.build_cube(xr.DataArray(values, axes, name="lst", attrs={"units": "degC"}), cube := "large.tif")
api.trend(cube)
api.aggregate(cube, "months.tif")
api.trend("months.tif")
api.forecast("months.tif", device="cpu")
missed = sorted(f"{kernel.__module__}.{kernel.__name__}" for kernel in kernels - reached)
Path("survey.json").write_text(json.dumps([len(kernels), missed, sorted(signatures() - rehearsed)]))
"""


def test_the_warm_up_reaches_every_kernel_with_the_types_that_a_real_cube_needs():
    """If this fails, add a line to `rehearsals` in api/_warm_up.py."""
    path = os.pathsep.join(sys.path)
    done = subprocess.run([sys.executable, "-c", SURVEY], env=os.environ | {"PYTHONPATH": path}, capture_output=True)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    count, missed, other_types = json.loads(Path("survey.json").read_text())
    assert (missed, other_types) == ([], [])
    assert count > 50
    assert (Path("record.txt").read_text(), Path("work").exists()) == ("this", False)


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """A warm-up that waits for the file `go`, and counts its runs."""
    Path("stand_in/api").mkdir(parents=True)
    Path("stand_in/api/_warm_up.py").write_text(
        "import os, pathlib, sys, time\n"
        "while not os.path.exists('go'): time.sleep(0.02)\n"
        "print(os.environ['LANDTHERM_SCHEDULER'] or 'local', file=open('runs', 'a'))\n"
        "pathlib.Path(sys.argv[1]).write_text(sys.argv[2], encoding='utf-8')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(warm_up, "PACKAGE", "stand_in")
    monkeypatch.setattr(packages, "NEEDED", ())
    monkeypatch.setenv("LANDTHERM_SCHEDULER", "tcp://127.0.0.1:1")
    yield tmp_path / "José 测试"
    warm_up.stop()


def runs_after_a_start(root):
    warm_up.start_if_needed(root)
    (root / "warm-up/go").touch()
    while warm_up.is_running():
        time.sleep(0.02)
    return (root / "warm-up/runs").read_text().split()


def test_it_runs_once_and_again_after_an_update(stand_in, monkeypatch):
    assert runs_after_a_start(stand_in) == runs_after_a_start(stand_in) == ["local"]
    monkeypatch.setattr(warm_up, "__file__", __file__)
    assert runs_after_a_start(stand_in) == runs_after_a_start(stand_in) == ["local"] * 2


def test_it_has_a_low_priority_and_what_is_stopped_is_done_at_the_next_start(stand_in, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", start := Mock(wraps=subprocess.Popen))
    for _ in range(2):
        warm_up.start_if_needed(stand_in)
    [child] = warm_up._started
    if psutil.WINDOWS:
        # Wine reports a normal priority whatever was asked for.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        assert start.call_args.kwargs["creationflags"] == flags
    else:
        assert psutil.Process(child.pid).nice() == min(psutil.Process().nice() + 10, 19)
    warm_up.stop()
    assert (warm_up.is_running(), (stand_in / "warm-up" / warm_up.RECORD).exists()) == (False, False)
    assert runs_after_a_start(stand_in) == ["local"]


def test_it_waits_for_missing_packages(stand_in, monkeypatch):
    monkeypatch.setattr(packages, "NEEDED", (packages.Package("absent", "absent"),))
    warm_up.start_if_needed(stand_in)
    assert not stand_in.exists()


def trend_as_a_task(log):
    """Whether it succeeded."""
    from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext
    from qgis.PyQt.QtCore import QEventLoop

    cube = write_cube("lst.tif", monthly_record(np.random.default_rng(0)), days("1990", 360, "MS"))
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("landtherm:trend")
    given, loop = (
        ({"INPUT": str(cube), "OUTPUT": str(Path("trend.tif").resolve())}, QgsProcessingContext()),
        QEventLoop(),
    )
    task = QgsProcessingAlgRunnerTask(algorithm, *given, log)
    task.executed.connect(lambda is_done, _: loop.exit(is_done))
    QgsApplication.taskManager().addTask(task)
    return bool(loop.exec())


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("landtherm.processing.algorithms.worker._SECONDS_TO_STOP", 0)


@needs_qgis
def test_cancel_answers_while_the_work_is_stuck_which_then_leaves_nothing(impatient, monkeypatch):
    from landtherm.processing.core.tools.trend import Trend

    log, released, ended, run, leave = Log(), threading.Event(), threading.Event(), Trend.run, Job.__exit__

    def leave_and_say_so(*arguments):
        try:
            return leave(*arguments)
        finally:
            ended.set()

    def stuck(*arguments):
        run(*arguments)
        log.cancel()
        released.wait(60)

    with monkeypatch.context() as patch:
        patch.setattr(Trend, "run", stuck)
        patch.setattr(Job, "__exit__", leave_and_say_so)
        assert (trend_as_a_task(log), ended.is_set()) == (False, False)
    assert not Path("trend.tif").exists()
    assert trend_as_a_task(Log())
    written = Path("trend.tif").stat().st_ino
    released.set()
    assert ended.wait(60)
    assert (Path("trend.tif").stat().st_ino, list(Path().glob(".*"))) == (written, [])


@needs_qgis
def test_a_thread_that_ran_a_tool_does_not_end(monkeypatch):
    """GDAL 3.10.2 would write into its freed memory during the next run."""
    from landtherm.processing.core.tools.trend import Trend

    threads, run = [], Trend.run
    monkeypatch.setattr(Trend, "run", lambda *given: (threads.append(threading.current_thread()), run(*given))[1])
    assert all(trend_as_a_task(Log()) for _ in range(3))
    assert [thread.is_alive() for thread in threads] == [True] * 3


@needs_qgis
def test_a_cancel_that_comes_too_late_waits_until_the_outputs_are_in_place(impatient, monkeypatch):
    log, publish = Log(), Job._publish
    monkeypatch.setattr(Job, "_publish", lambda job: (log.cancel(), time.sleep(0.3), publish(job)))
    trend_as_a_task(log)
    assert Path("trend.tif").exists()


@needs_qgis
def test_a_run_that_was_left_behind_does_not_touch_its_layers():
    from qgis.core import QgsProcessingContext, QgsVectorLayer

    from landtherm.processing.algorithms.features import close_layers
    from landtherm.processing.algorithms.sources import table_or_raster
    from landtherm.processing.core.errors import CancelledError

    layer = QgsVectorLayer("Point?field=name:string", "points", "memory")
    table = table_or_raster(layer, QgsProcessingContext())
    close_layers([1, [table]])
    del layer
    with pytest.raises(CancelledError):
        table()
