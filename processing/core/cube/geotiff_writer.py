"""Writes a raster as a tiled, compressed GeoTIFF."""

from pathlib import Path

import numpy as np

from .blocks import TILE, Block
from .gdal_io import create_geotiff
from .sink import Header, Sink


class GeoTiffSink(Sink):
    def __init__(self, path: Path, header: Header, threads: int) -> None:
        grid, timeline = header.grid, header.timeline
        self.path = path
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
            predictor=3,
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

    def close(self) -> None:
        self.file.close()
