"""Install dependencies, with real pip and a folder of wheels in place of PyPI."""

import importlib.util
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException

from helpers import Log, run
from landtherm.processing.algorithms import installdependencies
from landtherm.processing.core import installer, packages


def wheel(name, version, requires=(), code=""):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(f"index/{name}-{version}-py3-none-any.whl", "w") as file:
        file.writestr(f"{name}/__init__.py", code)
        needs = "".join(f"Requires-Dist: {own}\n" for own in requires)
        file.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        file.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        file.writestr(f"{info}/RECORD", "")


@pytest.fixture
def profile(monkeypatch, tmp_path):
    Path("index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setattr(
        packages, "NEEDED", (packages.Package("numpy", "numpy"), packages.Package("lacking", "lacking"))
    )
    monkeypatch.setattr(installdependencies, "packages_folder", lambda: tmp_path / "profile")
    yield tmp_path / "profile"
    installer.deactivate(tmp_path / "profile")


def left_in(profile):
    return sorted(path.name for path in profile.glob("*/*/*") if path.is_dir() and "-" not in path.name) + list(
        profile.glob("*/.*")
    )


def test_it_asks_first_then_adds_only_what_is_lacking_and_suits_this_numpy(profile):
    wheel("lacking", "1.0", ["numpy", "helper"])
    wheel("lacking", "2.0", ["numpy>=99"])
    wheel("helper", "1.0")
    wheel("numpy", "99.0")
    log = Log()
    run("installdependencies", log)
    assert ("To download lacking" in log, profile.exists()) == (True, False)
    assert sorted(run("installdependencies", CONFIRM=True)["INSTALLED"].split(", ")) == ["helper==1.0", "lacking==1.0"]
    assert left_in(profile) == ["helper", "lacking"]
    assert Path(importlib.util.find_spec("lacking").origin).is_relative_to(sys.path[-1])
    assert not Path(np.__file__).is_relative_to(profile)
    assert run("installdependencies", CONFIRM=True)["INSTALLED"] == ""


@pytest.mark.parametrize(
    ("code", "message"), [(None, "No matching distribution"), ("raise ImportError('bad build')", "bad build")]
)
def test_a_failure_leaves_nothing(profile, code, message):
    if code:
        wheel("lacking", "1.0", code=code)
    with pytest.raises(QgsProcessingException, match=f"(?s)Nothing was installed.*{message}"):
        run("installdependencies", CONFIRM=True)
    assert left_in(profile) == []


def test_a_cancel_leaves_nothing(profile):
    wheel("lacking", "1.0", code="import time; time.sleep(600)")
    log = Log()
    log.progressChanged.connect(lambda percent: percent >= 90 and log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("installdependencies", log, CONFIRM=True)
    assert left_in(profile) == []


def test_the_gpu_build_is_chosen_but_never_over_qgiss_own(profile, monkeypatch):
    with pytest.raises(QgsProcessingException, match="has its own onnxruntime"):
        run("installdependencies", ONNX="cuda")
    real = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "onnxruntime" else real(name))
    assert installer.requirements(profile, "cuda") == ["lacking", "onnxruntime-gpu"]


def test_a_rasterio_with_its_own_proj_does_not_see_qgiss(profile, monkeypatch):
    Path("proj_data").mkdir()
    monkeypatch.setenv("PROJ_DATA", "of-qgis")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: importlib.util.spec_from_file_location(name, "a.py"))
    installer.activate(profile)
    assert ("PROJ_DATA" in os.environ, os.system('test "$PROJ_DATA" = of-qgis')) == (False, 0)
    installer.deactivate(profile)
    assert os.environ["PROJ_DATA"] == "of-qgis"
