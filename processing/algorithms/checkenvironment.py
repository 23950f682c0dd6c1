from qgis.core import Qgis

from ..core.report.environment import describe_environment
from ..core.runtime.job import Job, writing
from ..core.tools.shared import parameters as p
from ..core.tools.shared.definition import SET_UP, Result, Tool, Values


class CheckEnvironment(Tool):
    """Lists the versions, file drivers and models in use, and the ONNX provider that networks will run on.

    It names any package that is missing. Attach its output to a bug report.
    """

    title = "Check environment"
    section = SET_UP
    keywords = "versions, gpu, cuda, provider, dependencies, diagnose, about"
    needs_packages = False
    parameters = (p.file_output("Text file", "The same list as in the log.", "Text files (*.txt)", optional=True),)
    results = (Result("PROVIDER", "ONNX provider"), Result("MISSING", "Missing packages"))

    def run(self, values: Values, job: Job) -> dict[str, str]:
        facts = {"QGIS": Qgis.version()} | describe_environment(job)
        lines = [f"{name}: {value}" for name, value in facts.items()]
        for line in lines:
            job.info(line)
        if values["OUTPUT"]:
            with writing(values["OUTPUT"]):
                job.draft(values["OUTPUT"]).write_text("\n".join([*lines, ""]), encoding="utf-8")
        missing = [name for name, value in facts.items() if value == "missing"]
        return {"PROVIDER": facts.get("ONNX provider", "").partition(";")[0], "MISSING": ", ".join(missing)}
