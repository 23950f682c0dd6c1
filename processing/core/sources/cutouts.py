"""Saves the area's cells of a cloud-optimised GeoTIFF as they are stored, with as few requests as its layout allows.

GDAL decodes the file, but does not fetch it: its own downloads could not be cancelled, signed late or counted.
"""

import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from rasterio.errors import RasterioError
from rasterio.io import MemoryFile

from ..align.mosaic import enclosing
from ..cube.grid import Grid, Window, parse_crs
from ..fileio.gdal_io import CellReader, Reader, create_geotiff, gdal_environment, update_geotiff
from ..runtime.job import writing
from .area import Area
from .blobs import Piece, UnusableFileError
from .folder import Folder
from .tiff_blocks import Blocks, Margin, ReadRange

HEADER_BYTES = 2**14
# A block that a header of this length does not list is truly left out of the file.
_LONGEST_HEADER_BYTES = 2**18
_FURTHEST_HEADER_BYTES = 2**26
_KEPT_TAGS = ("units", "long_name", "standard_name", "scale_factor", "add_offset", "_FillValue", "valid_range")


class _Form(NamedTuple):
    """All of a cutout but its values. The dates of one tile and layer share it."""

    grid: Grid
    dtype: str
    nodata: float | None
    scale: float
    offset: float
    tags: tuple[tuple[str, str], ...]


class _Layout(NamedTuple):
    form: _Form
    blocks: Blocks


class Cutter:
    """MODIS's coordinate system takes longer to read or write than all else, so it is done once for each tile."""

    def __init__(self, area: Area, folder: Folder) -> None:
        self.area, self.folder = area, folder
        self._systems: dict[str, str] = {}
        self._blanks: dict[_Form, bytes] = {}
        self._margins: dict[_Form, Margin] = {}
        self._lock = threading.Lock()

    def save(self, read: ReadRange, name: str, tile: str) -> bool:
        """False if the file has no cell in the area. Files of one `tile` have one coordinate system."""
        with gdal_environment():
            try:
                header, layout = self._header(read, tile)
                if layout is None:
                    return False
                values = layout.blocks.read(read, header, self._margins.setdefault(layout.form, Margin()))
            except RasterioError:
                raise UnusableFileError("is damaged") from None
            with self.folder.writing(name) as part, writing(self.folder.path(name)):
                part.write_bytes(self._blank(layout.form))
                with update_geotiff(part) as file:
                    file.write(values)
        return True

    def _header(self, read: ReadRange, tile: str) -> tuple[Piece, _Layout | None]:
        length = HEADER_BYTES
        while True:
            header = read(0, length)
            is_whole = len(header.content) >= header.file_size
            try:
                return header, self._layout(header, tile, may_be_cut=not is_whole and length < _LONGEST_HEADER_BYTES)
            except RasterioError:
                if is_whole or length >= _FURTHEST_HEADER_BYTES:
                    raise
            length *= 16

    def _layout(self, header: Piece, tile: str, *, may_be_cut: bool) -> _Layout | None:
        with MemoryFile(header.content) as memory, CellReader(memory.name, driver="GTiff") as file:
            # GDAL skips the tags that it cannot reach. The list of blocks comes after them all.
            if may_be_cut and not Blocks.of(file, Window(file.height - 1, file.width - 1, 1, 1)).are_listed:
                raise RasterioError("The header goes on.")
            place = file.transform
            with self._lock:
                if place.is_identity or not (crs := self._systems.get(tile) or _system_of(memory.name)):
                    raise RasterioError("It has no place on the map.")
                self._systems[tile] = crs
                grid = Grid(crs, place.c, place.f, place.a, -place.e, file.height, file.width)
                windows = [part for box in self.area.windows_on(grid) if (part := box.overlap(grid.whole))]
            if not windows:
                return None
            window, tags = enclosing(windows), file.tags() | file.tags(1)
            kept = tuple((key, tags[key]) for key in _KEPT_TAGS if key in tags)
            storage = file.dtypes[0], file.nodata, file.scales[0], file.offsets[0]
            return _Layout(_Form(grid.cut(window), *storage, kept), Blocks.of(file, window))

    def _blank(self, form: _Form) -> bytes:
        with self._lock:
            if form not in self._blanks:
                self._blanks[form] = _blank_file(form)
            return self._blanks[form]


def _system_of(address: str) -> str:
    with Reader(address, driver="GTiff") as file:
        return file.crs.to_wkt() if file.crs else ""


def _blank_file(form: _Form) -> bytes:
    grid, crs = form.grid, parse_crs(form.grid.crs)
    # A sinusoidal system that is spelt out this way is read ten times as fast.
    keys = "ESRI_PE" if crs.to_dict().get("proj") == "sinu" else "STANDARD"
    shape = {"height": grid.height, "width": grid.width, "count": 1, "dtype": form.dtype, "nodata": form.nodata}
    layout = {"compress": "deflate", "zlevel": 1, "tiled": grid.width > 256, "sparse_ok": True}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "blank.tif")
        with create_geotiff(
            path, crs=crs, transform=grid.transform, geotiff_keys_flavor=keys, **shape, **layout
        ) as file:
            file.scales, file.offsets = [form.scale], [form.offset]
            file.update_tags(**dict(form.tags))
        return path.read_bytes()
