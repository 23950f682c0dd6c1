"""Writes a network and its card as one ONNX file."""

import copy
import io
import warnings
from dataclasses import replace

import numpy as np
import onnx
import torch

from ..processing.core.errors import LandThermError
from ..processing.core.models.card import CARD_KEY, Card
from ..processing.core.models.model import Model
from .networks import Network
from .networks.dnn import ByRegion
from .packing import pack_small_lstms
from .portable import make_portable

OPSET = 17
TOLERANCE = 1e-4


def export(network: Network | ByRegion, card: Card) -> Model:
    """The graph, checked against PyTorch on a batch of another size than the one it was traced with."""
    network.cpu().eval()
    example, file, packed = network.example(2), io.BytesIO(), copy.deepcopy(network)
    pack_small_lstms(packed)
    free = {0: "samples"} | ({3: "rows", 4: "columns"} if card.kind == "field" else {})
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # The tracing exporter keeps each LSTM as one operator, which ONNX Runtime runs quickest.
        torch.onnx.export(
            packed.eval(),
            tuple(example.values()),
            file,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=["output"],
            dynamic_axes={name: free for name in example if name != "region"},
            opset_version=OPSET,
            dynamo=False,
        )
        example = network.example(5)
        expected = network(*example.values()).numpy()
    with torch.random.fork_rng(devices=[]):
        graph = make_portable(onnx.load_from_string(file.getvalue()), lambda samples: _arrays(network.example(samples)))
    model = with_card(Model(card, graph.SerializeToString()), card)
    found = model.run(**_arrays(example))
    if not np.allclose(found, expected, rtol=TOLERANCE, atol=TOLERANCE):
        raise LandThermError(f"The exported network differs from PyTorch's by {np.abs(found - expected).max():.2g}.")
    return model


def _arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def with_card(model: Model, card: Card) -> Model:
    graph = onnx.load_from_string(model.graph)
    # The exporter's notes hold the paths of this computer.
    for node in graph.graph.node:
        node.doc_string = ""
    onnx.helper.set_model_props(graph, {CARD_KEY: card.to_json()})
    return replace(model, card=card, graph=graph.SerializeToString())
