"""The choice of device, with a stand-in for CUDA that goes wrong in each way, and the command that checks a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import Log, Result, days, monthly_record, run, write_cube
from landtherm import api
from landtherm.processing.core.models import gpu_process, providers, sessions
from landtherm.processing.core.models.gpu_process import GPU
from landtherm.processing.core.models.sessions import CPU, CUDA

STAND_IN = """
import os, runpy, time
import numpy as np, onnxruntime

MODE = {mode!r}

class Session(onnxruntime.InferenceSession):
    def __init__(self, graph, options, providers):
        if MODE == "fails":
            raise RuntimeError("out of memory")
        super().__init__(graph, options, ["CPUExecutionProvider"])

    def get_providers(self):
        return ["CUDAExecutionProvider"] * (MODE != "dropped") + ["CPUExecutionProvider"]

    def run(self, names, inputs):
        samples = len(inputs["window"])
        with open("batches.txt", "a") as batches:
            print(samples, file=batches)
        print("A driver's chatter.", flush=True)
        if MODE == "crashes" or (MODE == "crashes later" and samples != 255):
            os._exit(134)
        if MODE == "hangs":
            time.sleep(60)
        if MODE == "has little memory" and samples > 5000:
            raise RuntimeError("out of memory")
        answer = super().run(names, inputs)[0]
        return [answer.astype("f2").astype("f4") if MODE == "rounds" else answer * (np.nan if MODE == "nan" else 1)]

onnxruntime.InferenceSession, onnxruntime.preload_dlls = Session, bool
runpy.run_path({script!r}, run_name="__main__")
"""


@pytest.fixture
def cube():
    return write_cube("lst.tif", monthly_record(np.random.default_rng(0), 10, 300), days("2000", 120, "MS"))


@pytest.fixture
def pretend(monkeypatch):
    """A GPU that behaves as `mode` says, and is `speed` times as fast as one thread of the CPU."""

    def start(mode, speed=1000):
        Path("stand_in.py").write_text(STAND_IN.format(mode=mode, script=sessions.__file__))
        monkeypatch.setattr(gpu_process, "_SCRIPT", "stand_in.py")
        monkeypatch.setattr(providers, "gpu_providers", lambda: ([CUDA], ""))
        monkeypatch.setattr(providers, "cells_a_second", lambda *given: speed if given[-1] == CUDA else 1)
        monkeypatch.setattr(providers, "_judged", {})
        monkeypatch.setattr(GPU, "_limits", {})

    GPU.stop()
    yield start
    GPU.stop()


def forecast(cube, log=None, **parameters):
    return Result(run("forecast", log, INPUT=cube, STEPS=1, FALLBACK=False, **parameters)).values


def batches():
    return np.loadtxt("batches.txt", ndmin=1)


def test_with_no_gpu_auto_says_so_and_starts_nothing_and_gpu_is_an_error(cube, monkeypatch):
    if providers.gpu_providers()[0]:
        pytest.skip("There is a GPU.")
    monkeypatch.setattr(gpu_process, "_start", pytest.fail)
    monkeypatch.setattr(providers, "trial_batch", pytest.fail)
    forecast(cube, log := Log())
    assert f"runs on {CPU}: {providers.gpu_providers()[1]}." in log
    assert run("checkenvironment")["PROVIDER"] == CPU
    with pytest.raises(api.LandThermError, match=r"DEVICE is gpu, but .*Set DEVICE to auto or cpu"):
        api.forecast(cube, device="gpu")


def test_a_gpu_that_agrees_and_is_faster_gets_large_batches(cube, pretend):
    pretend("works")
    expected, log = forecast(cube, DEVICE="cpu"), Log()
    assert not Path("batches.txt").exists()
    assert forecast(cube, log) == pytest.approx(expected, abs=1e-5)
    assert f"runs on {CUDA}: {CUDA} agrees with the CPU" in log
    assert "times as fast" in log
    assert batches().max() > 10_000
    assert run("checkenvironment")["PROVIDER"] == CUDA


def test_a_slower_gpu_is_used_only_when_it_is_asked_for(cube, pretend):
    pretend("works", speed=0.5)
    forecast(cube, log := Log())
    assert f"runs on {CPU}: {CUDA} agrees" in log
    assert "times as long" in log
    assert len(batches()) == 1
    forecast(cube, log := Log(), DEVICE="gpu")
    assert f"runs on {CUDA}" in log


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("fails", "failed (out of memory"),
        ("dropped", "failed (its driver or libraries are missing"),
        ("crashes", "failed (it crashed"),
        ("hangs", "failed (it crashed or stopped answering"),
        ("rounds", "differs from the CPU by 0.000"),
        ("nan", "differs from the CPU by nan"),
    ],
)
def test_a_gpu_that_fails_its_trial_is_never_used(cube, pretend, monkeypatch, mode, cause):
    pretend(mode)
    if mode == "hangs":
        monkeypatch.setattr(gpu_process, "_PATIENCE_SECONDS", 0.3)
    forecast(cube, log := Log())
    assert f"runs on {CPU}: {CUDA} {cause}" in log
    with pytest.raises(api.LandThermError) as error:
        api.forecast(cube, device="gpu")
    assert f"DEVICE is gpu, but {CUDA} {cause}" in str(error.value)


def test_a_gpu_that_crashes_part_way_leaves_the_rest_to_the_cpu(cube, pretend):
    pretend("crashes later")
    assert forecast(cube, log := Log()) == pytest.approx(forecast(cube, DEVICE="cpu"), abs=1e-5)
    assert "The rest runs on the CPU" in log.warnings[-1]
    with pytest.raises(api.LandThermError, match=r"failed during the run .* Set DEVICE to auto or cpu"):
        api.forecast(cube, device="gpu")


def test_a_gpu_with_little_memory_gets_smaller_batches(cube, pretend):
    pretend("has little memory")
    assert forecast(cube, DEVICE="gpu") == pytest.approx(forecast(cube, DEVICE="cpu"), abs=1e-5)
    assert (batches() > 5000).sum() == 1


@pytest.mark.parametrize("name", ["yearly", "air-croatia"])
def test_the_training_check_compares_and_exports(name):
    # Imported here so that the other tests run where PyTorch is absent.
    from landtherm.training.check_training import compare_training
    from landtherm.training.recipe_file import read_runs, shipped_recipe

    outcome, detail = compare_training(read_runs(shipped_recipe(name))["main"], torch.device("cpu"))
    assert outcome == "passed"
    assert detail.endswith("gradients differ by 0 of their size; the export equals PyTorch")


def test_the_check_command_runs_from_a_checkout_with_few_packages():
    if torch.cuda.is_available():
        pytest.skip("There is a GPU.")
    absent = ["qgis", "osgeo", "rasterio", "affine", "dask", "numba", "xarray", "pyproj", "onnxruntime_ep_webgpu"]
    code = f"import runpy, sys; sys.modules |= dict.fromkeys({absent}); "
    code += "runpy.run_module('training.gpu_check', run_name='__main__')"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("cells a second on one thread") == done.stdout.count("samples a second") == 6
    assert "not checked training on a GPU: this PyTorch finds no CUDA device" in done.stdout
