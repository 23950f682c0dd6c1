"""Joins further tables' series to a main one, on zone and date."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...choices import ALL
from ...cube.timeline import Timeline
from ...errors import InputError, naming, quoted
from ...runtime.job import Job
from ..table_files.reader import read_table
from ..table_files.table import Table
from .given_units import for_other_fields
from .series import Series, SeriesOptions, read_every_series, read_series


def read_drivers(
    table: Table, options: SeriesOptions, names: Sequence[str] | None, tables: Sequence[object] | None, job: Job
) -> list[Series]:
    """The named fields of the main table, then every variable of the further ones."""
    options = replace(options, units=for_other_fields(options.units))
    found = [read_series(table, replace(options, value_field=name), job) for name in table.several("DRIVERS", names)]
    for source in tables or ():
        further = read_table(source, job)
        found += read_every_series(further, options.found_in(further), job)
    return found


def aligned(driver: Series, target: Series, job: Job, on: Timeline | None = None) -> np.ndarray:
    """The driver's values at the target's zones, and at its steps unless others are given."""
    if driver.timeline.step != target.timeline.step:
        raise InputError(
            f"{driver.name} has {driver.timeline.step} steps but {target.name} has {target.timeline.step} steps. "
            "Aggregate them to one PERIOD."
        )
    frame = pd.DataFrame(driver.values, driver.timeline.starts, driver.zones)
    # One series, such as a climate index, drives every zone.
    zones = [driver.zones[0]] * len(target.zones) if list(driver.zones) == [ALL] else target.zones
    values = frame.reindex(index=(on or target.timeline).starts, columns=zones).to_numpy()
    if (absent := np.isnan(values).all(axis=0)).all():
        raise InputError(
            f"{driver.name} ({quoted(driver.zones, 3)}; {driver.timeline.describe()}) shares no zone and date with "
            f"{target.name} ({quoted(target.zones, 3)}; {target.timeline.describe()})."
        )
    if absent.any():
        job.warn(f"{driver.label} has no values for {naming('zone', target.zones[absent])}.")
    return values
