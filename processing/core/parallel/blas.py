"""Keeps the linear algebra library to one thread. Its own threads would compete with ours, and spin while they wait."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits: list[Any] = []


@cache
def _libraries(with_scipys: bool) -> ThreadpoolController:
    """Finding them takes milliseconds. scipy may bring its own, so they are found again once that is loaded."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Some libraries have one limit for the whole process, so the last thread to leave puts the first one's back."""
    with _lock:
        _limits.append(_libraries("scipy.linalg" in sys.modules).limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()
