"""A layered model or an ensemble as a graph of ONNX operators, from a table's columns to predictions."""

from functools import reduce
from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper

from parge.data.preparation import FARTHEST_INPUT, IS_MISSING, NUMBER
from parge.network.architecture import Network
from parge.network.codings import Coding
from parge.network.heads import ONE_HOT, SOFTMAX
from parge.network.models import EnsembleModel, LayeredModel, Model

_ML = "ai.onnx.ml"
IR_VERSION, OPSETS = 8, {"": 17, _ML: 3}  # old enough for most runtimes
_OUTPUTS = "prediction", "probabilities"
_SIMPLE_UNITS = {"logistic": "Sigmoid", "tanh": "Tanh", "relu": "Relu"}

Value = str  # the name of a tensor


class _Builder:
    def __init__(self, taken: list[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._prefix = "_"
        while any(name.startswith(self._prefix) for name in taken):
            self._prefix += "_"

    def __call__(self, operator: str, *inputs: Any, name: Value | None = None, **attributes: Any) -> Value:
        """Add an operator. An input that is not a tensor's name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{self._prefix}{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> Value:
        name = f"{self._prefix}constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value), name))
        return name

    def clipped(self, values: Value, low: Any, high: Any) -> Value:
        """The operator Clip takes no limits that differ by column."""
        return self("Min", self("Max", values, low), high)

    def cast(self, values: Value, kind: int = TensorProto.DOUBLE) -> Value:
        return self("Cast", values, to=kind)


def graph_of(model: Model) -> GraphProto:
    schema = model.schema
    names = _input_names([column.name for column in schema.columns])
    add = _Builder(names)
    inputs = _prepared(add, model, names)
    if isinstance(model, EnsembleModel):
        said = _mixed(add, model, inputs)
    else:
        assert isinstance(model, LayeredModel)
        said = _forward(add, model.network, model.weights, inputs)
    outputs = _classes(add, model, said) if schema.classes else _values(add, model, said)
    types = (TensorProto.DOUBLE if one.categories is None else TensorProto.STRING for one in schema.columns)
    columns = [helper.make_tensor_value_info(*pair, ["rows", 1]) for pair in zip(names, types, strict=True)]
    return helper.make_graph(add.nodes, model.kind, columns, outputs, add.constants)


def _input_names(columns: list[str]) -> list[str]:
    """A tensor needs a name of its own, so one that is empty or taken gets underscores after it."""
    names, taken, own = [], {"", *_OUTPUTS}, set(columns)
    for column in columns:
        name = column
        while name in taken or (name != column and name in own):
            name += "_"
        names.append(name)
        taken.add(name)
    return names


def _prepared(add: _Builder, model: Model, names: list[str]) -> Value:
    """As `Preparation.inputs`. Text that is no category of its column counts as missing."""
    features, preparation = [], model.preparation
    for name, column in zip(names, model.schema.columns, strict=True):
        if column.categories is None:
            features.append(name)
        else:
            # An empty cell stands in the table too, which may not be empty.
            codes = {"": -1} | {category: code for code, category in enumerate(column.categories)}
            table: dict[str, Any] = {"keys_strings": list(codes), "values_int64s": list(codes.values())}
            features.append(add.cast(add("LabelEncoder", name, domain=_ML, default_int64=-1, **table)))
    inputs = add("Gather", add("Concat", *features, axis=1), preparation.column, axis=1)
    missing, category = add("IsNaN", inputs), preparation.category
    marks = add(
        "Or",
        add("And", missing, category == IS_MISSING),
        add("And", add("Equal", inputs, category.astype(float)), category >= 0),
    )
    filled = add("Where", missing, preparation.fill, inputs)
    inputs = add.clipped(add("Where", category == NUMBER, filled, add.cast(marks)), *preparation.limits)
    inputs = add("Div", add("Sub", inputs, preparation.centre), preparation.spread)
    return add.clipped(inputs, -FARTHEST_INPUT, FARTHEST_INPUT)


def _coded(add: _Builder, coding: Coding, inputs: Value) -> Value:
    sources = add("Unsqueeze", add("Gather", inputs, coding.source, axis=1), [1])
    pieces = add("Mul", add("Sub", add.clipped(sources, coding.low, coding.high), coding.low), coding.slope)
    return add.cast(add("Add", add("ReduceSum", pieces, [1], keepdims=0), coding.offset), TensorProto.FLOAT)


def _forward(add: _Builder, network: Network, weights: np.ndarray, values: Value) -> Value:
    """As `Network.forward`, in the precision of the weights."""
    for depth, (matrix, biases) in enumerate(network.layers(weights)):
        values = add("MatMul", _activated(add, network.activation, values) if depth else values, matrix.T)
        values = add("Add", values, biases) if biases.size else values
    return values


def _activated(add: _Builder, activation: str, sums: Value) -> Value:
    if activation == "gaussian":
        return add("Exp", add("Neg", add("Mul", sums, sums)))
    if activation == "silu":
        return add("Mul", sums, add("Sigmoid", sums))
    return add(_SIMPLE_UNITS[activation], sums)


def _mixed(add: _Builder, model: EnsembleModel, inputs: Value) -> Value:
    """The mean of the members' values or probabilities."""
    views, parts = {kind: _coded(add, coding, inputs) for kind, coding in model.codings.items()}, []
    for design, network, weights, share in model.members:
        outputs = add.cast(_forward(add, network, weights, views[design.coding]))
        parts.append(add("Mul", add("Softmax", outputs, axis=1) if model.schema.classes else outputs, share))
    return reduce(lambda mean, part: add("Add", mean, part), parts)


def _values(add: _Builder, model: Model, outputs: Value) -> list[Any]:
    centre, spread, low, high = model.preparation.target
    values = add("Add", add("Mul", outputs, spread if np.isfinite(spread) else 0.0), centre)
    several = [model.output_head.outputs] if model.output_head.outputs > 1 else []
    add("Reshape", add.clipped(values, low, high), [-1, *several], name=_OUTPUTS[0])
    return [helper.make_tensor_value_info(_OUTPUTS[0], TensorProto.DOUBLE, ["rows", *several])]


def _classes(add: _Builder, model: Model, outputs: Value) -> list[Any]:
    """As the heads read their outputs."""
    head, present, labels = model.output_head, model.preparation.classes, model.schema.classes
    scores = outputs  # whose largest gives the class
    if isinstance(model, EnsembleModel):
        shares = outputs
    elif head.code == SOFTMAX:
        shares = add("Softmax", outputs, axis=1)
    elif head.code == ONE_HOT:  # by logarithms, since every logistic output could be 0
        excess = add("Log", add("Add", add("Exp", add("Neg", add("Abs", outputs))), 1.0))
        shares = add("Softmax", add("Sub", add("Min", outputs, 0.0), excess), axis=1)
    else:
        distances = add("Sub", add.clipped(outputs, 0.0, head.classes - 1.0), np.arange(float(head.classes)))
        shares = scores = add("Relu", add("Sub", 1.0, add("Abs", distances)))
    add("MatMul", shares, (present[:, None] == np.arange(len(labels))).astype(float), name=_OUTPUTS[1])
    names = [labels[index] for index in present]
    table: dict[str, Any] = {"keys_int64s": list(range(len(present))), "values_strings": names}
    add("LabelEncoder", add("ArgMax", scores, axis=1, keepdims=0), name=_OUTPUTS[0], domain=_ML, **table)
    return [
        helper.make_tensor_value_info(_OUTPUTS[0], TensorProto.STRING, ["rows"]),
        helper.make_tensor_value_info(_OUTPUTS[1], TensorProto.DOUBLE, ["rows", len(labels)]),
    ]
