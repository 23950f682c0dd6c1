"""What the sections of a study share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..cube.titles import credit_line, period_name, variable_title
from ..maps.of_cubes import span_name
from ..maps.results import Map
from ..runtime.job import Job
from ..study.analyses import Analyses
from ..study.files import StudyFiles
from ..study.words import CONFIDENCE, change
from .document import Document, Interval, Number
from .result_maps import Atlas

BARS = (
    f"Bars are {CONFIDENCE} confidence intervals, and the upright line is zero. Only a filled dot is significant: "
    "among several bars, one can miss zero by chance."
)


@dataclass(frozen=True)
class StudyPage:
    page: Document
    found: Analyses
    files: StudyFiles
    atlas: Atlas
    job: Job

    @property
    def units(self) -> str:
        return self.found.record.means.quantity.units_label

    @property
    def trend_header(self) -> list[str]:
        return [f"Trend, {self.units} per decade", ""]

    def draw(self, name: str, maps: Sequence[Map], caption: str, labels: tuple[str, ...] = ()) -> None:
        """The map is also a file of its own, so it names its data."""
        record = self.found.record.means
        period = (span_name if self.found.record.is_under_a_year else period_name)(record.timeline)
        note = f"{variable_title(record.quantity)}, {period}. {credit_line(record.quantity)}"
        self.page.figure(self.atlas.figure(maps, labels, note), caption, name)


def restyled(item: Map, **changes: Any) -> Map:
    """The same map, with these fields of its panel changed."""
    return replace(item, panel=replace(item.panel, **changes))


def trend_cells(value: float, low: float, high: float, significant: object) -> tuple[Number, Interval]:
    return Number(change(value)), Interval(value, low, high, bool(pd.notna(significant) and significant))
