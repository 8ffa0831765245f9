"""The forward pass over one block of rows, shared by the loss, box and gradient kernels.

`rows` is blocks x (inputs, a mask, targets) x LANES. The mask is a row's weight, or 0 for padding.
`table` holds one hidden unit's weights after another.
A loss is its weight decay plus its blocks' sums, added in order in float64, whichever kernel computes it.
"""

from collections.abc import Iterator

import numba
import numpy as np

from parge.data.dataset import Matrix
from parge.data.host_memory import CACHE_LINE, joined_once
from parge.network.architecture import Sizes
from parge.network.heads import ONE_HOT, SCALAR, SOFTMAX
from parge.network.kernels.compiled import Compiled, inlined
from parge.network.kernels.lanes import (
    LANES,
    broadcast,
    exp,
    filled,
    fma,
    larger,
    load,
    log,
    logistic,
    store,
    total,
)

SIZES = "UniTuple(i8, 4)"
UNITS_AT_ONCE = 5  # in `activate`, which keeps the multiply-add pipes full
_CACHED_CELLS = 1 << 16  # that stay in cache while they are prepared


def pack(
    inputs: Matrix, targets: Matrix, dtype: type, row_weights: np.ndarray | float = 1, name: tuple = ()
) -> np.ndarray:
    """Lay rows out in blocks. The last is filled with masked copies of the last row.

    Under a `name`, the ranks of a host share the result.
    """
    count, features = len(inputs), inputs[:0].shape[1]
    shape = -(-count // LANES), features + 1 + targets[:0].shape[1], LANES
    step = LANES * max(1, _CACHED_CELLS // (shape[1] * LANES))

    def pieces() -> Iterator[np.ndarray]:
        for first in range(0, count, step):
            rows, present = slice(first, first + step), min(step, count - first)
            lines: np.ndarray = np.zeros((-(-present // LANES) * LANES, shape[1]), dtype)
            lines[:present, :features], lines[:present, features + 1 :] = inputs[rows], targets[rows]
            lines[present:] = lines[present - 1]
            lines[:present, features] = np.broadcast_to(row_weights, count)[rows]
            yield lines.reshape(-1, LANES, shape[1]).transpose(0, 2, 1)

    return joined_once(name, shape, dtype, pieces)


def _scratch(vectors: int, rows: np.ndarray) -> np.ndarray:
    """Room for some vectors. One that straddled cache lines would take twice as long to load."""
    spare = np.empty(vectors * LANES + CACHE_LINE, rows.dtype)
    return spare[(CACHE_LINE - np.int64(spare.ctypes.data) % CACHE_LINE) // rows.itemsize :]


scratch: Compiled = numba.njit(_scratch)


@inlined
def activate(
    rows: np.ndarray,
    block: int,
    sizes: Sizes,
    table: np.ndarray,
    units: np.ndarray,
    count: int,
    activations: np.ndarray,
) -> None:
    """Activate the first `count` of `units`."""
    inputs, _, outputs, _ = sizes
    stride, start, last = outputs + inputs + 1, block * rows.shape[1] * LANES, count - 1
    for first in range(0, count, UNITS_AT_ONCE):
        u0, u1, u2 = units[first], units[min(first + 1, last)], units[min(first + 2, last)]
        u3, u4 = units[min(first + 3, last)], units[min(first + 4, last)]
        w0, w1, w2 = u0 * stride + outputs, u1 * stride + outputs, u2 * stride + outputs
        w3, w4 = u3 * stride + outputs, u4 * stride + outputs
        z0, z1 = broadcast(table, w0 + inputs), broadcast(table, w1 + inputs)
        z2, z3 = broadcast(table, w2 + inputs), broadcast(table, w3 + inputs)
        z4 = broadcast(table, w4 + inputs)
        for i in range(inputs):
            x = load(rows, start + i * LANES)
            z0 = fma(broadcast(table, w0 + i), x, z0)
            z1 = fma(broadcast(table, w1 + i), x, z1)
            z2 = fma(broadcast(table, w2 + i), x, z2)
            z3 = fma(broadcast(table, w3 + i), x, z3)
            z4 = fma(broadcast(table, w4 + i), x, z4)
        store(activations, u0 * LANES, logistic(z0))
        store(activations, u1 * LANES, logistic(z1))
        store(activations, u2 * LANES, logistic(z2))
        store(activations, u3 * LANES, logistic(z3))
        store(activations, u4 * LANES, logistic(z4))


@inlined
def block_loss(
    rows: np.ndarray,
    block: int,
    sizes: Sizes,
    table: np.ndarray,
    biases: np.ndarray,
    units: np.ndarray,
    network: int,
    activations: np.ndarray,
    predictions: np.ndarray,
) -> float:
    """The loss, never negative, of the network made of `units[network]` and `biases[network]`."""
    inputs, hidden, outputs, head = sizes
    stride, mask = outputs + inputs + 1, (block * rows.shape[1] + inputs) * LANES
    loss = zero = filled(rows, 0.0)
    for k in range(outputs):
        output = zero if head == SCALAR else broadcast(biases, network * outputs + k)
        for h in range(hidden):
            unit = units[np.uintp(network * hidden + h)]
            output = fma(broadcast(table, unit * stride + k), load(activations, unit * LANES), output)
        if head == ONE_HOT:
            output = logistic(output)
        store(predictions, k * LANES, output)
        residual = output - load(rows, mask + (k + 1) * LANES)
        loss = fma(residual, residual, loss)
    if head == SOFTMAX:
        loss = cross_entropy(rows, mask + LANES, outputs, predictions)
    return total(loss * load(rows, mask))


@inlined
def head_deltas(rows: np.ndarray, mask: int, head: int, outputs: int, predictions: np.ndarray) -> None:
    """Turn a block's predictions into the slopes of its loss by the outputs."""
    for k in range(outputs):
        prediction = load(predictions, k * LANES)
        delta = (prediction - load(rows, mask + (k + 1) * LANES)) * load(rows, mask)
        if head != SOFTMAX:
            delta = delta + delta
        if head == ONE_HOT:
            delta = delta * prediction * (filled(rows, 1.0) - prediction)
        store(predictions, k * LANES, delta)


@inlined
def cross_entropy(rows: np.ndarray, targets: int, outputs: int, predictions: np.ndarray) -> object:
    """Also turns `predictions` from outputs into probabilities."""
    top = load(predictions, 0)
    for k in range(1, outputs):
        top = larger(top, load(predictions, k * LANES))
    shortfall = normaliser = filled(rows, 0.0)
    for k in range(outputs):
        output = load(predictions, k * LANES)
        shortfall = fma(top - output, load(rows, targets + k * LANES), shortfall)
        odds = exp(output - top)
        store(predictions, k * LANES, odds)
        normaliser = normaliser + odds
    share = filled(rows, 1.0) / normaliser
    for k in range(outputs):
        store(predictions, k * LANES, load(predictions, k * LANES) * share)
    return shortfall + log(normaliser)


@inlined
def squared_norm(table: np.ndarray, unit: int, stride: int) -> float:
    """What one unit adds to the weight decay, which spares biases."""
    norm = 0.0
    for i in range(stride - 1):
        weight = np.float64(table[np.uintp(unit * stride + i)])
        norm += weight * weight
    return norm
