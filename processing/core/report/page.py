"""Builds a self-contained HTML report from text, tables and figures."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..drift.period import TrendPeriod
from ..runtime.job import Job
from .rendering import picture, write_html


class Page:
    def __init__(self, title: str, lead: str) -> None:
        self.title, self.lead = title, lead
        self.items: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self.items.append({"kind": "heading", "text": text})

    def paragraph(self, text: str) -> None:
        self.items.append({"kind": "paragraph", "text": text})

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = "") -> None:
        """A column called p, or one such as "p of the shift", holds p-values."""
        formats = [_p_text if str(name).partition(" ")[0] == "p" else _cell_text for name in header]
        cells = [
            [(text(value), not isinstance(value, str)) for text, value in zip(formats, row, strict=False)]
            for row in rows
        ]
        self.items.append({"kind": "table", "header": header, "rows": cells, "text": caption})

    def frame(self, frame: Any, caption: str = "") -> None:
        """A data frame as a table, without the columns that are empty throughout."""
        frame = frame.astype(object).where(frame.notna(), math.nan)
        frame = frame.loc[:, (frame != "").any()]
        self.table(list(frame.columns), frame.to_numpy().tolist(), caption)

    def figure(self, figure: Figure, caption: str) -> None:
        self.items.append({"kind": "figure", "png": picture(figure, 130), "text": caption})

    def explain_drift(self, period: TrendPeriod) -> None:
        """An explanation that needs care stands at the top already, among the warnings."""
        if period.explanation and not period.needs_care:
            self.paragraph(period.explanation)

    def save(self, path: Path, job: Job) -> None:
        write_html("report.html", path, job, page=self, warnings=job.warnings)


def _p_text(value: object) -> str:
    if isinstance(value, float) and not math.isnan(value):
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    return _cell_text(value)


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "n/a" if math.isnan(value) else f"{value:,.0f}" if abs(value) >= 99.95 or not value else f"{value:#.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
