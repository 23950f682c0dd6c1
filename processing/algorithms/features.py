"""Reads a QGIS layer's features as a table."""

import threading
from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from qgis.core import NULL, Qgis, QgsFeature, QgsFeatureRequest, QgsProcessingFeatureSource
from qgis.PyQt.QtCore import QDate, QDateTime

from ..core.errors import CancelledError

if TYPE_CHECKING:
    from ..core.read.table_files.table import Table


class LayerTable:
    """Made on the main thread and called on the worker's, as a feature source may be."""

    def __init__(self, source: QgsProcessingFeatureSource, path: str, layer: str | None) -> None:
        self.source, self.name, self.path, self.layer = source, source.sourceName(), path, layer
        self._fields, self._crs = source.fields().names(), source.sourceCrs().toWkt(Qgis.CrsWktVariant.Preferred)
        self._reading, self._is_closed = threading.Lock(), False

    def close(self) -> None:
        """QGIS may delete the layer once the tool has answered, and a cancelled run may go on a little longer."""
        self._is_closed = True
        with self._reading:
            pass

    def __call__(self) -> "Table":
        import pandas as pd
        import shapely

        from ..core.read.table_files.table import Table

        rows, shapes = [], []
        for feature in self._features():
            rows.append([_plain(value) for value in feature.attributes()])
            geometry = feature.geometry()
            geometry.convertToStraightSegment()
            shapes.append(None if geometry.isNull() else bytes(geometry.asWkb()))
        frame = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), self._fields)
        geometry = shapely.force_2d(shapely.from_wkb(shapes, on_invalid="ignore")) if any(shapes) else None
        return Table(self.name, frame, geometry, self._crs)

    def _features(self) -> list[QgsFeature]:
        repair_later = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
        with self._reading:
            found = () if self._is_closed else self.source.getFeatures(QgsFeatureRequest(), repair_later)
            features = list(takewhile(lambda _: not self._is_closed, found))
        if self._is_closed:
            raise CancelledError
        return features


def close_layers(values: Iterable[Any]) -> None:
    """Those among the values of a tool's parameters."""
    for value in values:
        if isinstance(value, list):
            close_layers(value)
        elif isinstance(value, LayerTable):
            value.close()


def _plain(value: Any) -> Any:
    if isinstance(value, str | float | int):
        return value
    if isinstance(value, QDate | QDateTime):
        return value.toString("yyyy-MM-dd" if isinstance(value, QDate) else "yyyy-MM-dd HH:mm:ss") or None
    return None if value is None or value == NULL else str(value)
