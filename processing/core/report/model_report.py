"""The report of Train a model: whether to use the model, and the errors that this rests on."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..cube.titles import short_title
from ..runtime.job import Job
from ..summaries.scene_means import SCENE
from ..train.inputs import TrainingData
from ..train.tasks import AIR, TASKS, WEEKLY_GRID
from ..train.trained import TrainedModel
from .figures import BLUE, GREY, add_legend, chart
from .page import Page
from .training_report import errors_chart

_METHODS = {
    "network": "Your model",
    "network with FUTURE": "With a weather forecast",
    "climatology": "Usual value",
    "trend": "Usual value and trend",
    "persistence": "Last value",
    "damped": "Damped persistence",
    "pooled": "One network for all regions",
    "linear": "Linear regression",
    "forest": "Random forest",
    "spline": "Spline through the other stations",
    "network + residuals": "Your model, corrected at stations",
}
_NETWORK_LINES = {_METHODS["network"]: "o-", _METHODS["network with FUTURE"]: "o--"}
_RMSE = "The error is the RMSE, which is the typical size of a miss. Lower is better."
_DAMPED = "Damped persistence starts from the last anomaly, and lets it fade."
_AIR_METHODS = (
    "The random forest is another kind of trained model, shown for comparison. Methods that use stations need their "
    "measurements on each date."
)
_CHANCE = (
    'The report says "Use this model" only if its error is at least 1% lower than that of the best simple method, and '
    "the gain is steady enough across the test data that chance is unlikely to explain it."
)


def write_model_report(trained: TrainedModel, path: Path, job: Job) -> None:
    task, is_air = TASKS[trained.task], trained.task == AIR
    page = Page(f"Your {trained.task} model", trained.verdict.headline)
    page.heading("What to do next")
    if trained.verdict.is_worth_using:
        page.paragraph(f'Open {task.tool}, give it the same kinds of input, and choose the file as "Your own model".')
    elif is_air:
        page.paragraph("Use Interpolate stations instead. More stations, or rasters such as elevation, may help.")
    else:
        page.paragraph(
            f'Open {task.tool}, and leave "Your own model" empty. A longer record, more places or other drivers may '
            "give a better model, but often the past holds no more than a simple method already finds."
        )
    if trained.task == WEEKLY_GRID:
        page.paragraph(
            "Beyond the first weeks, expect no more than the seasonal cycle and the trend from any model. Forecast "
            "gives those without a model too: for a decade, ask it for 520 steps."
        )
    scores = trained.scores.assign(model=trained.scores["method"].replace(_METHODS))
    for name, rows in scores.groupby("target", sort=False):
        page.heading(f"Errors of {short_title(trained.data.quantities[name])}")
        if is_air:
            _by_method(page, rows[~rows["method"].isin(_left_out(trained.data))])
        else:
            _by_lead(page, rows, task.step)
    page.heading("How it was trained and tested")
    split = (
        "The stations were divided into five groups, and each group was tested on a model that had not seen it."
        if is_air
        else "It learnt from the first 70% of the dates, the next 15% decided when to stop, and the last 15% tested it."
    )
    page.paragraph(f"The data are {trained.data.origin}. {split} {_CHANCE}")
    names = [name for name in list(trained.data.quantities)[is_air:] if not name.endswith(SCENE)]
    page.paragraph(f"The model looks for its inputs by these names: {', '.join(names)}.")
    page.save(path, job)


def _left_out(data: TrainingData) -> list[str]:
    """A spline that does not know the stations' heights would be too easy to beat."""
    has_heights = any(quantity.standard_name == "surface_altitude" for quantity in data.quantities.values())
    return ["pooled"] * (not data.has_regions) + ["spline"] * (not has_heights)


def _by_method(page: Page, rows: pd.DataFrame) -> None:
    page.figure(errors_chart(rows), f"{_RMSE} {_AIR_METHODS}")
    columns = {"model": "Method", "n": "Values", "rmse": "RMSE", "mae": "MAE", "bias": "Bias"}
    page.frame(rows[list(columns)].rename(columns=columns))


def _by_lead(page: Page, rows: pd.DataFrame, step: str) -> None:
    table = rows.pivot_table("rmse", "lead", "model", sort=False).rename_axis(f"{step.capitalize()}s ahead")
    if len(table) > 1:
        # Repeating the last value is soon so wrong that it would flatten the other lines.
        page.figure(_lines(table.drop(columns=_METHODS["persistence"])), _RMSE)
    page.frame(table.reset_index(), f"{_RMSE * (len(table) == 1)} {_DAMPED}".strip())


def _lines(table: pd.DataFrame) -> Figure:
    figure, axes = chart()
    marks = iter(("s:", "^--", "x-."))
    for method, errors in table.items():
        if style := _NETWORK_LINES.get(str(method)):
            axes.plot(errors.to_numpy(), style, label=method, color=BLUE, linewidth=2.2, markersize=4, zorder=3)
        else:
            axes.plot(errors.to_numpy(), next(marks, "-"), label=method, color=GREY, linewidth=1, markersize=4)
    axes.set_xticks(range(len(table)), table.index)
    axes.set(xlabel=table.index.name, ylabel="RMSE")
    add_legend(figure, "upper", ncols=3 if len(table.columns) > 4 else 4)
    return figure
