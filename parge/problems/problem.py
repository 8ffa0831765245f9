"""What a stage is given to minimise. It cannot tell whether threads or other ranks helped."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from parge.problems.counter import BudgetSpent, EvaluationCounter
from parge.problems.evaluator import Evaluated, Evaluator, Kernel, Request
from parge.problems.journal import MOST_RECORDS, NUMBER, SECONDS, VALUE, Lane, checksums

BOX_WORK = 0.06  # about what the shortcuts leave of evaluating every sample in full
GRADIENT_WORK = 5.0  # about how many losses a gradient costs


class ProblemSize(NamedTuple):
    """For guesses of time and memory. They guide placement alone, never a result."""

    variables: int
    loss_seconds: float
    inputs: int = 0
    rows: int = 0
    bytes: int = 0  # that the problem itself holds, once on each host that works on its fold
    by_differences: bool = False  # whether a gradient takes a loss for each variable


Record = Callable[[np.ndarray, Evaluated], None]  # takes the rows that were evaluated, and their answer


class Problem(ABC):
    """Lower is better, and NaN comes back as infinity. Every evaluation is counted here."""

    dtype: ClassVar[type] = np.float64  # of the points of a population
    per_row = 1.0  # the factor that makes a loss independent of the amount of data
    rejudges_boxes: ClassVar[bool] = True  # whether judging a box again costs no evaluations
    always_journaled: ClassVar[bool] = False
    bounds: np.ndarray | None = None  # 2 x n, if it has its own
    lane: Lane | None = None  # where it keeps and finds its values
    phase = 0  # differs for each stage and island, so that it can drop what only earlier ones needed

    def __init__(self, size: ProblemSize) -> None:
        self.size, self.variables = size, size.variables
        self.seed = 0
        self.counter, self.evaluator = EvaluationCounter(), Evaluator()

    def for_run(self, seed: int) -> Self:
        """A copy for one run, which shares whatever was costly to prepare."""
        other = copy.copy(self)
        other.seed = seed
        return other

    def adopt(self, found: Mapping[str, np.ndarray]) -> None:  # noqa: B027  (most have nothing to adopt)
        """Take over what earlier stages chose for the problem itself."""

    @abstractmethod
    def kernel(self, request: Request) -> tuple[Kernel, tuple[Any, ...]]:
        """The function that answers any of the request's items, and what it takes after them."""

    def losses(self, points: np.ndarray) -> np.ndarray:
        """One for each row. If the budget cannot pay for all, the first are evaluated and the stage ends."""
        given, counter = np.asarray(points), self.counter
        points = self._checked(given, self.dtype, (len(given), self.variables))
        if short := len(points) > counter.allowance:
            points = points[: max(0, int(counter.allowance))]
        own = self.lane is None or self.always_journaled
        losses = np.empty(0) if not len(points) else self._losses(points) if own else self._journaled(points)
        if len(points):
            best = losses.argmin()
            self._record(len(points), losses[best], given[best])
        if short:
            raise BudgetSpent
        return losses

    @abstractmethod
    def _losses(self, points: np.ndarray) -> np.ndarray: ...

    def _journaled(self, points: np.ndarray) -> np.ndarray:
        lane, first, checks = self.lane, self.counter.evaluations, checksums(points)
        assert lane
        rows, values = np.arange(len(points)), np.empty(len(points))
        if len(known := lane.recall(first, checks)):
            found = known[:, NUMBER].astype(np.intp) - first
            values[found], rows = known[:, VALUE], np.delete(rows, found)
            self.evaluator.helped_seconds += known[:, SECONDS].sum()

        def record(rows: np.ndarray, evaluated: Evaluated) -> None:
            values[rows] = evaluated.values
            lane.record(first + rows, checks[rows], *evaluated)

        if len(rows):
            self._evaluate_rows(points, rows, first, record)
        return values

    def _evaluate_rows(self, points: np.ndarray, rows: np.ndarray, first: int, record: Record) -> None:
        """Those that the journal lacks. The first of `points` is evaluation number `first`."""
        record(rows, Evaluated(*self.evaluator.with_seconds(lambda: self._losses(points[rows]))))

    def _journaled_vector(self, point: np.ndarray, evaluate: Callable[[], np.ndarray]) -> np.ndarray:
        """The next evaluation, which gives several numbers."""
        if (lane := self.lane) is None:
            return evaluate()
        number, checks = self.counter.evaluations, checksums(point[None])
        if len(known := lane.recall(number, checks)):
            self.evaluator.helped_seconds += known[:, SECONDS].sum()
            return known[:, VALUE].copy()
        values, seconds = self.evaluator.with_seconds(evaluate)
        if len(lane.journal) < MOST_RECORDS:
            lane.record_vector(number, checks[0], values, seconds)
        return values

    def _record(self, evaluations: int, loss: float, point: np.ndarray | None = None) -> None:
        self.evaluator.check()
        self.counter.add(evaluations, loss * self.per_row, point)

    @abstractmethod
    def loss_and_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]: ...

    @abstractmethod
    def small_point(self, rng: np.random.Generator) -> np.ndarray:
        """A random start for a local search."""

    @abstractmethod
    def box_fitness(self, boxes: np.ndarray, samples: int, *, again: bool = False) -> np.ndarray:
        """[E_min, E_max] for each box. E_max may be NaN unless a different box has the same E_min.

        With `again`, the boxes have been counted before.
        """

    def box_samples(self, box: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
        """If it `rejudges_boxes`: the points on which `box_fitness` judges a box, and their losses."""
        raise NotImplementedError

    def graph_losses(self, graphs: np.ndarray) -> np.ndarray:
        """On a table: the losses of networks of any shape, as `kernels.graph` describes them."""
        raise NotImplementedError

    def search(self, kernel: Any, point: np.ndarray, *arguments: Any) -> Any:
        """Run a compiled search; see `sequential`. Trials go one by one, so none is made and not counted."""
        most = self.counter.allowance
        return kernel.py_func(lambda *trial: self.losses(variants(*trial)), most, 1, point, *arguments)[1:]

    @property
    def typical_loss(self) -> float:
        """That of a poor point, times `per_row`, for tolerances that need a scale."""
        return 1.0

    def remembered(
        self, found: Mapping[str, np.ndarray], counters: Sequence[EvaluationCounter]
    ) -> dict[str, np.ndarray]:
        """What it adds to a run's findings when a stage's islands have finished."""
        return {}

    def close(self) -> None:  # noqa: B027  (most hold nothing but memory)
        """Any thread may call this."""

    def errors(self, points: np.ndarray) -> np.ndarray | None:
        """A measure that all methods share, whatever their loss, if there is one. Nothing is counted."""
        return None

    @staticmethod
    def _checked(values: np.ndarray, dtype: type, shape: tuple[int, ...]) -> np.ndarray:
        """Kernels do not check bounds, and a user's trainer may pass anything."""
        values = np.ascontiguousarray(values, dtype)
        if values.shape != shape:
            raise ValueError(f"expected an array of shape {shape}, not {values.shape}")
        return values if values.flags.writeable else values.copy()


def variants(point: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Copies of a 1 x n point, each with one of the values in its place."""
    points = point.repeat(len(places), axis=0)
    points[np.arange(len(places)), places] = values
    return points
