"""The losses of networks that each differ from one in a single weight. They share its other units."""

import numpy as np

from parge.network.architecture import Sizes
from parge.network.kernels.compiled import kernel
from parge.network.kernels.forward import SIZES, activate, block_loss, scratch, squared_norm


@kernel(f"(i8[::1], f4[:, :, ::1], {SIZES}, f8, f4[::1], i8[::1], f4[::1])")
def variant_terms(
    blocks: np.ndarray,
    rows: np.ndarray,
    sizes: Sizes,
    decay: float,
    weights: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """Blocks x variants, each with one of `values` at one of `places`. Block 0 carries the decay."""
    inputs, hidden, outputs, _ = sizes
    stride, count = outputs + inputs + 1, len(places)
    table, biases = np.empty((hidden + count) * stride, np.float32), np.empty(count * outputs, np.float32)
    units, every = np.empty(count * hidden, np.int64), np.arange(hidden + count)
    for i in range(hidden * stride):
        table[i] = weights[i]
    for variant, place in enumerate(places):
        changed, own = min(place // stride, hidden - 1), hidden + variant
        source, target = weights[changed * stride :], table[own * stride :]
        for i in range(stride):
            target[i] = source[i]
        for h in range(hidden):
            units[variant * hidden + h] = own if h == changed else h
        for k in range(len(weights) - hidden * stride):
            biases[variant * outputs + k] = weights[hidden * stride + k]
        if place < hidden * stride:
            target[place % stride] = values[variant]
        else:
            biases[variant * outputs + place - hidden * stride] = values[variant]

    terms = np.zeros((len(blocks), count))
    if decay and blocks[0] == 0:
        for i, unit in enumerate(units):
            terms[0, i // hidden] += decay * squared_norm(table, unit, stride)
    activations, predictions = scratch(hidden + count, rows), scratch(outputs, rows)
    for position, block in enumerate(blocks):
        activate(rows, block, sizes, table, every, hidden + count, activations)
        for variant in range(count):
            terms[position, variant] += block_loss(
                rows, block, sizes, table, biases, units, variant, activations, predictions
            )
    return terms


@kernel("(f8[:, ::1], f8)")
def summed(terms: np.ndarray, scale: float) -> np.ndarray:
    """In the order of `losses`, with its infinity for what is not a number."""
    sums = np.zeros(terms.shape[1])
    for block in range(len(terms)):
        for variant in range(len(sums)):
            sums[variant] += terms[block, variant]
    for variant in range(len(sums)):
        sums[variant] = np.inf if np.isnan(sums[variant]) else sums[variant] * scale
    return sums
