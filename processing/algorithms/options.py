"""The provider's settings, as shown in Settings > Options > Processing."""

from qgis.core import QgsSettings

from ..core.settings import DEFAULT_MEMORY_MB, Settings

OPTIONS = {
    "LANDTHERM_THREADS": ("Threads (0: one for each core)", 0),
    "LANDTHERM_MEMORY_MB": ("Memory budget in MB", DEFAULT_MEMORY_MB),
}


def current_settings() -> Settings:
    stored = QgsSettings()
    threads, memory = (
        stored.value(f"Processing/Configuration/{name}", default, int) for name, (_, default) in OPTIONS.items()
    )
    return Settings.resolve(threads, memory)
