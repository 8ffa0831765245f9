"""E_min and E_max of many boxes, doing a fraction of the work and changing no bit.

A box is 2 x n: its lower bounds, then its upper. Two shortcuts apply to a batch. A hidden unit whose
intervals several boxes share is activated once for them all. A sample is abandoned once its partial sum is
above its box's best, since no block can lower it. Nothing is kept that grows with the rows.
"""

import numpy as np

from parge.network.architecture import Sizes
from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.distinct import Distinct
from parge.network.kernels.forward import SIZES, activate, block_loss, scratch, squared_norm

E_MIN, E_MAX, BEST_SAMPLE = range(3)


@inlined
def between(low: float, high: float, uniform: float) -> float:
    """Rounding could otherwise land past `high`."""
    return min(low + uniform * (high - low), high)


@kernel("(real[:, ::1], real[:, ::1])")
def sampled(box: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """The networks that rows of uniform numbers stand for in a box."""
    networks = np.empty_like(uniforms)
    for s in range(len(uniforms)):
        for i in range(box.shape[1]):
            networks[s, i] = between(box[0, i], box[1, i], uniforms[s, i])
    return networks


def box_extremes(
    samples: np.ndarray,
    rows: np.ndarray,
    sizes: Sizes,
    decay: float,
    boxes: np.ndarray,
    uniforms: np.ndarray,
    order: np.ndarray,
    abandon: bool,
    to_beat: np.ndarray | None = None,
) -> np.ndarray:
    """1 x boxes x (E_min, E_max, best sample), over some of the samples. With `abandon`, E_max is NaN.

    Work is shared out by samples, since parted boxes could not share their units. `order` is that in
    which to try them. Every share begins with its first, the likeliest winner, to have a low loss to beat,
    unless `to_beat` has that sample's losses already.
    """
    first = order[0]
    if len(samples) < len(order) or to_beat is not None:
        chosen = np.zeros(len(order), bool)
        chosen[samples], chosen[first] = True, to_beat is None
        order = order[chosen[order]]
    result = np.empty((len(boxes), 3))
    result[:] = np.inf, np.nan if abandon else 0.0, first
    if to_beat is not None:
        result[:, E_MIN] = to_beat
    intervals = _unit_intervals(boxes, sizes)
    distinct = Distinct(*intervals.shape)
    units = distinct.number(intervals)
    intervals = distinct.rows[: distinct.count]
    _extremes(boxes, units, intervals, rows, sizes, decay, uniforms, order, abandon, result)
    return result[None]


def first_losses(
    boxes: np.ndarray, rows: np.ndarray, sizes: Sizes, decay: float, uniforms: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """The first sample's loss in each box. This work is shared out by boxes."""
    return box_extremes(order[:1], rows, sizes, decay, boxes, uniforms, order, True)[0, :, E_MIN]


def combined(shares: np.ndarray) -> np.ndarray:
    """The extremes over all samples, from those over each share of them."""
    if len(shares) == 1:
        return shares[0]
    extremes = shares[shares[:, :, E_MIN].argmin(axis=0), np.arange(shares.shape[1])]
    extremes[:, E_MAX] = shares[:, :, E_MAX].max(axis=0)
    return extremes


@kernel(f"(f4[:, :, ::1], {SIZES})")
def _unit_intervals(boxes: np.ndarray, sizes: Sizes) -> np.ndarray:
    """For each unit of each box: its bounds, and its place, which picks its uniform numbers."""
    inputs, hidden, outputs, _ = sizes
    stride = outputs + inputs + 1
    intervals = np.empty((len(boxes) * hidden, 2 * stride + 1), np.float32)
    for box in range(len(boxes)):
        for h in range(hidden):
            for side in range(2):
                for i in range(stride):
                    source, target = np.uintp(h * stride + i), np.uintp(side * stride + i)
                    intervals[box * hidden + h, target] = boxes[box, side, source]
            intervals[box * hidden + h, -1] = h
    return intervals


@inlined
def _units_of(
    boxes: np.ndarray, count: int, units: np.ndarray, hidden: int, used: np.ndarray, out: np.ndarray
) -> int:
    """List in `out` the distinct units of the first `count` of `boxes`."""
    for unit in range(len(used)):
        used[unit] = 0
    for position in range(count):
        for h in range(hidden):
            used[np.uintp(units[np.uintp(boxes[position] * hidden + h)])] = 1
    found = 0
    for unit in range(len(used)):
        out[np.uintp(found)] = unit
        found += used[unit]
    return found


_BOXES = "f4[:, :, ::1], i8[::1], f4[:, ::1]"  # with their units, and the intervals of those


@kernel(f"({_BOXES}, f4[:, :, ::1], {SIZES}, f8, f4[:, ::1], i8[::1], b1, f8[:, ::1])")
def _extremes(
    boxes: np.ndarray,
    units: np.ndarray,
    intervals: np.ndarray,
    rows: np.ndarray,
    sizes: Sizes,
    decay: float,
    uniforms: np.ndarray,
    order: np.ndarray,
    abandon: bool,
    result: np.ndarray,
) -> None:
    inputs, hidden, outputs, _ = sizes
    stride, count, distinct = outputs + inputs + 1, len(boxes), len(intervals)
    table, biases = np.empty(distinct * stride, np.float32), np.empty(count * outputs, np.float32)
    activations, predictions = scratch(distinct, rows), scratch(outputs, rows)
    penalties, partial = np.zeros(distinct), np.empty(count)
    running, needed = np.empty(count, np.int64), np.empty(distinct + 1, np.int64)
    used = np.empty(distinct, np.uint8)

    for sample in order:
        for unit in range(distinct):
            start = np.int64(intervals[unit, -1]) * stride
            for i in range(stride):
                low, high = intervals[unit, i], intervals[unit, np.uintp(stride + i)]
                table[np.uintp(unit * stride + i)] = between(low, high, uniforms[sample, np.uintp(start + i)])
            if decay:
                penalties[unit] = decay * squared_norm(table, unit, stride)
            needed[unit] = unit
        for box in range(count):
            for k in range(boxes.shape[2] - hidden * stride):
                i = hidden * stride + k
                biases[box * outputs + k] = between(boxes[box, 0, i], boxes[box, 1, i], uniforms[sample, i])
            running[box], partial[box] = box, 0.0
            if decay:
                for h in range(hidden):
                    partial[box] += penalties[units[box * hidden + h]]

        alive, listed_for, active = count, count, distinct
        for block in range(len(rows)):
            if alive < listed_for:
                listed_for, active = alive, _units_of(running, alive, units, hidden, used, needed)
            activate(rows, block, sizes, table, needed, active, activations)
            kept = 0
            for position in range(alive):
                box = running[position]
                at = np.uintp(box)
                partial[at] += block_loss(
                    rows, block, sizes, table, biases, units, box, activations, predictions
                )
                running[np.uintp(kept)] = box
                kept += (not abandon) | (partial[at] <= result[at, E_MIN])
            alive = kept
            if not alive:
                break

        for box in running[:alive]:
            loss = np.inf if np.isnan(partial[box]) else partial[box]
            if loss < result[box, E_MIN]:
                result[box, E_MIN], result[box, BEST_SAMPLE] = loss, sample
            if loss > result[box, E_MAX]:
                result[box, E_MAX] = loss
