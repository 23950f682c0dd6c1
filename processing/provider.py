"""The Processing provider."""

from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis import core
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..version import __version__
from .algorithms.aggregate import Aggregate
from .algorithms.airtemperature import AirTemperature
from .algorithms.albedo import Albedo
from .algorithms.anomalies import Anomalies
from .algorithms.buildcube import BuildCube
from .algorithms.checkenvironment import CheckEnvironment
from .algorithms.describe import Describe
from .algorithms.diagnostics import Diagnostics
from .algorithms.evaluate import Evaluate
from .algorithms.exportmap import ExportMap
from .algorithms.fillgaps import FillGaps
from .algorithms.forecast import Forecast
from .algorithms.forecasttable import ForecastTable
from .algorithms.geodetector import GeoDetector
from .algorithms.geodetectortable import GeoDetectorTable
from .algorithms.installdependencies import InstallDependencies
from .algorithms.interpolatestations import InterpolateStations
from .algorithms.joinrecords import JoinRecords
from .algorithms.options import OPTIONS
from .algorithms.projecttrend import ProjectTrend
from .algorithms.sampledata import SampleData
from .algorithms.samplestations import SampleStations
from .algorithms.tool import ICON
from .algorithms.trend import Trend
from .algorithms.trendtable import TrendTable
from .algorithms.vegetationindex import VegetationIndex
from .algorithms.zonalseries import ZonalSeries
from .chain import Chain, chain_files

_RASTER_FORMATS = {"GTiff": "tif", "netCDF": "nc"}
TOOLS = (
    CheckEnvironment,
    InstallDependencies,
    SampleData,
    Describe,
    BuildCube,
    JoinRecords,
    Aggregate,
    FillGaps,
    Anomalies,
    VegetationIndex,
    Albedo,
    ZonalSeries,
    SampleStations,
    InterpolateStations,
    Trend,
    TrendTable,
    Diagnostics,
    GeoDetector,
    GeoDetectorTable,
    AirTemperature,
    Forecast,
    ForecastTable,
    ProjectTrend,
    Evaluate,
    ExportMap,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "landtherm"

    def name(self) -> str:
        return "LandTherm"

    def versionInfo(self) -> str:
        return __version__

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return list(_RASTER_FORMATS.values())

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        """QGIS 4 asks this instead. It takes pairs, which its later versions have a class for."""
        pair = getattr(core, "QgsProcessingFormatExtensionPair", None)
        return [pair(*item) if pair else item for item in _RASTER_FORMATS.items()]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "csv", "xlsx"]

    def supportedOutputTableExtensions(self) -> list[str]:
        return self.supportedOutputVectorLayerExtensions()

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        for name, (description, default) in OPTIONS.items():
            setting = Setting(
                self.name(),
                name,
                description,
                default,
                valuetype=Setting.INT if isinstance(default, int) else Setting.STRING,
            )
            setting.read()
            ProcessingConfig.addSetting(setting)
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        for name in OPTIONS:
            ProcessingConfig.removeSetting(name)

    def loadAlgorithms(self) -> None:
        for tool in TOOLS:
            self.addAlgorithm(tool())
        if QgsApplication.processingRegistry().providerById(self.id()):
            self._load_chains()

    def add_chains(self) -> None:
        """A chain finds its steps through the registry, so this follows the provider's registration."""
        self._load_chains()
        self.algorithmsLoaded.emit()

    def _load_chains(self) -> None:
        for path in chain_files():
            self.addAlgorithm(Chain(path))
