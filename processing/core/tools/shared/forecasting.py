"""The parameters that the forecasting tools share."""

from collections.abc import Sequence

from ...choices import DEVICES
from . import parameters as p
from .definition import Parameter


def model_parameters(models: Sequence[str]) -> list[Parameter]:
    return [
        p.choice("MODEL", "Model", "auto picks by the step and the inputs, and the log says which.", models, "auto"),
        model_file(),
        p.number("STEPS", "Steps ahead", "By default, the model's own: 12 months, 5 years or 30 days.", None, 1, 5000),
        p.string("ORIGIN", "Forecast from", "The last step to use, such as 2019-12. By default, the record's end."),
        p.number("LEVEL", "Level of the limits", "The share of outcomes that they should hold.", 0.9, 0.5, 0.99),
        p.boolean(
            "FALLBACK",
            "Fall back where the network is clearly worse",
            "Gives the best baseline instead, wherever the backtest finds the network clearly worse than it.",
            default=True,
        ),
        mapping(),
        device(),
    ]


def model_file() -> Parameter:
    return p.file("MODEL_FILE", "Your own model", "An .onnx file from landtherm-train. It wins over MODEL.", "onnx")


def outside_area() -> Parameter:
    text = "A regional model is refused on a map that lies mostly outside the area where it was trained. "
    text += "This runs it anyway; its error there is not known."
    return p.boolean("OUTSIDE_AREA", "Use a regional model outside its area", text)


def mapping() -> Parameter:
    text = "For inputs that are not found by themselves: the model's name, then yours or its position, as in "
    text += "ndvi=greenness, rain=#3."
    return p.string("MAPPING", "Names of the inputs", text, advanced=True)


def device() -> Parameter:
    text = "auto tries a small batch on the GPU, and uses the GPU only if it gives the CPU's results and is faster. "
    text += "gpu uses it even if it is slower. The log says which device runs the network, and why."
    return p.choice("DEVICE", "Device", text, DEVICES, "auto", advanced=True)
