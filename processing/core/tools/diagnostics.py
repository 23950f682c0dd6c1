from typing import Any

from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import ANALYSE, Tool, Values
from .shared.steps import write_report
from .shared.table_units import table_units

_TABLES = {
    "OUTPUT": ("Descriptive statistics", "n, mean, std, min, median, max, skewness and excess kurtosis."),
    "CORRELATIONS": ("Correlations", "Pearson's r and p for each driver, and p_adjusted for the series' memory."),
    "REGRESSION": ("Regression", "Each term's coefficient, std_error, p, Newey-West p_adjusted and vif, and r2."),
    "NORMALITY": ("Normality", "Shapiro-Wilk, Jarque-Bera and Lilliefors (Kolmogorov-Smirnov)."),
    "STATIONARITY": ("Stationarity", "ADF, KPSS and Phillips-Perron."),
}


class Diagnostics(Tool):
    """Describes each zone's series and how it relates to its drivers, for the whole year and each season.

    Correlations, regression, normality and stationarity are given for the raw values and for their anomalies; the
    field basis says which. Trust the anomalies: raw values mostly share the seasonal cycle. Each row has one
    sentence on what it means.
    """

    title = "Series diagnostics"
    section = ANALYSE
    keywords = "correlation, regression, vif, normality, stationarity, adf, kpss, drivers"
    parameters = (
        *p.series_table(),
        table_units(),
        *p.table_drivers(),
        *p.period(),
        p.alpha("Significance level", "The sentences call a result clear when its p is below this."),
        *(p.table_output(name, label, text) for name, (label, text) in _TABLES.items()),
        p.report("The correlations by zone and season, and each zone's results for the whole year."),
    )

    def run(self, values: Values, job: Job) -> Any:
        from ..diagnostics.diagnose import diagnose
        from ..read.series.series import SeriesOptions

        settings = values.pick("DRIVERS", "DRIVER_TABLES", "ALPHA")
        found = diagnose(values["INPUT"], values.gather(SeriesOptions), job, **settings)
        for name in _TABLES:
            values[name].write(found.descriptive if name == "OUTPUT" else getattr(found, name.lower()))
        if values["REPORT"]:
            from ..report.diagnostics_report import write_diagnostics_report

            write_report(values, job, write_diagnostics_report, found, values["ALPHA"])
        return found
