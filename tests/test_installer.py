"""Install dependencies, with real pip and a folder of wheels in place of PyPI."""

import ast
import importlib.metadata
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import landtherm
from helpers import Log, run
from landtherm.processing.core.errors import CancelledError, LandThermError
from landtherm.processing.core.runtime.job import Feedback, Job
from landtherm.processing.core.setup import installer, packages, pip_process, python_process, pytorch, warm_up
from landtherm.processing.core.setup.packages import Package

ROOT = Path(__file__).parents[1]


def files_of(name, version, requires=(), code=""):
    info, needs = f"{name}-{version}.dist-info", "".join(f"Requires-Dist: {item}\n" for item in requires)
    return {
        f"{name}/__init__.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


def wheel(name, version, *arguments, **options):
    with zipfile.ZipFile(f"index/{name}-{version}-py3-none-any.whl", "w") as file:
        for path, text in files_of(name, version, *arguments, **options).items():
            file.writestr(path, text)


def of_qgis(*arguments):
    for name, text in files_of(*arguments).items():
        (path := Path("site", name)).parent.mkdir(exist_ok=True)
        path.write_text(text)
    importlib.invalidate_caches()


@pytest.fixture
def profile(monkeypatch, tmp_path):
    for folder in ("index", "site"):
        Path(folder).mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "index").as_uri())
    monkeypatch.setattr(packages, "NEEDED", (Package("numpy", "numpy"), Package("lacking", "lacking", "1")))
    yield tmp_path / "José 测试"
    installer.deactivate(tmp_path / "José 测试")


def install(profile, feedback=None):
    with Job("install", feedback=feedback) as job:
        return sorted(installer.install(installer.requirements(profile, "cpu"), profile, job))


def left_in(profile):
    folders = sorted(path.name for path in profile.glob("*/*/*") if path.is_dir() and "-" not in path.name)
    return folders + list(profile.glob("*/.*"))


def test_it_adds_only_what_is_lacking_and_suits_this_numpy(profile):
    wheel("lacking", "1.0", ["numpy", "helper"])
    wheel("lacking", "2.0", ["numpy>=99"])
    wheel("helper", "1.0")
    wheel("numpy", "99.0")
    assert install(profile) == ["helper==1.0", "lacking==1.0"]
    assert left_in(profile) == ["helper", "lacking"]
    assert Path(importlib.util.find_spec("lacking").origin).is_relative_to(sys.path[-1])
    assert not Path(np.__file__).is_relative_to(profile)
    assert installer.requirements(profile, "cpu") == []


def test_the_tool_asks_first(profile, monkeypatch):
    from landtherm.processing.algorithms import installdependencies

    monkeypatch.setattr(installdependencies, "packages_folder", lambda: profile)
    monkeypatch.setattr(warm_up, "start_if_needed", start := Mock())
    wheel("lacking", "1.0")
    run("installdependencies", log := Log())
    assert ("To download lacking" in log, profile.exists()) == (True, False)
    assert run("installdependencies", CONFIRM=True)["INSTALLED"] == "lacking==1.0"
    start.assert_called_once_with(profile)


def test_old_packages_get_newer_copies_that_the_others_accept_until_qgis_is_upgraded(profile, monkeypatch):
    of_qgis("lacking", "0.9")
    of_qgis("helper", "1.0")
    of_qgis("bystander", "1.0", ["helper (<3)", "lacking<3 ; python_version > '3'", "lacking<1 ; extra == 'old'"])
    for version in ("2.0", "3.0"):
        wheel("lacking", version, ["helper>=2"])
        wheel("helper", version)
    monkeypatch.setitem(sys.modules, "helper", Mock())
    assert packages.unmet() == ["lacking 1 or newer"]
    assert install(profile) == ["helper==2.0", "lacking==2.0"]
    assert (installer.awaits_restart(profile), importlib.metadata.version("helper")) == (True, "1.0")
    installer.activate(profile)
    assert (packages.unmet(), importlib.metadata.version("helper")) == ([], "2.0")
    Path("site").rename("before")
    Path("site").mkdir()
    of_qgis("lacking", "4.0")
    of_qgis("helper", "4.0")
    installer.activate(profile)
    assert importlib.metadata.version("lacking") == "4.0"


