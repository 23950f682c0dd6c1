"""ONNX Runtime's sessions on each provider. Run as a script, it is the process that gpu_process.py talks to.

It imports nothing of LandTherm's, so that this process starts quickly.
"""

import json
import os
import pickle  # nosec B403: only between two processes of our own
import tempfile
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

# Newer builds report to Microsoft as soon as they are imported, before telemetry can be turned off below.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

Inputs = dict[str, np.ndarray]

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
WEBGPU = "WebGpuExecutionProvider"
GPU_OPTIONS: dict[str, dict[str, str]] = {
    # TensorFloat-32 would make the results differ from the CPU's in the third digit.
    CUDA: {"use_tf32": "0"},
    "DmlExecutionProvider": {},
    # The default format, NeuralNetwork, and the Neural Engine both compute in float16.
    "CoreMLExecutionProvider": {"ModelFormat": "MLProgram", "MLComputeUnits": "CPUAndGPU"},
    WEBGPU: {},
}
"""The GPU providers, in the order in which they are tried."""

onnxruntime.disable_telemetry_events()


def webgpu_devices() -> list[Any]:
    """Loads the WebGPU plug-in, and lists the GPUs that it may use. No driver is started yet."""
    import onnxruntime_ep_webgpu

    onnxruntime.register_execution_provider_library(WEBGPU, onnxruntime_ep_webgpu.get_library_path())
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == WEBGPU]


def open_session(graph: bytes, provider: str, threads: int, profile: Path | None = None) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Batches vary in size, and DirectML forbids it.
    options.enable_mem_pattern = False
    if profile:
        options.enable_profiling, options.profile_file_prefix = True, str(profile)
    providers: list[Any] | None = [CPU] if provider == CPU else [(provider, GPU_OPTIONS[provider]), CPU]
    if provider == WEBGPU:
        options.add_provider_for_devices([_webgpu_device()], GPU_OPTIONS[provider])
        providers = None
    elif provider == CUDA and hasattr(onnxruntime, "preload_dlls"):
        # Finds the CUDA and cuDNN that pip installed, such as PyTorch's.
        onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(graph, options, providers)
    # ONNX Runtime goes on without a provider whose libraries are missing.
    if provider not in session.get_providers():
        raise RuntimeError("its driver or libraries are missing")
    session.disable_fallback()
    return session


cached_session = lru_cache(maxsize=8)(open_session)


@cache
def _webgpu_device() -> Any:
    return webgpu_devices()[0]


def answer(graph: bytes, provider: str, inputs: Inputs, threads: int = 1) -> np.ndarray:
    return cached_session(graph, provider, threads).run(None, inputs)[0]


def placement(graph: bytes, provider: str, inputs: Inputs) -> list[str]:
    """The provider that ran each node."""
    with tempfile.TemporaryDirectory(prefix="landtherm-") as folder:
        session = open_session(graph, provider, 1, Path(folder, "profile"))
        session.run(None, inputs)
        events = json.loads(Path(session.end_profiling()).read_bytes())
    return [event["args"]["provider"] for event in events if event["cat"] == "Node" and "provider" in event["args"]]


def serve() -> None:
    """Answers requests until the other end closes. The reply to one that fails is the error's text."""
    replies = os.fdopen(os.dup(1), "wb")
    # Drivers print to the standard output.
    os.dup2(2, 1)
    functions, graph = {function.__name__: function for function in (answer, placement)}, b""
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        name, new_graph, provider, inputs = pickle.load(requests)  # nosec B301
        graph = new_graph or graph
        try:
            reply: Any = functions[name](graph, provider, inputs)
        except Exception as error:  # ONNX Runtime's errors share no other base
            reply = str(error)
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


if __name__ == "__main__":
    serve()
