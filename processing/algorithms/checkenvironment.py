from typing import Any

from qgis.core import Qgis, QgsProcessingOutputString

from ..core.environment import describe_environment
from ..core.job import Job, writing
from . import parameters as p
from .tool import SET_UP, Tool, Values


class CheckEnvironment(Tool):
    """Lists the versions, file drivers and models in use, and the ONNX provider that networks will run on.

    It names any package that is missing. Attach its output to a bug report.
    """

    title = "Check environment"
    section = SET_UP
    keywords = "versions, gpu, cuda, provider, dependencies, diagnose, about"
    needs_packages = False

    def declare(self) -> list[Any]:
        return [
            p.file_output("Text file", "The same list as in the log.", "Text files (*.txt)", optional=True),
            QgsProcessingOutputString("PROVIDER", "ONNX provider"),
            QgsProcessingOutputString("MISSING", "Missing packages"),
        ]

    def execute(self, values: Values, job: Job) -> Values:
        facts = {"QGIS": Qgis.version()} | describe_environment(job)
        lines = [f"{name}: {value}" for name, value in facts.items()]
        for line in lines:
            job.info(line)
        if values["OUTPUT"]:
            with writing(values["OUTPUT"]):
                job.draft(values["OUTPUT"]).write_text("\n".join([*lines, ""]), encoding="utf-8")
        missing = [name for name, value in facts.items() if value == "missing"]
        return {"PROVIDER": facts.get("ONNX provider", "").partition(";")[0], "MISSING": ", ".join(missing)}
