"""What a tool and its parameters are. Light to import, so that the toolbox loads without the science."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from ...choices import choose, choose_several, require_between
from ...errors import InputError, listing
from ...runtime.job import Job

SET_UP, PREPARE, ANALYSE, FORECAST, PRESENT = "0 Setup", "1 Prepare", "2 Analyse", "3 Forecast", "4 Present"

Options = TypeVar("Options")
InputKind = Literal["raster", "table", "polygons", "areas", "layer", "map layers", "file", "folder"]
SettingKind = Literal["field", "text", "boolean", "number", "choice", "extent"]
OutputKind = Literal["cube output", "raster output", "table output", "report output", "file output", "folder output"]


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    kind: InputKind | SettingKind | OutputKind
    default: Any = None
    optional: bool = True
    advanced: bool = False
    several: bool = False
    choices: Sequence[str] = ()
    bounds: tuple[float, float] = (0, 0)
    """Of a number, which is whole if they are."""
    parent: str = ""
    """The table that a field belongs to."""
    sources: Sequence[str] = ()
    """Of a text: the inputs whose variables or fields the dialog offers for it."""
    file_type: str = ""
    style: str = ""
    """QGIS draws an output as its tags say. With "legend" or "zone legend", the style is saved with the file too."""
    in_memory: bool = False
    """The API returns this further raster too, when it returns the main one in memory."""
    by_default: bool = False
    """The dialog makes this optional raster unless it is told not to."""

    @property
    def is_output(self) -> bool:
        return self.kind.endswith("output")

    def checked(self, value: Any) -> Any:
        """The default if the value is empty, or else the value in the one form that `run` expects."""
        if value is None or (isinstance(value, str | list | tuple) and not len(value)):
            if self.default is None and not (self.optional or self.is_output):
                raise InputError(f"{self.name} is needed.")
            return self.default
        if self.kind == "choice":
            return (choose_several if self.several else choose)(self.name, value, self.choices)
        if self.several and self.kind not in ("field", "text") and not isinstance(value, list | tuple):
            return [value]
        return self._number(value) if self.kind == "number" else value

    def _number(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise InputError(f"{self.name} must be a number, not {value!r}.") from None
        require_between(self.name, number, *self.bounds)
        return round(number) if isinstance(self.bounds[0], int) else number


class Result(NamedTuple):
    """Something that a tool returns by name, besides its outputs."""

    name: str
    label: str
    kind: Literal["text", "number", "file", "raster", "vector"] = "text"


class Values(dict[str, Any]):
    """A run's parameters by name. What was left out is its default, or None."""

    def pick(self, *names: str) -> dict[str, Any]:
        """These parameters as keyword arguments."""
        return {name.lower(): self[name] for name in names}

    def gather(self, kind: type[Options], **further: Any) -> Options:
        """A dataclass of options, filled from whichever of its fields the tool has as parameters."""
        given = {field.name: self.get(field.name.upper()) for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**{name: value for name, value in (given | further).items() if value is not None})


class Tool:
    """A tool's id is its class's name in lower case, and its help is its docstring."""

    title: ClassVar[str]
    section: ClassVar[str]
    keywords: ClassVar[str]
    parameters: ClassVar[Sequence[Parameter]]
    results: ClassVar[Sequence[Result]] = ()
    needs_packages: ClassVar[bool] = True

    def run(self, values: Values, job: Job) -> Any:
        """Does the work, and returns what the API presents.

        If the tool has `results`, that is a mapping of them, or an object with such a mapping as its `results`.
        Outputs arrive ready to write: rasters as `Output`, tables as `TableOutput` and reports as a draft's path.
        It imports the science itself, so that loading the plugin stays quick.
        """
        raise NotImplementedError

    @property
    def id(self) -> str:
        return type(self).__name__.lower()

    @property
    def help(self) -> list[str]:
        """Its paragraphs."""
        return [" ".join(paragraph.split()) for paragraph in (self.__doc__ or "").split("\n\n")]

    def with_outputs_open(self, values: Values, job: Job) -> Values:
        """Opening them before the work finds a place that cannot be written early."""
        opened = Values(values)
        for parameter in self.parameters:
            path = values[parameter.name]
            if parameter.kind == "report output":
                opened[parameter.name] = job.draft_if(path)
            elif parameter.kind == "table output":
                from ...write.tables import TableOutput

                opened[parameter.name] = TableOutput(path, job)
            elif parameter.kind in ("cube output", "raster output"):
                from ...write.rasters import Output

                if path or not parameter.optional or (parameter.in_memory and values["OUTPUT"] is None):
                    opened[parameter.name] = Output(path, job, is_cube=parameter.kind == "cube output")
        return opened


def checked(parameters: Sequence[Parameter], given: Mapping[str, Any], caller: str) -> Values:
    """Both the toolbox and the API pass their values through here, so they refuse the same ones."""
    names = [parameter.name for parameter in parameters]
    for name in given.keys() - set(names):
        close = difflib.get_close_matches(name, names, 1)
        advice = f"Did you mean {close[0].lower()}?" if close else f"It has: {listing(map(str.lower, names), 40)}."
        raise InputError(f"{caller} has no parameter {name.lower()!r}. {advice}")
    return Values({parameter.name: parameter.checked(given.get(parameter.name)) for parameter in parameters})
