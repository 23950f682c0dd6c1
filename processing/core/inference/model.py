"""A model file, and the ONNX Runtime session that runs it."""

import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ..choices import DEVICES, choose
from ..cube.runner import checkpoint
from ..errors import InputError
from ..job import File, Job
from .card import CARD_KEY, Card

SHIPPED = Path(__file__).parents[3] / "models_onnx"
CPU = "CPUExecutionProvider"
GPU_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider", "CoreMLExecutionProvider")
MOST_BYTES = 2**30
# The key that names a tensor's external file, after the last byte of its length. Text in the card cannot match.
_EXTERNAL_DATA = re.compile(rb"[\x00\x08]location")
# A CPU is quickest when a batch's activations stay in its cache; a GPU needs work for all its cores.
_CPU_BATCH, _GPU_BATCH = 256, 16384

onnxruntime.disable_telemetry_events()


@dataclass(frozen=True, eq=False)
class Model:
    """Holds the file's bytes rather than a session, so that it can be sent to another process."""

    card: Card
    graph: bytes
    provider: str = CPU
    threads: int = 1

    @property
    def batch(self) -> int:
        return _CPU_BATCH if self.provider == CPU else _GPU_BATCH

    def run(self, **inputs: np.ndarray) -> np.ndarray:
        checkpoint()
        try:
            return _session(self.graph, self.provider, self.threads).run(None, inputs)[0]
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"The model {self.card.name} does not run as its card says: {error}") from error


def shipped(name: str) -> Path:
    return SHIPPED / f"{name}.onnx"


def read_model(file: File, job: Job) -> Model:
    """A model on the CPU. Its bytes go to ONNX Runtime with no path, and no code in it is run."""
    path = Path(file)
    job.reads([path])
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is too large for a model: the limit is {MOST_BYTES // 2**20:,} MB.")
        graph = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    if _EXTERNAL_DATA.search(graph):
        raise InputError(f"{path.name} keeps weights in other files. A model must be one whole .onnx file.")
    try:
        metadata = _session(graph, CPU, 1).get_modelmeta().custom_metadata_map
    except Exception as error:
        raise InputError(f"{path.name} is not an ONNX model that ONNX Runtime can load: {error}") from error
    if CARD_KEY not in metadata:
        raise InputError(
            f"{path.name} has no LandTherm card, which says what the network needs. Export it with landtherm-train."
        )
    return Model(Card.from_json(metadata[CARD_KEY], path.name), graph)


def on_device(model: Model, device: str, job: Job) -> Model:
    """Moves the model to the first GPU provider that really starts, unless `device` is cpu."""
    found: list[tuple[str, list[str]]] = [(CPU, [])]
    if choose("DEVICE", device, DEVICES) != "cpu":
        found = job.cluster.on_each_worker(working_provider, model) if job.cluster else [working_provider(model)]
    provider, failures = found[0] if len({own for own, _ in found}) == 1 else (CPU, ["the workers' providers differ"])
    why = "; ".join(failures) or "this build of onnxruntime has no CUDA, DirectML or CoreML provider"
    if provider == CPU and device == "gpu":
        raise InputError(f"DEVICE is gpu, but {why}. Set DEVICE to auto or cpu, or install a GPU build.")
    job.info(f"The network runs on {provider}" + (f": {why}." if provider == CPU and device == "auto" else "."))
    # A grid is one task, so its threads work inside the network.
    return Model(model.card, model.graph, provider, job.settings.threads if model.card.kind == "grid" else 1)


def working_provider(model: Model) -> tuple[str, list[str]]:
    """The first that starts, and why those before it did not."""
    failures: list[str] = []
    for provider in GPU_PROVIDERS:
        if provider in onnxruntime.get_available_providers():
            try:
                # ONNX Runtime goes on without a provider whose libraries are missing.
                if provider in _session(model.graph, provider, 1).get_providers():
                    return provider, failures
                failures.append(f"{provider} did not start (its driver or libraries are missing)")
            except Exception as error:
                failures.append(f"{provider} failed ({str(error).strip()[:200]})")
    return CPU, failures


@lru_cache(maxsize=8)
def _session(graph: bytes, provider: str, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Batches vary in size, and DirectML forbids it.
    options.enable_mem_pattern = False
    # TensorFloat-32 would make the GPU's results differ from the CPU's in the third digit.
    first = [(provider, {"use_tf32": "0"} if provider == GPU_PROVIDERS[0] else {})] if provider != CPU else []
    session = onnxruntime.InferenceSession(graph, options, [*first, CPU])
    session.disable_fallback()
    return _OneAtATime(session) if provider == GPU_PROVIDERS[1] else session


class _OneAtATime:
    """DirectML's sessions may not be run from two threads at once."""

    def __init__(self, session: Any) -> None:
        self._session, self._lock = session, threading.Lock()
        self.get_providers = session.get_providers

    def run(self, *arguments: Any) -> Any:
        with self._lock:
            return self._session.run(*arguments)
