"""A run's training rows, prepared and laid out for the kernels."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from parge.data.dataset import Matrix, Selection, may_train
from parge.data.host_memory import joined_once
from parge.data.splits import constrained_folds
from parge.network.architecture import Network
from parge.network.kernels.forward import pack

_PIECE_CELLS = 1 << 18
_WORTH_DROPPING = 1 << 25  # bytes of a copy that a later stage or run may have to make again


class InnerFold(NamedTuple):
    """One side of one fold of the training rows, which follows their groups and order."""

    seed: int
    folds: int
    fold: int
    held_out: bool


class _Copies:
    """Rows in the layouts that kernels take. A new one displaces the large ones of earlier phases."""

    def __init__(self) -> None:
        self.held: dict[tuple[InnerFold | None, type], np.ndarray] = {}
        self._in_use: set[tuple[InnerFold | None, type]] = set()
        self._phase = 0

    def begin(self, phase: int) -> None:
        if phase != self._phase:
            self._phase, self._in_use = phase, set()

    def get(self, inner: InnerFold | None, dtype: type, make: Callable[[type], np.ndarray]) -> np.ndarray:
        self._in_use.add(key := (inner, dtype))
        if key not in self.held:
            self.held = {
                other: rows
                for other, rows in self.held.items()
                if other in self._in_use or (other[0] is None and rows.nbytes < _WORTH_DROPPING)
            }
            self.held[key] = make(dtype)
        return self.held[key]


class TrainingRows:
    def __init__(
        self,
        inputs: Matrix,
        targets: np.ndarray,
        network: Network,
        row_weights: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        order: np.ndarray | None = None,
        name: tuple = (),
    ) -> None:
        """`inputs` are prepared; `targets` are class numbers or prepared values.

        Under a `name`, the ranks of a host share the copies that they make.
        """
        self._inputs, self.targets, self.network = inputs, targets, network
        self.groups, self.order, self._name = groups, order, name
        self._weighted = row_weights is not None
        # With a mean of 1, weights leave the strength of the decay as it was.
        self.row_weights = (
            np.broadcast_to(1.0, len(targets)) if row_weights is None else row_weights / row_weights.mean()
        )
        self.copies = _Copies()
        self._inner: InnerFold | None = None
        self._subsets: dict[InnerFold, TrainingRows] = {}

    def __len__(self) -> int:
        return len(self.targets)

    def _named(self, part: object) -> tuple:
        return self._name and (*self._name, part)

    def _pieces(self) -> Iterator[np.ndarray]:
        step = max(1, _PIECE_CELLS // (self.network.inputs + self.network.hidden))
        return (self._inputs[first : first + step] for first in range(0, len(self), step))

    @cached_property
    def inputs(self) -> np.ndarray:
        if isinstance(self._inputs, np.ndarray):
            return self._inputs
        return joined_once(self._named("inputs"), (len(self), self.network.inputs), np.float64, self._pieces)

    def packed(self, dtype: type) -> np.ndarray:
        return self.copies.get(self._inner, dtype, self._pack)

    def _pack(self, dtype: type) -> np.ndarray:
        wanted = Selection(self.targets, np.arange(len(self)), self.network.head.wanted)
        with np.errstate(over="ignore"):
            return pack(self._inputs, wanted, dtype, self.row_weights, self._named(dtype))

    def packed_for_one_pass(self) -> Iterator[np.ndarray]:
        """In float32, and in parts if that saves making a second large copy."""
        double = self.copies.held.get((self._inner, np.float64))
        if double is None or double.nbytes < _WORTH_DROPPING:
            yield self.packed(np.float32)
            return
        for part in np.array_split(double, min(len(double), 8 * double.nbytes // _WORTH_DROPPING)):
            with np.errstate(over="ignore"):
                single = part.astype(np.float32)
            yield single

    def brier_score(self, weights: np.ndarray) -> float:
        """Summed over the rows."""
        head = self.network.head
        outputs = np.concatenate([self.network.forward(weights, piece) for piece in self._pieces()])
        squares = np.square(head.probabilities(outputs) - head.wanted(self.targets))
        return float((squares * self.row_weights[:, None]).sum())

    def subset(self, inner: InnerFold | None) -> "TrainingRows":
        if inner is None:
            return self
        if inner not in self._subsets:
            # Keeps the two sides of one fold, so that memory does not grow with the folds.
            self._subsets = {key: rows for key, rows in self._subsets.items() if key[:3] == inner[:3]}
            chosen = np.flatnonzero(self.sides(inner)[inner.held_out])
            inputs = Selection(self._inputs, chosen)
            weights = self.row_weights[chosen] if self._weighted else None
            rows = TrainingRows(inputs, self.targets[chosen], self.network, weights, name=self._named(inner))
            rows.copies, rows._inner, self._subsets[inner] = self.copies, inner, rows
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
        by_target = shuffled[np.argsort(self.targets[shuffled], kind="stable")]
        held_out[by_target[inner.fold :: inner.folds]] = True
        return ~held_out, held_out
