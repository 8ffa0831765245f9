"""Losses, outputs and gradients of a network of any depth and activation, on packed rows.

A loss is its weight decay plus its blocks' sums, added in order in float64, as for a shallow network.
"""

import numpy as np

from parge.network.architecture import Network
from parge.network.kernels.boxes import sampled
from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.dense import CODES, SHAPE, Shape, activated, add_product, called, dot, head_loss
from parge.network.kernels.forward import head_deltas, scratch
from parge.network.kernels.gradient import CHUNK
from parge.network.kernels.lanes import LANES, broadcast, filled, load, store, total

# The columns of a table with a line for each layer. Its weights are a matrix of units x sources.
_UNITS, _SOURCES, _MATRIX, _DOWN, _ACROSS, _BIASES, _BIAS_STEP, _VALUES = range(8)
_NO_BIASES = -1
_TILE = 4  # blocks that share the sum across the lanes which each weight's slope needs


def shape_of(network: Network) -> Shape:
    lines, vectors, places = [], 0, np.arange(network.size)
    for matrix, biases in network.layers(places):
        down, across = (stride // places.itemsize for stride in matrix.strides)
        first = matrix[0, 0] if matrix.size else 0
        of_biases = (biases[0], biases.strides[0] // places.itemsize) if biases.size else (_NO_BIASES, 0)
        lines.append([*matrix.shape, first, down, across, *of_biases, vectors * LANES])
        vectors += len(matrix)
    return np.array(lines, np.int64), CODES[network.activation], network.head.code


@called
def _forward(
    weights: np.ndarray, rows: np.ndarray, block: int, shape: Shape, values: np.ndarray, slopes: np.ndarray
) -> float:
    """A block's loss. `values` gets every unit's value, and then the predictions."""
    (table, activation, head), lanes = shape, np.int64(LANES)
    start = block * rows.shape[1] * LANES
    for layer in range(len(table)):
        units, at = table[layer, _UNITS], table[layer, _VALUES]
        for unit in range(units):
            bias = table[layer, _BIASES] + unit * table[layer, _BIAS_STEP]
            store(
                values,
                at + unit * LANES,
                filled(rows, 0.0) if bias == _NO_BIASES else broadcast(weights, bias),
            )
        matrix = weights, table[layer, _MATRIX], table[layer, _DOWN], table[layer, _ACROSS]
        sources = (values, table[layer - 1, _VALUES], lanes) if layer else (rows.reshape(-1), start, lanes)
        add_product((values, at, lanes), matrix, sources, units, table[layer, _SOURCES], np.bool_(False))
        for place in range(at, at + units * LANES if layer < len(table) - 1 else at, LANES):
            value, slope = activated(values, place, activation)
            store(values, place, value)
            store(slopes, place, slope)
    mask = start + table[0, _SOURCES] * LANES
    return head_loss(rows, mask, head, table[-1, _UNITS], values[table[-1, _VALUES] :])


@inlined
def _penalty(weights: np.ndarray, table: np.ndarray, decay: float, slopes: np.ndarray) -> float:
    """The weight decay, which spares biases. Its slopes go into `slopes`, unless that is empty."""
    norm = 0.0
    for layer in range(len(table) if decay else 0):
        for unit in range(table[layer, _UNITS]):
            for source in range(table[layer, _SOURCES]):
                at = np.uintp(
                    table[layer, _MATRIX] + unit * table[layer, _DOWN] + source * table[layer, _ACROSS]
                )
                norm += np.float64(weights[at]) * weights[at]
                if len(slopes):
                    slopes[at] = 2 * decay * weights[at]
    return decay * norm


@inlined
def _vectors(table: np.ndarray) -> int:
    return table[-1, _VALUES] // LANES + table[-1, _UNITS]


@kernel(f"(f4[:, ::1], f4[:, :, ::1], {SHAPE}, f8)")
def losses(weights: np.ndarray, rows: np.ndarray, shape: Shape, decay: float) -> np.ndarray:
    """A loss that is not a number comes back as infinity, so that it ranks last."""
    result = np.empty(len(weights))
    values, slopes = scratch(_vectors(shape[0]), rows), scratch(_vectors(shape[0]), rows)
    for network in range(len(weights)):
        loss = _penalty(weights[network], shape[0], decay, result[:0])
        for block in range(len(rows)):
            loss += _forward(weights[network], rows, block, shape, values, slopes)
        result[network] = np.inf if np.isnan(loss) else loss
    return result


@kernel(f"(f4[:, ::1], f4[:, :, ::1], {SHAPE})")
def outputs_of(weights: np.ndarray, rows: np.ndarray, shape: Shape) -> np.ndarray:
    """Outputs x networks x packed rows, after the head's logistic or softmax."""
    table = shape[0]
    result = np.empty((table[-1, _UNITS], len(weights), len(rows) * LANES), np.float32)
    values, slopes = scratch(_vectors(table), rows), scratch(_vectors(table), rows)
    for network in range(len(weights)):
        for block in range(len(rows)):
            _forward(weights[network], rows, block, shape, values, slopes)
            for k in range(len(result)):
                store(result[k, network], block * LANES, load(values, table[-1, _VALUES] + k * LANES))
    return result


def box_extremes(
    samples: np.ndarray,
    rows: np.ndarray,
    shape: Shape,
    decay: float,
    boxes: np.ndarray,
    uniforms: np.ndarray,
    *_: object,
) -> np.ndarray:
    """As `boxes.box_extremes`, with every sample evaluated in full."""
    chosen = uniforms[samples]
    found = np.array([losses(sampled(box, chosen), rows, shape, decay) for box in boxes])
    return np.column_stack([found.min(axis=1), found.max(axis=1), samples[found.argmin(axis=1)]])[None]


@inlined
def _propagate_back(weights: np.ndarray, table: np.ndarray, slopes: np.ndarray, deltas: np.ndarray) -> None:
    """`deltas` has those of the outputs on entry."""
    lanes = np.int64(LANES)
    for layer in range(len(table) - 1, 0, -1):
        at, sources = table[layer - 1, _VALUES], table[layer, _SOURCES]
        turned = weights, table[layer, _MATRIX], table[layer, _ACROSS], table[layer, _DOWN]
        later = deltas, table[layer, _VALUES], lanes
        add_product((deltas, at, lanes), turned, later, sources, table[layer, _UNITS], np.bool_(True))
        for place in range(at, at + sources * LANES, LANES):
            store(deltas, place, load(deltas, place) * load(slopes, place))


@inlined
def _add_slopes(
    rows: np.ndarray, table: np.ndarray, values: np.ndarray, deltas: np.ndarray, gradient: np.ndarray
) -> None:
    step, flat = _vectors(table) * LANES, rows.reshape(-1)
    for layer in range(len(table)):
        sources = (values, table[layer - 1, _VALUES], step) if layer else (flat, np.int64(0), rows[0].size)
        for unit in range(table[layer, _UNITS]):
            own = table[layer, _VALUES] + unit * LANES
            first = table[layer, _MATRIX] + unit * table[layer, _DOWN]
            for source in range(table[layer, _SOURCES]):
                other = sources[0], sources[1] + source * LANES, sources[2]
                gradient[np.uintp(first + source * table[layer, _ACROSS])] += dot(
                    (deltas, own, step), other, len(rows)
                )
            for block in range(len(rows) if table[layer, _BIASES] != _NO_BIASES else 0):
                gradient[table[layer, _BIASES] + unit * table[layer, _BIAS_STEP]] += total(
                    load(deltas, own + block * step)
                )


@kernel(f"(i8[::1], f8[:, :, ::1], {SHAPE}, f8, f8[::1])")
def gradients(
    chunks: np.ndarray, rows: np.ndarray, shape: Shape, decay: float, weights: np.ndarray
) -> np.ndarray:
    """For each chunk of rows, its part of the gradient and then of the loss. Chunk 0 carries the decay."""
    table, _, head = shape
    vectors, outputs, last = _vectors(table), table[-1, _UNITS], table[-1, _VALUES]
    result = np.zeros((len(chunks), len(weights) + 1))
    values = scratch(_TILE * vectors, rows)
    deltas = scratch(_TILE * vectors, rows)
    slopes = scratch(vectors, rows)
    for position, chunk in enumerate(chunks):
        part = result[position]
        loss = _penalty(weights, table, decay if chunk == 0 else 0.0, part)
        for first in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(rows)), _TILE):
            tile = rows[first : first + _TILE]
            for block in range(len(tile)):
                own_values, own_deltas = values[block * vectors * LANES :], deltas[block * vectors * LANES :]
                loss += _forward(weights, tile, block, shape, own_values, slopes)
                for at in range(last, last + outputs * LANES, LANES):
                    store(own_deltas, at, load(own_values, at))
                mask = (block * rows.shape[1] + table[0, _SOURCES]) * LANES
                head_deltas(tile, mask, head, outputs, own_deltas[last:])
                _propagate_back(weights, table, slopes, own_deltas)
            _add_slopes(tile, table, values, deltas, part)
        part[-1] = loss
    return result


OPERATIONS = {"losses": losses, "boxes": box_extremes, "gradients": gradients, "outputs": outputs_of}
