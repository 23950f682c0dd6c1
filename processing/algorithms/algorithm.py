"""The one adapter that makes a tool a Processing algorithm."""

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtGui import QIcon

from ..core.errors import LandThermError, listing
from ..core.runtime.job import Job
from ..core.setup.installer import awaits_restart
from ..core.setup.packages import unmet
from ..core.setup.pip_process import UNSIGNED, UNSIGNED_SIGN
from ..core.tools.shared.definition import Tool, Values, checked
from ..core.write.destination import Destination
from ..presentation.loading import present_outputs
from ..presentation.styles import keep_styles
from .features import close_layers
from .loaded_outputs import LoadedOutputs
from .options import current_settings, packages_folder
from .values import layers_given, plain_value
from .widgets import in_dialog_order, qgis_output, qgis_parameter
from .worker import Relay

ICON = str(Path(__file__).parents[2] / "icon.svg")


class Algorithm(QgsProcessingAlgorithm):
    def __init__(self, tool: Tool) -> None:
        super().__init__()
        self.tool = tool

    def name(self) -> str:
        return self.tool.id

    def displayName(self) -> str:
        return self.tool.title

    def group(self) -> str:
        return self.tool.section

    def groupId(self) -> str:
        return self.tool.section.split()[-1].lower()

    def tags(self) -> list[str]:
        return self.tool.keywords.split(", ")

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def shortDescription(self) -> str:
        return self.tool.help[0]

    def shortHelpString(self) -> str:
        return "\n".join(self.tool.help)

    def createInstance(self) -> "Algorithm":
        return Algorithm(self.tool)

    def initAlgorithm(self, configuration: dict | None = None) -> None:
        for parameter in in_dialog_order(self.tool.parameters):
            self.addParameter(qgis_parameter(parameter))  # noqa: QGS201
        for result in self.tool.results:
            self.addOutput(qgis_output(result))  # noqa: QGS201

    def prepareAlgorithm(
        self, parameters: dict, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Runs on the main thread, the only one that may touch the project's layers."""
        # QGIS drops the text of an error raised here, so it waits for processAlgorithm.
        self._failure: LandThermError | None = None
        try:
            if self.tool.needs_packages and (lacking := unmet()):
                advice = "Restart QGIS" if awaits_restart(packages_folder()) else "Run Install dependencies"
                raise LandThermError(f"LandTherm needs these Python packages: {listing(lacking)}. {advice} first.")
            self._loaded = LoadedOutputs(context.project())
            self._settings = current_settings()
            inputs = [item for item in self.parameterDefinitions() if not item.isDestination()]
            self._inputs = {item.name(): plain_value(item, parameters, context) for item in inputs}
            self._layers = [layer for item in inputs for layer in layers_given(item, parameters, context)]
        except LandThermError as error:
            self._failure = error
        return True

    def processAlgorithm(
        self, parameters: dict, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict:
        try:
            return self._process(parameters, context, feedback or QgsProcessingFeedback())
        except LandThermError as error:
            message = str(error)
        except ImportError as error:
            if UNSIGNED_SIGN not in str(error):
                raise
            message = UNSIGNED
        # Raised apart from the error, whose frames would keep layers and files open for as long as it is held.
        raise QgsProcessingException(message)

    def _process(self, parameters: dict, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict:
        if self._failure:
            raise self._failure
        # Only now: QGIS forgets the layers to load that were registered before the worker thread began.
        written = {
            item.name(): plain_value(item, parameters, context) for item in self.destinationParameterDefinitions()
        }
        values, relay = checked(self.tool.parameters, self._inputs | written, self.name()), Relay(feedback)
        try:
            extra = relay.run(partial(self._work, values, relay))
        finally:
            close_layers(self._inputs.values())
        results = {
            name: str(value) if isinstance(value, Path | Destination) else value
            for name, value in (written | extra).items()
            if value is not None
        }
        present_outputs(context, self.tool.parameters, results)
        return results

    def _work(self, values: Values, relay: Relay) -> dict[str, Any]:
        with Job(self.name(), values, relay, self._settings, self._loaded) as job:
            for path, layer in self._layers:
                job.reads_layer(path, layer)
            found = self.tool.run(opened := self.tool.with_outputs_open(values, job), job)
            keep_styles(self.tool.parameters, opened, job)
        failed = [name for name, value in values.items() if isinstance(value, Path) and value.resolve() in job.left_out]
        return (getattr(found, "results", found) if self.tool.results else {}) | dict.fromkeys(failed)
