"""A deep network with its units across the lanes, so that its rows can come in any order.

Each hidden layer is a row of biases and a row for each of its inputs, padded to whole vectors. A row for
each output follows, and then the output biases. A block's `values` hold, for each layer and row, a margin
that ends in the constant 1 and then the units.
"""

from functools import lru_cache

import numpy as np

from parge.network.architecture import Network
from parge.network.heads import SOFTMAX
from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.dense import CODES, SHAPE, Shape, activated, add_product, called, dot, head_loss
from parge.network.kernels.forward import scratch
from parge.network.kernels.lanes import LANES, load, store

MARGIN = 16  # a cache line
# The columns of a table with a line for the inputs, each hidden layer and the outputs.
UNITS, PADDED, WEIGHTS, VALUES = range(4)


class Padding:
    def __init__(self, network: Network) -> None:
        self.network = network
        units = np.array([network.inputs, *network.widths, network.outputs])
        wide = -(-units // LANES) * LANES
        sizes = [0, *((units[:-2] + 1) * wide[1:-1]), units[-1] * wide[-2] + wide[-1]]
        values = LANES * (wide + MARGIN)
        table = np.column_stack([units, wide, np.cumsum(sizes) - sizes, np.cumsum(values) - values + MARGIN])
        self.shape: Shape = table, CODES[network.activation], network.head.code
        self.size = int(sum(sizes))
        self.places = np.empty(network.size, np.intp)  # of each of the network's weights
        *hidden, (to_outputs, output_biases) = network.layers(self.places)
        self.decayed = np.zeros(self.size // LANES, np.float32)  # 1 for each vector that holds no bias
        for (matrix, biases), (width, step, at, _) in zip(hidden, table[1:], strict=False):
            biases[:] = at + np.arange(width)
            matrix[:] = biases[:, None] + step * np.arange(1, matrix.shape[1] + 1)
            self.decayed[matrix // LANES] = 1
        to_outputs[:] = table[-1, WEIGHTS] + wide[-2] * np.arange(units[-1])[:, None] + np.arange(units[-2])
        output_biases[:] = self.size - wide[-1] + np.arange(units[-1])
        self.decayed[to_outputs // LANES] = 1

    def spread(self, weights: np.ndarray) -> np.ndarray:
        spread = np.zeros(self.size, np.float32)
        spread[self.places] = weights
        return spread

    def predictions(self, spread: np.ndarray, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Values or probabilities for some rows of `inputs`, whose columns are padded."""
        return _predictions(spread, self.shape, inputs, rows)


def padding_of(network: Network) -> Padding:
    """Of a network with softmax or one linear output."""
    return _padding(network.inputs, network.widths, network.head.classes, network.activation)


@lru_cache(64)
def _padding(inputs: int, widths: tuple[int, ...], classes: int, activation: str) -> Padding:
    return Padding(Network(inputs, widths, classes, "softmax", activation))


@inlined
def clear(vectors: np.ndarray) -> None:
    for i in range(len(vectors)):
        vectors[i] = 0


@inlined
def set_constants(values: np.ndarray, table: np.ndarray) -> None:
    clear(values)
    for layer in range(len(table) - 1):
        for row in range(LANES):
            values[table[layer, VALUES] + row * (table[layer, PADDED] + MARGIN) - 1] = 1


@inlined
def take_row(values: np.ndarray, place: int, inputs: np.ndarray, row: int) -> None:
    width = inputs.shape[1]
    for i in range(0, width, LANES):
        store(values, MARGIN + place * (width + MARGIN) + i, load(inputs, row * width + i))


@called
def weigh(weights: np.ndarray, table: np.ndarray, layer: int, values: np.ndarray, count: int) -> None:
    """The weighted sums of a hidden layer, for `count` rows."""
    width, before = table[layer, PADDED], layer - 1
    sources = values, table[before, VALUES] - 1, table[before, PADDED] + MARGIN, np.int64(1)
    for i in range(0, width, LANES):
        out = (values, table[layer, VALUES] + i, width + MARGIN)
        right = (weights, table[layer, WEIGHTS] + i, width)
        add_product(out, sources, right, count, table[before, UNITS] + 1, np.bool_(True))


@inlined
def weigh_outputs(
    weights: np.ndarray, table: np.ndarray, values: np.ndarray, count: int, outputs: np.ndarray
) -> None:
    """`outputs` has the rows across its lanes, as a head wants them."""
    width, start, at = table[-2, PADDED], table[-2, VALUES], table[-1, WEIGHTS]
    for k in range(table[-1, UNITS]):
        bias = weights[at + table[-1, UNITS] * width + k]
        for row in range(count):
            units = values, start + row * (width + MARGIN), LANES
            outputs[np.uintp(k * LANES + row)] = bias + dot(
                units, (weights, at + k * width, LANES), width // LANES
            )


@kernel(f"(f4[::1], {SHAPE}, f4[:, ::1], i8[::1])")
def _predictions(spread: np.ndarray, shape: Shape, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    table, activation, head = shape
    outputs = table[-1, UNITS]
    result = np.empty((len(rows), outputs), np.float32)
    weights, values = scratch(len(spread) // LANES, inputs), scratch(table[-1, VALUES] // LANES, inputs)
    predictions, no_targets = scratch(outputs, inputs), scratch(outputs + 1, inputs)
    for i in range(len(spread)):
        weights[i] = spread[i]
    set_constants(values, table)
    clear(predictions)
    clear(no_targets)
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        for row in range(count):
            take_row(values, row, inputs, rows[first + row])
        for layer in range(1, len(table) - 1):
            weigh(weights, table, layer, values, count)
            width = table[layer, PADDED]
            for row in range(count):
                start = table[layer, VALUES] + row * (width + MARGIN)
                for at in range(start, start + width, LANES):
                    store(values, at, activated(values, at, activation)[0])
        weigh_outputs(weights, table, values, count, predictions)
        if head == SOFTMAX:
            head_loss(no_targets, 0, SOFTMAX, outputs, predictions)
        for row in range(count):
            for k in range(outputs):
                result[np.uintp(first + row), k] = predictions[np.uintp(k * LANES + row)]
    return result
