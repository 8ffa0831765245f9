"""Calling a user's function, so that whatever goes wrong costs that evaluation alone."""

import math
import reprlib
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

from parge.network.architecture import Network
from parge.problems.evaluator import Evaluated
from parge.problems.objectives.definition import Objective
from parge.problems.objectives.isolation import CallLost, IsolatedFunction, end_children


class Caller:
    def __init__(self, objective: Objective, function: Callable[..., Any], network: Network | None) -> None:
        self._objective, self._function, self._network = objective, function, network
        self._isolated = IsolatedFunction(self._call, objective.timeout) if objective.timeout else None
        self._earlier_children = psutil.Process().children()
        self._calling = False
        self.pace = math.inf  # seconds for an evaluation, lately

    def observe(self, seconds: float) -> None:
        self.pace = seconds + 1e-9 if self.pace == math.inf else max(seconds, 0.8 * self.pace)

    def close(self) -> None:
        if self._isolated:
            self._isolated.close()
        elif self._calling:  # its program would run on, beside that of a resume
            end_children(spared=self._earlier_children)

    def values(self, points: np.ndarray, numbers: np.ndarray, seed: int) -> Evaluated:
        """`numbers` are the evaluations' own, which seed their noise."""
        began = time.perf_counter()
        if self._isolated is None:
            self._calling = True
            values, failure = self._call(points, numbers, seed)
            self._calling = False
        else:
            calls = 1 if self._objective.vectorized else len(points)
            pieces = zip(np.split(points, calls), np.split(numbers, calls), strict=True)
            answers = [self._isolated_call(*piece, seed) for piece in pieces]
            values = np.concatenate([values for values, _ in answers])
            failure = next((failure for _, failure in answers if failure), "")
        return Evaluated(values, time.perf_counter() - began, failure)

    def _isolated_call(self, points: np.ndarray, numbers: np.ndarray, seed: int) -> tuple[np.ndarray, str]:
        assert self._isolated
        try:
            return self._isolated(points, numbers, seed)
        except CallLost as lost:
            return np.full(len(points), math.nan), f"{self._objective.function}: {lost}"

    def _call(self, points: np.ndarray, numbers: np.ndarray, seed: int) -> tuple[np.ndarray, str]:
        """The values, with NaN for a failure, and what the first failure was."""
        function, noisy, whole = self._function, self._objective.noisy, self._objective.vectorized
        values = np.full(len(points), math.nan)
        usable = np.isfinite(points).all(axis=1)
        if whole:  # a block is one call
            usable[:] = usable.all()
        rows = np.flatnonzero(usable).tolist()
        points = points.copy()  # the function may write to them
        raised: dict[int, str] = {}  # only the first
        for row in rows[:1] if whole else rows:
            try:
                noise = {"rng": np.random.default_rng([seed, numbers[row]])} if noisy else {}
                if whole:
                    values[:] = np.asarray(function(points, **noise), float).reshape(len(points))
                else:
                    argument = points[row] if self._network is None else _bound(self._network, points[row])
                    value = function(argument, **noise)
                    values[row] = value if isinstance(value, float) else _number(value)
            except (Exception, SystemExit):
                raised = raised or {row: traceback.format_exc()}
        if not (failed := np.isnan(values)).any():
            return values, ""
        if not usable[first := int(failed.argmax())]:
            return values, "the method proposed a point with NaN"
        return values, raised.get(first, f"{self._objective.function} returned NaN")


def _bound(network: Network, weights: np.ndarray) -> Callable[[Any], np.ndarray]:
    def outputs(inputs: Any) -> np.ndarray:
        """Rows give rows, and one row alone gives its outputs alone."""
        inputs = np.asarray(inputs, np.float64)
        if inputs.ndim == 1 and len(inputs) == network.inputs:
            return network.forward(weights, inputs[None])[0]
        return network.forward(weights, inputs.reshape(-1, 1) if network.inputs == 1 else inputs)

    return outputs


def _number(value: Any) -> float:
    if value is None or np.size(value) != 1:
        raise TypeError(f"the function must return one number, not {reprlib.repr(value)}")
    return float(np.asarray(value).item())
