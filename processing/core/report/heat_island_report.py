"""The report of one or more cities' heat islands."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..choices import ALL
from ..cube.numbers import with_unit
from ..errors import quoted
from ..heat.distances import position_text
from ..heat.island_result import HeatIslands
from ..runtime.job import Job
from ..trends.area_trend import trend_line
from .figures import BLUE, GREEN, GREY, ORANGE, PINK, add_legend, chart, label_whole_numbers, literal, shortened
from .page import Page
from .panel_maps import panel_maps

_CITIES_MARKED, _CITIES_LISTED = 10, 100
_COLOURS = {ALL: "black", "DJF": BLUE, "MAM": GREEN, "JJA": ORANGE, "SON": PINK}


def write_heat_island_report(found: HeatIslands, path: Path, job: Job) -> None:
    legend, cities = found.legend, found.overall.zone
    page = Page(legend.title.replace(" map of", " of", 1), found.headline)
    page.paragraph(" ".join(found.findings))
    page.figure(
        role_map(found), "The intensity is the mean of the city (red) less that of its rural reference (green)."
    )
    page.paragraph(reference_text(found))
    if len(cities) > 1:
        listed = f"The {_CITIES_LISTED} largest cities" if len(cities) > _CITIES_LISTED else "The cities"
        page.frame(city_table(found).head(_CITIES_LISTED), listed)
    for city, close_up in found.close_ups.items():
        page.heading("By season, year and distance" if len(cities) == 1 else f"{city}: by season, year and distance")
        page.frame(season_table(found, city))
        if len(found.yearly[ALL]) > 1:
            page.figure(yearly_chart(found, city), "Each year's mean intensity. Dashed lines show significant trends.")
        page.figure(
            profile_chart(found, city),
            "The median excess of the dry land at each distance. The shaded band is the ring of the rural reference.",
        )
        panels = legend.panels[1:] if len(cities) == 1 else legend.panels
        page.figure(panel_maps(panels, *close_up), "Each cell's mean difference from the rural reference.")
    page.heading("Method")
    page.paragraph(legend.note)
    page.paragraph(
        f"Brackets hold {(1 - found.alpha) * 100:g}% confidence intervals. They allow for the weather, but not for the "
        "choice of the city's edge and its ring. A trend that is not significant may still be real: the record is too "
        "short or too noisy to tell."
    )
    page.explain_drift(found.drift)
    page.save(path, job)


def reference_text(found: HeatIslands) -> str:
    cities = found.cities
    city = cities.set_index("zone").loc[found.main_city]
    text = (
        f"{found.title_of(found.main_city)} covers {city.area_km2:,.0f} km². Its reference is {city.rural_cells:,} "
        f"cells within a ring {city.ring_from_km:.2g} to {city.ring_to_km:.0f} km from its edge"
    )
    if np.isfinite(rise := city.height_above_rural):
        text += f", and on average {abs(rise):.0f} m {'lower' if rise > 0 else 'higher'}."
    else:
        text += ". No elevation was given, so hills are left out only where they are unusually cold."
    if found.cover_dates is None:
        text += " No land cover was given, so water and other towns are recognised only by their temperatures."
    elif len(set(years := found.cover_dates.years)) > 1:
        text += f" The city is that of {years[-1]}, and the reference was not built-up in any year since {years[0]}."
    if cities.is_cut.any():
        text += f" The data end at {_named(cities[cities.is_cut], found)}, so a part of it may be missing."
    if cities.is_ring_near.any():
        text += (
            f" There is little countryside around {_named(cities[cities.is_ring_near], found)}, so the ring begins "
            "nearer than usual, and the intensity may be a little low."
        )
    return text


def _named(cities: pd.DataFrame, found: HeatIslands) -> str:
    return "the city" if len(found.cities) == 1 else quoted(cities.zone, 5)


def role_map(found: HeatIslands) -> Figure:
    panels, cities = found.legend.panels[:1], found.cities.head(_CITIES_MARKED)
    if len(cities) == 1:
        return panel_maps(panels, *found.close_ups[found.main_city])
    marks = zip(shortened(cities.zone, 20), cities.longitude, cities.latitude, strict=True)
    return panel_maps(panels, found.maps, found.grid, marks)


def yearly_chart(found: HeatIslands, city: str) -> Figure:
    figure, axes = chart(3.1)
    for row in found.trends[found.trends.zone == city].fillna({"significant": 0}).itertuples():
        means, colour = found.yearly[row.season][city], _COLOURS[row.season]
        width = 2 if row.season == ALL else 1
        axes.plot(
            means.index, means, "o-", color=colour, linewidth=width, markersize=3, label=found.months_of(row.season)
        )
        if row.significant:
            years = means.dropna().index.to_numpy()
            axes.plot(years, trend_line(means.dropna(), row.slope, years), "--", color=colour, linewidth=1)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_ylabel(literal(with_unit("Intensity", found.units)))
    label_whole_numbers(axes.xaxis)
    add_legend(figure, "lower", ncols=5, fontsize=8, columnspacing=1, handlelength=1.5)
    return figure


def profile_chart(found: HeatIslands, city: str) -> Figure:
    figure, axes = chart(3.1)
    profile, facts = found.profile[found.profile.zone == city], found.cities.set_index("zone").loc[city]
    for season in found.trends.season[found.trends.zone == city]:
        rows, width = profile[profile.season == season], 2 if season == ALL else 1
        axes.plot(rows.distance_km, rows.excess, color=_COLOURS[season], linewidth=width, label=found.months_of(season))
    axes.axvspan(facts.ring_from_km, min(facts.ring_to_km, profile.distance_km.max()), color=GREEN, alpha=0.1, lw=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle=":")
    axes.set_xlabel("Kilometres from the city's edge (negative inside the city)")
    axes.set_ylabel(literal(with_unit("Excess", found.units)))
    add_legend(figure, "lower", ncols=5, fontsize=8, columnspacing=1, handlelength=1.5)
    return figure


def season_table(found: HeatIslands, city: str) -> pd.DataFrame:
    rows = found.trends_of(city)
    return pd.DataFrame({"Season": rows.season.map(found.months_of)} | _figures(found, rows))


def city_table(found: HeatIslands) -> pd.DataFrame:
    rows = found.overall.merge(found.cities, on="zone")
    places = [position_text(*place, found.grid) for place in zip(rows.longitude, rows.latitude, strict=True)]
    return pd.DataFrame({"City": rows.zone, "Centre": places, "km²": rows.area_km2} | _figures(found, rows))


def _figures(found: HeatIslands, rows: pd.DataFrame) -> dict[str, object]:
    def with_interval(name: str) -> list[str]:
        return [
            "" if np.isnan(value) else f"{value:+.2f}" + f" ({low:+.2f} to {high:+.2f})" * bool(np.isfinite(low))
            for value, low, high in rows[[name, f"{name}_low", f"{name}_high"]].to_numpy().round(2) + 0
        ]

    figures: dict[str, object] = {
        with_unit("Intensity", found.units): with_interval("intensity"),
        f"Trend, {found.rate_label}": with_interval("slope"),
    }
    if rows.p.notna().any():
        figures |= {"p": rows.p, "Significant": rows.significant.fillna(-1).map({1: "yes", 0: "no", -1: ""})}
    return figures
