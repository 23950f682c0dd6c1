"""Runs models on each GPU provider beside the CPU, with the trial that DEVICE=auto uses."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..processing.core.models import providers
from ..processing.core.models.card import CARD_KEY, Card
from ..processing.core.models.gpu_process import GPU
from ..processing.core.models.sessions import CPU, cached_session, onnxruntime
from .checks import FAILED, NOT_CHECKED, ON_THE_CPU, PASSED, Finding, attempt


def check_models(files: Sequence[Path]) -> Iterator[Finding]:
    present, absence = providers.gpu_providers()
    print(f"  onnxruntime {onnxruntime.__version__}, with {', '.join([*present, CPU])}")
    for file in files or sorted(Path(__file__).parents[1].glob("models_onnx/*.onnx")):
        yield attempt(file.stem, _time_on_cpu, file)
        for provider in present:
            yield attempt(f"{file.stem} on {provider}", _compare, file, provider)
    if not present:
        yield Finding(NOT_CHECKED, "models on a GPU", absence)


def _read(file: Path) -> tuple[Card, bytes]:
    graph = file.read_bytes()
    metadata = cached_session(graph, CPU, 1).get_modelmeta().custom_metadata_map
    return Card.from_json(metadata.get(CARD_KEY, ""), file.name), graph


def _time_on_cpu(file: Path) -> tuple[str, str]:
    return ON_THE_CPU, f"{providers.cells_a_second(*_read(file), CPU):,.0f} cells a second on one thread"


def _compare(file: Path, provider: str) -> tuple[str, str]:
    card, graph = _read(file)
    difference = providers.largest_difference(card, graph, provider)
    speed = providers.cells_a_second(card, graph, provider)
    nodes = GPU.placement(graph, provider, providers.trial_batch(card, providers.CPU_BATCH))
    detail = f"{speed:,.0f} cells a second; differs by {difference:.1g}; "
    detail += f"{nodes.count(CPU)} of {len(nodes)} nodes on the CPU"
    return PASSED if difference <= providers.TOLERANCE else FAILED, detail
