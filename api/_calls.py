"""What the functions accept, and the job that each call runs as."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from ..processing.core.job import File, Job
from ..processing.core.limits import LIMITS, require_number
from ..processing.core.table.destination import LAYER_MARK

Source = File | Sequence[File] | xr.DataArray | xr.Dataset
Rows = File | pd.DataFrame
Months = str | Iterable[str] | None
_TABLE_OUTPUTS = {"OUTPUT", "SKILL"}


def job_for(tool: str, arguments: dict[str, Any]) -> Job:
    """A job that records the call's arguments under the tool's parameter names, and holds them to its limits."""
    arguments = dict(arguments)
    for group in ("reading", "fields", "search", "options"):
        arguments |= arguments.pop(group, {})
    parameters = {
        "INPUT" if name in ("source", "cubes", "table") else name.upper(): value for name, value in arguments.items()
    }
    for name, value in parameters.items():
        if name in LIMITS and value is not None:
            require_number(name, value, *LIMITS[name])
    job = Job(tool, parameters)
    for name in parameters.keys() - _TABLE_OUTPUTS:
        for item in parameters[name] if isinstance(parameters[name], list | tuple) else [parameters[name]]:
            if isinstance(item, str | Path) and LAYER_MARK in str(item):
                job.reads_layer(*str(item).split(LAYER_MARK, 1))
    return job
