"""NEAT's networks: any feed-forward graph of logistic units into one linear output.

A graph is a list of links, each [source, target, weight]. Node 0 is the constant 1, nodes 1..d are the
inputs, and the rest follow in the order in which they can be computed, with the output last. Links are
sorted by target, and every computed node has one from node 0. Rows of zeros may follow them.
"""

import numpy as np

from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.forward import scratch
from parge.network.kernels.lanes import LANES, broadcast, filled, fma, load, logistic, store, total

# A node's sum is one chain of multiply-adds, so only several blocks at once keep the pipes full.
_BLOCKS = 4
_TILE = _BLOCKS * LANES


@inlined
def _take(rows: np.ndarray, first: int, start: int, count: int, tile: np.ndarray) -> None:
    """Copy some columns of the blocks from `first` on. Blocks past the last are zeros, and so masked."""
    for block in range(_BLOCKS):
        source = ((first + block) * rows.shape[1] + start) * LANES
        for i in range(count):
            value = load(rows, source + i * LANES) if first + block < len(rows) else filled(rows, 0.0)
            store(tile, i * _TILE + block * LANES, value)


@inlined
def _decode(links: np.ndarray, places: np.ndarray, weights: np.ndarray, at: int) -> None:
    """Write a graph from `at` on, in the form that is fastest to follow.

    Each node has its bias and then its other links. Beside a link's weight is its source's place in a tile.
    Beside the bias is where the node ends, negated for the output.
    """
    head = end = at
    for link in range(len(links)):
        source, target, weight = np.int64(links[link, 0]), links[link, 1], links[link, 2]
        if not target:
            break
        if not link or target != links[link - 1, 1]:
            head, weights[end], end = end, 0, end + 1
        if source:
            places[end], weights[end], end = (source - 1) * _TILE, weight, end + 1
        else:
            weights[head] += weight
        places[head] = end
    places[head] = -end


@inlined
def _forward(places: np.ndarray, weights: np.ndarray, at: int, values: np.ndarray, inputs: int) -> tuple:
    """The outputs of a decoded graph, for each block of a tile that has the inputs."""
    node = inputs * _TILE
    while True:
        z0 = z1 = z2 = z3 = broadcast(weights, at)
        end = int(places[np.uintp(at)])
        for link in range(at + 1, abs(end)):
            weight, source = broadcast(weights, link), places[np.uintp(link)]
            z0 = fma(weight, load(values, source), z0)
            z1 = fma(weight, load(values, source + LANES), z1)
            z2 = fma(weight, load(values, source + 2 * LANES), z2)
            z3 = fma(weight, load(values, source + 3 * LANES), z3)
        if end < 0:
            return z0, z1, z2, z3
        store(values, node, logistic(z0))
        store(values, node + LANES, logistic(z1))
        store(values, node + 2 * LANES, logistic(z2))
        store(values, node + 3 * LANES, logistic(z3))
        at, node = end, node + _TILE


@kernel("(f8[:, ::1], f8[:, :, ::1], i8)")
def graph_outputs(links: np.ndarray, rows: np.ndarray, inputs: int) -> np.ndarray:
    """The output for every packed row, and then some padding."""
    values, outputs = scratch((inputs + len(links)) * _BLOCKS, rows), np.empty(len(rows) * LANES + _TILE)
    places, weights, zero = np.empty(len(links), np.int32), np.empty(len(links)), np.int64(0)
    _decode(links, places, weights, zero)
    for first in range(0, len(rows), _BLOCKS):
        _take(rows, first, zero, inputs, values)
        for block, output in enumerate(_forward(places, weights, zero, values, inputs)):
            store(outputs, (first + block) * LANES, output)
    return outputs


@kernel("(f4[:, :, ::1], f4[:, :, ::1], i8)")
def graph_losses(graphs: np.ndarray, rows: np.ndarray, inputs: int) -> np.ndarray:
    """Sums of squared errors. One that is not a number comes back as infinity, so that it ranks last."""
    room, losses = graphs.shape[1], np.zeros(len(graphs))
    values, wanted = scratch((inputs + room) * _BLOCKS, rows), scratch(2 * _BLOCKS, rows)
    places, weights = np.empty(len(graphs) * room, np.int32), np.empty(len(graphs) * room, np.float32)
    for graph in range(len(graphs)):
        _decode(graphs[graph], places, weights, graph * room)
    for first in range(0, len(rows), _BLOCKS):
        _take(rows, first, np.int64(0), inputs, values)
        _take(rows, first, inputs, np.int64(2), wanted)  # the mask and the target
        for graph in range(len(graphs)):
            outputs, loss = _forward(places, weights, graph * room, values, inputs), filled(rows, 0.0)
            for block in range(_BLOCKS):
                residual = outputs[block] - load(wanted, _TILE + block * LANES)
                loss = fma(residual * load(wanted, block * LANES), residual, loss)
            losses[graph] += total(loss)
    for graph in range(len(graphs)):
        if np.isnan(losses[graph]):
            losses[graph] = np.inf
    return losses
