"""Model files: what is shipped and what is refused."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import days, monthly_record, write_cube
from landtherm import api
from landtherm.processing.core.models import model as models
from landtherm.processing.core.models.card import CARD_KEY, Card

LAYERS = {"Conv", "GRU", "LSTM", "LayerNormalization", "Relu", "Sigmoid", "Softmax", "Softplus", "Tanh"}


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
        ("monthly", {"LSTM", "Softmax", "LayerNormalization", "Relu"}),
        ("monthly-drivers", {"LSTM", "Softmax", "LayerNormalization", "Relu"}),
        ("yearly", {"LSTM"}),
        ("soil-daily", {"LSTM", "Tanh"}),
        ("weather-iberia-winter", {"Conv", "LSTM", "Relu"}),
        ("air-croatia", {"Relu"}),
    ],
)
def test_the_shipped_models_have_the_papers_architectures_and_their_scores(name, operators):
    graph = onnx.load(models.shipped(name))
    assert {node.op_type for node in graph.graph.node} & LAYERS == operators
    directions = {field.s for node in graph.graph.node for field in node.attribute if field.name == "direction"}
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
