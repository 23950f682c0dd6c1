"""The steps that many tools' runs share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...runtime.job import Job
from .definition import Values

if TYPE_CHECKING:
    from ...cube.cube import Cube


def read_cube(values: Values, job: Job) -> "Cube":
    from ...read.cubes.reader import ReadOptions, open_cube

    return open_cube(values["INPUT"], job, values.gather(ReadOptions))


def files_and_folder(values: Values) -> list[Any]:
    return [*(values["INPUT"] or []), *filter(None, [values["FOLDER"]])]


def write_report(values: Values, job: Job, write: Callable[..., None], *results: Any) -> None:
    """A report that fails is left out with a warning, and the results are kept."""
    with job.accessory("report", values["REPORT"]):
        write(*results, values["REPORT"], job)
