"""The report of trends by band or class."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..cube.numbers import fine_percent
from ..cube.titles import long_title
from ..runtime.job import Job
from ..trends.profile_result import Profile, TrendProfile
from ..trends.trend_words import area_headline
from .figures import GREY, add_legend, literal, open_frame, place_names, shortened
from .page import Page
from .trend_figures import draw_intervals, interval_keys

_MOST_IN_A_CHART, _MOST_IN_A_TABLE = 16, 40


def write_profile_report(found: TrendProfile, path: Path, job: Job) -> None:
    title = f"Trend of {long_title(found.means.quantity)} by {found.profiles[0].grouping.title}, {found.period}"
    page = Page(title, found.headline)
    page.paragraph(area_headline(found.area, found.means, found.alpha))
    for profile in found.profiles:
        page.heading(f"By {profile.grouping.title}")
        if text := " ".join(line for line in (*found.sentences(profile), profile.grouping.note) if line != page.lead):
            page.paragraph(text)
        left_out = f" The {_MOST_IN_A_CHART} largest are drawn." * (len(profile.rows) > _MOST_IN_A_CHART)
        page.figure(
            profile_chart(found, profile),
            f"Lines are {1 - found.alpha:.0%} confidence intervals. The dotted line is the whole area's trend. The "
            f"right side takes out the weather that all places share. Labels give the share of the area.{left_out}",
        )
        left_out = f". The {_MOST_IN_A_TABLE} largest are listed" * (len(profile.rows) > _MOST_IN_A_TABLE)
        page.frame(profile_table(profile), f"Slopes and differences are in {found.rate_label}{left_out}")
    page.heading("Method")
    page.paragraph(f"{found.method_line} {found.drift_note}")
    page.paragraph(
        "Of many classes, a few get a small p by chance. So a class can have p below 0.05 and still not be significant."
    )
    page.paragraph(
        "A difference is the trend of the class's lead over the area, so it need not be exactly one slope minus the "
        "other. It shows where the change is, not what causes it: classes may also differ in height, moisture or cloud."
    )
    page.save(path, job)


def _from_the_top(profile: Profile, most: int) -> pd.DataFrame:
    """The highest band goes on top."""
    return profile.largest(most)[:: -1 if profile.grouping.kind == "bands" else 1]


def profile_chart(found: TrendProfile, profile: Profile) -> Figure:
    """Each class's trend, beside its difference from the whole area's."""
    rows = _from_the_top(profile, _MOST_IN_A_CHART)
    names = shortened(place_names("class", rows["class"].tolist()), 34)
    labels = [f"{name} ({fine_percent(share)})" for name, share in zip(names, rows.share, strict=True)]
    figure = Figure(figsize=(8, 1.4 + 0.26 * len(rows)), layout="constrained")
    own, against = figure.subplots(1, 2, sharey=True)
    for axes, title, column, marks in (
        (own, "Trend", "slope", "significant"),
        (against, "Difference from the whole area", "difference", "difference_significant"),
    ):
        estimates = rows[[column, f"{column}_low", f"{column}_high"]].to_numpy(float)
        draw_intervals(open_frame(axes), estimates, rows[marks].fillna(0).to_numpy(bool), labels)
        axes.set_title(title, size=10)
        axes.set_xlabel(literal(found.rate_label), size=9)
        axes.tick_params(labelsize=9)
        axes.locator_params("x", nbins=5)
    own.axvline(found.area.slope, color=GREY, linestyle=":", linewidth=1)
    add_legend(figure, "lower", handles=interval_keys(), ncols=2)
    return figure


def profile_table(profile: Profile) -> pd.DataFrame:
    rows = _from_the_top(profile, _MOST_IN_A_TABLE)
    return pd.DataFrame(
        {
            profile.noun.title(): rows["class"],
            "Share": rows.share.map(fine_percent),
            "Usual value": rows.level,
            "Slope": rows.slope,
            "p of slope": rows.p,
            "Difference": rows.difference,
            "p of difference": rows.difference_p,
            "Differs": np.where(rows.difference_significant.fillna(0), "yes", "no"),
        }
    )
