"""Joins further tables' series to a main one, on zone and date."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..cube.timeline import Timeline
from ..errors import InputError, listing
from ..job import Job
from .series import Fields, Series, read_every_series
from .table import Table


def driver_series(table: Table, fields: Fields, job: Job) -> list[Series]:
    """A driver's table may call its zones and dates by the usual names instead of the main table's."""
    zone_field, date_field = (name and table.find(name) for name in (fields.zone_field, fields.date_field))
    return read_every_series(table, replace(fields, zone_field=zone_field, date_field=date_field), job)


def aligned(driver: Series, target: Series, job: Job, on: Timeline | None = None) -> np.ndarray:
    """The driver's values at the target's zones, and at its steps unless others are given."""
    if driver.timeline.step != target.timeline.step:
        raise InputError(
            f"{driver.name} has {driver.timeline.step} steps but {target.name} has {target.timeline.step} steps. "
            "Aggregate them to one PERIOD."
        )
    frame = pd.DataFrame(driver.values, driver.timeline.starts, driver.zones)
    # One series, such as a climate index, drives every zone.
    zones = [driver.zones[0]] * len(target.zones) if list(driver.zones) == ["all"] else target.zones
    values = frame.reindex(index=(on or target.timeline).starts, columns=zones).to_numpy()
    if (absent := np.isnan(values).all(axis=0)).all():
        raise InputError(
            f"{driver.name} ({listing(driver.zones, 3)}; {driver.timeline.describe()}) shares no zone and date with "
            f"{target.name} ({listing(target.zones, 3)}; {target.timeline.describe()})."
        )
    if absent.any():
        job.warn(f"{driver.label} has no values for {listing(target.zones[absent])}.")
    return values
