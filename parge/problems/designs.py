"""The training rows as `auto` sees them: any design can be trained on them, or on an inner fold."""

import math
import threading
from functools import cache
from typing import Self

import numpy as np

from parge.network.codings import coding_of, knots_of, room_for_coded
from parge.network.design import Design
from parge.network.kernels.batches import BETAS, train
from parge.network.kernels.coding import PaddedCoding, coded, padded
from parge.network.kernels.padded import Padding, padding_of
from parge.problems.supervised import SupervisedProblem
from parge.problems.training_rows import InnerFold, TrainingRows

_WARM_UP = 10  # steps
_SCORED_AT_ONCE = 2048
_SCORED_CELLS, _FEWEST_SCORED = 40_000, 2000  # more held-out predictions would only make messages long


class DesignProblem(SupervisedProblem):
    """An evaluation is a pass over as many rows as there are. Fold None trains on them all."""

    def __init__(self, rows: TrainingRows) -> None:
        super().__init__(rows)
        self.knots = knots = knots_of(rows.inputs)
        self.classes = rows.network.head.classes
        with np.errstate(over="ignore"):
            wanted = rows.row_weights[:, None], rows.network.head.wanted(rows.targets)
            self._wanted = np.concatenate(wanted, axis=1, dtype=np.float32)
        self._width_of = cache(lambda kind: len(coding_of(knots, kind).source))
        self._coding_of = cache(lambda kind: padded(coding_of(knots, kind)))
        self._coded: dict[int, np.ndarray] = {}
        self._sides: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        self._lock = threading.Lock()

    def for_run(self, seed: int) -> Self:
        other = super().for_run(seed)
        other._sides = {}
        return other

    def sides(self, fold: int | None, folds: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that train, and those that score."""
        if fold is None or len(self.rows) < 2:
            return np.arange(len(self.rows)), np.arange(0)
        if (fold, folds) not in self._sides:
            # In time order, the latest fold has most to learn from and says most of the future.
            place = fold if self.rows.order is None else folds - 1 - fold
            training, held_out = self.rows.sides(InnerFold(self.seed, folds, place, held_out=True))
            # Groups and order together can leave a small table nothing to train on.
            training, held_out = map(np.flatnonzero, (training if training.any() else ~held_out, held_out))
            most = max(_FEWEST_SCORED, _SCORED_CELLS // (self.classes or 4))
            scored = np.sort(np.random.default_rng(self.seed).permutation(held_out)[:most])
            self._sides[fold, folds] = training, scored
        return self._sides[fold, folds]

    def padding(self, design: Design) -> Padding:
        return padding_of(design.network(self._width_of(design.coding), self.classes))

    def untrained(self, design: Design, rng: np.random.Generator) -> np.ndarray:
        """Padded weights, and then Adam's two moments."""
        padding = self.padding(design)
        return np.pad(padding.spread(padding.network.small_weights(rng)), (0, 2 * padding.size))

    def train(
        self, design: Design, adam: np.ndarray, rows: np.ndarray, steps: range, total: int, seed: int
    ) -> None:
        """Take some of `total` steps, over which the rate warms up and then falls to 0."""
        batch, padding = min(design.batch, len(rows)), self.padding(design)
        passes = self._passes(steps.stop * batch) - self._passes(steps.start * batch)
        self.counter.require(passes)
        step = np.arange(steps.start, steps.stop) + 1.0
        unbiased = np.sqrt(1 - BETAS[1] ** step) / (1 - BETAS[0] ** step)
        rates = design.rate * np.minimum(step / _WARM_UP, 1 - (step - 1) / total) * unbiased
        data = self._source(design), self._wanted, rows.copy()
        restraints = design.decay / len(rows), design.tempered, design.relevance, design.dropout
        loss = train(adam, padding.shape, padding.decayed, *data, rates, batch, *restraints, seed)
        self._record(passes, math.inf if math.isnan(loss) else loss * len(self.rows))

    def residuals(self, design: Design, adam: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rows x outputs, whose squares sum to the weighted squared error of the values or probabilities.

        The training's last pass, which is counted whole, pays for them.
        """
        padding, wanted = self.padding(design), self._wanted[rows]
        coding, parts = self._coding_of(design.coding), []
        for some in np.array_split(rows, 1 + len(rows) // _SCORED_AT_ONCE):
            inputs = coded(self.rows.inputs[some], coding)
            parts.append(padding.predictions(adam[: padding.size], inputs, np.arange(len(some))))
        with np.errstate(all="ignore"):
            return (np.concatenate(parts) - wanted[:, 1:]) * np.sqrt(wanted[:, :1])

    def _passes(self, rows: int) -> int:
        return -(-rows // len(self.rows))

    def _source(self, design: Design) -> tuple[np.ndarray, np.ndarray, PaddedCoding]:
        inputs, coding = self.rows.inputs, self._coding_of(design.coding)
        with self._lock:
            if design.coding not in self._coded:
                kept = sum(other.nbytes for other in self._coded.values())
                room = room_for_coded(inputs.shape[1], inputs.nbytes)
                fits = kept + coded(inputs[:1], coding).nbytes * len(inputs) <= room
                self._coded[design.coding] = coded(inputs if fits else inputs[:0], coding)
        return self._coded[design.coding], inputs, coding
