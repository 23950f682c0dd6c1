"""Rewrites an exported graph so that every provider can run it, with few nodes left to the CPU.

The exporter computes every shape from the input's, in integers that GPU providers hand back to the CPU. Running the
graph on inputs of several sizes shows which of those never change, and what the others are equal to.
"""

import logging
import math
from collections.abc import Callable, Iterable

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from ..processing.core.models.sessions import CPU, Inputs, open_session

_PROBED_SAMPLES = (2, 3, 7, 12, 13)
_CHECKED_SAMPLES = (1, 17)
_TOLERANCE = 1e-5
# WebGPU promises a shader 8 buffers, and a Split's input and its sizes take two.
_MOST_SPLIT_OUTPUTS = 6
_INITIAL_STATES = slice(5, 7)


def make_portable(model: onnx.ModelProto, example: Callable[[int], Inputs]) -> onnx.ModelProto:
    """The same weights and answers. `example` gives random inputs of so many samples, and maps of a size to match."""
    rewritten = onnx.ModelProto()
    rewritten.CopyFrom(model)
    multiple = _samples_in_a_row(model)
    rewrite = _Rewrite(rewritten.graph, _probe(model, [example(count * multiple) for count in _PROBED_SAMPLES]))
    rewrite.simplify()
    if multiple > 1:
        rewrite.pad_samples(multiple)
    rewrite.finish()
    if all(_answer_alike(model, rewritten, example(count)) for count in _CHECKED_SAMPLES):
        return rewritten
    logging.getLogger("landtherm.training").warning(
        "This network's graph cannot be simplified for GPUs, so it is kept as PyTorch exported it."
    )
    return model


def _answer_alike(model: onnx.ModelProto, rewritten: onnx.ModelProto, inputs: Inputs) -> bool:
    try:
        expected, found = (_run(graph, [inputs])[0][0] for graph in (model, rewritten))
    except Exception:  # ONNX Runtime's errors share no other base
        return False
    return found.shape == expected.shape and np.allclose(found, expected, _TOLERANCE, _TOLERANCE, equal_nan=True)


def _run(model: onnx.ModelProto, examples: list[Inputs]) -> list[list[np.ndarray]]:
    session = open_session(model.SerializeToString(), CPU, 1)
    return [session.run(None, inputs) for inputs in examples]


def _samples_in_a_row(model: onnx.ModelProto) -> int:
    """The multiple of samples that no packed LSTM has to pad. In a map they pad cells instead, so this is 1."""
    if sum(bool(axis.dim_param) for axis in model.graph.input[0].type.tensor_type.shape.dim) > 1:
        return 1
    constants = {node.output[0]: node.attribute[0].t for node in model.graph.node if node.op_type == "Constant"}
    divisors = [constants.get(node.input[1]) for node in model.graph.node if node.op_type == "Mod"]
    return math.lcm(*(numpy_helper.to_array(divisor).item() for divisor in divisors if divisor is not None))


def _probe(model: onnx.ModelProto, examples: list[Inputs]) -> dict[str, list[np.ndarray]]:
    """Every tensor's value for each example."""
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    del probed.graph.output[:]
    probed.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    runs = [
        inputs | dict(zip(names, outputs, strict=True)) | weights
        for inputs, outputs in zip(examples, _run(probed, examples), strict=True)
    ]
    return {name: [run[name] for run in runs] for name in runs[0]}


