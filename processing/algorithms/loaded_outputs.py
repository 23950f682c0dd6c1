"""Lets an output replace a file that the project has loaded, and shows the new result in those layers."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from qgis.core import Qgis, QgsDataProvider, QgsMapLayer, QgsProject, QgsProviderRegistry, QgsRasterLayer
from qgis.PyQt import sip

from ..core.runtime.drafts import OpenFiles
from ..presentation.stylers import follow_the_clock
from .main_thread import on_main_thread

# A script that waits for its task keeps the main thread from answering.
_SECONDS_TO_ANSWER = 10


class LoadedOutputs(OpenFiles):
    """Create it on the main thread."""

    def __init__(self, project: QgsProject | None) -> None:
        registry, layers = QgsProviderRegistry.instance(), project.mapLayers().values() if project else ()
        paths = [(layer, registry.decodeUri(layer.providerType(), layer.source()).get("path")) for layer in layers]
        self._paths = [(layer, Path(path)) for layer, path in paths if path]

    @contextmanager
    def closed(self, path: Path) -> Iterator[None]:
        sources: list[tuple[QgsMapLayer, str]] = []
        if layers := self._layers_of(path):
            _call(partial(_close, layers, sources))
        try:
            yield
        finally:
            if sources:
                _call(partial(_reopen, sources), may_be_late=True)

    def changed(self, path: Path, names: Collection[str]) -> None:
        if layers := self._layers_of(path):
            _call(partial(_reload, layers, names), may_be_late=True)

    def _layers_of(self, path: Path) -> list[QgsMapLayer]:
        # Names first, so that no other layer's network drive is woken.
        return [
            layer for layer, file in self._paths if file.name.lower() == path.name.lower() and file.resolve() == path
        ]


def _idle(layers: list[QgsMapLayer]) -> list[QgsMapLayer]:
    """Those that are still in the project, and have no edits to lose."""
    return [layer for layer in layers if not sip.isdeleted(layer) and not layer.isEditable()]


def _close(layers: list[QgsMapLayer], sources: list[tuple[QgsMapLayer, str]]) -> None:
    for layer in _idle(layers):
        sources.append((layer, layer.source()))
        _point_at(layer, "")


def _reopen(sources: list[tuple[QgsMapLayer, str]]) -> None:
    for layer, source in sources:
        if sip.isdeleted(layer):
            continue
        _point_at(layer, source)
        times = layer.temporalProperties()
        if isinstance(layer, QgsRasterLayer) and times.mode() == Qgis.RasterTemporalMode.FixedRangePerBand:
            is_active = times.isActive()
            follow_the_clock(layer)
            times.setIsActive(is_active)
        layer.triggerRepaint()


def _point_at(layer: QgsMapLayer, source: str) -> None:
    """The layer keeps its style, even while it has no source."""
    layer.setDataSource(source, layer.name(), layer.providerType(), QgsDataProvider.ProviderOptions(), False)


def _reload(layers: list[QgsMapLayer], names: Collection[str]) -> None:
    for layer in _idle(layers):
        name = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("layerName")
        if not name or name.lower() in names:
            layer.reload()
            layer.triggerRepaint()


def _call(action: Callable[[], None], *, may_be_late: bool = False) -> None:
    """Waits for the action. If the main thread does not get to it, it is dropped, unless it `may_be_late`."""
    outcome = on_main_thread(action)
    if wait([outcome], _SECONDS_TO_ANSWER).done or not (may_be_late or outcome.cancel()):
        outcome.result()
