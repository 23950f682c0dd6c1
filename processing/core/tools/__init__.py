"""One file for each tool: its parameters, its outputs and its run. The toolbox and the API both follow from it."""

import importlib
import pkgutil

from .shared.definition import Tool


def find_tool(name: str) -> Tool:
    """The tool in the file of this name."""
    module = importlib.import_module(f"{__name__}.{name}")
    return next(kind for kind in Tool.__subclasses__() if vars(module).get(kind.__name__) is kind)()


def all_tools() -> list[Tool]:
    return [find_tool(module.name) for module in pkgutil.iter_modules(__path__) if not module.ispkg]
