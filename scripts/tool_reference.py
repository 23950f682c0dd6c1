"""Prints docs/tools.md from the tools' own help."""

from decimal import Decimal
from typing import Any

from qgis.core import Qgis, QgsApplication

from landtherm.processing.algorithms.widgets import qgis_parameter
from landtherm.processing.chain import Chain, chain_files
from landtherm.processing.core.tools.shared import parameters as p
from landtherm.processing.provider import TOOLS, Provider

_MOST_CHOICES = 12
_HEADER = "\n| parameter | label | default | meaning |\n| --- | --- | --- | --- |"
_SHARED = {
    "Date options": p.period(),
    "Raster options": [p.variable(), *p.overrides()],
    "Table options": [*p.series_fields(), p.table_units()],
}
_INTRODUCTION = """# Tools

This page explains every tool and parameter. `make docs` generates it from the tools' help. In scripts, a tool's id is
`landtherm:<name>`. An optional output is written only if it is given a destination. The options that many tools share
are explained once, at the end. The [glossary](glossary.md) has more terms than these.

| term | meaning |
| --- | --- |
| cube | A raster with one band for each date. The time that one band covers, such as a month, is its time step. |
| zone | An area, such as a province, or a station. A table holds one time series for each zone. |
| driver, factor | A variable that may explain another, as rain may explain temperature. |
| climatology | The usual value of a place for each time of year, such as the mean of all its Julys. |
| anomaly | A value minus the climatology. It says how unusual the value is. |
| autocorrelation | Values that are close in time or space tend to be alike. This makes chance look like a pattern. |
| variance | A measure of how much values differ. Its square root is the standard deviation. |
| p-value | The probability of so strong a result if there were no real effect. A small one is strong evidence. |
| confidence interval | The range in which the true value of an estimate, such as a slope, probably lies. |
| prediction interval | The range in which a future value will probably fall. |
| lead | How many time steps ahead a forecast is. Lead 1 is the first step after the data end. |
| backtest | A test that forecasts from past dates, and compares the results with what happened. |"""


def row(parameter: Any) -> str:
    text, default = parameter.help(), parameter.defaultValue()
    if parameter.type() == "enum" and len(parameter.options()) <= _MOST_CHOICES:
        text += f" Choices: {', '.join(f'`{option}`' for option in parameter.options())}."
    if parameter.type() == "number" and parameter.maximum() < 10**6:
        text += f" It can be from {Decimal(f'{parameter.minimum():g}'):f} to {parameter.maximum():g}."
    if default is None:
        default = "empty" if parameter.flags() & Qgis.ProcessingParameterFlag.Optional else "required"
    else:
        default = f"`{','.join(default) if isinstance(default, list) else default}`"
    return f"| `{parameter.name()}` | {parameter.description()} | {default} | {text} |"


def main() -> None:
    application = QgsApplication([], False)  # noqa: F841  QGIS needs one alive.
    print(_INTRODUCTION)
    shared = {title: {row(qgis_parameter(item)): item.name for item in items} for title, items in _SHARED.items()}
    provider = Provider()
    QgsApplication.processingRegistry().addProvider(provider)
    chains = [Chain(path) for path in chain_files()]
    for tool in (*(provider.algorithm(kind.id) for kind in TOOLS), *chains):
        text = tool.helpContent()["ALG_DESC"] if tool in chains else tool.shortHelpString()
        print(f"\n## {tool.name()}\n\n**{tool.displayName()}.** " + text.replace("\n", "\n\n"))
        rows = list(map(row, tool.parameterDefinitions()))
        print(_HEADER, *(line for line in rows if not any(line in group for group in shared.values())), sep="\n")
        inputs = {parameter.name() for parameter in tool.parameterDefinitions()}
        for output in tool.outputDefinitions():
            if output.name() not in inputs and tool not in chains:
                print(f"| `{output.name()}` | {output.description()} | | The tool returns this result. |")
        for title, group in shared.items():
            if names := [f"`{name}`" for line, name in group.items() if line in rows]:
                print(f"\nIt also has these [{title.lower()}](#{title.lower().replace(' ', '-')}): {', '.join(names)}.")
    for title, group in shared.items():
        print(f"\n## {title}", _HEADER, *group, sep="\n")


if __name__ == "__main__":
    main()
