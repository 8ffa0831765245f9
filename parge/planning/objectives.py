"""The costs of runs on an objective. Only its evaluations are timed, since a generation may take hours."""

import math
import time

import numpy as np

from parge.errors import InputError
from parge.methods.plan import StagePlan
from parge.parallel.forecast import Forecast
from parge.parallel.policy import Pair
from parge.planning.simulate import RunCost, StageCost
from parge.problems.counter import EvaluationCounter
from parge.problems.objectives.isolation import CallLost, IsolatedFunction
from parge.problems.problem import Problem
from parge.study.loaded_study import LoadedStudy
from parge.study.study import RunKey

_LARGEST_BATCH = 64
_MOST_EVALUATIONS = 2000
_LARGEST_SHARE = 0.1  # of a run's evaluations, so that planning is quicker than running


def objective_costs(
    loaded: LoadedStudy, forecast: Forecast, case: int, seconds: float
) -> dict[Pair, RunCost]:
    """One evaluation is always timed, however long it takes."""
    pairs = [(case, method) for method in range(len(loaded.study.methods))]
    longest = max(sum(map(_evaluations, forecast.methods[pair].plans)) for pair in pairs)
    most = min(_MOST_EVALUATIONS, math.ceil(_LARGEST_SHARE * longest))
    forecast.observe_evaluations(case, *_sample(loaded, case, seconds, most))
    costs = {}
    for pair in pairs:
        stages = []
        for plan, whole in zip(forecast.methods[pair].plans, forecast.stage_seconds(pair), strict=True):
            evaluations, size = _evaluations(plan), forecast.size(pair)
            evaluating = min(whole / plan.islands, evaluations * size.loss_seconds)
            stages.append(StageCost(whole / plan.islands, evaluating, evaluations / plan.stage.width(size)))
        costs[pair] = RunCost(0.0, tuple(stages), size.loss_seconds)
    return costs


def _evaluations(plan: StagePlan) -> float:
    return min(plan.budget, plan.stage.nominal)


def _sample(loaded: LoadedStudy, case: int, allowed: float, most: int) -> tuple[int, float]:
    """The count of evaluations and their seconds. They run in a process that the function may crash."""
    problem, name = loaded.problem(RunKey(case, 0, 1, 1)), loaded.study.cases[case].name
    apart = IsolatedFunction(lambda: _timed(problem, allowed, most), timeout=None)
    try:
        evaluations, seconds, failure = apart()
    except CallLost as lost:
        raise InputError(
            f"a sample of {name} failed: {lost}. With a `timeout`, a crash costs only that evaluation"
        ) from lost
    finally:
        apart.close()
        loaded.forget_problems()
    if failure:
        raise InputError(f"a sample of {name} failed:\n{failure}")
    return evaluations, seconds


def _timed(problem: Problem, allowed: float, most: int) -> tuple[int, float, str]:
    """The last is the first failure, if nothing but failures came."""
    counter, rng = EvaluationCounter(), np.random.default_rng(0)
    problem.counter = counter
    began, spent, batch = time.perf_counter(), 0.0, 1
    try:
        while batch > 0:
            problem.losses(np.array([problem.small_point(rng) for _ in range(batch)]))
            spent, done = time.perf_counter() - began, counter.evaluations
            batch = int(min(2 * batch, _LARGEST_BATCH, most - done, (allowed / spent - 1) * done))
    except RuntimeError as error:
        return 0, 0.0, str(error)
    return counter.evaluations, spent, counter.failure if counter.failed == counter.evaluations else ""
