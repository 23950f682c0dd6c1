"""Runs networks on a GPU in a process of its own, because a failing provider or driver can abort its process."""

import atexit
import os
import pickle  # nosec B403: only between two processes of our own
import subprocess  # nosec B404: it runs a script of ours, with no shell
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import LandThermError
from ..setup.python_process import executable
from . import sessions
from .sessions import Inputs

_SCRIPT = sessions.__file__
_PATIENCE_SECONDS = 120.0
_IDLE_SECONDS = 60.0
# WebGPU promises buffers of 128 MB, and the layers inside a network can be wider than its input.
_MOST_INPUT_BYTES = 2**24
_MOST_REASON = 200


class ProviderError(LandThermError):
    """A GPU provider gave no answer."""


@dataclass
class _Limits:
    """The bytes of input that a model has managed in one call, and that it may be given."""

    managed: int = 0
    allowed: int = _MOST_INPUT_BYTES


class GpuProcess:
    """It starts when it is needed, and ends when it has been idle, which frees the GPU's memory.

    It takes one request at a time, as DirectML and WebGPU require.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._child: Any = None
        self._graph = b""
        self._limits: dict[tuple[int, str], _Limits] = {}
        self._idle: threading.Timer | None = None

    def answer(self, graph: bytes, provider: str, inputs: Inputs) -> np.ndarray:
        """In parts, which shrink if the GPU fails on more than it has managed before: it may be short of memory."""
        samples, start, answers = next(iter(inputs.values())), 0, []
        with self._lock:
            limits = self._limits.setdefault((hash(graph), provider), _Limits())
            while start < len(samples):
                rows = slice(start, start + max(limits.allowed // samples[0].nbytes, 1))
                part = {name: array if name == "region" else array[rows] for name, array in inputs.items()}
                try:
                    answers.append(self._ask("answer", graph, provider, part))
                except ProviderError:
                    if len(samples[rows]) == 1 or not 0 < limits.managed < samples[rows].nbytes:
                        raise
                    limits.allowed = max(samples[rows].nbytes // 4, limits.managed)
                else:
                    start, limits.managed = rows.stop, max(limits.managed, samples[rows].nbytes)
        return np.concatenate(answers)

    def placement(self, graph: bytes, provider: str, inputs: Inputs) -> list[str]:
        return self._ask("placement", graph, provider, inputs)

    def stop(self) -> None:
        with self._lock:
            child, self._child, self._graph = self._child, None, b""
            if child:
                child.kill()
                # Closing flushes whatever a dead process left unread.
                with suppress(OSError), child:
                    pass

    def _ask(self, function: str, graph: bytes, provider: str, inputs: Inputs) -> Any:
        with self._lock:
            if self._idle:
                self._idle.cancel()
            try:
                reply = self._exchange((function, b"" if graph == self._graph else graph, provider, inputs))
                if isinstance(reply, str):
                    raise ProviderError(" ".join(reply.split())[:_MOST_REASON])
            except BaseException:
                # After a failure the provider's state is unknown, and after an interrupt a reply may be on its way.
                self.stop()
                raise
            self._graph, self._idle = graph, _after(_IDLE_SECONDS, self.stop)
            return reply

    def _exchange(self, request: tuple) -> Any:
        child = self._child = self._child or _start()
        watchdog = _after(_PATIENCE_SECONDS, child.kill)
        try:
            pickle.dump(request, child.stdin, pickle.HIGHEST_PROTOCOL)
            child.stdin.flush()
            return pickle.load(child.stdout)  # nosec B301
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise ProviderError("it crashed or stopped answering") from error
        finally:
            watchdog.cancel()


def _start() -> Any:
    try:
        return subprocess.Popen(  # nosec B603: both arguments are paths of our own
            [executable(), _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, LandThermError) as error:
        raise ProviderError(f"its process did not start: {error}") from error


def _after(seconds: float, action: Any) -> threading.Timer:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
    return timer


GPU = GpuProcess()
atexit.register(GPU.stop)
