"""What every tool shares: parameters become plain values, the work runs as a job, and errors reach the user."""

from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import LandThermError, listing
from ..core.installer import awaits_restart
from ..core.job import Job
from ..core.packages import unmet
from ..core.pip_process import UNSIGNED, UNSIGNED_SIGN
from ..core.table.destination import Destination
from ..presentation.loading import Styler, style_when_loaded
from ..presentation.stylers import refresh_table
from .loaded_outputs import LoadedOutputs
from .options import current_settings, packages_folder
from .values import layers_given, plain_value
from .worker import Relay

if TYPE_CHECKING:
    from ..core.cube.cube import Cube

ICON = str(Path(__file__).parents[2] / "icon.svg")
SET_UP, PREPARE, ANALYSE, FORECAST, PRESENT = "0 Setup", "1 Prepare", "2 Analyse", "3 Forecast", "4 Present"

Options = TypeVar("Options")
Values = dict[str, Any]
"""Parameters by name, as plain Python values that are safe on any thread. What was left out is None."""


class Tool(QgsProcessingAlgorithm):
    """A tool's id is its class's name in lower case, and its help is its docstring.

    `execute` imports the core when it runs, so that loading the plugin stays quick.
    """

    title: ClassVar[str]
    section: ClassVar[str]
    keywords: ClassVar[str]
    styles: ClassVar[dict[str, Styler]] = {}
    """How to style each output that is loaded into the project."""
    needs_packages: ClassVar[bool] = True

    def declare(self) -> Sequence[Any]:
        """The parameters, and any outputs that are not parameters."""
        raise NotImplementedError

    def execute(self, values: Values, job: Job) -> Values | None:
        """Does the work. Returns any results besides the destination parameters."""
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def group(self) -> str:
        return self.section

    def groupId(self) -> str:
        return self.section.split()[-1].lower()

    def tags(self) -> list[str]:
        return self.keywords.split(", ")

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def shortDescription(self) -> str:
        return self.shortHelpString().partition("\n")[0]

    def shortHelpString(self) -> str:
        return "\n".join(" ".join(paragraph.split()) for paragraph in (self.__doc__ or "").split("\n\n"))

    def createInstance(self) -> "Tool":
        return type(self)()

    def initAlgorithm(self, configuration: dict | None = None) -> None:
        for item in self.declare():
            (self.addParameter if isinstance(item, QgsProcessingParameterDefinition) else self.addOutput)(item)

    def prepareAlgorithm(
        self, parameters: dict, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """Runs on the main thread, the only one that may touch the project's layers."""
        # QGIS drops the text of an error raised here, so it waits for processAlgorithm.
        self._failure: LandThermError | None = None
        try:
            if self.needs_packages and (lacking := unmet()):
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
        relay = Relay(feedback)
        extra = relay.run(partial(self._work, self._inputs | written, relay))
        results = {
            name: str(value) if isinstance(value, Path | Destination) else value
            for name, value in (written | extra).items()
            if value is not None
        }
        tables = [item.name() for item in self.parameterDefinitions() if item.type() == "vectorDestination"]
        styles = dict.fromkeys(tables, refresh_table) | self.styles
        for name in results.keys() & styles.keys():
            style_when_loaded(context, results[name], styles[name], on_top=name == "OUTPUT")
        return results

    def _work(self, values: Values, relay: Relay) -> Values:
        with Job(self.name(), values, relay, self._settings, self._loaded) as job:
            for path, layer in self._layers:
                job.reads_layer(path, layer)
            results = self.execute(values, job) or {}
        failed = [name for name, value in values.items() if isinstance(value, Path) and value.resolve() in job.left_out]
        return results | dict.fromkeys(failed)


def gather(kind: type[Options], values: Values) -> Options:
    """A dataclass of the core's, filled from whichever of its parameters the tool has."""
    given = {field.name: values.get(field.name.upper()) for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in given.items() if value is not None})


def read_cube(source: Any, values: Values, job: Job) -> "Cube":
    from ..core.cube.reader import Reading, open_cube

    return open_cube(source, job, gather(Reading, values))


def options(values: Values, *names: str) -> Values:
    """These parameters as keyword arguments for the core."""
    return {name.lower(): values[name] for name in names}
