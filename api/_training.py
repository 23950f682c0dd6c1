"""Training a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _keywords as keywords
from ._calls import DEFAULT, File, Rows, Source, run, tool_function

if TYPE_CHECKING:
    from typing import Unpack  # Python 3.11

    from ..processing.core.train.trained import TrainedModel


@tool_function
def train_model(
    cubes: Source | Sequence[Source] = DEFAULT,
    output: File = DEFAULT,
    *,
    task: str = DEFAULT,
    variable: str = DEFAULT,
    observations: Rows = DEFAULT,
    drivers: Sequence[str] = DEFAULT,
    stations: Rows = DEFAULT,
    station_field: str = DEFAULT,
    regions: Rows | Source = DEFAULT,
    region_field: str = DEFAULT,
    install: bool = DEFAULT,
    device: str = DEFAULT,
    epochs: int = DEFAULT,
    seed: int = DEFAULT,
    recipe: File | None = None,
    report: File | None = None,
    **options: Unpack[keywords.Evaluation],
) -> TrainedModel:
    """Writes a model to `output`, and returns its test `scores`. Its `verdict.headline` says whether to use it."""
    return run("trainmodel", locals()).result
