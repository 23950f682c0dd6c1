"""Lets long work on a worker thread notice a cancel, without having the job at hand."""

import threading
from collections.abc import Callable

from ..errors import CancelledError

_worker = threading.local()


def stop_when(should_stop: Callable[[], bool]) -> None:
    """For the calling thread."""
    _worker.should_stop = should_stop


def checkpoint() -> None:
    """Long tasks call this often, so that a cancel or another task's failure stops them soon."""
    if getattr(_worker, "should_stop", bool)():
        raise CancelledError
