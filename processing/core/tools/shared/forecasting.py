"""The parameters that the forecasting tools share."""

from collections.abc import Sequence
from typing import Literal

from . import parameters as p
from .definition import Parameter

_MODEL_HELP = """The choice "auto" picks a neural network that suits your time step and inputs, or else "baseline".
    The log says which. "baseline" needs no network: it uses the simple methods that did best on your record, for any
    variable and any regular time step.
    "monthly" forecasts monthly temperature from at least 4 years of data. "monthly-drivers" also needs NDVI, rain and
    soil moisture as drivers. "yearly" forecasts one value a year from at least 10 years. "soil-daily" forecasts daily
    soil temperature from at least 2 years at three or more depths. Forecast, which reads cubes, also has
    "weather-iberia-winter": an example that forecasts daily temperature and rain in Iberia in winter."""
_STEPS_HELP = """Enter how many time steps to forecast. For monthly data, 24 means two years. If this is empty, the
    model's default is used, such as 12 months, 5 years, 14 days, or 30 days for soil. The yearly model allows 200
    steps, and the soil model 30."""
_ORIGIN_HELP = """Enter the last time step that the model may see, such as 2019-12. The forecast begins after it. Use a
    past date to compare a forecast with what really happened. If this is empty, it begins after the record's end."""
_LEVEL_HELP = """This is the share of the real values that should fall between the lower and the upper bound. 0.9 gives
    a 90% prediction interval. A higher level gives a wider interval."""
_FALLBACK_HELP = """A simple method is a forecast such as the usual value for the month. If this is on, the forecast is
    a weighted mean of the network and the simple methods. Those that did better in the backtest get more weight. If it
    is off, every place gets the network's forecast alone."""
_NORMAL_START_HELP = """Enter the first year of the normal that the anomaly and the chances are measured against, such
    as 1991. If this is empty, the normal has 30 years, or the whole record if that is shorter."""
_NORMAL_END_HELP = """Enter the last year of that normal, such as 2020. If this is empty, it ends where the forecast
    begins. The normal does not change the forecast itself."""
_MODEL_FILE_HELP = """Choose an .onnx file that you made with Train a model. It is used instead of MODEL. Leave
    this empty to use a model that comes with LandTherm."""


def model_parameters(models: Sequence[str]) -> list[Parameter]:
    return [
        p.choice("MODEL", "Model", _MODEL_HELP, models, "auto"),
        model_file(),
        p.number("STEPS", "Steps ahead", _STEPS_HELP, None, 1, 5000),
        p.date("ORIGIN", "Begin the forecast after", _ORIGIN_HELP),
        p.number("LEVEL", "Prediction interval level", _LEVEL_HELP, 0.9, 0.5, 0.99),
        p.boolean("FALLBACK", "Blend the network with simple methods", _FALLBACK_HELP, default=True),
        p.number("NORMAL_START", "First year of the normal", _NORMAL_START_HELP, None, 1800, 2200, advanced=True),
        p.number("NORMAL_END", "Last year of the normal", _NORMAL_END_HELP, None, 1800, 2200, advanced=True),
        mapping(),
        device(),
    ]


def future(kind: Literal["layer", "table"], what: str) -> Parameter:
    text = f"""For daily soil temperature, choose a weather forecast of the air temperature on the days after your
    record. It removes over a third of the error three days ahead. {what} Its steps can be days or hours, and up to 10
    days are used. Your record must include air temperature too. If this is empty, only the record is used. Name its
    variable in MAPPING, as future=yours, if it is not found."""
    return Parameter("FUTURE", "Weather forecast (for soil temperature)", text, kind)


def model_file() -> Parameter:
    return Parameter("MODEL_FILE", "Your own model", _MODEL_FILE_HELP, "file", file_type="onnx")


def outside_area() -> Parameter:
    text = """A regional model is valid only where it was trained, so the tool refuses a map that lies mostly outside
    that area. Turn this on to run the model anyway. Its error there is not known."""
    return p.boolean("OUTSIDE_AREA", "Use a regional model outside its area", text)


def mapping() -> Parameter:
    text = """Use this if the model does not find one of its inputs among your data. Enter the model's name for the
    input, then "=", then your variable's name or its position. For example, "ndvi=greenness, rain=#3" takes rain from
    your third input, counting the main one. The error for a missing input gives the model's name for it. If this is
    empty, inputs are matched by their names and by what they measure."""
    return p.string("MAPPING", "Match the model's inputs to yours", text, advanced=True)


def device() -> Parameter:
    text = """This is the hardware that runs the neural network. "auto" tries a small batch on the graphics card (GPU),
    and uses it only if it is faster than the processor (CPU) and gives the same results. "cpu" never uses the GPU.
    "gpu" uses it even if it is slower. The log says which device was used, and why."""
    return p.choice("DEVICE", "Device", text, ("auto", "cpu", "gpu"), "auto", advanced=True)
