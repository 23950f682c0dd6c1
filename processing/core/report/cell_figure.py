"""Draws one cell: its values and forecast, and beside them its yearly means and trend."""

from matplotlib.figure import Figure

from ..trends.cell import CellSeries
from .figures import BLUE, GREY, ORANGE, label_dates, literal, small_chart

# In inches. Fixed margins draw in half the time that a constrained layout takes.
_LEFT, _RIGHT, _BELOW, _ABOVE = 0.62, 0.15, 0.32, 0.42


class CellFigure:
    """Keeps its axes from one cell to the next, because making them is most of the work."""

    def __init__(self, figure: Figure) -> None:
        self.figure, self.axes = figure, figure.subplots(1, 2, width_ratios=[3, 2])
        for axes in self.axes:
            label_dates(small_chart(axes))
            axes.set_visible(False)

    def fit_margins(self) -> None:
        width, height = (max(side, 2) for side in self.figure.get_size_inches())
        self.figure.subplots_adjust(
            _LEFT / width, _BELOW / height, 1 - _RIGHT / width, 1 - _ABOVE / height, 1.5 / width
        )

    def show(self, cell: CellSeries) -> None:
        series, trend = self.axes
        for axes in self.axes:
            for artist in (*axes.lines, *axes.collections):
                artist.remove()
            axes.relim()
            axes.set_visible(True)
        seen = cell.rows.dropna(subset="value")
        series.plot(seen["date"], seen["value"], color=GREY, linewidth=0.7, marker="." if len(seen) < 100 else None)
        if "forecast" in cell.rows:
            ahead = cell.rows.dropna(subset="forecast")
            series.plot(
                ahead["date"], ahead["forecast"], color=BLUE, linewidth=1, marker="." if len(ahead) < 8 else None
            )
            if {"lower", "upper"} <= set(ahead):
                series.fill_between(ahead["date"], ahead["lower"], ahead["upper"], color=BLUE, alpha=0.25, linewidth=0)
        if "trend" in seen:
            yearly = seen.groupby(cell.years)[["date", "deseasonalised"]].mean()
            trend.plot(yearly["date"], yearly["deseasonalised"], "o", color=GREY, markersize=3.5)
            trend.plot(seen["date"], seen["trend"], color=ORANGE)
            if "trend_low" in seen:
                trend.fill_between(
                    seen["date"], seen["trend_low"], seen["trend_high"], color=ORANGE, alpha=0.2, linewidth=0
                )
        series.set_title(
            literal(cell.title + "\nand its forecast" * ("forecast" in cell.rows)), size=9, loc="left", y=1
        )
        trend.set_title(literal(cell.trend_label), size=9, loc="left", y=1)
        series.set_ylabel(literal(cell.units), size=9)
        trend.set_ylabel("Yearly mean", size=9)
        self.fit_margins()
