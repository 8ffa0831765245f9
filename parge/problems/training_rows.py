"""A run's training rows, prepared and laid out for the kernels."""

from typing import NamedTuple

import numpy as np

from parge.data.dataset import may_train
from parge.data.splits import constrained_folds
from parge.network.architecture import Network
from parge.network.kernels.forward import pack


class InnerFold(NamedTuple):
    """One side of one fold of the training rows, which follows their groups and order."""

    seed: int
    folds: int
    fold: int
    held_out: bool


class TrainingRows:
    def __init__(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        network: Network,
        row_weights: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        order: np.ndarray | None = None,
    ) -> None:
        """`inputs` are prepared; `targets` are class numbers or prepared values."""
        self.inputs, self.targets, self.network = inputs, targets, network
        self.groups, self.order = groups, order
        # With a mean of 1, weights leave the strength of the decay as it was.
        self.row_weights = np.ones(len(targets)) if row_weights is None else row_weights / row_weights.mean()
        self._packed: dict[type, np.ndarray] = {}
        self._subsets: dict[InnerFold, TrainingRows] = {}

    def __len__(self) -> int:
        return len(self.targets)

    def packed(self, dtype: type) -> np.ndarray:
        if dtype not in self._packed:
            with np.errstate(over="ignore"):
                self._packed[dtype] = pack(
                    self.inputs, self.network.head.wanted(self.targets), dtype, self.row_weights
                )
        return self._packed[dtype]

    def brier_score(self, weights: np.ndarray) -> float:
        """Summed over the rows."""
        head, outputs = self.network.head, self.network.forward(weights, self.inputs)
        squares = np.square(head.probabilities(outputs) - head.wanted(self.targets))
        return float((squares * self.row_weights[:, None]).sum())

    def subset(self, inner: InnerFold | None) -> "TrainingRows":
        if inner is None:
            return self
        if inner not in self._subsets:
            # Keeps the two sides of one fold, so that memory does not grow with the folds.
            self._subsets = {key: rows for key, rows in self._subsets.items() if key[:3] == inner[:3]}
            chosen = self.sides(inner)[inner.held_out]
            self._subsets[inner] = TrainingRows(
                self.inputs[chosen], self.targets[chosen], self.network, self.row_weights[chosen]
            )
        return self._subsets[inner]

    def sides(self, inner: InnerFold) -> tuple[np.ndarray, np.ndarray]:
        """Marks the rows that train, and those that are held out."""
        rng, classes = np.random.default_rng(inner.seed), bool(self.network.head.classes)
        # Rows of one time cannot be ordered, nor those of one group parted.
        for order in self.order, None:
            if order is not None or self.groups is not None:
                folds = constrained_folds(self.targets, classes, self.groups, order, inner.folds, rng)
                if folds.min() < folds.max():
                    held_out = folds == inner.fold % folds.max() + 1
                    return may_train(held_out, self.groups, order), held_out
        shuffled = rng.permutation(len(self))
        held_out = np.zeros(len(self), bool)
        held_out[shuffled[np.argsort(self.targets[shuffled], kind="stable")][inner.fold :: inner.folds]] = (
            True
        )
        return ~held_out, held_out
