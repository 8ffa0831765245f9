"""Minimising a function that may be slow, noisy or fragile."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from parge.network.architecture import Network
from parge.problems.counter import EvaluationCounter, lowest
from parge.problems.evaluator import Evaluated, Kernel, Request
from parge.problems.journal import Journal, Lane
from parge.problems.objectives.caller import Caller
from parge.problems.objectives.definition import BLOCK, Objective
from parge.problems.problem import Problem, ProblemSize, Record

LEADERS = 12  # of a noisy function, the points that are kept to be evaluated again
_PIECE_SECONDS = 0.01  # of quicker evaluations go together, which saves messages and loses little in a stop
_MOST_FAILURES_AT_FIRST = 200
_STEP = math.sqrt(np.finfo(np.float64).eps)  # of finite differences, relative to the variable's size


class ObjectiveProblem(Problem):
    rejudges_boxes = False
    always_journaled = True

    def __init__(
        self, objective: Objective, function: Callable[..., Any], network: Network | None, size: ProblemSize
    ) -> None:
        super().__init__(size)
        self.objective, self.network = objective, network
        self.bounds = None if objective.bounds is None else np.array(objective.bounds)
        self.lane = Lane(Journal(), 0, 0)
        self._caller = Caller(objective, function, network)  # copies share it

    def close(self) -> None:
        self._caller.close()

    def losses(self, points: np.ndarray) -> np.ndarray:
        points = self._checked(points, np.float64, (len(points), self.variables))
        if self.bounds is not None:
            points = np.minimum(np.maximum(points, self.bounds[0]), self.bounds[1])
        return super().losses(points)

    def _losses(self, points: np.ndarray) -> np.ndarray:
        counter, values = self.counter, self._journaled(points)
        if (failed := np.isnan(values)).any():
            assert self.lane
            values[failed], counter.failed = math.inf, counter.failed + int(failed.sum())
            counter.failure = counter.failure or self.lane.journal.failures[self.lane.lane][1]
            if counter.failed == counter.evaluations + len(points) >= _MOST_FAILURES_AT_FIRST:
                counter.refuse_total_failure(len(points))
        if self.objective.noisy:
            counter.leaders = _leading(np.column_stack([values, points])[::-1], counter.leaders)
            counter.worst = float(values.max(where=values < math.inf, initial=counter.worst))
        return values

    def _evaluate_rows(self, points: np.ndarray, rows: np.ndarray, first: int, record: Record) -> None:
        assert self.lane
        seed, pace = self.lane.seed, self._caller.pace
        if self.objective.vectorized:  # the journal has all of a block, or none
            size = BLOCK
        else:
            even_share = math.ceil(len(rows) / self.evaluator.width(pace * len(rows)))
            size = max(1, min(int(_PIECE_SECONDS / pace), even_share))
        pieces = (rows[start : start + size] for start in range(0, len(rows), size))
        requests = [
            Request("values", points[piece], (first + piece, seed), pace * len(piece)) for piece in pieces
        ]

        def answered(request: Request, evaluated: Evaluated) -> None:
            self._caller.observe(evaluated.seconds / len(request.items))
            record(request.arguments[0] - first, evaluated)

        self.evaluator.hand_out(self, requests, answered)

    def kernel(self, request: Request) -> tuple[Kernel, tuple[Any, ...]]:
        return self._caller.values, request.arguments

    def loss_and_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """By forward differences, in one batch. A step that would leave the bounds goes the other way."""
        low, high = (-math.inf, math.inf) if self.bounds is None else self.bounds
        point = self._checked(point, np.float64, (self.variables,)).clip(low, high)
        steps = _STEP * np.maximum(np.abs(point), 1 if self.bounds is None else high - low)
        probes = np.where(point + steps <= high, point + steps, np.maximum(point - steps, low))
        moving = np.flatnonzero(probes != point)
        points = np.tile(point, (len(moving) + 1, 1))
        points[1 + np.arange(len(moving)), moving] = probes[moving]
        losses, gradient = self.losses(points), np.zeros(len(point))
        with np.errstate(invalid="ignore", over="ignore"):
            gradient[moving] = (losses[1:] - losses[0]) / (probes - point)[moving]
        return float(losses[0]), np.nan_to_num(gradient, posinf=0, neginf=0)

    @property
    def typical_loss(self) -> float:
        return 0.0  # nothing is known of its scale, so no gain is too small

    def small_point(self, rng: np.random.Generator) -> np.ndarray:
        if self.network is not None:
            return self.network.small_weights(rng)
        assert self.bounds is not None
        return rng.uniform(*self.bounds)

    def box_fitness(self, boxes: np.ndarray, samples: int, *, again: bool = False) -> np.ndarray:
        uniforms = np.random.default_rng(self.seed).random((samples, self.variables))
        low, high = boxes[:, 0, None], boxes[:, 1, None]
        losses = self.losses(np.minimum(low + uniforms * (high - low), high).reshape(-1, self.variables))
        losses = losses.reshape(len(boxes), samples)
        return np.column_stack([losses.min(axis=1), losses.max(axis=1)])

    def remembered(
        self, found: Mapping[str, np.ndarray], counters: Sequence[EvaluationCounter]
    ) -> dict[str, np.ndarray]:
        """The run's best point, whichever stage evaluated it, and the tally of its failures."""
        best = lowest(counters)
        kept: dict[str, np.ndarray] = {}
        if best.best_point is not None and best.best < found.get("best_value", math.inf):
            kept |= {"best_point": best.best_point, "best_value": np.array(best.best)}
        for counter in counters:
            if counter.leaders is not None:
                kept["leaders"] = _leading(counter.leaders, kept.get("leaders", found.get("leaders")))
                kept["worst"] = np.maximum(counter.worst, kept.get("worst", found.get("worst", -math.inf)))
        failure = next((counter.failure for counter in counters if counter.failure), "")
        if failure and "first_failure" not in found:
            kept["first_failure"] = np.frombuffer(failure.encode(errors="backslashreplace"), np.uint8)
        kept["failed"] = np.array(found.get("failed", 0) + sum(counter.failed for counter in counters))
        return kept


def _leading(new: np.ndarray, old: np.ndarray | None) -> np.ndarray:
    """Rows of a value and its point. In a tie the newer leads, as the search has learnt since."""
    rows = new if old is None else np.concatenate([new, old])
    return rows[np.argsort(rows[:, 0], kind="stable")[:LEADERS]]
