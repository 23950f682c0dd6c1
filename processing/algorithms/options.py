"""The provider's settings, as shown in Settings > Options > Processing."""

from pathlib import Path

from qgis.core import QgsApplication, QgsSettings

from ..core.runtime.settings import DEFAULT_MEMORY_MB, Settings

OPTIONS: dict[str, tuple[str, int | str]] = {
    "LANDTHERM_THREADS": ("Number of threads (0 uses every processor core)", 0),
    "LANDTHERM_MEMORY_MB": ("Memory budget in MB", DEFAULT_MEMORY_MB),
    "LANDTHERM_SCHEDULER": ("Address of a dask scheduler (leave empty to use this computer)", ""),
}


def packages_folder() -> Path:
    """Where Install dependencies puts things. It outlives an upgrade of the plugin."""
    return Path(QgsApplication.qgisSettingsDirPath(), "python", "landtherm-packages")


def current_settings() -> Settings:
    stored = QgsSettings()
    values = (
        stored.value(f"Processing/Configuration/{name}", default, type(default))
        for name, (_, default) in OPTIONS.items()
    )
    return Settings.resolve(*values)
