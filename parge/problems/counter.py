"""The count of evaluations, their budget, the learning curve and the best point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

_CURVE_SPACING = 1.25  # points are this factor apart, so a curve stays short however long the run
_MILESTONE_SPACING = 2.4  # wider, since each costs a point's memory and a pass over the rows


class BudgetSpent(BaseException):
    """Ends a stage that asks for more evaluations than it has left. No `except Exception` may catch it."""


@dataclass
class EvaluationCounter:
    evaluations: int = 0
    best: float = math.inf
    points: list[tuple[float, float]] = field(default_factory=list)
    best_point: np.ndarray | None = None  # None if the best loss was not that of a single point
    milestones: dict[int, np.ndarray] = field(default_factory=dict)  # the best point, by evaluations so far
    failed: int = 0
    failure: str = ""  # the first one's cause
    leaders: np.ndarray | None = None  # under noise: the lowest values, each followed by its point
    worst: float = -math.inf  # under noise: the highest finite value
    budget: float = math.inf

    @property
    def allowance(self) -> float:
        return self.budget - self.evaluations

    def require(self, evaluations: int) -> None:
        if self.evaluations + evaluations > self.budget:
            raise BudgetSpent

    def refuse_total_failure(self, unrecorded: int = 0) -> None:
        if 0 < self.failed == self.evaluations + unrecorded:
            lines = self.failure.strip()
            raise RuntimeError(f"all of the first {self.failed:,} evaluations failed. The first:\n{lines}")

    def add(self, evaluations: int, loss: float, point: np.ndarray | None = None) -> None:
        """`loss` is the best of them, and that of `point`."""
        self.evaluations += evaluations
        if loss < self.best:
            self.best, self.best_point = loss, None if point is None else np.array(point, np.float64)
        if not self.points or self.evaluations >= _CURVE_SPACING * self.points[-1][0]:
            self.points.append((self.evaluations, self.best))
            due = self.evaluations >= _MILESTONE_SPACING * max(self.milestones, default=0)
            if due and self.best_point is not None:
                self.milestones[self.evaluations] = self.best_point

    def extend(self, islands: list["EvaluationCounter"]) -> None:
        """Append a stage whose islands worked side by side."""
        curves = [[*island.points, (island.evaluations, island.best)] for island in islands]
        before = self.evaluations
        for index in range(max(map(len, curves))):
            points = [curve[min(index, len(curve) - 1)] for curve in curves]
            self.evaluations = before + int(sum(count for count, _ in points))
            self.best = min(self.best, *(loss for _, loss in points))
            if math.isfinite(self.best) and (not self.points or self.evaluations > self.points[-1][0]):
                self.points.append((self.evaluations, self.best))


def lowest(counters: Sequence[EvaluationCounter]) -> EvaluationCounter:
    return min(counters, key=lambda counter: counter.best)