def test_an_old_numpy_is_named_and_never_replaced(profile, monkeypatch):
    monkeypatch.setattr(packages, "NEEDED", (Package("numpy", "numpy", "99"),))
    with pytest.raises(LandThermError, match=f"has numpy {np.__version__}, and LandTherm needs 99"):
        install(profile)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({}, "PyPI has no build"),
        ({"code": "raise ImportError('bad build')"}, "do not work in this QGIS.*bad build"),
        ({"code": "raise ImportError('mapped file have different Team IDs')"}, "macOS lets"),
        ({"requires": ["numpy>=99"]}, "do not suit those that came with this QGIS"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(profile, fault, message):
    wheel("numpy", "99.0")
    if fault:
        wheel("lacking", "1.0", **fault)
    with pytest.raises(LandThermError, match=f"(?s)Nothing was installed.*{message}"):
        install(profile)
    assert left_in(profile) == []


def test_only_a_failed_connection_is_blamed_on_the_network(profile, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        settings = {"NO_INDEX": "0", "INDEX_URL": address, "EXTRA_INDEX_URL": address, "RETRIES": "1"}
        for name, value in settings.items():
            monkeypatch.setenv(f"PIP_{name}", value)
        with pytest.raises(LandThermError, match="PyPI cannot be reached"):
            install(profile)


def test_a_missing_pip_is_named_and_an_old_one_gives_way(profile, monkeypatch):
    wheel("pip", "99.0", code="raise SystemExit('the newer pip ran')")
    monkeypatch.setattr(pip_process, "_PIP", Package("pip", "pip", "99"))
    with pytest.raises(LandThermError, match="the newer pip ran"):
        install(profile)
    real = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name.endswith("pip") else real(name))
    with pytest.raises(LandThermError, match=r"has no pip.*python3-pip"):
        install(profile)


def test_a_cancel_leaves_nothing(profile):
    wheel("lacking", "1.0", code="import time; time.sleep(600)")
    feedback = Feedback()
    feedback.progress = lambda fraction: setattr(feedback, "cancelled", lambda: fraction >= 0.9)
    with pytest.raises(CancelledError):
        install(profile, feedback)
    assert left_in(profile) == []


def test_a_cancel_leaves_nothing_though_the_folder_is_held_for_a_moment(profile, monkeypatch):
    wheel("lacking", "1.0")
    feedback, remove, refusals = Feedback(), shutil.rmtree, [True, True]
    feedback.cancelled = lambda: True
    monkeypatch.setattr(shutil, "rmtree", lambda *args, **kw: refusals.pop() if refusals else remove(*args, **kw))
    with pytest.raises(CancelledError):
        install(profile, feedback)
    assert (refusals, left_in(profile)) == ([], [])


def test_a_gpu_build_is_chosen_but_never_over_the_one_in_qgis(profile, monkeypatch):
    of_qgis("onnxruntime", "1.20.0")
    monkeypatch.setattr(packages, "is_missing", lambda package: package.name not in ("numpy", "onnxruntime"))
    assert installer.requirements(profile, "webgpu") == [
        "lacking>=1",
        "onnxruntime>=1.25.1",
        "onnxruntime-ep-webgpu>=0.5",
    ]
    with pytest.raises(LandThermError, match="has its own onnxruntime"):
        installer.requirements(profile, "cuda")
    monkeypatch.setattr(packages, "NEEDED", (Package("onnxruntime", "onnxruntime", "1.21"),))
    assert installer.requirements(profile, "cuda") == ["onnxruntime-gpu>=1.21"]


def test_a_rasterio_with_a_bundled_proj_does_not_see_qgiss(profile, monkeypatch):
    Path("proj_data").mkdir()
    monkeypatch.setenv("PROJ_DATA", "of-qgis")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: importlib.util.spec_from_file_location(name, "a.py"))
    installer.activate(profile)
    inherited = subprocess.check_output([sys.executable, "-c", "import os; print(os.environ['PROJ_DATA'])"], text=True)
    assert ("PROJ_DATA" in os.environ, inherited) == (False, "of-qgis\n")
    installer.deactivate(profile)
    assert os.environ["PROJ_DATA"] == "of-qgis"


