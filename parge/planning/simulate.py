"""A study on a simulated clock: the real policy hands out tasks, and measured costs say when they end."""

import heapq
import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parge.methods.plan import StagePlan
from parge.parallel.execute import runs_left
from parge.parallel.forecast import Forecast
from parge.parallel.master import Limits
from parge.parallel.messages import MASTER
from parge.parallel.policy import (
    ROUND_TRIP,
    SHORTEST_SHARE,
    Assignment,
    Divisibility,
    Pair,
    Policy,
    computing_ranks,
)
from parge.problems.counter import EvaluationCounter
from parge.study.run import Island, Run
from parge.study.stepping import Stepper, step_through
from parge.study.study import RunKey

_LATENCY = 0.002  # seconds until a report is seen: half the master's longest pause between polls
_SHARE_LATENCY = 2e-4  # ranks that hand out evaluations poll much faster
_MOST_SLICES = 100_000  # beyond this, slices in the middle of a study are played several at a time
_ROUNDING = 1e-9


class StageCost(NamedTuple):
    """Of one island."""

    seconds: float
    evaluating: float = 0.0  # the part of those that other ranks could share
    requests: float = 1.0  # how many batches that part comes in


class RunCost(NamedTuple):
    preparing: float  # a fold, on each rank that turns to it
    stages: tuple[StageCost, ...]
    evaluation: float = 0.0  # of an objective


class Overheads(NamedTuple):
    """In seconds."""

    start: float = 0.0
    task: float = 0.0  # of the master's time, to send a task and take in its report
    state: float = 0.0  # to pack and unpack one island
    checkpoint: float = 0.0  # with no run in it
    open_run: float = 0.0  # for each unfinished run in a checkpoint
    finished_run: float = 0.0  # to save one in a part
    gathering: float = 0.0  # for each run, at the end
    sorting: float = 0.0  # more for each report whose runs must be put in their place


class Simulated(NamedTuple):
    ranks: int
    computing: float  # seconds that the runs take, one after another
    wall: float

    @property
    def efficiency(self) -> float:
        return self.computing / (self.ranks * self.wall)


class _Ending(NamedTuple):
    assignment: Assignment
    started: int
    finished: int
    paused: RunKey | None
    islands_sent: int


def simulate(forecast: Forecast, costs: dict[Pair, RunCost], overheads: Overheads, ranks: int) -> Simulated:
    """Every rank has a core of its own, and every run of a data set and method takes equally long."""
    return _Simulation(forecast, costs, overheads, ranks).play()


