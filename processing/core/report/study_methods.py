"""The last sections of a study: the data's quality, and the methods with their references."""

from ..cube.cube import Cube
from ..cube.grid import parse_crs
from ..cube.numbers import length_text, percent
from ..cube.titles import period_name, source_name, variable_title
from ..errors import counted
from ..study.analyses import Analyses
from ..study.words import ALPHA
from .document import Document
from .study_figures import coverage_chart

REFERENCES = {
    "Bartlett 1935": "Bartlett, M. S. (1935). Some aspects of the time-correlation problem in regard to tests of "
    "significance. Journal of the Royal Statistical Society 98(3), 536-543.",
    "Benjamini and Hochberg 1995": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57(1), 289-300.",
    "Kendall 1975": "Kendall, M. G. (1975). Rank Correlation Methods, 4th edition. Charles Griffin, London.",
    "Mann 1945": "Mann, H. B. (1945). Nonparametric tests against trend. Econometrica 13(3), 245-259.",
    "Sen 1968": "Sen, P. K. (1968). Estimates of the regression coefficient based on Kendall's tau. Journal of the "
    "American Statistical Association 63(324), 1379-1389.",
    "Wang et al. 2010": "Wang, J. F., Li, X. H., Christakos, G., Liao, Y. L., Zhang, T., Gu, X. and Zheng, X. Y. "
    "(2010). Geographical detectors-based health risk assessment and its application in the neural tube defects study "
    "of the Heshun Region, China. International Journal of Geographical Information Science 24(1), 107-127.",
    "Wang 2003": 'Wang, X. L. (2003). Comments on "Detection of undocumented changepoints: a revision of the two-phase '
    'regression model". Journal of Climate 16(20), 3383-3385.',
    "White 1980": "White, H. (1980). A heteroskedasticity-consistent covariance matrix estimator and a direct test for "
    "heteroskedasticity. Econometrica 48(4), 817-838.",
    "Worsley 1982": "Worsley, K. J. (1982). An improved Bonferroni inequality and applications. Biometrika "
    "69(2), 297-302.",
    "Zhou et al. 2015": "Zhou, D., Zhao, S., Zhang, L., Sun, G. and Liu, Y. (2015). The footprint of urban heat island "
    "effect in China. Scientific Reports 5, 11160.",
}


def add_quality(page: Document, found: Analyses, given: list[Cube], warnings: list[str]) -> None:
    record, quantity = found.record, found.record.means.quantity
    rows = [
        (
            variable_title(cube.quantity),
            source_name(cube.quantity) or f"{cube.name}, {cube.quantity.variable}",
            period_name(cube.timeline),
            "one map" if len(cube) == 1 else cube.timeline.step,
            cell_size(cube),
        )
        for cube in given
    ]
    page.table(["Data", "Source", "Years", "Time step", "Cell size"], rows)
    filters = [
        f"Poor values were removed with the quality filter: {reason.answer.removeprefix('QUALITY=')}."
        for reason in quantity.reasons
        if reason.answer.startswith("QUALITY")
    ]
    missing = record.missing_dates
    page.paragraph(
        "A satellite measures the surface only under a clear sky, so cloudy days are missing."
        * bool(quantity.overpass),
        *filters,
        f"Another {counted(missing, 'date')} of the record {'has' if missing == 1 else 'have'} no value at all."
        * bool(missing),
        found.drift.explanation * (found.drift.explanation not in warnings),
    )
    if record.in_view.min() < 1 - 1e-9:
        caption = "The share of the area that has a value. Means and trends allow for the gaps."
        page.figure(coverage_chart(record), caption)
    problems = {message for messages in found.problems.values() for message in messages}
    if notes := [warning for warning in warnings if warning not in problems]:
        page.heading("Technical notes from the run")
        for note in notes:
            page.note(note)


def cell_size(cube: Cube) -> str:
    grid = cube.grid
    if not grid.crs or grid.is_geographic:
        return f"{grid.cell_width:.3g}°" if grid.crs else f"{grid.cell_width:,g}"
    return length_text(grid.cell_width * parse_crs(grid.crs).linear_units_factor[1])


def add_methods(page: Document, found: Analyses, credit: str) -> None:
    """Only what was run is described, and only what is cited is listed."""
    trend = (
        "Trends are Sen's slopes (Sen 1968), after the seasonal cycle is removed. They are tested with the "
        "Mann-Kendall test (Mann 1945; Kendall 1975), with its variance widened for autocorrelation."
    )
    clear = (
        f"A result is called clear only if it is significant at the {percent(ALPHA)} level. Where many cells, zones or "
        f"seasons are tested, the false discovery rate is held at {percent(ALPHA)} (Benjamini and Hochberg 1995)."
    )
    means = (
        "An area's mean weights each cell by its true area. It averages the cells' differences from their usual "
        "values, so that a gap over a cold or a warm part does not move it."
    )
    pattern = (
        "The share of the mean map that a factor explains is GeoDetector's q (Wang et al. 2010), tested against random "
        "maps that are equally smooth."
    )
    profile = "A class's trend is compared with the rest of the area on every date, so that shared weather cancels."
    outlook = (
        "The outlook continues the area's trend for at most ten years, and at most half the record's length. Its "
        "interval combines the slope's confidence interval with the scatter of the yearly means about the trend."
    )
    named = {
        "Hot spots": found.hot_spots,
        "Heat island": found.heat_islands,
        "Abrupt shifts": found.breaks,
        "Links through time": found.correlations,
    }
    paragraphs = [
        [means, *[trend, clear] * bool(found.trend)],
        *([f"{name}. {result.method_line}"] for name, result in named.items() if result),
        [pattern * bool(found.pattern), profile * bool(found.profiles), outlook * bool(found.outlook)],
        [credit],
    ]
    for sentences in paragraphs:
        page.paragraph(*sentences, small=True)
    text = " ".join(sentence for sentences in paragraphs for sentence in sentences)
    if cited := [reference for citation, reference in sorted(REFERENCES.items()) if citation in text]:
        page.heading("References")
        for reference in cited:
            page.reference(reference)
