"""Writes a raster as a tiled, compressed GeoTIFF."""

from pathlib import Path

import numpy as np
from rasterio.errors import RasterioError

from ..fileio.gdal_io import Reader, create_geotiff
from ..parallel.blocks import TILE, Block
from .sink import Header, Sink


class GeoTiffSink(Sink):
    def __init__(self, path: Path, header: Header, threads: int) -> None:
        grid, timeline = header.grid, header.timeline
        self.path = path
        self.stored: list[tuple[str, np.ndarray]] = []
        self.file = create_geotiff(
            path,
            height=grid.height,
            width=grid.width,
            count=len(header.band_names),
            dtype="float32",
            nodata=np.nan,
            crs=grid.crs or None,
            transform=grid.transform,
            interleave="band",
            tiled=True,
            blockxsize=TILE,
            blockysize=TILE,
            compress="zstd",
            zstd_level=1,
            # Differencing the bits packs real cubes as tightly as the floating-point predictor, and is quicker.
            predictor=2,
            bigtiff="if_safer",
            num_threads=threads,
            # Otherwise closing after a cancel would first fill every unwritten tile.
            sparse_ok=True,
        )
        self.file.update_tags(**header.tags)
        for band, name in enumerate(header.band_names, 1):
            self.file.set_band_description(band, name)
        if timeline:
            for band, (start, end) in enumerate(zip(timeline.labels, timeline.format(timeline.ends), strict=True), 1):
                self.file.update_tags(band, start_time=start, end_time=end)

    def write(self, block: Block, values: np.ndarray) -> None:
        self.file.write_window(block.window, block.bands, values)
        for tile in block.window.split(TILE, TILE):
            filled = ~np.isnan(values[tile.within(block.window).of_bands]).all(axis=(1, 2))
            self.stored.append((f"{tile.column // TILE}_{tile.row // TILE}", block.bands[filled]))

    def close(self) -> None:
        self.file.close()
        if not self._is_whole():
            raise OSError("part of it was not stored. The disk may be full.")

    def abandon(self) -> None:
        self.file.close()

    def _is_whole(self) -> bool:
        """GDAL's late write errors do not reach rasterio, and a tile that was lost would read as nodata."""
        length = self.path.stat().st_size
        try:
            with Reader(str(self.path)) as file:
                for tile, bands in self.stored:
                    for band in (bands + 1).tolist():
                        offset, size = (
                            file.get_tag_item(f"BLOCK_{key}_{tile}", "TIFF", band) for key in ("OFFSET", "SIZE")
                        )
                        if not size or int(offset) + int(size) > length:
                            return False
        except RasterioError:
            return False
        return True
