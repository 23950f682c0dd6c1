"""What the two GeoDetector tools share: the class search, the outputs and their writing."""

from typing import TYPE_CHECKING

from ...choices import CLASS_METHODS, MOST_CUTS
from ...runtime.job import Job
from . import parameters as p
from .definition import Parameter, Values
from .steps import write_report

if TYPE_CHECKING:
    from ...geodetector.detectors import Detection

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


def detector_parameters() -> list[Parameter]:
    return [
        p.choices(
            "METHODS",
            "Ways to cut",
            "Each continuous factor takes the cut with the highest q.",
            CLASS_METHODS,
            CLASS_METHODS,
            advanced=True,
        ),
        p.number("MIN_CLASSES", "Fewest classes", "For continuous factors.", 3, 2, MOST_CUTS, advanced=True),
        p.number("MAX_CLASSES", "Most classes", "For continuous factors.", 8, 2, MOST_CUTS, advanced=True),
        p.alpha("Significance level", "For the differences between classes and between factors."),
        *(p.table_output(name, label, text) for name, (label, text) in _TABLES.items()),
        p.report("q bars, the interactions, class means and the class search."),
    ]


def write_detection(found: "Detection", values: Values, job: Job) -> "Detection":
    for name in _TABLES:
        values[name].write(found.factors if name == "OUTPUT" else getattr(found, name.lower()))
    if values["REPORT"]:
        from ...report.geodetector_report import write_geodetector_report

        write_report(values, job, write_geodetector_report, found)
    return found
