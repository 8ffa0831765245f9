"""Minimising a function that may be slow, noisy or fragile."""

import math
import reprlib
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import psutil

from parge.network.architecture import Network
from parge.problems.counter import EvaluationCounter, lowest
from parge.problems.evaluator import Evaluated, Kernel, Request
from parge.problems.journal import Journal, Lane
from parge.problems.objectives.definition import BLOCK, Objective
from parge.problems.objectives.isolation import CallLost, IsolatedFunction, end_children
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
        self.objective, self.network, self._function = objective, network, function
        self.bounds = None if objective.bounds is None else np.array(objective.bounds)
        self.lane = Lane(Journal(), 0, 0)
        self._isolated = IsolatedFunction(self._call, objective.timeout) if objective.timeout else None
        self._pace = np.array(math.inf)  # seconds for an evaluation, lately; copies share it
        self._calling = np.array(False)  # shared too
        self._earlier_children = psutil.Process().children()

    def close(self) -> None:
        if self._isolated:
            self._isolated.close()
        elif self._calling:  # its program would run on, beside that of a resume
            end_children(spared=self._earlier_children)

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
        seed, pace = self.lane.seed, float(self._pace)
        if self.objective.vectorized:  # the journal has all of a block, or none
            size = BLOCK
        else:
            size = max(
                1, min(int(_PIECE_SECONDS / pace), -(-len(rows) // self.evaluator.width(pace * len(rows))))
            )
        pieces = (rows[start : start + size] for start in range(0, len(rows), size))
        requests = [
            Request("values", points[piece], (first + piece, seed), pace * len(piece)) for piece in pieces
        ]

        def answered(request: Request, evaluated: Evaluated) -> None:
            each, before = evaluated.seconds / len(request.items), float(self._pace)
            self._pace[()] = each + 1e-9 if before == math.inf else max(each, 0.8 * before)
            record(request.arguments[0] - first, evaluated)

        self.evaluator.hand_out(self, requests, answered)

    def kernel(self, request: Request) -> tuple[Kernel, tuple[Any, ...]]:
        return self._values, request.arguments

    def _values(self, points: np.ndarray, numbers: np.ndarray, seed: int) -> Evaluated:
        began, calls = time.perf_counter(), 1 if self.objective.vectorized else len(points)
        if self._isolated is None:
            self._calling[()] = True
            values, failure = self._call(points, numbers, seed)
            self._calling[()] = False
        else:
            answers = [
                self._isolated_call(*piece, seed)
                for piece in zip(np.split(points, calls), np.split(numbers, calls), strict=True)
            ]
            values = np.concatenate([values for values, _ in answers])
            failure = next((failure for _, failure in answers if failure), "")
        return Evaluated(values, time.perf_counter() - began, failure)

    def _isolated_call(self, points: np.ndarray, numbers: np.ndarray, seed: int) -> tuple[np.ndarray, str]:
        assert self._isolated
        try:
            return self._isolated(points, numbers, seed)
        except CallLost as lost:
            return np.full(len(points), math.nan), f"{self.objective.function}: {lost}"

    def _call(self, points: np.ndarray, numbers: np.ndarray, seed: int) -> tuple[np.ndarray, str]:
        """The values, with NaN for a failure, and what the first failure was."""
        function, noisy, whole = self._function, self.objective.noisy, self.objective.vectorized
        values = np.full(len(points), math.nan)
        failures: dict[int, str] = {}
        usable = np.isfinite(points).all(axis=1)
        points = points.copy()  # the function may write to them
        for row in [0] * bool(usable.all()) if whole else np.flatnonzero(usable).tolist():
            argument = points if whole else points[row] if self.network is None else self._policy(points[row])
            try:
                noise = {"rng": np.random.default_rng([seed, numbers[row]])} if noisy else {}
                if whole:
                    values[:] = np.asarray(function(argument, **noise), float).reshape(len(points))
                else:
                    value = function(argument, **noise)
                    values[row] = value if isinstance(value, float) else _number(value)
            except (Exception, SystemExit):
                failures = failures or {row: traceback.format_exc()}
        if not (failed := np.isnan(values)).any():
            return values, ""
        first = int(failed.argmax())
        cause = (
            f"{self.objective.function} returned NaN"
            if usable[first]
            else "the method proposed a point with NaN"
        )
        return values, failures.get(first, cause)

    def _policy(self, weights: np.ndarray) -> Callable[[Any], np.ndarray]:
        network = self.network
        assert network

        def outputs(inputs: Any) -> np.ndarray:
            """Rows give rows, and one row alone gives its outputs alone."""
            inputs = np.asarray(inputs, np.float64)
            if inputs.ndim == 1 and len(inputs) == network.inputs:
                return network.forward(weights, inputs[None])[0]
            return network.forward(weights, inputs.reshape(-1, 1) if network.inputs == 1 else inputs)

        return outputs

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
        if "first_failure" not in found and (
            failure := next((one.failure for one in counters if one.failure), "")
        ):
            kept["first_failure"] = np.frombuffer(failure.encode(errors="backslashreplace"), np.uint8)
        return kept | {
            "failed": np.array(found.get("failed", 0) + sum(counter.failed for counter in counters))
        }


def _number(value: Any) -> float:
    if value is None or np.size(value) != 1:
        raise TypeError(f"the function must return one number, not {reprlib.repr(value)}")
    return float(np.asarray(value).item())


def _leading(new: np.ndarray, old: np.ndarray | None) -> np.ndarray:
    """Rows of a value and its point. In a tie the newer leads, as the search has learnt since."""
    rows = new if old is None else np.concatenate([new, old])
    return rows[np.argsort(rows[:, 0], kind="stable")[:LEADERS]]
