"""Advancing a run. Where and when this pauses never changes what it computes."""

import contextlib
import copy
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from parge.methods.plan import StagePlan
from parge.methods.stage import Context, joined
from parge.problems.counter import BudgetSpent, EvaluationCounter, lowest
from parge.problems.journal import FINISH, Lane, lane_of
from parge.problems.reference import ESTIMATOR
from parge.study.fingerprint import SEPARATOR, fingerprint
from parge.study.loaded_study import LoadedStudy
from parge.study.migration import migrate
from parge.study.results import ARRAYS, RunResult
from parge.study.run import Island, Run, State
from parge.study.stepping import Stepper, step_through
from parge.study.threads import on_threads

_WORTH_JOURNALING = 2e-4  # seconds for a loss, from which its record costs little beside a gradient


class Interrupted(BaseException):
    """A stop ends a step that cannot be waited for. No trainer's `except Exception` may catch it."""


class PauseRule:
    """When to pause. This one never does."""

    one_stage = False  # whether to pause after each stage

    def pause(self, ahead: float = 0.0) -> bool:
        """Asked before every step. `ahead` is a rough time for a step that cannot be divided."""
        return False

    def interruptible(self, allowed: bool) -> None:
        """Whether the evaluator may now raise Interrupted."""


def advance(
    run: Run, loaded: LoadedStudy, rule: PauseRule, islands: Iterable[int] | None = None
) -> RunResult | None:
    """Advance `run` in place, and give its result if it finishes.

    With `islands`, advance only those, and no further than their next migration.
    """
    loaded.warm_up(run.key)
    run.platforms.add(fingerprint())
    began, helped = time.thread_time(), loaded.evaluator.helped_seconds
    plans = loaded.method(run.key.method, run.key.case).plans
    try:
        if not step_through(run, plans, _Computing(run, loaded, rule), islands, rule.one_stage):
            return None
        setup = loaded.study.methods[run.key.method].setup
        if setup.model != ESTIMATOR and (
            run.counter.best == math.inf or not np.isfinite(run.given["weights"]).all()
        ):
            raise ArithmeticError(
                "no evaluation gave a finite value"
                if loaded.study.cases[run.key.case].is_objective
                else "training found no network with a finite loss; "
                "with scale = false, the data may be too large"
            )
        scores = loaded.cases[run.key.case].score(run.key.fold, setup, run.given)
    except Interrupted:
        return None
    finally:
        run.seconds += time.thread_time() - began + loaded.evaluator.helped_seconds - helped
    arrays = {name: values for name, values in run.given.items() if name in ARRAYS}
    arrays |= scores.arrays | {"curve": np.array(run.counter.points)}
    if "error_curve" in arrays:
        earlier = arrays["error_curve"][arrays["error_curve"][:, 0] < run.counter.evaluations]
        arrays["error_curve"] = np.concatenate([earlier, [[run.counter.evaluations, scores.train_error]]])
    if len(run.spent) == len(plans):  # format 1 did not count them
        arrays["stage_evaluations"] = np.array(run.spent)
    platform = SEPARATOR.join(sorted(run.platforms))
    return RunResult(run.key, scores, run.counter.evaluations, run.seconds, platform, arrays)


