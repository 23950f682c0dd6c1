"""What the two GeoDetector tools share: the class search, the outputs and their writing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.choices import CLASS_METHODS
from ..core.job import Job
from . import parameters as p
from .tool import Values, gather

if TYPE_CHECKING:
    from ..core.geodetector.detectors import Detection
    from ..core.geodetector.strata import Search

_TABLES = {
    "OUTPUT": ("Factors", "region, factor, q, p, p_noncentral, selected, classes, method, n and note."),
    "INTERACTIONS": ("Interactions", "region, factor1, factor2, their joint q and its type, q1 and q2."),
    "RISK": ("Class means", "region, factor, class, and the target's n, mean and std."),
    "RISK_TESTS": (
        "Differences between classes",
        "region, factor, class1, class2, difference, Welch's p and significant.",
    ),
    "ECOLOGICAL": ("Differences between factors", "region, factor1, factor2, the stronger, f, p and significant."),
    "SEARCH": ("Class search", "region, factor, method, classes, q, chosen and breaks."),
}


def detector_parameters() -> list[p.Parameter]:
    return [
        p.choices(
            "METHODS",
            "Ways to cut",
            "Each continuous factor takes the cut with the highest q.",
            CLASS_METHODS,
            CLASS_METHODS,
            advanced=True,
        ),
        p.number("MIN_CLASSES", "Fewest classes", "For continuous factors.", 3, 2, 30, advanced=True),
        p.number("MAX_CLASSES", "Most classes", "For continuous factors.", 8, 2, 30, advanced=True),
        p.alpha("Significance level", "For the differences between classes and between factors."),
        *(p.table_output(name, label, text) for name, (label, text) in _TABLES.items()),
        p.report("q bars, the interactions, class means and the class search."),
    ]


def run_detector(detect: Callable[["Search"], "Detection"], values: Values, job: Job) -> None:
    from ..core.geodetector.strata import Search
    from ..core.table.writer import TableOutput

    outputs = {name: TableOutput(values[name], job) for name in _TABLES}
    found = detect(gather(Search, values))
    for name, output in outputs.items():
        output.write(found.factors if name == "OUTPUT" else getattr(found, name.lower()))
