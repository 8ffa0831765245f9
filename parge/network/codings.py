"""Ways to present prepared inputs to a network, all made from the inputs' quantiles."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

PIECES = 24  # between an input's knots
STANDARD, RANKS = 0, 1  # any other coding is that many ramps, besides the input itself
MOST_RAMPS = 256  # over all inputs: a wide table gets fewer for each

_NARROW = 64  # inputs, up to which a row is coded about as fast as it is copied
_NARROW_BYTES, _WIDE_BYTES = 1 << 27, 1 << 29
_FARTHEST = 1e4  # deviations; beyond that, float32 could overflow in a deep network
_RAMP_SCALE = 3.0
_NARROWEST = 1e-9  # closer knots count as one
_SCORES = np.array([NormalDist().inv_cdf((knot + 0.5) / (PIECES + 1)) for knot in range(PIECES + 1)])


class Coding(NamedTuple):
    """Coded input j is `offset[j]` plus, over the pieces p, `slope[p, j] (clip(x) - low[p, j])`.

    Here x is input `source[j]`, clipped to lie between `low[p, j]` and `high[p, j]`.
    """

    source: np.ndarray
    offset: np.ndarray
    low: np.ndarray
    high: np.ndarray
    slope: np.ndarray


def room_for_coded(inputs: int, plain_bytes: int) -> int:
    """The bytes of coded training rows to keep. Beyond that, each row is coded as it is drawn."""
    return _WIDE_BYTES if inputs > _NARROW else max(0, _NARROW_BYTES - plain_bytes)


def knots_of(inputs: np.ndarray) -> np.ndarray:
    """Inputs x evenly spaced quantiles, from the lowest value to the highest."""
    places = np.rint(np.linspace(0, len(inputs) - 1, PIECES + 1)).astype(np.intp)
    knots = [np.sort(column)[places] for column in inputs.T]
    return np.reshape(knots, (-1, PIECES + 1)).clip(-_FARTHEST, _FARTHEST)


def coding_of(knots: np.ndarray, kind: int) -> Coding:
    gaps = np.diff(knots)
    rises = gaps > _NARROWEST
    graded, ranges = rises.sum(axis=1) > 1, knots[:, -1] - knots[:, 0]
    # An indicator spans 2, or that of a rare category would tower over the other inputs.
    slope = np.divide(2, ranges, out=np.ones(len(knots)), where=rises.sum(axis=1) == 1)
    reach = np.full((1, len(knots)), _FARTHEST)
    plain = Coding(np.arange(len(knots)), -_FARTHEST * slope, -reach, reach, slope[None])
    if kind == STANDARD or not graded.any():
        return plain
    if kind == RANKS:
        return _ranks(plain, knots, rises, graded)
    count = min(kind, MOST_RAMPS // int(graded.sum()))
    return plain if count < 2 else _with_ramps(plain, knots, graded, count)


def _ranks(plain: Coding, knots: np.ndarray, rises: np.ndarray, graded: np.ndarray) -> Coding:
    """The normal score of the rank, interpolated between knots. Equal knots share their mean score."""
    level = np.column_stack([np.zeros(len(knots), int), rises.cumsum(axis=1)])
    equal = level[:, :, None] == level[:, None, :]
    scores = (equal * _SCORES).sum(axis=2) / equal.sum(axis=2)
    slope = np.divide(np.diff(scores), np.diff(knots), out=np.zeros(rises.shape), where=rises)
    low, high, slope = (
        np.array(part.T, order="C") for part in (knots[:, :-1], knots[:, 1:], slope * graded[:, None])
    )
    for part, unchanged in (low, plain.low), (high, plain.high), (slope, plain.slope):
        part[0, ~graded] = unchanged[0, ~graded]
    return Coding(plain.source, np.where(graded, scores[:, 0], plain.offset), low, high, slope)


def _with_ramps(plain: Coding, knots: np.ndarray, graded: np.ndarray, count: int) -> Coding:
    """Each ramp rises between neighbouring quantiles, and is centred."""
    ends = knots[:, np.rint(np.linspace(0, PIECES, count + 1)).astype(np.intp)]
    source, place = np.nonzero((np.diff(ends) > _NARROWEST) & graded[:, None])
    low, high = ends[source, place], ends[source, place + 1]
    slope = _RAMP_SCALE / np.sqrt(count) / (high - low)
    offset = -slope * (knots[source].T.clip(low, high) - low).mean(axis=0)
    ramps = source, offset, low[None], high[None], slope[None]
    return Coding(*(np.concatenate(parts, axis=-1) for parts in zip(plain, ramps, strict=True)))