class _Computing(Stepper):
    def __init__(self, run: Run, loaded: LoadedStudy, rule: PauseRule) -> None:
        self._loaded, self._rule, self._ended = loaded, rule, threading.Event()
        self._method, self._problem = loaded.method(run.key.method, run.key.case), loaded.problem(run.key)
        problem, bound = self._problem, self._method.bound
        reach: np.ndarray = np.full((2, problem.variables), [[-bound], [bound]], problem.dtype)
        self._box = reach if problem.bounds is None else problem.bounds

    def _context(self, run: Run, plan: StagePlan, island: int, purpose: str) -> Context:
        problem, seed = self._problem, self._loaded.stream(run.key, island, plan.name, purpose)
        problem.adopt(run.given)
        problem.counter, problem.lane, problem.phase = EvaluationCounter(budget=plan.budget), None, seed
        slow = plan.stage.indivisible and problem.size.loss_seconds > _WORTH_JOURNALING
        if problem.always_journaled or plan.stage.replays or slow:
            lane = lane_of(run.stage, FINISH if purpose == "finish" else island)
            problem.lane = Lane(run.journal, lane, seed, strict=plan.stage.replays)
        return Context(problem, {"box": self._box} | run.given, np.random.default_rng(seed), island)

    @contextlib.contextmanager
    def _interruptible(self, allowed: bool) -> Iterator[None]:
        self._rule.interruptible(allowed)
        evaluator = self._loaded.evaluator
        began, helped = time.thread_time(), evaluator.helped_seconds
        try:
            yield
        except Interrupted:  # the work will count when it is repeated, or recalled from the journal
            evaluator.helped_seconds = helped - (time.thread_time() - began)
            raise
        finally:
            self._rule.interruptible(False)

    def arrive(self, run: Run, plan: StagePlan, indices: Iterable[int]) -> bool:
        evaluator, indices = self._loaded.evaluator, list(indices)
        if not plan.stage.independent or evaluator.threads == 1:
            return super().arrive(run, plan, indices)

        def work(index: int) -> bool:
            own = copy.copy(self)
            own._problem = copy.copy(self._problem)  # which holds the island's counter
            own.advance_island(run, plan, index)
            return not run.can_advance(index, plan)

        evaluator.helped_seconds += on_threads(work, indices, evaluator.threads, self._ended)
        return not any(run.can_advance(index, plan) for index in indices)

    def advance_island(self, run: Run, plan: StagePlan, index: int) -> None:
        stage, rule, at = plan.stage, self._rule, self._context(run, plan, index, "steps")
        journaled = at.problem.lane is not None
        if (island := run.islands.get(index)) is None:
            if rule.pause(stage.seconds(at.problem.size) if stage.indivisible else 0.0):
                return
            island = Island({}, {}, at.problem.counter)
            with self._interruptible(stage.indivisible or journaled):
                _take_step(island, lambda: stage.start(at))
            if not run.stage:
                island.counter.refuse_total_failure()
            island.random, run.islands[index] = dict(at.rng.bit_generator.state), island
        island.state = _arrays(island.state)  # as a migration may have left it
        at.rng.bit_generator.state, at.problem.counter = island.random, island.counter
        island.counter.budget = plan.budget
        run.torn = True  # if it is interrupted
        with self._interruptible(journaled):
            while not _done(island, plan) and run.can_advance(index, plan) and not rule.pause():
                if self._ended.is_set():
                    break
                at.generation = island.generation
                if at.generation >= stage.steps:
                    # Its steps cost less than it said. A schedule stays at its end.
                    stage = stage.lasting(at.generation + 1)
                _take_step(island, partial(stage.step, island.state, at))
                island.generation += not stage.midway(island.state)
        run.torn = False
        island.random, island.done = dict(at.rng.bit_generator.state), _done(island, plan)

    def migrate(self, run: Run, plan: StagePlan) -> None:
        migrate(run, self._method)

    def finish_stage(self, run: Run, plan: StagePlan) -> None:
        islands = [run.islands[index] for index in range(plan.islands)]
        at = self._context(run, plan, 0, "finish")
        states, counters = [island.state for island in islands], [island.counter for island in islands]
        at.counters, last, before = counters, at.problem.counter, run.counter.evaluations
        last.budget = sum(plan.budget - counter.evaluations for counter in counters)
        found = at.best_evaluated()
        if not any(island.cut for island in islands):
            with contextlib.suppress(BudgetSpent), self._interruptible(at.problem.lane is not None):
                found = plan.stage.finish(states, at)
        if "weights" in found:
            run.given.pop("champions", None)  # they belonged to the weights that these replace
        run.given |= _arrays(found) | at.problem.remembered(run.given, [*counters, last])
        if self._method.settings.get("keep_populations") and plan.stage.keeps_population and all(states):
            final = joined([{name: state[name] for name in ("members", "fitness")} for state in states])
            run.given |= {"population": final["members"], "population_fitness": final["fitness"]}
        self._note_errors(run, counters)
        run.counter.extend(counters)
        if last.evaluations:
            run.counter.extend([last])
        run.spent.append(run.counter.evaluations - before)

    def _note_errors(self, run: Run, counters: list[EvaluationCounter]) -> None:
        """Follow the stage's best island, as if the others had kept pace with it."""
        known, points = run.given.get("errors", np.empty((0, 2))), {}
        last = known[-1, 0] if len(known) else 0
        for evaluations, point in sorted(lowest(counters).milestones.items()):
            so_far = run.counter.evaluations + sum(
                min(evaluations, counter.evaluations) for counter in counters
            )
            if so_far >= 1.2 * last:  # a short stage after a long one would show as a single spot
                last, points[so_far] = so_far, point
        if points and (errors := self._problem.errors(np.array(list(points.values())))) is not None:
            run.given["errors"] = np.concatenate([known, np.array([list(points), errors]).T])


def _take_step(island: Island, step: Callable[[], State]) -> None:
    before = island.counter.evaluations
    try:
        island.state = _arrays(step())
    except BudgetSpent:
        island.cut = True
    island.last_cost = island.counter.evaluations - before


def _arrays(state: State) -> State:
    """A state as it would come back from a checkpoint, so that the next step cannot tell if there was one.

    What no checkpoint could hold fails its run now, rather than the whole study later.
    """
    arrays = {name: np.asarray(values, order="C") for name, values in state.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not name.isidentifier():
            raise TypeError(
                f"a stage's state must be arrays of numbers under plain names, which {name!r} is not"
            )
    return arrays


def _done(island: Island, plan: StagePlan) -> bool:
    stage, counter = plan.stage, island.counter
    if island.cut or stage.indivisible or stage.finished(island.state):
        return True
    # The second limit ends a stage whose steps evaluate nothing, and so would never spend its budget.
    if island.generation >= min(plan.most_steps, stage.steps + counter.evaluations):
        return True
    return counter.allowance < stage.needs(island.state, island.last_cost)
