"""Training a padded network with Adam on mini-batches, in float32."""

from typing import Any

import numpy as np

from parge.network.kernels.coding import CODING, PaddedCoding, code_row, gather_row
from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.dense import SHAPE, Shape, Vectors, activated, add_product, dot, head_loss
from parge.network.kernels.forward import head_deltas, scratch
from parge.network.kernels.lanes import (
    LANES,
    broadcast,
    filled,
    fma,
    load,
    prefetch,
    sqrt,
    store,
    total,
    zip_high,
    zip_low,
)
from parge.network.kernels.padded import (
    MARGIN,
    PADDED,
    UNITS,
    VALUES,
    WEIGHTS,
    clear,
    set_constants,
    take_row,
    weigh,
    weigh_outputs,
)

BETAS = 0.9, 0.95
_EPSILON = 1e-8
_RELEVANCE_FLOOR = 0.1  # of the mean norm, so that an input which has been dropped can come back
_MASKS = 1024  # a row's dropout starts at any of this many places in one random sequence
# Adding and then subtracting these rounds what is tiny to 0, before it is denormal and slow.
_WEIGHT_GRAIN, _MOMENT_GRAIN = 2.0**-10, 2.0**-30


@inlined
def _below(random: np.ndarray, limit: int) -> Any:
    """From the high half of Knuth's 64-bit linear congruential generator."""
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((random[0] >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


@inlined
def _take_rows(
    values: np.ndarray,
    rows: np.ndarray,
    count: int,
    inputs: np.ndarray,
    uncoded: np.ndarray,
    coding: PaddedCoding,
    gathered: np.ndarray,
) -> None:
    if len(inputs):
        for lane in range(count):
            take_row(values, lane, inputs, rows[lane])
        return
    width = len(coding[0])
    for lane in range(count):
        for j in range(0, uncoded.shape[1] + 7, 8):
            prefetch(uncoded, rows[lane] * uncoded.shape[1] + j)
    for lane in range(count):
        gather_row(uncoded, rows[lane], coding, gathered, lane * width)
    for lane in range(count):
        code_row(gathered, lane * width, coding, values, MARGIN + lane * (width + MARGIN))


@inlined
def _activate(
    table: np.ndarray,
    layer: int,
    code: int,
    values: np.ndarray,
    slopes: np.ndarray,
    count: int,
    masks: np.ndarray,
    random: np.ndarray,
) -> None:
    width = table[layer, PADDED]
    for row in range(count):
        start, mask = table[layer, VALUES] + row * (width + MARGIN), _below(random, _MASKS)
        for i in range(0, width, LANES):
            (value, slope), kept = activated(values, start + i, code), load(masks, mask + i)
            store(values, start + i, value * kept)
            store(slopes, start + i, slope * kept)


@inlined
def _propagate_back(
    table: np.ndarray,
    weights: np.ndarray,
    turned: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
    output_deltas: np.ndarray,
    count: int,
    gradient: np.ndarray,
    fresh: bool,
) -> None:
    """Add a block's part to `gradient`. Each layer's deltas take the place of its values."""
    outputs, width, at = table[-1, UNITS], table[-2, PADDED], table[-1, WEIGHTS]
    one, lanes, always = np.int64(1), np.int64(LANES), np.bool_(True)
    for k in range(outputs):
        bias = at + outputs * width + k
        gradient[bias] = total(load(output_deltas, k * LANES)) + (np.float32(0) if fresh else gradient[bias])
    for i in range(0, width, LANES):
        units = values, table[-2, VALUES] + i, width + MARGIN
        add_product(
            (gradient, at + i, width), (output_deltas, 0 * one, lanes, one), units, outputs, count, fresh
        )
        add_product(
            units, (output_deltas, 0 * one, one, lanes), (weights, at + i, width), count, outputs, always
        )
    for layer in range(len(table) - 2, 0, -1):
        width, start, before = table[layer, PADDED], table[layer, VALUES], table[layer - 1, PADDED]
        for i in range(start, start + width, LANES):
            for row in range(count):
                place = i + row * (width + MARGIN)
                store(values, place, load(values, place) * load(slopes, place))
        sources = values, table[layer - 1, VALUES] - 1, one, before + MARGIN
        for i in range(0, width, LANES):
            out, deltas = (gradient, table[layer, WEIGHTS] + i, width), (values, start + i, width + MARGIN)
            add_product(out, sources, deltas, table[layer - 1, UNITS] + 1, count, fresh)
        for i in range(0, before if layer > 1 else 0, LANES):
            out = values, table[layer - 1, VALUES] + i, before + MARGIN
            right = turned, _turned_at(table, layer) + i, before
            add_product(out, (values, start, width + MARGIN, one), right, count, table[layer, UNITS], always)


@inlined
def _turned_at(table: np.ndarray, layer: int) -> int:
    at = 0
    for earlier in range(2, layer):
        at += table[earlier, PADDED] * table[earlier - 1, PADDED]
    return at


@inlined
def _turn(table: np.ndarray, weights: np.ndarray, turned: np.ndarray, spare: np.ndarray) -> None:
    """Transpose the weights between hidden layers, through which the deltas go back."""
    for layer in range(2, len(table) - 1):
        width, before, to = table[layer, PADDED], table[layer - 1, PADDED], _turned_at(table, layer)
        for first in range(0, before, LANES):
            for unit in range(0, width, LANES):
                at, rows = table[layer, WEIGHTS] + (first + 1) * width + unit, table[layer - 1, UNITS] - first
                _turn_square((weights, at, width), rows, (turned, to + unit * before + first, before), spare)


@inlined
def _turn_square(source: Vectors, rows: int, target: Vectors, spare: np.ndarray) -> None:
    """Five perfect shuffles of 32 vectors transpose them. The source has zeros after its `rows`."""
    (values, at, step), (out, to, out_step), zero = source, target, filled(spare, 0.0)
    for j in range(16):
        a = load(values, at + j * step) if j < rows else zero
        b = load(values, at + (j + 16) * step) if j + 16 < rows else zero
        store(spare, 2 * j * LANES, zip_low(a, b))
        store(spare, (2 * j + 1) * LANES, zip_high(a, b))
    _shuffle_twice((spare, 0, LANES), (spare, LANES * LANES, LANES))
    _shuffle_twice((spare, LANES * LANES, LANES), (out, to, out_step))


@inlined
def _shuffle_twice(source: Vectors, target: Vectors) -> None:
    (values, at, step), (out, to, out_step) = source, target
    for j in range(8):
        a, b = load(values, at + j * step), load(values, at + (j + 8) * step)
        c, d = load(values, at + (j + 16) * step), load(values, at + (j + 24) * step)
        a, b, c, d = zip_low(a, c), zip_low(b, d), zip_high(a, c), zip_high(b, d)
        store(out, to + 4 * j * out_step, zip_low(a, b))
        store(out, to + (4 * j + 1) * out_step, zip_high(a, b))
        store(out, to + (4 * j + 2) * out_step, zip_low(c, d))
        store(out, to + (4 * j + 3) * out_step, zip_high(c, d))


@inlined
def _reweigh(
    table: np.ndarray, weights: np.ndarray, power: int, norms: np.ndarray, decays: np.ndarray
) -> None:
    """Divide each input's decay by the norm of its weights to that power."""
    inputs, vectors, mean, squares = table[0, UNITS], table[1, PADDED] // LANES, 0.0, 0.0
    for i in range(inputs):
        own = weights, (i + 1) * vectors * LANES, LANES
        norms[i] = np.sqrt(dot(own, own, vectors))
        mean += norms[i]
        squares += norms[i] * norms[i]
    typical, floor = squares / (mean + _EPSILON), _RELEVANCE_FLOOR * mean / inputs + _EPSILON
    for i in range(inputs):
        ratio = (typical + floor) / (norms[i] + floor)
        for vector in range((i + 1) * vectors, (i + 2) * vectors):
            decays[vector] = ratio if power == 1 else ratio * ratio


@inlined
def _adam(
    state: np.ndarray, size: int, gradient: np.ndarray, decays: np.ndarray, decay: float, rate: float
) -> None:
    """`state` is the weights and their two moments."""
    weight_grain, moment_grain = filled(state, _WEIGHT_GRAIN), filled(state, _MOMENT_GRAIN)
    for at in range(0, size, LANES):
        weight, mean, square = load(state, at), load(state, size + at), load(state, 2 * size + at)
        slope = fma(broadcast(decays, at // LANES) * filled(state, 2 * decay), weight, load(gradient, at))
        mean = fma(filled(state, 1 - BETAS[0]), slope - mean, mean) + moment_grain - moment_grain
        square = fma(
            filled(state, 1 - BETAS[1]), fma(slope, slope, filled(state, _EPSILON**2)) - square, square
        )
        store(state, at, fma(filled(state, -rate), mean / sqrt(square), weight) + weight_grain - weight_grain)
        store(state, size + at, mean)
        store(state, 2 * size + at, square)


_INPUTS = f"Tuple((f4[:, ::1], f8[:, ::1], {CODING}))"


@kernel(f"(f4[::1], {SHAPE}, f4[::1], {_INPUTS}, f4[:, ::1], i8[::1], f8[::1], i8, f8, b1, i8, f8, i8)")
def train(
    saved: np.ndarray,
    shape: Shape,
    decayed: np.ndarray,
    source: tuple[np.ndarray, np.ndarray, PaddedCoding],
    wanted: np.ndarray,
    rows: np.ndarray,
    rates: np.ndarray,
    batch: int,
    decay: float,
    tempered: bool,
    relevance: int,
    dropout: float,
    seed: int,
) -> float:
    """Take a step for each of `rates`, on batches of `rows`. Gives the mean loss of the last tenth.

    `saved` is the weights and Adam's two moments, and is updated. A line of `wanted` is a row's weight and
    then its targets. `decay` is that of the mean loss; if `tempered`, it falls with the loss, as the noise
    that it guards against does. `rows` is left shuffled. `source` is the coded inputs, the uncoded ones and
    their coding. If the first are empty, each row is coded as it is drawn.
    """
    (table, activation, head), (inputs, uncoded, coding) = shape, source
    width = len(coding[0])
    drawn, gathered = np.empty(LANES, np.int64), scratch(width, uncoded)
    size, outputs, last = len(saved) // 3, table[-1, UNITS], len(table) - 2
    state, gradient = scratch(3 * size // LANES, inputs), scratch(size // LANES, inputs)
    values, slopes = scratch(table[-1, VALUES] // LANES, inputs), scratch(table[-1, VALUES] // LANES, inputs)
    predictions, targets = scratch(outputs, inputs), scratch(outputs + 1, inputs)
    turned, norms = scratch(_turned_at(table, last + 1) // LANES, inputs), np.empty(table[0, UNITS])
    widest = 0
    for layer in range(1, last + 1):
        widest = max(widest, table[layer, PADDED])
    masks, decays = np.empty(_MASKS + widest, np.float32), np.empty(len(decayed), np.float32)
    spare, random = scratch(2 * LANES, inputs), np.empty(1, np.uint64)
    random[0] = seed
    for i in range(len(saved)):
        state[i] = saved[i]
    for i in range(len(decays)):
        decays[i] = decayed[i]
    for i in range(len(masks)):
        masks[i] = (_below(random, 1 << 20) >= dropout * (1 << 20)) / (1 - dropout)
    set_constants(values, table)
    for vectors in gradient, predictions, targets, turned:
        clear(vectors)

    place, recent, measured = 0, 0.0, -(-len(rates) // 10)
    for step in range(len(rates)):
        _turn(table, state, turned, spare)
        loss = 0.0
        for first in range(0, batch, LANES):
            count = min(LANES, batch - first)
            store(targets, 0, filled(targets, 0.0))
            for lane in range(count):
                other = np.uintp(place + _below(random, len(rows) - place))  # one step of Fisher and Yates
                row = rows[other]
                rows[other], rows[np.uintp(place)] = rows[np.uintp(place)], row
                place = place + 1 if place + 1 < len(rows) else 0
                drawn[lane] = row
                for k in range(outputs + 1):
                    targets[np.uintp(k * LANES + lane)] = wanted[np.uintp(row), k]
            _take_rows(values, drawn, count, inputs, uncoded, coding, gathered)
            store(targets, 0, load(targets, 0) * filled(targets, 1 / batch))
            for layer in range(1, last + 1):
                weigh(state, table, layer, values, count)
                _activate(table, layer, activation, values, slopes, count, masks, random)
            weigh_outputs(state, table, values, count, predictions)
            loss += head_loss(targets, 0, head, outputs, predictions)
            head_deltas(targets, 0, head, outputs, predictions)
            _propagate_back(table, state, turned, values, slopes, predictions, count, gradient, first == 0)
        for k in range(outputs):  # units that only pad the layer must stay unconnected
            for unit in range(table[last, UNITS], table[last, PADDED]):
                gradient[table[-1, WEIGHTS] + k * table[last, PADDED] + unit] = 0
        if relevance:
            _reweigh(table, state, relevance, norms, decays)
        _adam(state, size, gradient, decays, decay * min(1.0, loss) if tempered else decay, rates[step])
        if step >= len(rates) - measured:
            recent += loss
    for i in range(len(saved)):
        saved[i] = state[i]
    return recent / measured
