"""The style that a result gets in a project. It follows from the result's own tags."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qgis.core import Qgis, QgsDateTimeRange, QgsMapLayer, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QDateTime, QTimeZone

from ..core.cube.legend import Legend
from ..core.cube.quantity import Quantity
from ..core.errors import LandThermError
from ..core.runtime.job import Job, Silence
from .tags import landtherm_tags

if TYPE_CHECKING:
    from ..core.cube.timeline import Timeline
    from ..core.maps.results import RasterMap
    from ..core.maps.scales import Scale

_FIRST_BANDS, _SAMPLE_SIDE = 12, 200


class Styled(NamedTuple):
    name: str = ""
    """What the layer holds, if it says."""
    maps: "tuple[tuple[RasterMap, Scale], ...]" = ()
    """Of a raster with a legend. The layer shows the first."""


def style_layer(layer: QgsMapLayer, like: str = "") -> Styled:
    """`like` is a cube whose colours a cube is to share."""
    from ..core.maps.results import layer_scales, read_result
    from .renderers import raster_renderer

    if isinstance(layer, QgsVectorLayer):
        return _style_table(layer)
    if not (tags := landtherm_tags(layer)):
        return Styled()
    if Path(layer.source()).suffix.lower() != ".nc" and (result := read_result(Path(layer.source()))):
        scales = layer_scales(result.maps)
        maps: Any = tuple(zip(result.maps, scales, strict=True))
        layer.setRenderer(raster_renderer(scales[0], maps[0][0].band))
        return Styled(result.legend.name, maps)
    name = style_cube(layer, like)
    return Styled(legend.name if (legend := Legend.from_tags(tags, layer.name())) else name)


def style_cube(layer: QgsRasterLayer, like: str = "") -> str:
    """One date at a time, in colours that hold for them all. QGIS would draw three dates as red, green and blue.

    Returns a name for it.
    """
    import numpy as np

    from ..core.maps.legends import cube_name, value_panel
    from ..core.maps.scales import fit_scales
    from .renderers import raster_renderer

    tags = landtherm_tags(layer)
    quantity, timeline = Quantity.from_tags({"variable": "", **tags}), follow_the_clock(layer)
    sample = _sample(layer, layer.bandCount() if timeline else 1)
    fullest = int(np.isfinite(sample[:_FIRST_BANDS]).sum(axis=(1, 2)).argmax()) + 1
    if like:
        sample = _sample(main := QgsRasterLayer(like, "", "gdal"), main.bandCount())
    panel = value_panel(quantity, tags.get("step", "irregular"), "")
    # The date that shows first must fit too: a forecast's anomalies fade, so they are largest there.
    scale = fit_scales([panel, panel], [sample, sample[fullest - 1 : fullest]])[0]
    layer.setRenderer(raster_renderer(scale, fullest))
    return cube_name(quantity, timeline, tags) if timeline else ""


def _sample(layer: QgsRasterLayer, count: int) -> Any:
    import numpy as np

    # The first few show the seasons, and the rest the trend.
    bands = np.union1d(np.arange(min(count, _FIRST_BANDS)), np.random.default_rng(0).integers(0, count, _FIRST_BANDS))
    size = [min(side, _SAMPLE_SIDE) for side in (layer.width(), layer.height())]
    return np.stack(
        [layer.dataProvider().block(band + 1, layer.extent(), *size).as_numpy(False) for band in bands.tolist()]
    )


def follow_the_clock(layer: QgsRasterLayer) -> "Timeline | None":
    """Gives each band its dates, if it has them, so that the Temporal Controller steps through them."""
    from ..core.read.cubes.reader import open_cube

    with suppress(LandThermError), Job("style", feedback=Silence()) as job:
        timeline = open_cube(layer.source(), job).timeline
        bounds = [
            [QDateTime.fromSecsSinceEpoch(second, QTimeZone.utc()) for second in moments.astype(int).tolist()]
            for moments in (timeline.starts, timeline.ends)
        ]
        properties = layer.temporalProperties()
        properties.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
        properties.setFixedRangePerBand(
            {band: QgsDateTimeRange(*span, True, False) for band, span in enumerate(zip(*bounds, strict=True), 1)}
        )
        properties.setIsActive(not timeline.is_undated)
        return timeline
    return None


def _style_table(layer: QgsVectorLayer) -> Styled:
    # Processing reuses a layer that is already in the project, with the fields that it had then.
    layer.reload()
    if layer.isSpatial():
        # Nor does it look for the style that is saved with a result.
        layer.loadDefaultStyle()
    legend = Legend.from_tags(landtherm_tags(layer), layer.name())
    return Styled(legend.name if legend else "")
