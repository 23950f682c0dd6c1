"""The report of a map of abrupt shifts."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..cube.colours import change_colours
from ..runtime.job import Job
from ..trends.change_point_result import LOCAL, CellShifts, ChangePoints
from .figures import BLUE, GREY, ORANGE, add_legend, chart, label_whole_numbers, literal
from .page import Page
from .panel_maps import panel_maps


def write_change_point_report(found: ChangePoints, path: Path, job: Job) -> None:
    legend = found.legend
    page = Page(legend.title, found.headline)
    page.heading("Did the whole area shift?")
    page.paragraph(found.area_line)
    page.figure(area_chart(found), "The area's yearly mean anomaly, from the median of its cells on each date.")
    page.paragraph(found.own_line)
    _add_cells(page, found, "", found.own)
    page.heading("Did any place shift on its own?")
    page.paragraph(found.local_line)
    page.paragraph(
        "Here each cell is compared with the whole area on the same dates, which takes out their shared weather. "
        "A small patch with one year suggests a change on the ground, such as building, clearing or irrigation. "
        "A large region with one year suggests its own climate, or a change in how the data were measured."
    )
    _add_cells(page, found, LOCAL, found.local)
    page.heading("Method")
    page.paragraph(legend.note)
    page.paragraph(
        "A cell that is not significant may still have shifted: its record is too short or too noisy to tell. Only "
        "the strongest shift of a cell is found, and none in the first or last three years (a tenth of a long record). "
        f"The {found.own.cells:,} cells with enough years were tested."
    )
    page.explain_drift(found.drift)
    page.save(path, job)


def _add_cells(page: Page, found: ChangePoints, kind: str, shifts: CellShifts) -> None:
    if shifts.significant_cells:
        page.figure(panel_maps(found.panels(kind), found.maps, found.grid), "Only the significant cells are coloured.")
        page.figure(years_chart(found, shifts), "The significant cells, by the first year after their shift.")


def area_chart(found: ChangePoints) -> Figure:
    """The area's yearly means, with the trend alone or, if it is significant, with the step."""
    area = found.area
    figure, axes = chart(2.9)
    axes.plot(area.years, area.yearly_means, "o-", color=BLUE, markersize=4, linewidth=0.8, label="Yearly mean")
    breaks = [int(area.year - area.years[0])] if area.significant else []
    line = (np.insert(values.astype(float), breaks, np.nan) for values in (area.years, area.fitted))
    axes.plot(*line, color=ORANGE, label="Steady trend with the shift" if area.significant else "Steady trend")
    if area.significant:
        axes.axvline(area.year - 0.5, color=GREY, linestyle=":", linewidth=1)
    axes.set(ylabel=literal(found.units), xlim=(area.years[0] - 0.5, area.years[-1] + 0.5))
    label_whole_numbers(axes.xaxis)
    add_legend(figure, "lower", ncols=2)
    return figure


def years_chart(found: ChangePoints, shifts: CellShifts) -> Figure:
    """How many cells shifted up and down in each year."""
    figure, axes = chart(2.2)
    colours = change_colours(found.quantity)
    axes.bar(shifts.years, shifts.rises, color=colours[-2], label="Shifted up")
    axes.bar(shifts.years, shifts.falls, bottom=shifts.rises, color=colours[1], label="Shifted down")
    axes.set(ylabel="Cells", ylim=(0, 1.05 * (shifts.rises + shifts.falls).max()))
    for axis in (axes.xaxis, axes.yaxis):
        label_whole_numbers(axis)
    add_legend(figure, "lower", ncols=2)
    return figure
