from typing import Any

from ..runtime.job import Job
from ..train.tasks import TASKS
from .shared import parameters as p
from .shared.definition import FORECAST, Result, Tool, Values
from .shared.stations import station_field
from .shared.steps import write_report

_TASK_HELP = """Choose what the model should do. "monthly" (at least 8 years of data), "yearly" (20 years) and "daily
    series" (5 years) forecast each cell or station from its own past. "daily maps" (5 years) also sees the cells
    around, and forecasts 7 days. "weekly grid" (20 years) sees the whole map, and forecasts up to a decade. "soil" (5
    years) forecasts daily soil temperature at three or more depths. "air temperature" learns from at least 10 stations
    to estimate air temperature from rasters."""
_INPUT_HELP = """Choose the cube to forecast first, and then any cubes that may help, such as rain. For "air
    temperature", choose the predictors, such as day and night surface temperature and elevation. To learn from a table,
    leave this empty."""
_OBSERVATIONS_HELP = """Choose a table of dated values. For "air temperature", these are the stations' measurements. For
    the other tasks, it is the table to forecast, in place of cubes. "soil" uses every soil temperature in it."""
_DRIVERS_HELP = """Choose other fields of the table that may help the forecast, such as rain or air temperature. A soil
    model can later use a weather forecast only if you choose the air temperature here."""
_STATIONS_HELP = """For "air temperature", choose the weather stations: a point layer, or a table with the fields lon
    and lat, or x and y. Without OBSERVATIONS, their measurements are read from it too."""
_REGIONS_HELP = """For "air temperature", you can choose polygons or a class raster, such as coast and mountains. Each
    region then gets a network of its own, and Air temperature needs the same regions."""
_REGION_FIELD_HELP = """Choose the field of REGIONS that holds their names. If this is empty, the field called region is
    used."""
_INSTALL_HELP = """Training needs the library PyTorch. Turn this on to agree to download it if it is missing. That is
    about 250 MB, or 3 GB for a GPU, and it happens once. It goes into a folder of its own, and QGIS is not changed."""
_DEVICE_HELP = """The choice "cpu" works on every computer, and is enough for these networks. "gpu" needs an NVIDIA
    graphics card, on Windows or Linux."""
_EPOCHS_HELP = """An epoch is one round of learning. If this is empty, their number is chosen to suit your data.
    Training stops sooner if the model stops improving."""
_SEED_HELP = """The same number gives the same model again on the same computer."""
_OUTPUT_HELP = """Choose this file as "Your own model" in Forecast, Forecast a table or Air temperature."""
_RECIPE_HELP = """The recipe is a text file with the training's settings, which the command landtherm-train can repeat
    or vary. A copy of the data goes into a folder beside it."""


class TrainModel(Tool):
    """Trains a neural network on your own data, and says whether it is better than simple methods.

    Choose a task and the layers to learn from. The result is a model file for Forecast, Forecast a table or Air
    temperature. Part of your data is kept back to test the model, and the report says whether to use it.

    Training usually takes a few minutes, and the log soon says how long. It runs outside QGIS, so you can go on
    working. If you cancel it or close QGIS, run the tool again with the same inputs, and it goes on where it stopped.
    """

    title = "Train a model"
    section = FORECAST
    keywords = "neural network, learn, fit, pytorch, onnx, recipe, own model, deep learning"
    parameters = (
        p.choice("TASK", "Task", _TASK_HELP, list(TASKS), "monthly"),
        p.boolean("INSTALL", "Download PyTorch if it is missing", _INSTALL_HELP),
        p.rasters("INPUT", "Cubes", _INPUT_HELP, optional=True),
        p.variables(),
        p.table("OBSERVATIONS", "Table of observations", _OBSERVATIONS_HELP, optional=True),
        *p.series_fields("OBSERVATIONS"),
        p.field("DRIVERS", "Driver fields", _DRIVERS_HELP, "OBSERVATIONS", several=True),
        p.table_units("the observations"),
        p.table("STATIONS", "Stations", _STATIONS_HELP, optional=True),
        station_field(advanced=True),
        p.areas("REGIONS", "Regions", _REGIONS_HELP),
        p.variable_of("REGION_FIELD", "Region name field", _REGION_FIELD_HELP, "REGIONS"),
        p.choice("DEVICE", "Device", _DEVICE_HELP, ("cpu", "gpu"), "cpu", advanced=True),
        p.number("EPOCHS", "Epochs", _EPOCHS_HELP, None, 1, 10_000, advanced=True),
        p.number("SEED", "Random seed", _SEED_HELP, 0, 0, 10**9, advanced=True),
        *p.period(advanced=True),
        *p.overrides("every raster", units=False),
        p.file_output("Model", _OUTPUT_HELP, "ONNX models (*.onnx)"),
        p.file_output("Recipe", _RECIPE_HELP, "Recipes (*.yaml)", "RECIPE", optional=True),
        p.report(
            "The HTML report says whether to use the model, and compares its errors with those of simple methods."
        ),
    )
    results = (Result("VERDICT", "Whether to use the model"),)

    def run(self, values: Values, job: Job) -> Any:
        from ..read.cubes.reader import ReadOptions
        from ..read.series.series import SeriesOptions
        from ..train.inputs import Layers
        from ..train.trained import TrainingOptions, train_model

        # UNITS are the observations'.
        reading, fields = values.gather(ReadOptions, units=None), values.gather(SeriesOptions)
        trained = train_model(
            values.gather(Layers, reading=reading, fields=fields), values.gather(TrainingOptions), job
        )
        if values["REPORT"]:
            from ..report.model_report import write_model_report

            write_report(values, job, write_model_report, trained)
        return trained
