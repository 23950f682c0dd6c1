"""The benchmarks run seldom, so these catch what would make one of them fail or leave a tool out."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

from landtherm.processing.core.tools import all_tools

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)


def test_every_listed_benchmark_exists():
    for name, module in import_module("run").BENCHMARKS.items():
        statements = ast.parse((BENCHMARKS / f"{module}.py").read_text(encoding="utf-8")).body
        assert name in [item.name for item in statements if isinstance(item, ast.FunctionDef)]


def test_every_tool_that_computes_is_timed():
    timed = {label.split()[0] for label in import_module("workload").CALLS}
    assert {tool.id for tool in all_tools()} - timed == {"getdata", "sampledata", "trainmodel"}
