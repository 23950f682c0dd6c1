"""Runs a recipe in a process of its own, so that QGIS never imports PyTorch, and outlives whatever happens to it."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..errors import CancelledError, InputError, LandThermError
from ..runtime import drafts
from ..runtime.job import Job, writing
from ..setup import pytorch
from ..setup.pip_process import Python
from ..setup.python_process import PACKAGE
from .messages import FITTING, from_line

_MODULE = f"{PACKAGE}.training.supervised"
_KEPT_SECONDS = 30 * 86400
_SECONDS_TO_MEASURE = 5
# The networks are too small to gain from more.
_MOST_THREADS = 4
_RESUME = "Run the tool again with the same inputs to go on from the last finished epoch."


def provide_pytorch(device: str, job: Job, *, may_install: bool) -> None:
    if not (lacking := pytorch.lacking(device)):
        return
    if not may_install:
        size = "3 GB" if device == "gpu" else "250 MB"
        raise InputError(
            f"Training needs these Python packages: {', '.join(package.name for package in lacking)}. Turn on "
            f'"Download PyTorch if it is missing" (INSTALL) to get them. The download is up to about {size}, once.'
        )
    pytorch.install(device, job)


@contextmanager
def checkpoint_folder(key: str) -> Iterator[Path]:
    """An unfinished training leaves it for the next run with this key. Its lock shows that the tool lives."""
    folder = pytorch.training_home() / "unfinished" / key
    with writing(folder):
        for other in folder.parent.glob("*"):
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(drafts.locked(folder))
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise InputError("This same training is already running. Wait for it, or cancel it.") from None
        yield folder
    shutil.rmtree(folder, ignore_errors=True)


def train(recipe: Path, checkpoints: Path, device: str, job: Job) -> Path:
    """Returns a folder with the model and its tables."""
    python, relay = Python(recipe.parent, job), _Relay(job)
    python.path = pytorch.search_path(device)
    # Threads that spin while they wait make a training several times slower when the computer has other work.
    python.variables = {"OMP_WAIT_POLICY": "PASSIVE"}
    is_resumed = any(checkpoints.rglob("*.pt"))
    job.info("Going on with the training that was stopped." if is_resumed else "Starting the training.")
    results, threads = recipe.parent / "results", min(job.settings.threads, _MOST_THREADS)
    try:
        code = python.exit_code(["-m", _MODULE, *map(str, (recipe, checkpoints, results, device, threads))], relay)
    except CancelledError:
        raise CancelledError(f"Cancelled. No model was written. {_RESUME}") from None
    if relay.error:
        raise InputError(relay.error)
    if code:
        details = "\n".join([line for line in python.output.splitlines() if not from_line(line)[0]][-12:])
        raise LandThermError(
            f"The training stopped before it finished, with the exit code {code}. It may have been ended from outside, "
            f"or have run out of memory. No model was written. {_RESUME}\n{details}".strip()
        )
    return results


class _Relay:
    """Passes the process's messages on, and says how long it will take once its speed is known."""

    def __init__(self, job: Job) -> None:
        self.job, self.error = job, ""
        self._first: tuple[float, float] | None = None
        self._has_estimated = False

    def __call__(self, line: str) -> None:
        match from_line(line):
            case "warn", text:
                self.job.warn(text)
            case "error", text:
                self.error = text
            case "progress", fraction:
                self.job.progress(fraction)
                if fraction > FITTING[0] and not self._has_estimated:
                    self._estimate(time.monotonic(), fraction)

    def _estimate(self, now: float, fraction: float) -> None:
        self._first = start, earlier = self._first or (now, fraction)
        if now - start > _SECONDS_TO_MEASURE and fraction > earlier:
            minutes = round((now - start) * (1 - fraction) / (fraction - earlier) / 60)
            duration = f"about {minutes:,} minutes" if minutes > 1 else "a minute or so"
            self.job.info(f"The training will take {duration}. It ends sooner if the model stops improving.")
            self._has_estimated = True
