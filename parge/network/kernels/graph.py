"""NEAT's networks: any feed-forward graph of logistic units into one linear output.

A graph is a list of links, each [source, target, weight]. Node 0 is the constant 1, nodes 1..d are the
inputs, and the rest follow in the order in which they can be computed, with the output last. Links are
sorted by target, and every computed node has one from node 0. Rows of zeros may follow them.
"""

import numpy as np

from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.forward import scratch
from parge.network.kernels.lanes import LANES, filled, fma, load, logistic, store, total

# A node's sum is one chain of multiply-adds, so only several blocks at once keep the pipes full.
_BLOCKS = 4
_TILE = _BLOCKS * LANES


@inlined
def _take(rows: np.ndarray, first: int, start: int, count: int, tile: np.ndarray, at: int) -> None:
    """Copy some columns of the blocks from `first` on. Blocks past the last are zeros, and so masked."""
    for block in range(_BLOCKS):
        source = ((first + block) * rows.shape[1] + start) * LANES
        for i in range(count):
            value = load(rows, source + i * LANES) if first + block < len(rows) else filled(rows, 0.0)
            store(tile, (at + i) * _TILE + block * LANES, value)


@inlined
def _take_inputs(rows: np.ndarray, first: int, inputs: int, values: np.ndarray) -> None:
    for block in range(_BLOCKS):
        store(values, block * LANES, filled(rows, 1.0))
    _take(rows, first, np.int64(0), inputs, values, np.int64(1))


@inlined
def _forward(links: np.ndarray, values: np.ndarray) -> np.int64:
    """Compute every node of a tile. Gives the place of the output."""
    link, count = np.uintp(0), np.uintp(len(links))
    while True:
        target = links[link, 1]
        z0 = z1 = z2 = z3 = filled(values, 0.0)
        while link < count and links[link, 1] == target:
            weight, at = filled(values, links[link, 2]), np.int64(links[link, 0]) * _TILE
            z0 = fma(weight, load(values, at), z0)
            z1 = fma(weight, load(values, at + LANES), z1)
            z2 = fma(weight, load(values, at + 2 * LANES), z2)
            z3 = fma(weight, load(values, at + 3 * LANES), z3)
            link += np.uintp(1)
        at, hidden = np.int64(target) * _TILE, link < count and links[link, 1] > 0
        if hidden:
            z0, z1, z2, z3 = logistic(z0), logistic(z1), logistic(z2), logistic(z3)
        store(values, at, z0)
        store(values, at + LANES, z1)
        store(values, at + 2 * LANES, z2)
        store(values, at + 3 * LANES, z3)
        if not hidden:
            return at


@kernel("(f8[:, ::1], f8[:, :, ::1], i8)")
def graph_outputs(links: np.ndarray, rows: np.ndarray, inputs: int) -> np.ndarray:
    """The output for every packed row, and then some padding."""
    values = scratch((inputs + 1 + len(links)) * _BLOCKS, rows)
    outputs = np.empty(len(rows) * LANES + _TILE)
    for first in range(0, len(rows), _BLOCKS):
        _take_inputs(rows, first, inputs, values)
        output = _forward(links, values)
        for at in range(0, _TILE, LANES):
            store(outputs, first * LANES + at, load(values, output + at))
    return outputs


@kernel("(f4[:, :, ::1], f4[:, :, ::1], i8)")
def graph_losses(graphs: np.ndarray, rows: np.ndarray, inputs: int) -> np.ndarray:
    """Sums of squared errors. One that is not a number comes back as infinity, so that it ranks last."""
    values, wanted = scratch((inputs + 1 + graphs.shape[1]) * _BLOCKS, rows), scratch(2 * _BLOCKS, rows)
    losses = np.zeros(len(graphs))
    for first in range(0, len(rows), _BLOCKS):
        _take_inputs(rows, first, inputs, values)
        _take(rows, first, inputs, np.int64(2), wanted, np.int64(0))  # the mask and the target
        for graph in range(len(graphs)):
            output, loss = _forward(graphs[graph], values), filled(rows, 0.0)
            for at in range(0, _TILE, LANES):
                residual = load(values, output + at) - load(wanted, _TILE + at)
                loss = fma(residual * load(wanted, at), residual, loss)
            losses[graph] += total(loss)
    for graph in range(len(graphs)):
        if np.isnan(losses[graph]):
            losses[graph] = np.inf
    return losses
