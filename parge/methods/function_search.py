"""An optimiser that is one plain function. It has no state of its own, so it resumes from the journal."""

import contextlib
import dataclasses
import inspect
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from parge.methods.settings.fields import setting
from parge.methods.stage import Context, Stage, State
from parge.problems.counter import BudgetSpent
from parge.problems.problem import ProblemSize

_ANY_WIDTH = 4096  # nothing says how many points it asks for at once
_LONE_POINTS = 20  # a search in batches may still begin with a few single points


class PlainProblem:
    """What the function is given."""

    def __init__(self, at: Context) -> None:
        self._problem, self._box = at.problem, at.box
        self.bounds = at.box.astype(np.float64)
        self.max_evaluations = int(at.allowance)
        self._lone_points: float = 0  # while other ranks waited; infinite after any rows

    def __call__(self, points: Any) -> Any:
        """A vector gives a number, and rows give an array."""
        points = np.asarray(points, np.float64)
        if points.ndim > 2 or points.shape[-1:] != self._box.shape[1:]:
            raise ValueError(
                f"expected {self._box.shape[1]} numbers, or rows of them, not the shape {points.shape}"
            )
        self._warn_of_idle_ranks(len(np.atleast_2d(points)))
        losses = self._problem.losses(
            np.minimum(np.maximum(np.atleast_2d(points), self._box[0]), self._box[1])
        )
        return losses if points.ndim > 1 else float(losses[0])

    def _warn_of_idle_ranks(self, rows: int) -> None:
        if rows > 1:
            self._lone_points = math.inf
        elif self._problem.evaluator.width(math.inf) > 1:
            self._lone_points += 1
            if self._lone_points == _LONE_POINTS:
                warnings.warn(
                    "this optimiser asks for one point at a time, so a run keeps one rank busy and the rest "
                    "idle. Pass it rows of points, raise `seeds`, or use fewer ranks",
                    stacklevel=3,
                )


@dataclass(frozen=True)
class FunctionSearch(Stage):
    evaluations: int = setting(10_000, 1, 10**15)

    function: ClassVar[Callable[..., object]]
    length = "evaluations"
    indivisible = True
    replays = True
    compiled = False

    def start(self, at: Context) -> State:
        counter = at.problem.counter
        counter.budget = min(counter.budget, self.evaluations)
        own = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}
        with contextlib.suppress(BudgetSpent):
            type(self).function(PlainProblem(at), at.rng, **own)
        if not counter.evaluations:
            raise RuntimeError("the optimiser returned without evaluating anything")
        return {"weights": at.first_weights()}  # in case no point had a finite loss

    def width(self, size: ProblemSize) -> int:
        return _ANY_WIDTH

    def batch_seconds(self, size: ProblemSize) -> float:
        return 100 * size.loss_seconds  # a guess at its population


@cache
def stage_for(function: Callable[..., object]) -> type[Stage]:
    """Further parameters whose defaults are numbers, text or booleans become its settings."""
    signature = inspect.signature(function)
    try:
        signature.bind(None, None)
    except TypeError as error:
        raise TypeError(f"an optimiser must take (problem, rng): {error}") from error
    further = list(signature.parameters.values())[2:]
    settings = [
        (one.name, type(one.default), one.default)
        for one in further
        if type(one.default) in (int, float, bool, str)
    ]
    namespace = {"function": staticmethod(function)}
    return dataclasses.make_dataclass(
        "Search", settings, bases=(FunctionSearch,), namespace=namespace, frozen=True
    )
