import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from osgeo import gdal  # noqa: F401  Loaded before pandas brings in pyarrow, which would otherwise break it.

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("LANDTHERM_DATA", Path(__file__).parents[1] / "../shared/data")).resolve()


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No real data in {DATA}; set LANDTHERM_DATA.")
    return DATA


@pytest.fixture(scope="session")
def buffalo(data, tmp_path_factory):
    """A copy, because QGIS opens NetCDF files for writing."""
    original = data / "buffalo-appeears-2000-2017/MOD11A2.006_aid0001.nc"
    return Path(shutil.copyfile(original, tmp_path_factory.mktemp("buffalo") / original.name))


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_processing):
    from landtherm import classFactory

    loaded = classFactory(None)
    loaded.initGui()
    yield loaded
    loaded.unload()


@pytest.fixture(autouse=True)
def _work_in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bad_model():
    """A monthly network that always answers two standard deviations too warm."""
    from landtherm.processing.core.inference.card import Card, Channel, Sequencing
    from landtherm.training.export import export
    from landtherm.training.networks import make_network

    channel = Channel("lst", "temperature", target=True)
    card = Card("bad", "series", (channel,), Sequencing("month", 12, 4, default_steps=12, backtest_leads=12))
    network = make_network({"name": "linear"}, card)
    network.head.bias.data[:] = 2
    Path("bad.onnx").write_bytes(export(network, card).graph)
    return Path("bad.onnx")
