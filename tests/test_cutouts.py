"""An area is cut out of a remote GeoTIFF exactly, and from few of its bytes."""

from functools import cache

import numpy as np
import pytest
import rasterio
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.io import MemoryFile
from stac_granules import (
    SINUSOIDAL,
    cog,
    modis_place,
)

from landtherm.processing.core.cube.grid import Window
from landtherm.processing.core.fileio.gdal_io import Reader
from landtherm.processing.core.runtime.job import Job
from landtherm.processing.core.sources import cutouts
from landtherm.processing.core.sources.area import Area
from landtherm.processing.core.sources.blobs import Piece
from landtherm.processing.core.sources.folder import Folder
from landtherm.processing.core.sources.tiff_blocks import Blocks, Margin

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["deflate", "deflate", "lzw"]), st.sampled_from(["uint16", "float32"]), st.booleans())
def test_any_window_of_any_layout_reads_as_gdal_does(data, compression, dtype, is_predicted):
    content, values = remote_file(compression, dtype, is_predicted)
    row, column = (data.draw(st.integers(0, 599)) for _ in "rc")
    window = Window(row, column, data.draw(st.integers(1, 600 - row)), data.draw(st.integers(1, 600 - column)))
    with MemoryFile(content) as memory, Reader(memory.name) as file:
        blocks = Blocks.of(file, window)

    def read(start, stop):
        return Piece(start, content[start:stop], len(content))

    found = blocks.read(read, read(0, 2**11), Margin(data.draw(st.floats(0.03, 0.3))))
    np.testing.assert_array_equal(found[0], values[window.slices])


@cache
def remote_file(compression, dtype, is_predicted):
    """With sea in the south, so that a block's rows differ in size."""
    values = np.random.default_rng(0).normal(15000, 900, (600, 600)).astype(dtype)
    values[400:, :300] = 0
    options = {"compress": compression, "predictor": "YES" if is_predicted else "NO"}
    return cog(values, "EPSG:32633", Affine(30, 0, 0, 0, -30, 0), block=256, **options), values


def test_a_small_area_reads_under_a_tenth_of_a_tile_in_two_requests():
    content = cog(
        np.random.default_rng(0).normal(15000, 200, (1200, 1200)).astype("uint16"), SINUSOIDAL, modis_place("h18v04")
    )
    sizes = []

    def read(start, stop):
        sizes.append(stop - start)
        return Piece(start, content[start:stop], len(content))

    # Its cells are in the middle of a whole block.
    cutouts.Cutter(Area.of(None, (2.5, 47.8, 2.9, 48.0), Job("getdata")), Folder("kept")).save(read, "a.tif", "")
    assert len(sizes) == 2
    assert sum(sizes) < len(content) / 10


@pytest.mark.parametrize("notes", range(15_000, 16_400, 200))
def test_a_header_that_is_longer_than_the_first_request_loses_nothing(notes):
    values = np.random.default_rng(0).integers(1, 99, (300, 300), "uint8")
    content = cog(values, SINUSOIDAL, modis_place("h18v04"), block=128, nodata=7, scale=0.5, tags={"a": "x" * notes})
    cutter = cutouts.Cutter(Area.of(None, (-1, 47, 5, 51), Job("getdata")), Folder("kept"))
    cutter.save(lambda start, stop: Piece(start, content[start:stop], len(content)), "a.tif", "")
    with rasterio.open("kept/a.tif") as file:
        np.testing.assert_array_equal(file.read(1), values)
        assert (file.nodata, file.scales, file.crs.to_dict()["R"]) == (7, (0.5,), 6371007.181)
