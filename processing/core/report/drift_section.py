"""The part of a trend report that says what was done about orbit drift."""

from collections.abc import Sequence

from ..trends.trend_summary import TrendSummary
from ..trends.usable_steps import ComparedSlope
from .page import Page


def add_drift_section(page: Page, summary: TrendSummary, compared: Sequence[ComparedSlope]) -> None:
    if not summary.drift_note:
        return
    page.heading("Orbit drift")
    page.paragraph(summary.drift_note)
    places = "the zones" if summary.places == "zones" else "a sample of the cells"
    page.table(
        ["", *(row.label + " (used here)" * row.is_used for row in compared)],
        [
            [f"Slope, {summary.rate_label}", *(f"{row.slope:+.2f}" for row in compared)],
            ["Years", *(row.period for row in compared)],
        ],
    )
    estimate = " The raw one is estimated by taking the average correction out again." * (len(compared) == 3)
    page.paragraph(f"Each slope is the mean over {places}.{estimate}")
