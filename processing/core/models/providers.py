"""Finds the GPU providers, and tries each beside the CPU before it is trusted with a model."""

import hashlib
import importlib.util
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ..errors import InputError
from . import sessions
from .card import Card
from .gpu_process import GPU, ProviderError
from .sessions import CPU, GPU_OPTIONS, WEBGPU, Inputs, onnxruntime

# In cells. A CPU is quickest when a batch's activations stay in its cache; a GPU needs work for all its cores.
CPU_BATCH, GPU_BATCH = 256, 16384
TOLERANCE = 1e-4
_TRIAL_MAP_SIDE = 16
# A batch that takes this long already keeps the GPU busy, so a larger one would be no quicker by the cell.
_LONGEST_TIMING_SECONDS = 0.1

_one_choice_at_a_time = threading.Lock()
_judged: dict[tuple, tuple[bool, str]] = {}


@dataclass(frozen=True)
class Choice:
    provider: str
    reason: str
    """What was found of each GPU provider that was tried, as clauses for the log."""


def choose_provider(card: Card, graph: bytes, must_be_faster: bool, threads: int) -> Choice:
    """The first GPU provider that passes its trial, or else the CPU. `threads` is how many the CPU would use."""
    with _one_choice_at_a_time:
        providers, absence = gpu_providers()
        findings = []
        for provider in providers:
            key = (hashlib.sha256(graph).digest(), provider, must_be_faster, threads)
            try:
                if key not in _judged:
                    _judged[key] = _judge(card, graph, provider, must_be_faster, threads)
                passed, finding = _judged[key]
            # A failure is not remembered, so a GPU that was out of memory is tried again by the next run.
            except ProviderError as error:
                passed, finding = False, f"{provider} failed ({error})"
            except InputError as error:
                passed, finding = False, f"{provider} could not be compared with the CPU ({error})"
            findings.append(finding)
            if passed:
                return Choice(provider, "; ".join(findings))
        return Choice(CPU, "; ".join(findings) or absence)


@cache
def gpu_providers() -> tuple[list[str], str]:
    """Those that are worth a trial, and what to say if there are none."""
    built_in = [name for name in GPU_OPTIONS if name != WEBGPU and name in onnxruntime.get_available_providers()]
    if not importlib.util.find_spec("onnxruntime_ep_webgpu"):
        return built_in, "no GPU provider is installed (WebGPU, CUDA, DirectML or CoreML)"
    try:
        has_gpu = bool(sessions.webgpu_devices())
        onnxruntime.unregister_execution_provider_library(WEBGPU)
    except Exception as error:  # ONNX Runtime's errors share no other base
        return built_in, f"the WebGPU provider does not load in onnxruntime {onnxruntime.__version__} ({error})"
    return built_in + [WEBGPU] * has_gpu, "the WebGPU provider finds no GPU on this computer"


def _judge(card: Card, graph: bytes, provider: str, must_be_faster: bool, threads: int) -> tuple[bool, str]:
    difference = largest_difference(card, graph, provider)
    if not difference <= TOLERANCE:
        return False, f"{provider} differs from the CPU by {difference:.2g}, and the limit is {TOLERANCE:g}"
    agrees = f"{provider} agrees with the CPU (the largest difference is {difference:.1g})"
    if not must_be_faster:
        return True, agrees
    ratio = cells_a_second(card, graph, provider) / (threads * cells_a_second(card, graph, CPU))
    if ratio > 1:
        return True, f"{agrees} and is {ratio:.1f} times as fast"
    return False, f"{agrees} but takes {1 / ratio:.1f} times as long"


def largest_difference(card: Card, graph: bytes, provider: str) -> float:
    """Between the provider's answers and the CPU's, on a small batch."""
    inputs = trial_batch(card, CPU_BATCH - 1)
    expected, found = run_on(card, graph, CPU, inputs), run_on(card, graph, provider, inputs)
    return float(np.abs(found - expected).max()) if found.shape == expected.shape else np.inf


def cells_a_second(card: Card, graph: bytes, provider: str) -> float:
    """On one thread of the CPU; or on a GPU, with the way there and back, in batches that grow while they are quick."""
    cells, best = CPU_BATCH, 0.0
    while True:
        inputs = trial_batch(card, cells)
        seconds = _seconds(partial(run_on, card, graph, provider, inputs))
        best = max(best, len(next(iter(inputs.values()))) * _cells_in_a_sample(card) / seconds)
        if provider == CPU or cells >= GPU_BATCH or seconds > _LONGEST_TIMING_SECONDS:
            return best
        cells *= 4


def run_on(card: Card, graph: bytes, provider: str, inputs: Inputs, threads: int = 1) -> np.ndarray:
    if provider != CPU:
        return GPU.answer(graph, provider, inputs)
    try:
        return sessions.answer(graph, CPU, inputs, threads)
    except Exception as error:
        raise InputError(f"The model {card.name} does not run as its card says: {error}") from error


def trial_batch(card: Card, cells: int) -> Inputs:
    """Random inputs for about this many cells. docs/formats.md gives the shapes."""
    generator, samples = np.random.default_rng(0), max(cells // _cells_in_a_sample(card), 1)
    if card.kind == "static":
        low, high = np.transpose([(channel.low, channel.high) for channel in card.predictors])
        predictors = generator.uniform(low, high, (samples, len(low))).astype(np.float32)
        return {"predictors": predictors, "region": np.zeros(1, np.int64)}
    places = {"series": (), "field": (_TRIAL_MAP_SIDE + 2 * card.halo,) * 2, "grid": (_cells_in_a_sample(card),)}
    shape = (samples, card.sequencing.window + card.sequencing.horizon, len(card.features), *places[card.kind])
    noise = {"noise": generator.standard_normal((samples, card.noise), np.float32)} if card.noise else {}
    return {"window": 2 * generator.random(shape, np.float32) - 1} | noise


def _cells_in_a_sample(card: Card) -> int:
    if card.kind == "grid" and card.grid:
        return card.grid.whole.cells
    return _TRIAL_MAP_SIDE**2 if card.kind == "field" else 1


def _seconds(run: Callable[[], object]) -> float:
    """The better of two runs, because the first may compile kernels and allocate memory."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)