def test_on_macos_python_is_started_through_its_wrapper(monkeypatch, tmp_path):
    for name in ("python", f"python3.{sys.version_info.minor}"):
        Path(name).touch()
    monkeypatch.setattr(python_process, "sys", Mock(platform="darwin", executable=tmp_path / "QGIS", prefix=tmp_path))
    assert python_process.executable() == tmp_path / "python"


def test_on_an_old_python_the_plugin_loads_and_says_what_to_install(monkeypatch):
    for name in ("__init__.py", "plugin/__init__.py", "plugin/unsupported.py"):
        ast.parse((ROOT / name).read_text(encoding="utf-8"), feature_version=(3, 7))
    monkeypatch.setattr(landtherm, "sys", Mock(version_info=(3, 9, 5)))
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("qgis.utils.iface", iface := Mock())
    plugin = landtherm.classFactory(iface)
    plugin.initProcessing()
    plugin.initGui()
    plugin.unload()
    assert "Install QGIS 3.44.5 or newer" in iface.messageBar().pushMessage.call_args.args[1]


def test_every_import_is_declared_for_the_plugin_and_the_wheel():
    project = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text())["project"]
    assert [package.requirement for package in packages.NEEDED] == project["dependencies"]
    assert [package.requirement for package in packages.TRAINING] == project["optional-dependencies"]["training"]
    extras = {
        item.partition(">")[0].replace("-", "_") for some in project["optional-dependencies"].values() for item in some
    }
    declared = {package.module.partition(".")[0] for package in packages.NEEDED}
    declared |= extras | {"qgis", "processing", "osgeo", "urllib3", "llvmlite"}  # With requests, and with numba.
    imported = set()
    for folder in ("api", "plugin", "processing", "training"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    imported |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module)
    modules = {name.partition(".")[0].replace("sklearn", "scikit_learn") for name in imported}
    assert modules - declared - sys.stdlib_module_names == set()


@pytest.fixture
def torch_index(profile, monkeypatch):
    """PyPI has a newer build that brings CUDA, and PyTorch's own index has the one for the CPU."""
    torch = Package("pyro", "pyro", "2.5")
    monkeypatch.setattr(packages, "TORCH", torch)
    monkeypatch.setattr(packages, "TRAINING", (torch, Package("lacking", "lacking"), Package("numpy", "numpy")))
    for name, version, requires, index in (
        ("pyro", "2.6+cpu", ["helper"], "own"),
        ("pyro", "2.7", ["helper", "cuda"], "pypi"),
        *((name, "99.0", [], "pypi") for name in ("helper", "cuda", "numpy")),
        ("lacking", "1.0", ["numpy"], "pypi"),
    ):
        wheel(name, version, requires)
        (folder := Path(index, name)).mkdir(parents=True)
        file = Path(shutil.move(next(Path("index").iterdir()), folder))
        (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{file.name}">{file.name}</a>')
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", Path("pypi").resolve().as_uri())
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", Path("pypi").resolve().as_uri())
    monkeypatch.setenv("LANDTHERM_TRAINING_HOME", str(profile))
    monkeypatch.setattr(pytorch, "_INDEXES", {(sys.platform, "cpu"): Path("own").resolve().as_uri()})


@pytest.mark.parametrize(("device", "expected"), [("cpu", ["pyro-2.6+cpu"]), ("gpu", ["cuda-99.0", "pyro-2.7"])])
def test_pytorch_is_the_cpu_build_unless_a_gpu_is_asked_for_and_stays_off_this_path(device, expected, torch_index):
    with Job("install") as job:
        pytorch.install(device, job)
    [folder] = pytorch.training_home().iterdir()
    assert {path.stem for path in folder.glob("*.dist-info")} == {*expected, "helper-99.0", "lacking-1.0"}
    assert (pytorch.lacking("cpu"), pytorch.search_path("cpu")) == ([], [str(folder)])
    assert (importlib.util.find_spec("pyro"), bool(pytorch.lacking("gpu"))) == (None, device == "cpu")


def test_without_pytorchs_own_index_the_large_build_is_not_taken_instead(torch_index):
    shutil.rmtree("own")
    with pytest.raises(LandThermError, match="PyTorch's download site has no build"), Job("install") as job:
        pytorch.install("cpu", job)
    assert list(pytorch.training_home().iterdir()) == []
