"""The report of an evaluation."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..choices import ALL
from ..cube.numbers import with_unit
from ..cube.titles import long_title, variable_title
from ..evaluation.evaluate import Evaluation
from ..evaluation.pairs import Pairs
from ..evaluation.tallies import KEYS, Tallies, whole_rows
from ..runtime.job import Job
from .figures import (
    BLUE,
    GREY,
    ORANGE,
    SEASON_KEY,
    add_legend,
    chart,
    label_whole_numbers,
    literal,
    panels,
    place_names,
    shortened,
)
from .page import Page

_MOST_ROWS, _MOST_PANELS, _MOST_DOTS = 60, 24, 3000
_SECTIONS = {"lead": "By lead", "season": "By season", "days": "On extreme days", "zone": "By zone"}
_SCORES = {"n": "Pairs", "rmse": "RMSE", "mae": "MAE", "bias": "Bias", "r": "r", "r2": "R²", "skill": "Skill"}


def write_evaluation_report(found: Evaluation, path: Path, job: Job) -> None:
    first, *others = found.variables
    subject = f"{len(found.variables)} variables" if others else long_title(first.quantity)
    page = Page(f"Predicted against observed {subject}", " ".join(item.headline for item in found.variables))
    for tallies in found.variables:
        job.check_cancelled()
        if others:
            page.heading(variable_title(tallies.quantity))
        _add_variable(page, tallies)
    page.save(path, job)


def _add_variable(page: Page, tallies: Tallies) -> None:
    table, pairs, units = tallies.table(), Pairs.joined(tallies.pairs), tallies.quantity.units_label
    whole = whole_rows(table)
    if len(pairs.observed):
        page.figure(_overall(tallies, pairs, whole.iloc[0]), _overall_caption(pairs, whole.n.iloc[0]))
    page.frame(whole[list(_SCORES)].rename(columns=_SCORES))
    page.paragraph(
        f"RMSE is the typical error, MAE the mean absolute error, and bias the mean of predicted minus observed"
        f"{units and ', all in '}{units}. Skill is the share of the climatology's squared error that is removed, so "
        "below 0 the usual value would have been better. It says more than r and R², which the seasonal cycle and the "
        "differences between places alone bring near 1."
    )
    for key in KEYS[1:]:
        if (rows := table[table[key] != ALL]).empty:
            continue
        page.heading(_SECTIONS[key])
        if key == "lead" and len(rows) > 1:
            page.figure(_by_lead(rows, units), "The error by lead, which counts the time steps ahead.")
        if key == "season":
            page.paragraph(SEASON_KEY)
        if key == "zone":
            _add_zones(page, tallies, pairs, rows)
            rows = rows.assign(zone=place_names("zone", rows.zone.tolist()))
        shown = rows.head(_MOST_ROWS)[[key, *_SCORES]].rename(columns={key: key.title(), **_SCORES})
        page.frame(shown, f"The first {_MOST_ROWS} of {len(rows):,} rows" * (len(rows) > _MOST_ROWS))


def _has_anomalies(pairs: Pairs) -> bool:
    return bool(np.isfinite(pairs.climatology).sum() > 1)


def _overall_caption(pairs: Pairs, count: int) -> str:
    anomalies = " On the right, the usual value of the place and the time of year is subtracted from both."
    sample = f" A sample of {len(pairs.observed):,} pairs is drawn, and the scores use all of them."
    text = "Perfect predictions would lie on the grey line. The orange line is fitted by least squares."
    text += " Darker means more pairs." * (len(pairs.observed) > _MOST_DOTS)
    return text + anomalies * _has_anomalies(pairs) + sample * bool(len(pairs.observed) < count)


def _overall(tallies: Tallies, pairs: Pairs, scores: pd.Series) -> Figure:
    figure, charts = panels(1 + _has_anomalies(pairs), 1 + _has_anomalies(pairs), 4)
    axes, units = next(charts), tallies.quantity.units_label
    low, high = _scatter(axes, pairs.observed, pairs.predicted, units)
    axes.set_title(f"The values\n{_score_line(scores)}", size=9)
    slope, intercept = tallies.fitted_line
    if np.isfinite(slope):
        line = f"y = {slope:.2f} x {'+-'[int(intercept < 0)]} {abs(intercept):.3g}"
        axes.plot([low, high], [intercept + slope * low, intercept + slope * high], color=ORANGE, label=line)
        axes.legend(loc="upper left", frameon=False, fontsize=8)
    for axes in charts:
        known = np.isfinite(pairs.climatology)
        observed, predicted = ((values - pairs.climatology)[known] for values in (pairs.observed, pairs.predicted))
        _scatter(axes, observed, predicted, units)
        axes.set_title(f"Their anomalies\nskill {scores['skill']:.2f}".removesuffix("skill nan"), size=9)
    return figure


def _add_zones(page: Page, tallies: Tallies, pairs: Pairs, rows: pd.DataFrame) -> None:
    """`rows` are in the order of the zones."""
    drawn = np.flatnonzero(np.bincount(pairs.place[pairs.place >= 0], minlength=1) > 1)
    if len(rows) < 2 or not len(drawn):
        return
    shown, columns = drawn[:_MOST_PANELS], min(len(drawn), 4)
    figure, charts = panels(len(shown), columns, min(8 / columns + 0.3, 3.4))
    for zone, axes in zip(shown, charts, strict=True):
        inside = pairs.place == zone
        _scatter(axes, pairs.observed[inside], pairs.predicted[inside], tallies.quantity.units_label)
        [name] = shortened(place_names("zone", [tallies.zones[zone]]), 24)
        axes.set_title(f"{name}\n{_score_line(rows.iloc[zone], with_bias=False)}", size=8)
    rest = f" The first {_MOST_PANELS} are drawn." * (len(drawn) > _MOST_PANELS)
    page.figure(figure, f"Predicted against observed in each zone.{rest}")


def _score_line(scores: pd.Series, *, with_bias: bool = True) -> str:
    parts = f"R² {scores['r2']:.2f}", f"RMSE {scores['rmse']:.3g}", f"bias {scores['bias']:+.2g}" * with_bias
    return ", ".join(part for part in parts if part and "nan" not in part)


def _scatter(axes: Axes, observed: np.ndarray, predicted: np.ndarray, units: str) -> tuple[float, float]:
    """Both axes get the same limits, which are returned. Many points are drawn as their density."""
    low, high = float(min(observed.min(), predicted.min())), float(max(observed.max(), predicted.max()))
    margin = 0.04 * (high - low) or 1.0
    limits = low - margin, high + margin
    if len(observed) > _MOST_DOTS:
        density = axes.hexbin(observed, predicted, gridsize=60, extent=limits * 2, bins="log", mincnt=1, cmap="Blues")
        # Even a single pair must show against the white.
        density.set_clim(0.1, None)
    else:
        axes.scatter(observed, predicted, s=9, color=BLUE, alpha=0.5, linewidths=0)
    axes.plot(limits, limits, color=GREY, linewidth=0.8)
    axes.set(xlim=limits, ylim=limits, aspect=1)
    axes.set_xlabel(literal(with_unit("Observed", units)), size=8)
    axes.set_ylabel(literal(with_unit("Predicted", units)), size=8)
    return limits


def _by_lead(rows: pd.DataFrame, units: str) -> Figure:
    figure, axes = chart(2.6)
    leads, marker = rows["lead"].astype(int), "." if len(rows) < 40 else None
    axes.plot(leads, rows["rmse"], color=BLUE, marker=marker, label="RMSE")
    axes.plot(leads, rows["bias"], color=ORANGE, marker=marker, label="Bias")
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel="Lead", ylabel=literal(units))
    label_whole_numbers(axes.xaxis)
    add_legend(figure, "upper", ncols=2)
    return figure
