"""Prints docs/tools.md from the tools' own help."""

from typing import Any

from qgis.core import Qgis, QgsApplication

from landtherm.processing.chain import Chain, chain_files
from landtherm.processing.provider import TOOLS, Provider

_MOST_CHOICES = 12


def row(parameter: Any) -> str:
    text, default = parameter.help(), parameter.defaultValue()
    if parameter.type() == "enum" and len(parameter.options()) <= _MOST_CHOICES:
        text += f" Choices: {', '.join(f'`{option}`' for option in parameter.options())}."
    if default is None:
        default = "none" if parameter.flags() & Qgis.ProcessingParameterFlag.Optional else "required"
    else:
        default = f"`{','.join(default) if isinstance(default, list) else default}`"
    return f"| `{parameter.name()}` | {default} | {parameter.description()}. {text}".strip() + " |"


def main() -> None:
    application = QgsApplication([], False)  # noqa: F841  QGIS needs one alive.
    print("# Tools\n\nGenerated from the tools' help by `make docs`. In scripts, a tool's id is `landtherm:<name>`.")
    provider = Provider()
    QgsApplication.processingRegistry().addProvider(provider)
    chains = [Chain(path) for path in chain_files()]
    for tool in (*(provider.algorithm(kind.id) for kind in TOOLS), *chains):
        text = tool.helpContent()["ALG_DESC"] if tool in chains else tool.shortHelpString()
        print(f"\n## {tool.name()}\n\n**{tool.displayName()}.** " + text.replace("\n", "\n\n"))
        print("\n| parameter | default | meaning |\n| --- | --- | --- |")
        print("\n".join(map(row, tool.parameterDefinitions())))
        inputs = {parameter.name() for parameter in tool.parameterDefinitions()}
        for output in tool.outputDefinitions():
            if output.name() not in inputs and tool not in chains:
                print(f"| `{output.name()}` | result | {output.description()}. |")


if __name__ == "__main__":
    main()
