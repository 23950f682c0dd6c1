"""Builds the series table: a row for each zone and date."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..cube.timeline import Timeline
from ..errors import listing
from ..runtime.job import Job

Column = tuple[str, Timeline, np.ndarray]
"""A name, and values as zones by steps. An undated column holds for every date."""


def long_table(zones: np.ndarray, columns: Sequence[Column], job: Job) -> pd.DataFrame:
    dated = [timeline for _, timeline, _ in columns if not timeline.is_undated]
    if len(steps := {timeline.step for timeline in dated}) > 1:
        job.warn(
            f"The cubes have different steps ({listing(sorted(steps))}), so the values in a row cover different "
            "spans. Aggregate them to one PERIOD to compare them."
        )
    starts = np.unique(np.concatenate([timeline.starts for timeline in dated])) if dated else np.array(["NaT"], "M8[s]")
    table = {"zone": pd.Series(zones).repeat(len(starts)).array, "date": np.tile(starts, len(zones))}
    for name, timeline, values in columns:
        spread = values
        if timeline.is_undated or len(timeline) < len(starts):
            spread = np.full((len(zones), len(starts)), np.nan, values.dtype)
            spread[:, slice(None) if timeline.is_undated else np.searchsorted(starts, timeline.starts)] = values
        table[name] = spread.ravel()
    return pd.DataFrame(table, copy=False)
