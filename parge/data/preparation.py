"""From a data set's columns to a network's inputs and targets, fitted on training rows alone."""

from dataclasses import dataclass

import numpy as np

from parge.data.dataset import Matrix, Schema
from parge.data.outliers import tame_range

NUMBER, IS_MISSING = -1, -2  # in place of a category

_OUTPUT_MARGIN = 0.25  # of the targets' range: a clipped model may still predict somewhat past it
FARTHEST_INPUT = 1e100  # keeps sums of products finite
_BLOCK_CELLS = 1 << 20  # that are copied at once


@dataclass(frozen=True, eq=False)
class Preparation:
    """Plain arrays, so that a model file can hold them. The first six have an entry for each input."""

    column: np.ndarray  # the feature that the input is made from
    category: np.ndarray  # the category that it indicates, or NUMBER, or IS_MISSING
    fill: np.ndarray  # the median, for missing numbers
    limits: np.ndarray  # 2 x inputs; values are clipped to these
    centre: np.ndarray
    spread: np.ndarray  # infinite for a constant input, whose weights were never trained
    classes: np.ndarray  # the schema's classes that occur in the training rows
    target: np.ndarray  # centre, spread, lowest and highest prediction
    seen: np.ndarray | None = None  # 2 x inputs: the range of the training rows, if it is known

    @classmethod
    def fitted(
        cls,
        schema: Schema,
        features: np.ndarray,
        targets: np.ndarray,
        rows: np.ndarray | None = None,
        *,
        scale: bool,
        clip: bool,
        clip_margin: float = 0.0,
        clip_outliers: bool = False,
        mark_missing: bool = False,
    ) -> "Preparation":
        """On these `rows` of the features and targets, or on all."""
        rows = np.arange(len(targets)) if rows is None else rows
        pairs = [
            (index, category)
            for index, column in enumerate(schema.columns)
            for category in ([NUMBER] if column.categories is None else _present(features[rows, index]))
        ]
        if mark_missing:
            gaps = numbers_with_gaps(schema, features)
            pairs += [(index, IS_MISSING) for index in gaps if np.isnan(features[rows, index]).any()]
        column, category = np.array(pairs, np.int64).reshape(-1, 2).T
        fill, centre, spread = np.zeros(len(column)), np.zeros(len(column)), np.ones(len(column))
        limits, seen = np.full((2, len(column)), np.inf) * [[-1], [1]], np.empty((2, len(column)))
        # No input is left alone in a block, since `_mean` would then add its rows in another order.
        blocks = max(1, len(column) // max(2, _BLOCK_CELLS // max(1, len(rows))))
        for block in np.array_split(np.arange(len(column)), blocks):
            cells = np.empty((len(rows), len(block)), order="F")
            for position, values in zip(block, cells.T, strict=True):
                values[:] = features[:, column[position]][rows]
                if category[position] == NUMBER:
                    fill[position] = _median(values)
                    if clip_outliers and scale:
                        limits[:, position] = tame_range(values)
            inputs = _coded(cells, category[block], fill[block])
            if np.isfinite(limits[:, block]).any():
                np.clip(inputs, *limits[:, block], out=inputs)
            seen[:, block] = inputs.min(axis=0), inputs.max(axis=0)
            if scale:
                centre[block], spread[block] = _moments(inputs, seen[:, block])
        if clip:
            with np.errstate(over="ignore"):
                margin = (clip_margin * seen[1] - clip_margin * seen[0]) * [[-1], [1]]
                limits = np.where(np.isfinite(limits), limits, seen + np.nan_to_num(margin))

        targets, classes, target = targets[rows], np.empty(0, np.int64), np.array([0, 1, -np.inf, np.inf])
        if schema.task == "classification":
            classes = _present(targets)
        else:
            low, high = targets.min(), targets.max()
            if scale:
                target[:2] = np.concatenate(_moments(targets[:, None].copy(), np.array([[low], [high]])))
            if clip:
                target[2:] = low - _OUTPUT_MARGIN * (high - low), high + _OUTPUT_MARGIN * (high - low)
        return cls(column, category, fill, limits, centre, spread, classes, target, seen)

    def inputs(self, features: Matrix) -> np.ndarray:
        inputs = _coded(np.ascontiguousarray(features[:].take(self.column, axis=1)), self.category, self.fill)
        np.clip(inputs, *self.limits, out=inputs)
        with np.errstate(over="ignore"):
            inputs -= self.centre
            inputs /= self.spread
        return np.clip(inputs, -FARTHEST_INPUT, FARTHEST_INPUT, out=inputs)

    def beyond_training(self, features: np.ndarray) -> np.ndarray:
        """Marks the numbers that lie outside the range of the training rows."""
        numeric = self.category == NUMBER
        low, high = np.full((2, features.shape[1]), np.nan)
        ranges = self.limits if self.seen is None else self.seen
        low[self.column[numeric]], high[self.column[numeric]] = ranges[:, numeric]
        return (features < low) | (features > high)

    def targets(self, targets: np.ndarray) -> np.ndarray:
        """Training targets as class numbers from 0, or standardised."""
        if len(self.classes):
            return np.searchsorted(self.classes, targets).astype(np.float64)
        return (targets - self.target[0]) / self.target[1]

    def in_target_units(self, outputs: np.ndarray) -> np.ndarray:
        centre, spread, low, high = self.target
        return np.clip(centre + outputs * (spread if np.isfinite(spread) else 0), low, high)


def numbers_with_gaps(schema: Schema, features: np.ndarray) -> list[int]:
    """A missing category needs no mark of its own, since it alone sets no indicator."""
    gaps = np.flatnonzero(np.isnan(features.min(axis=0, initial=0))).tolist()
    return [index for index in gaps if schema.columns[index].categories is None]


def _present(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(codes[~np.isnan(codes)].astype(np.int64)))


def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0
    middle = [(len(known) - 1) // 2, len(known) // 2]
    known.partition(middle)
    return known[middle[0]] / 2 + known[middle[1]] / 2


def _coded(inputs: np.ndarray, category: np.ndarray, fill: np.ndarray) -> np.ndarray:
    """In place, from each input's cells. A missing or unseen category sets no indicator."""
    if (category >= 0).any():
        np.copyto(inputs, inputs == category, where=category >= 0)
    if (marks := category == IS_MISSING).any():
        inputs[:, marks] = np.isnan(inputs[:, marks])
    np.copyto(inputs, fill, where=np.isnan(inputs))
    return inputs


def _moments(values: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations. `values` is overwritten, since it may fill much of the memory."""
    constant = seen[0] == seen[1]
    # Squares of very large or very small numbers would overflow or vanish.
    size = np.where(constant, 1, np.abs(seen).max(axis=0))
    values /= size
    mean = _mean(values)
    values -= mean
    deviation = np.sqrt(_mean(np.square(values, out=values))) * size
    constant |= deviation == 0
    return np.where(constant, seen[0], mean * size), np.where(constant, np.inf, deviation)


def _mean(values: np.ndarray) -> np.ndarray:
    """Of each column, added row by row."""
    return np.ascontiguousarray(values).mean(axis=0)
