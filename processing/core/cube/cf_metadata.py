"""Describes a grid in CF's terms, for NetCDF files and xarray objects."""

import numpy as np

from .grid import Grid, parse_crs


def axes(grid: Grid) -> dict[str, tuple[np.ndarray, dict[str, str]]]:
    """The row axis and the column axis, each with its coordinates and attributes."""
    if grid.is_geographic:
        return {
            "y": (grid.y, {"axis": "Y", "standard_name": "latitude", "units": "degrees_north"}),
            "x": (grid.x, {"axis": "X", "standard_name": "longitude", "units": "degrees_east"}),
        }
    units = {"units": parse_crs(grid.crs).linear_units.replace("metre", "m")} if grid.crs else {}
    return {
        "y": (grid.y, {"axis": "Y", "standard_name": "projection_y_coordinate", **units}),
        "x": (grid.x, {"axis": "X", "standard_name": "projection_x_coordinate", **units}),
    }


def grid_mapping(grid: Grid) -> dict[str, str]:
    transform = {"GeoTransform": " ".join(str(float(term)) for term in grid.transform.to_gdal())}
    return transform | ({"crs_wkt": parse_crs(grid.crs).to_wkt()} if grid.crs else {})
