"""From a data set's columns to a network's inputs and targets, fitted on training rows alone."""

from dataclasses import dataclass

import numpy as np

from parge.data.dataset import Schema

_OUTPUT_MARGIN = 0.25  # of the targets' range: a clipped model may still predict somewhat past it
_FARTHEST_INPUT = 1e100  # keeps sums of products finite


@dataclass(frozen=True, eq=False)
class Preparation:
    """Plain arrays, so that a model file can hold them. The first six have an entry for each input."""

    column: np.ndarray  # the feature that the input is made from
    category: np.ndarray  # the category that it indicates, or -1 for a number
    fill: np.ndarray  # the median, for missing numbers
    limits: np.ndarray  # 2 x inputs; values are clipped to these
    centre: np.ndarray
    spread: np.ndarray  # infinite for a constant input, whose weights were never trained
    classes: np.ndarray  # the schema's classes that occur in the training rows
    target: np.ndarray  # centre, spread, lowest and highest prediction

    @classmethod
    def fitted(
        cls, schema: Schema, features: np.ndarray, targets: np.ndarray, *, scale: bool, clip: bool
    ) -> "Preparation":
        pairs = [
            (index, category)
            for index, column in enumerate(schema.columns)
            for category in ([-1] if column.categories is None else _present(features[:, index]))
        ]
        column, category = np.array(pairs, np.int64).reshape(-1, 2).T
        fill = np.zeros(len(column))
        for position in np.flatnonzero(category < 0):
            fill[position] = _median(features[:, column[position]])
        inputs = _coded(features, column, category, fill)
        seen = np.stack([inputs.min(axis=0), inputs.max(axis=0)])
        centre, spread = _moments(inputs, seen) if scale else (np.zeros(len(column)), np.ones(len(column)))
        limits = seen if clip else np.full(seen.shape, np.inf) * [[-1], [1]]

        classes, target = np.empty(0, np.int64), np.array([0, 1, -np.inf, np.inf])
        if schema.task == "classification":
            classes = _present(targets)
        else:
            low, high = targets.min(), targets.max()
            if scale:
                target[:2] = np.concatenate(_moments(targets[:, None].copy(), np.array([[low], [high]])))
            if clip:
                target[2:] = low - _OUTPUT_MARGIN * (high - low), high + _OUTPUT_MARGIN * (high - low)
        return cls(column, category, fill, limits, centre, spread, classes, target)

    def inputs(self, features: np.ndarray) -> np.ndarray:
        inputs = _coded(features, self.column, self.category, self.fill)
        np.clip(inputs, *self.limits, out=inputs)
        with np.errstate(over="ignore"):
            inputs -= self.centre
            inputs /= self.spread
        return np.clip(inputs, -_FARTHEST_INPUT, _FARTHEST_INPUT, out=inputs)

    def targets(self, targets: np.ndarray) -> np.ndarray:
        """Training targets as class numbers from 0, or standardised."""
        if len(self.classes):
            return np.searchsorted(self.classes, targets).astype(np.float64)
        return (targets - self.target[0]) / self.target[1]

    def in_target_units(self, outputs: np.ndarray) -> np.ndarray:
        centre, spread, low, high = self.target
        return np.clip(centre + outputs * (spread if np.isfinite(spread) else 0), low, high)


def _present(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(codes[~np.isnan(codes)].astype(np.int64)))


def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0
    middle = [(len(known) - 1) // 2, len(known) // 2]
    known.partition(middle)
    return known[middle[0]] / 2 + known[middle[1]] / 2


def _coded(features: np.ndarray, column: np.ndarray, category: np.ndarray, fill: np.ndarray) -> np.ndarray:
    """A missing or unseen category sets none of its column's indicators."""
    inputs = np.ascontiguousarray(features.take(column, axis=1))
    if (category >= 0).any():
        np.copyto(inputs, inputs == category, where=category >= 0)
    np.copyto(inputs, fill, where=np.isnan(inputs))
    return inputs


def _moments(values: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations. `values` is overwritten, since it may fill much of the memory."""
    constant = seen[0] == seen[1]
    # Squares of very large or very small numbers would overflow or vanish.
    size = np.where(constant, 1, np.abs(seen).max(axis=0))
    values /= size
    mean = values.mean(axis=0)
    values -= mean
    deviation = np.sqrt(np.square(values, out=values).mean(axis=0)) * size
    constant |= deviation == 0
    return np.where(constant, seen[0], mean * size), np.where(constant, np.inf, deviation)
