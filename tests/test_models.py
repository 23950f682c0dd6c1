"""Model files: what is shipped, what is refused, and the choice of device."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import Log, days, monthly_record, run, write_cube
from landtherm import api
from landtherm.processing.core.inference import model as models
from landtherm.processing.core.inference.card import CARD_KEY, Card

CUDA = "CUDAExecutionProvider"


@pytest.fixture
def cube():
    return write_cube("lst.tif", monthly_record(np.random.default_rng(0), 6), days("2000", 72, "MS"))


def card_of(graph):
    return json.loads(next(item.value for item in graph.metadata_props if item.key == CARD_KEY))


def with_card(text):
    graph = onnx.load(models.shipped("monthly"))
    onnx.helper.set_model_props(graph, {CARD_KEY: text} if text else {})
    onnx.save(graph, "own.onnx")
    return "own.onnx"


@pytest.mark.parametrize(
    ("name", "operators"),
    [
        ("monthly", {"LSTM": 2, "Softmax": 2, "LayerNormalization": 4}),
        ("monthly-drivers", {"LSTM": 2, "Softmax": 2, "LayerNormalization": 4}),
        ("yearly", {"LSTM": 1}),
        ("soil-daily", {"LSTM": 2 * 30, "Tanh": 30, "Softplus": 0}),
        ("weather-iberia-winter", {"Conv": 3, "LSTM": 2}),
        ("air-croatia", {"Relu": 4}),
    ],
)
def test_the_shipped_models_have_the_papers_architectures_and_their_scores(name, operators):
    graph = onnx.load(models.shipped(name))
    kinds = [node.op_type for node in graph.graph.node]
    assert {kind: kinds.count(kind) for kind in operators} == operators
    directions = {own.s for node in graph.graph.node for own in node.attribute if own.name == "direction"}
    assert (b"bidirectional" in directions) == name.startswith("monthly")
    assert len({row["method"] for row in card_of(graph)["scores"]}) > 3
    assert b".py" not in b"".join(node.SerializeToString() for node in graph.graph.node if node.op_type != "Constant")


def test_files_that_are_no_model_of_ours(cube):
    card = card_of(onnx.load(models.shipped("monthly")))
    for text, message in [
        (None, "has no LandTherm card.*landtherm-train"),
        (json.dumps(card | {"format": 2, "novelty": 1}), "model format 2, and this LandTherm reads up to 1"),
        ("{", "is not JSON"),
        (json.dumps(card | {"time": card["time"] | {"window": 10**6}}), "window must be between"),
        (json.dumps(card | {"time": card["time"] | {"window": 6}}), "does not run as its card says"),
        (json.dumps(card | {"time": card["time"] | {"window": 13, "horizon": 3}}), "its card says"),
    ]:
        with pytest.raises(api.LandThermError, match=message):
            api.forecast(cube, model_file=with_card(text))
    Path("text.onnx").write_text("import os")
    for name, message in (("text.onnx", "is not an ONNX model"), ("absent.onnx", "Cannot read the model")):
        with pytest.raises(api.LandThermError, match=message):
            api.forecast(cube, model_file=name)


def test_a_model_may_not_read_another_file(cube):
    graph = onnx.load(models.shipped("monthly"))
    onnx.save(graph, "split.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    with pytest.raises(api.LandThermError, match="keeps weights in other files"):
        api.forecast(cube, model_file="split.onnx")
    card = card_of(graph) | {"description": "\x08location"}
    assert api.forecast(cube, model_file=with_card(json.dumps(card))).forecast.notnull().all()


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


@given(st.data())
def test_a_damaged_card_is_read_or_refused_cleanly(data):
    card = place = card_of(onnx.load(models.shipped("monthly-drivers")))
    while True:
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
        if not (isinstance(place[key], dict | list) and place[key] and data.draw(st.booleans())):
            break
        place = place[key]
    place[key] = data.draw(JSON)
    try:
        read = Card.from_json(json.dumps(card), "own.onnx")
    except api.LandThermError:
        return
    assert Card.from_json(read.to_json(), "own.onnx") == read


@pytest.mark.skipif(set(models.GPU_PROVIDERS) & set(onnxruntime.get_available_providers()), reason="There is a GPU.")
def test_with_no_gpu_auto_says_so_and_gpu_is_an_error(cube):
    log = Log()
    run("forecast", log, INPUT=cube)
    assert "runs on CPUExecutionProvider: this build of onnxruntime has no CUDA" in log
    assert run("checkenvironment")["PROVIDER"] == "CPUExecutionProvider"
    with pytest.raises(api.LandThermError, match="DEVICE is gpu, but this build of onnxruntime has no CUDA"):
        api.forecast(cube, device="gpu")


@pytest.fixture
def pretended_gpu(monkeypatch):
    """A CUDA provider that is listed. It starts, fails or is dropped as `state` says, and computes on the CPU."""
    state, real = {"mode": "starts", "batches": []}, onnxruntime.InferenceSession

    class Session(real):
        def __init__(self, graph, options, providers):
            self.on_gpu = providers[0][0] == CUDA
            if self.on_gpu and state["mode"] == "fails":
                raise RuntimeError("out of memory")
            super().__init__(graph, options, [models.CPU])

        def get_providers(self):
            return [CUDA] * (self.on_gpu and state["mode"] == "starts") + [models.CPU]

        def run(self, names, inputs):
            state["batches"] += [len(inputs["window"])] * self.on_gpu
            return super().run(names, inputs)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, models.CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    models._session.cache_clear()
    yield state
    models._session.cache_clear()


def test_a_gpu_that_starts_gets_large_batches(pretended_gpu):
    log, cube = Log(), write_cube("lst.tif", monthly_record(np.random.default_rng(0), 10, 300), days("2000", 120, "MS"))
    run("forecast", log, INPUT=cube, STEPS=1)
    assert f"runs on {CUDA}." in log
    assert max(pretended_gpu["batches"]) > 10_000
    assert run("checkenvironment")["PROVIDER"] == CUDA
    pretended_gpu["batches"].clear()
    run("forecast", INPUT=cube, STEPS=1, DEVICE="cpu")
    assert pretended_gpu["batches"] == []


@pytest.mark.parametrize(("mode", "cause"), [("fails", r"failed \(out of memory"), ("dropped", "did not start")])
def test_a_gpu_that_does_not_start_is_never_claimed(cube, pretended_gpu, mode, cause):
    pretended_gpu["mode"], log = mode, Log()
    run("forecast", log, INPUT=cube)
    assert f"runs on CPUExecutionProvider: {CUDA}" in log
    with pytest.raises(api.LandThermError, match=f"DEVICE is gpu, but {CUDA} {cause}"):
        api.forecast(cube, device="gpu")
