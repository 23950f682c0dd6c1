"""What the functions accept, and how a call becomes a run of a tool."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import xarray as xr

from ..processing.core.read.address import LAYER_MARK, as_list
from ..processing.core.runtime.job import File, Job
from ..processing.core.tools import find_tool
from ..processing.core.tools.shared.definition import Parameter, Values, checked

Source = File | Sequence[File] | xr.DataArray | xr.Dataset
Rows = File | pd.DataFrame
Words = str | Iterable[str]
Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT: Any = None
"""Stands for the tool's own default, which `help()` shows in its place."""
_OTHER_NAMES = {"source": "INPUT", "cubes": "INPUT", "table": "INPUT", "folder": "OUTPUT"}


class Call(NamedTuple):
    result: Any
    """What the tool's `run` returned."""
    values: Values
    """With its outputs, which have been written."""


def run(name: str, arguments: dict[str, Any]) -> Call:
    """Runs a tool on a function's `locals()`."""
    tool = find_tool(name)
    values = values_for(tool.parameters, arguments, name)
    with Job(name, values) as job:
        for parameter in tool.parameters:
            if not parameter.is_output:
                _declare_layers(values[parameter.name], job)
        opened = tool.with_outputs_open(values, job)
        return Call(tool.run(opened, job), opened)


def _declare_layers(given: Any, job: Job) -> None:
    """An output may then be another layer of the same GeoPackage."""
    for item in as_list(given):
        if isinstance(item, str | Path) and LAYER_MARK in str(item):
            job.reads_layer(*str(item).split(LAYER_MARK, 1))


def values_for(parameters: Sequence[Parameter], arguments: dict[str, Any], caller: str) -> Values:
    given = {key: value for key, value in arguments.items() if key != "options"} | arguments.get("options", {})
    return checked(parameters, {_name_among(parameters, key): value for key, value in given.items()}, caller)


def _name_among(parameters: Sequence[Parameter], keyword: str) -> str:
    is_a_name = any(parameter.name == keyword.upper() for parameter in parameters)
    return keyword.upper() if is_a_name else _OTHER_NAMES.get(keyword, keyword.upper())


def tool_function(function: Function) -> Function:
    """Spells out the signature for `help()` and notebooks: each of the tool's parameters, with its default."""
    parameters, signature = find_tool(function.__name__.replace("_", "")).parameters, inspect.signature(function)
    defaults, spelt = {parameter.name: parameter.default for parameter in parameters}, []
    for item in signature.parameters.values():
        if item.kind != item.VAR_KEYWORD:
            default = defaults.pop(_name_among(parameters, item.name))
            spelt.append(item if item.default is item.empty else item.replace(default=default))
    keyword = inspect.Parameter.KEYWORD_ONLY
    spelt += [inspect.Parameter(name.lower(), keyword, default=default) for name, default in defaults.items()]
    function.__signature__ = signature.replace(parameters=spelt)  # type: ignore[attr-defined]
    return function