class _Simulation:
    def __init__(
        self, forecast: Forecast, costs: dict[Pair, RunCost], overheads: Overheads, ranks: int
    ) -> None:
        self._forecast, self._costs, self._overheads, self._ranks = forecast, costs, overheads, ranks
        self._whole = {
            pair: sum(
                plan.islands * stage.seconds
                for plan, stage in zip(forecast.methods[pair].plans, cost.stages, strict=True)
            )
            for pair, cost in costs.items()
        }
        study = forecast.study
        for (case, _), cost in costs.items():  # a launch learns this from its first evaluations
            forecast.observe_evaluations(case, 1, cost.evaluation)
        self._computing = sum(
            len(study.folds_of(study.cases[pair[0]])) * (costs[pair].preparing + len(study.seeds) * seconds)
            for pair, seconds in self._whole.items()
        )
        groups, _ = runs_left(study, np.empty((0, len(RunKey._fields)), int), [])
        self._policy = Policy(
            computing_ranks(ranks), groups, forecast.seconds, self._divisibility, Limits.checkpoint_every
        )
        self._runs: dict[RunKey, Run] = {}
        self._prepared: dict[int, tuple[int, int]] = {}  # the data set and fold that each rank holds
        self._now = overheads.start  # the master's clock: it does one thing at a time
        self._borrowed = 0.0  # seconds that the master has taken from the core of rank 0

    def play(self) -> Simulated:
        overheads, order, unsaved, gathering = self._overheads, itertools.count(), 0, 0.0
        endings: list[tuple[float, int, _Ending]] = []
        next_save = self._now + Limits.checkpoint_every
        while self._policy.waiting or self._policy.busy:
            for assignment in self._policy.assign():
                seconds, ending = self._perform(assignment)
                self._occupy_master(overheads.task + ending.islands_sent * overheads.state)
                if assignment.rank == MASTER:
                    seconds, self._borrowed = seconds + self._borrowed, 0.0
                else:
                    seconds += _LATENCY + ending.islands_sent * overheads.state
                heapq.heappush(endings, (self._now + seconds, next(order), ending))
            arrival, _, ending = heapq.heappop(endings)
            self._now = max(self._now, arrival)
            self._receive(ending)
            if ending.finished:
                unsaved += ending.finished
                gathering += ending.finished * overheads.gathering + overheads.sorting
            if self._now >= next_save or not (self._policy.waiting or endings):
                saving = len(self._runs) * overheads.open_run + unsaved * overheads.finished_run
                self._occupy_master(overheads.checkpoint + saving)
                next_save, unsaved = self._now + Limits.checkpoint_every, 0
        return Simulated(self._ranks, self._computing, self._now + gathering)

    def _occupy_master(self, seconds: float) -> None:
        self._now += seconds
        if self._ranks > 1:  # alone, its worker is waiting for it anyway
            self._borrowed += seconds

    def _receive(self, ending: _Ending) -> None:
        assignment = ending.assignment
        last_piece = self._policy.release(assignment, ending.started)
        if ending.finished:
            self._forecast.observe(
                assignment.pair, ending.finished, ending.finished * self._whole[assignment.pair]
            )
        if last_piece and ending.paused:
            run = self._runs[ending.paused]
            run.migrations += run.migration_is_due(self._forecast.methods[run.key[:2]].plans[run.stage])
            self._policy.offer(ending.paused)

    def _divisibility(self, key: RunKey) -> Divisibility:
        return self._forecast.divisibility(self._runs.get(key) or Run(key))

    def _perform(self, assignment: Assignment) -> tuple[float, _Ending]:
        """How long a task takes, and what comes of it."""
        group, key, cost = assignment.new_runs, assignment.key, self._costs[assignment.pair]
        started, elapsed, folds = 1, 0.0, 1
        if group:  # all but the last run that starts will end within the slice
            whole = self._whole[assignment.pair]
            each = max(whole + cost.preparing / len(self._forecast.study.seeds), _ROUNDING)
            started = min(len(group.cells), int(assignment.seconds / each) + 1)
            key, elapsed = group.key(started - 1), (started - 1) * whole
            folds += abs(key.fold - group.key(0).fold)
        assert key
        folds -= self._prepared.get(assignment.rank) == (key.case, key.fold)
        self._prepared[assignment.rank] = key.case, key.fold
        run, plans = self._runs.setdefault(key, Run(key)), self._forecast.methods[key[:2]].plans
        islands_sent = 0 if group else len(assignment.islands or range(plans[run.stage].islands))
        limit = assignment.limit
        if self._policy.waiting > self._ranks:  # a paused run would go straight on
            limit = max(limit, self._computing / _MOST_SLICES)
        size = self._forecast.size(assignment.pair)
        seconds = [
            _handed_out(stage, len(assignment.helpers), plan.stage.width(size))
            if self._forecast.study.cases[key.case].is_objective
            else _helped(stage, len(assignment.helpers), self._overheads)
            for stage, plan in zip(cost.stages, plans, strict=True)
        ]
        clock = _Clock(seconds, elapsed, limit)
        if finished := step_through(run, plans, clock, assignment.islands, assignment.one_stage):
            del self._runs[key]
        ending = _Ending(assignment, started, started - 1 + finished, None if finished else key, islands_sent)
        return clock.elapsed + folds * cost.preparing, ending


@dataclass
class _Clock(Stepper):
    """A stepper that only passes time. An island's state is how much of its stage it has done."""

    seconds: list[float]  # for an island of each stage
    elapsed: float
    limit: float

    def advance_island(self, run: Run, plan: StagePlan, index: int) -> None:
        if index not in run.islands:
            run.islands[index] = Island({"done": np.zeros(())}, {}, EvaluationCounter())
        island = run.islands[index]
        steps = max(1, min(plan.stage.steps, plan.budget // plan.stage.step_evaluations))
        goal = min(steps, plan.migrate_every * (run.migrations + 1) or steps)
        done, seconds = island.state["done"], max(self.seconds[run.stage], _ROUNDING)
        needed, room = (goal / steps - float(done)) * seconds, max(0.0, self.limit - self.elapsed)
        if needed <= room + _ROUNDING or (plan.stage.indivisible and not self.elapsed):
            self.elapsed, done[()] = self.elapsed + needed, goal / steps
            island.generation, island.done = int(goal), goal == steps
        elif not plan.stage.indivisible:
            self.elapsed, done[()] = self.elapsed + room, done + room / seconds

    def migrate(self, run: Run, plan: StagePlan) -> None:
        run.migrations += 1

    def finish_stage(self, run: Run, plan: StagePlan) -> None:
        pass


def _helped(cost: StageCost, helpers: int, overheads: Overheads) -> float:
    """An island's seconds. Only evaluations are shared, and every share is a message."""
    shares = min(1 + helpers, int(cost.evaluating / cost.requests / (SHORTEST_SHARE / 2)))
    if shares < 2:
        return cost.seconds
    messages = cost.requests * (shares - 1) * (ROUND_TRIP / shares + overheads.task)
    return cost.seconds - cost.evaluating * (1 - 1 / shares) + messages


def _handed_out(cost: StageCost, helpers: int, width: int) -> float:
    """An island's seconds on an objective. A generation ends with its last round of evaluations."""
    rounds = math.ceil(width / (1 + helpers))
    shared = cost.evaluating * rounds / width + cost.requests * rounds * _SHARE_LATENCY
    return cost.seconds - max(0.0, cost.evaluating - shared)
