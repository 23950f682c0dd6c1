from ..core.job import Job
from . import parameters as p
from .table_units import table_units
from .tool import ANALYSE, Tool, Values, gather, options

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

    def declare(self) -> list[p.Parameter]:
        return [
            *p.series_table(),
            table_units(),
            *p.table_drivers(),
            *p.period(),
            p.alpha("Significance level", "The sentences call a result clear when its p is below this."),
            *(p.table_output(name, label, text) for name, (label, text) in _TABLES.items()),
            p.report("The correlations by zone and season, and each zone's results for the whole year."),
        ]

    def execute(self, values: Values, job: Job) -> None:
        from ..core.stats.diagnostics import diagnose
        from ..core.table.series import Fields
        from ..core.table.writer import TableOutput

        outputs = {name: TableOutput(values[name], job) for name in _TABLES}
        settings = options(values, "DRIVERS", "DRIVER_TABLES", "ALPHA", "REPORT")
        found = diagnose(values["INPUT"], gather(Fields, values), job, **settings)
        for name, output in outputs.items():
            output.write(found.descriptive if name == "OUTPUT" else getattr(found, name.lower()))