class _Rewrite:
    """Builds the graph's nodes again, in order. Whatever is no longer read is dropped at the end."""

    def __init__(self, graph: onnx.GraphProto, values: dict[str, list[np.ndarray]]) -> None:
        self.graph, self.values = graph, values
        self.nodes: list[NodeProto] = []
        self.from_shapes = {tensor.name for tensor in graph.initializer}
        """The tensors that do not depend on the inputs' values."""
        self.axes: dict[tuple[int, ...], tuple[str, int]] = {}
        """The first tensor, and its axis, to have had these lengths in the examples."""
        self.integers: dict[tuple[int, ...], str] = {}
        self.names = set(values)

    def simplify(self) -> None:
        same_as: dict[str, str] = {}
        outputs = {output.name for output in self.graph.output}
        for given in self.graph.input:
            self._note_axes(given.name)
        for node in self.graph.node:
            node.input[:] = [same_as.get(name, name) for name in node.input]
            if node.op_type == "Shape" or self.from_shapes.issuperset(filter(None, node.input)):
                self.from_shapes.update(node.output)
                self._rebuild_shape(node)
            elif node.output[0] not in outputs and (source := self._passed_through(node)):
                same_as[node.output[0]] = source
            else:
                self._rebuild_operation(node)
                for name in filter(None, node.output):
                    self._note_axes(name)

    def pad_samples(self, multiple: int) -> None:
        """Pads the inputs once, and cuts the answer, where each packed LSTM did both."""
        rest, self.nodes = self.nodes, []
        count = self._add("Shape", [self.graph.input[0].name], start=0, end=1)
        padded = {}
        for given in self.graph.input:
            ends = [0] * self.values[given.name][0].ndim
            negated = self._add("Mul", [count, self._integers([*ends, -1, *ends[1:]])])
            padded[given.name] = self._add("Pad", [given.name, self._add("Mod", [negated, self._integers([multiple])])])
        output = self.graph.output[0].name
        padded[output] = self._name("padded")
        for node in rest:
            for names in (node.input, node.output):
                names[:] = [padded.get(name, name) for name in names]
        first = self._integers([0])
        self.nodes += [*rest, helper.make_node("Slice", [padded[output], first, count, first], [output])]

    def finish(self) -> None:
        needed, kept = {output.name for output in self.graph.output}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                kept.append(node)
                needed.update(filter(None, node.input))
        weights = [tensor for tensor in self.graph.initializer if tensor.name in needed]
        for field, items in ((self.graph.node, kept[::-1]), (self.graph.initializer, weights)):
            del field[:]
            field.extend(items)

    def _rebuild_shape(self, node: NodeProto) -> None:
        """Integers that come from shapes become a constant, or are read straight from the axes that they equal."""
        name = node.output[0]
        first, *others = values = self.values[name]
        if node.op_type == "Constant" or len(node.output) > 1 or first.dtype != np.int64:
            self.nodes.append(node)
        elif all(np.array_equal(first, other) for other in others):
            self.graph.initializer.append(numpy_helper.from_array(first, name))
        elif {value.shape for value in values} == {(first.size,)} and all(map(self._is_known, _across(values))):
            parts = [self._length(lengths) for lengths in _across(values)]
            self._add_joined(parts, name)
        else:
            self.nodes.append(node)

    def _rebuild_operation(self, node: NodeProto) -> None:
        if node.op_type == "Split" and len(node.output) > _MOST_SPLIT_OUTPUTS:
            self._split_by_slices(node)
            return
        if node.op_type == "Reshape":
            self._fix_target_shape(node)
        elif node.op_type in ("LSTM", "GRU") and all(map(self._is_zero, node.input[_INITIAL_STATES])):
            del node.input[_INITIAL_STATES]
        elif node.op_type == "Cast" and self.values[node.output[0]][0].dtype == np.float32:
            self._count_in_floats(node)
        self.nodes.append(node)

    def _count_in_floats(self, cast: NodeProto) -> None:
        """A sum of integers that is wanted as a float would go to the CPU and back."""
        total = next((node for node in self.nodes if cast.input[0] in node.output), None)
        if total and total.op_type == "ReduceSum":
            terms = next((node for node in self.nodes if total.input[0] in node.output), None)
            if terms and terms.op_type == "Cast" and self.values[terms.input[0]][0].dtype == bool:
                floats = self._add("Cast", [terms.input[0]], to=onnx.TensorProto.FLOAT)
                cast.input[0] = self._add("ReduceSum", [floats, *total.input[1:]])
                self.nodes[-1].attribute.extend(total.attribute)

    def _passed_through(self, node: NodeProto) -> str | None:
        """The input of a Slice that cuts nothing, or of a Concat that adds nothing."""
        if node.op_type in ("Slice", "Concat"):
            source, result = self.values[node.input[0]], self.values[node.output[0]]
            if self._shapes(node.input[0]) == self._shapes(node.output[0]) and all(map(np.array_equal, source, result)):
                return node.input[0]
        return None

    def _fix_target_shape(self, node: NodeProto) -> None:
        """Reshape itself can copy an axis, given as 0, and work one out, given as -1."""
        before, target = self._shapes(node.input[0]), []
        for axis, lengths in enumerate(self._shapes(node.output[0])):
            target.append(lengths[0] if _is_fixed(lengths) else 0 if before[axis : axis + 1] == [lengths] else -1)
        if target.count(-1) <= 1:
            node.input[1] = self._integers(target)
            del node.attribute[:]

    def _split_by_slices(self, node: NodeProto) -> None:
        axis, start = next((attribute.i for attribute in node.attribute if attribute.name == "axis"), 0), 0
        for name in node.output:
            end = start + self.values[name][0].shape[axis]
            bounds = [self._integers([number]) for number in (start, end, axis)]
            self.nodes.append(helper.make_node("Slice", [node.input[0], *bounds], [name]))
            start = end

    def _shapes(self, name: str) -> list[tuple[int, ...]]:
        return _across(value.shape for value in self.values[name])

    def _note_axes(self, name: str) -> None:
        for axis, lengths in enumerate(self._shapes(name)):
            self.axes.setdefault(lengths, (name, axis))

    def _is_zero(self, name: str) -> bool:
        return not name or (name in self.from_shapes and not any(value.any() for value in self.values[name]))

    def _is_known(self, lengths: tuple[int, ...]) -> bool:
        return _is_fixed(lengths) or lengths in self.axes

    def _length(self, lengths: tuple[int, ...]) -> str:
        if _is_fixed(lengths):
            return self._integers(lengths[:1])
        source, axis = self.axes[lengths]
        return self._add("Shape", [source], start=axis, end=axis + 1)

    def _add_joined(self, parts: list[str], name: str) -> None:
        joined = helper.make_node("Concat", parts, [name], axis=0)
        self.nodes.append(joined if len(parts) > 1 else helper.make_node("Identity", parts, [name]))

    def _add(self, operator: str, inputs: list[str], **attributes: int) -> str:
        name = self._name(operator)
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))  # type: ignore[arg-type]
        return name

    def _integers(self, numbers: Iterable[int]) -> str:
        if (key := tuple(numbers)) not in self.integers:
            self.integers[key] = self._name("integers")
            self.graph.initializer.append(numpy_helper.from_array(np.array(key, np.int64), self.integers[key]))
        return self.integers[key]

    def _name(self, stem: str) -> str:
        name = f"{stem}_{len(self.names)}"
        while name in self.names:
            name += "_"
        self.names.add(name)
        return name


def _across(examples: Iterable[Iterable[int]]) -> list[tuple[int, ...]]:
    """From a row of numbers for each example, to each number's values across the examples."""
    return [tuple(map(int, values)) for values in zip(*examples, strict=True)]


def _is_fixed(values: tuple[int, ...]) -> bool:
    return len(set(values)) == 1
