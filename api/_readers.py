"""Hands inputs over as they were read, for the two functions that are no tools."""

from typing import Any

import pandas as pd
import xarray as xr

from ..processing.core.read.series import series
from ..processing.core.read.series.unit_columns import with_units
from ..processing.core.read.table_files.reader import read_table
from ..processing.core.runtime.job import Job
from ..processing.core.tools.shared import parameters as p
from ..processing.core.tools.shared.steps import read_cube
from ..processing.core.write.series_table import long_table
from ._calls import values_for
from ._xarray import lazy_cube


def open_cube(arguments: dict[str, Any]) -> xr.DataArray:
    values = values_for([p.cube(), *p.reading()], arguments, "open_cube")
    with Job("opencube", values) as job:
        return lazy_cube(read_cube(values, job), job)


def read_series(arguments: dict[str, Any]) -> pd.DataFrame:
    values = values_for([*p.series_table(), p.table_units(), *p.period()], arguments, "read_series")
    with Job("readseries", values) as job:
        found = series.read_series(read_table(values["INPUT"], job), values.gather(series.SeriesOptions), job)
        rows = long_table(found.zones, [(found.variable, found.timeline, found.values.T)], job)
        return with_units(rows, {found.variable: found.quantity})
