"""Timing a short sample of a study, for the costs that its simulation needs."""

import copy
import dataclasses
import math
import pickle
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from parge.errors import InputError
from parge.methods.plan import StagePlan
from parge.parallel.forecast import Forecast
from parge.parallel.messages import MASTER, Compute, Report
from parge.parallel.mpi.transport import Transport
from parge.parallel.policy import Pair, Policy, RunGroup
from parge.planning.objectives import objective_costs
from parge.planning.simulate import Overheads, RunCost, StageCost
from parge.problems.case import Case
from parge.problems.evaluator import Computable, Evaluator, Request
from parge.problems.problem import Problem
from parge.store.checkpoint import write_checkpoint
from parge.store.definition import Definition
from parge.store.gather import gather
from parge.store.parts import Parts
from parge.study.advance import Interrupted, PauseRule, advance
from parge.study.loaded_study import LoadedStudy
from parge.study.results import ResultBatch, RunResult
from parge.study.run import Run
from parge.study.study import RunKey, Study

SAMPLE_SECONDS = 15.0
_EVEN_PART = 0.25  # of the time is divided evenly among methods, and the rest by their part of the study
_FEWEST_SETS = 4  # that a method's time is divided among, if the study has as many
_MOST_REPEATS = 16
_FEWEST_ROWS = 8000  # with this many, time is in proportion to the rows, so more can be left out
_MOST_ISLANDS = 4  # these stand for any others
_LONGEST_RUN = 4  # times its allowance, by the guess; a longer run is timed on some of the rows
_COPIES = 100  # of a small thing, to time it


def sample(
    study: Study, cases: list[Case], seconds: float = SAMPLE_SECONDS
) -> tuple[dict[Pair, RunCost], Overheads]:
    """Compute for about `seconds` at most. The start-up is taken to be this process's own, so far."""
    forecast, loaded = Forecast(study), _Sampled(study)
    for method in range(len(study.methods)):
        loaded.warm_up(RunKey(0, method, 1, 1))
    start = time.process_time()
    tables = {index: case for index, case in enumerate(cases) if not study.cases[index].is_objective}
    costs: dict[Pair, RunCost] = {}
    for index in sorted(set(range(len(cases))) - tables.keys()):
        loaded.cases[index] = cases[index]
        costs |= objective_costs(loaded, forecast, index, seconds / len(cases))
    weights = [sum(forecast.seconds((index, m)) for index in tables) for m in range(len(study.methods))]
    for method, weight in enumerate(weights if tables else ()):
        share = _EVEN_PART / len(weights) + (1 - _EVEN_PART) * weight / sum(weights)
        costs |= _method_costs(loaded, forecast, tables, method, share * seconds * len(tables) / len(cases))
    return costs, _overheads(loaded, forecast, start)


class _Sampled(LoadedStudy):
    """It keeps what the samples leave behind: the problem in use, and examples of what ranks send."""

    latest: Problem

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.paused: list[Run] = []
        self.results: list[RunResult] = []

    def problem(self, key: RunKey) -> Problem:
        self.latest = super().problem(key)
        return self.latest


def _method_costs(
    loaded: _Sampled, forecast: Forecast, cases: dict[int, Case], method: int, seconds: float
) -> dict[Pair, RunCost]:
    study, end = loaded.study, time.thread_time() + seconds
    indices = list(cases)
    plans = forecast.methods[indices[0], method].plans
    loaded.method(method, indices[0]).plans = [
        dataclasses.replace(plan, islands=1 if plan.stage.indivisible else min(plan.islands, _MOST_ISLANDS))
        for plan in plans
    ]
    guesses = np.array([forecast.stage_seconds((index, method)) for index in indices])
    guesses /= [plan.islands for plan in plans]
    # One whole run of an indivisible stage says more than the beginnings of several.
    indivisible = plans[guesses.sum(axis=0).argmax()].stage.indivisible
    allowed = seconds / (1 if indivisible else min(len(cases), _FEWEST_SETS))
    measured: dict[int, list[np.ndarray]] = {}
    order = np.argsort(guesses.sum(axis=1))[_spread(len(cases))].tolist()
    for turn in range(len(order) * min(_MOST_REPEATS, study.folds * len(study.seeds))):
        repeat, place = divmod(turn, len(order))
        if turn and time.thread_time() + allowed / 2 > end:
            break
        row, (seed, fold) = order[place], divmod(repeat, study.folds)
        key = RunKey(indices[row], method, fold + 1, int(study.seeds.numbers()[seed]))
        measured.setdefault(row, []).append(_time_run(loaded, key, cases[key.case], guesses[row], allowed))
    # A first run also pays for whatever Python loads on first use.
    means = {index: np.mean(runs[len(runs) > 2 :], axis=0) for index, runs in measured.items()}
    cells = np.array([facts.training_rows * facts.inputs for facts in study.cases], float)[indices]
    table = _carried_over(means, np.column_stack([cells, guesses]))
    return {
        (index, method): RunCost(preparing[0], tuple(StageCost(*stage) for stage in stages))
        for index, (preparing, *stages) in zip(indices, table.tolist(), strict=True)
    }


def _spread(count: int) -> list[int]:
    """Positions in an order whose every beginning covers the range evenly."""
    golden = (math.sqrt(5) - 1) / 2
    steps = (int(count * ((0.5 + step * golden) % 1)) for step in range(3 * count))
    return list(dict.fromkeys([*steps, *range(count)]))


def _carried_over(measured: dict[int, np.ndarray], guesses: np.ndarray) -> np.ndarray:
    """Data sets x parts x StageCost. A set with no sample is as far from its guess as those near it."""
    table = np.empty((*guesses.shape, len(StageCost._fields)))
    for part, guess in enumerate(guesses.T):
        known = sorted(measured, key=guess.__getitem__)
        scales = np.column_stack([guess, guess, np.ones_like(guess)])  # requests do not grow with the data
        ratios = np.array([measured[index][part] for index in known]) / scales[known]
        for field, ratio in enumerate(ratios.T):
            table[:, part, field] = scales[:, field] * np.interp(np.log(guess), np.log(guess[known]), ratio)
    for index, parts in measured.items():
        table[index] = parts
    return table


def _time_run(loaded: _Sampled, key: RunKey, case: Case, guesses: np.ndarray, allowed: float) -> np.ndarray:
    """The costs of preparing the fold, and of each stage."""
    rows = loaded.study.cases[key.case].training_rows
    # Other rows send evolution down another path, which can take twice as long, so all are kept if possible.
    thinning = max(1, min(math.ceil(guesses.sum() / (_LONGEST_RUN * allowed)), rows // _FEWEST_ROWS))
    loaded.forget_problems()
    loaded.cases.clear()
    loaded.cases[key.case] = case.thinned(thinning) if thinning > 1 else case
    run, end = Run(key), time.thread_time() + allowed
    try:
        costs = [StageCost(_seconds(lambda: loaded.prepared(key)))]
        for stage, plan in enumerate(loaded.method(key.method, key.case).plans):
            if run.stage < stage:  # an indivisible stage was cut short, and left nothing to go on from
                costs.append(StageCost(guesses[stage] / thinning))
                continue
            share = max(end - time.thread_time(), allowed / 4) * guesses[stage] / guesses[stage:].sum()
            costs.append(_Stopwatch(loaded, run, plan, max(share, allowed / 4)).measure())
    except Exception as error:
        dataset, method, *_ = loaded.study.describe(key)
        raise InputError(f"a sample run of {method} on {dataset} failed: {error!r}") from error
    return np.array(costs) * [thinning, thinning, 1]


class _Stopwatch(Evaluator, PauseRule):
    """Times one stage of a run. If that takes too long, it cuts the stage short and extrapolates."""

    one_stage = True

    def __init__(self, loaded: _Sampled, run: Run, plan: StagePlan, allowed: float) -> None:
        super().__init__()
        self._loaded, self._run, self._plan, self._allowed = loaded, run, plan, allowed
        self._began, self._evaluating, self._requests = time.thread_time(), 0.0, 0
        self._halfway = self._latest = (0.0, 0.0)  # seconds, and the part of the stage done by then
        self._interruptible = self._cut = False

    def measure(self) -> StageCost:
        loaded, run = self._loaded, self._run
        loaded.evaluator = self
        result = advance(run, loaded, self)
        spent = whole = time.thread_time() - self._began
        if self._cut:  # the later steps say most about the rest: the box's shortcuts take a while to pay
            (then, done_then), (now, done) = self._halfway, self._latest
            whole += max(0.0, 1 - done) * (now - then) / (done - done_then)
        requests = max(1, self._requests) / (min(1.0, self._latest[1]) if self._cut else 1)
        cost = StageCost(whole, whole * min(1.0, self._evaluating / max(spent, 1e-9)), requests)
        if self._cut and run.islands:
            for index in range(self._plan.islands):
                run.islands.setdefault(index, run.islands[0]).done = True
            result = advance(run, loaded, self)
        loaded.results += [result] if result else []
        return StageCost(*(figure / self._plan.islands for figure in cost))

    def _out_of_time(self, done: float) -> bool:
        now = time.thread_time() - self._began
        self._latest = now, done
        if now < self._allowed / 2:
            self._halfway = self._latest
        self._cut = now > self._allowed and done > self._halfway[1]
        return self._cut

    def pause(self, ahead: float = 0.0) -> bool:
        plan, islands = self._plan, self._run.islands.values()
        if not islands:
            return False
        if self._latest == (0.0, 0.0) and len(self._loaded.paused) < _COPIES:
            self._loaded.paused.append(copy.deepcopy(self._run))
        steps = sum(island.generation + 1 for island in islands) / (plan.stage.steps + 1)
        budgets = sum(island.counter.evaluations for island in islands) / plan.budget
        return self._out_of_time(max(steps, budgets) / plan.islands)

    def interruptible(self, allowed: bool) -> None:
        self._interruptible = allowed

    def check(self) -> None:
        if self._interruptible:
            evaluations = min(self._plan.stage.nominal, self._plan.budget)
            if self._out_of_time(self._loaded.latest.counter.evaluations / evaluations):
                raise Interrupted

    def evaluate(self, problem: Computable, request: Request) -> np.ndarray:
        began = time.perf_counter()  # cheaper than the thread's clock, which a small stage would notice
        values = super().evaluate(problem, request)
        self._evaluating += time.perf_counter() - began
        self._requests += 1
        return values


def _overheads(loaded: _Sampled, forecast: Forecast, start: float) -> Overheads:
    paused = [dataclasses.replace(run, key=run.key._replace(seed=i)) for i, run in enumerate(loaded.paused)]
    results = (loaded.results * _COPIES)[: 10 * _COPIES]
    state = _seconds(lambda: pickle.loads(pickle.dumps(paused, pickle.HIGHEST_PROTOCOL)))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        empty = _seconds(lambda: write_checkpoint(folder, loaded.study, []), time.perf_counter)
        full = _seconds(lambda: write_checkpoint(folder, loaded.study, paused), time.perf_counter)
        saving, in_order = _store(folder / "in-order", loaded.study, results, 1)
        _, reversed_order = _store(folder / "reversed", loaded.study, results, -1)
    task = _seconds(lambda: _exchange_tasks(forecast, results[:1])) / _COPIES
    count = max(1, len(paused))
    checkpoints = empty, max(0.0, full - empty) / count, saving
    return Overheads(start, task, state / count, *checkpoints, in_order, max(0.0, reversed_order - in_order))


def _store(folder: Path, study: Study, results: list[RunResult], direction: int) -> tuple[float, float]:
    """The seconds to save a run, and to gather it, when runs come back in this direction."""
    if not results:
        return 0.0, 0.0
    parts, finished = Parts(folder, Definition(study)), ResultBatch.of(results)
    parts.folder.mkdir(parents=True)
    for name in RunKey._fields:
        finished.table[name] = np.arange(len(results))[::direction] if name == "seed" else 0
    saving = _seconds(lambda: parts.add(finished))
    return saving / len(results), _seconds(lambda: gather(folder, study, parts)) / len(results)


def _exchange_tasks(forecast: Forecast, results: list[RunResult]) -> None:
    """What the master does for a task, many times over."""
    transport, report = Transport(), Report(1, ResultBatch.of(results) if results else None)
    group = RunGroup((0, 0), np.ones((_COPIES, 2), np.int32))
    policy = Policy([1], [group], lambda _: 1e3, lambda key: forecast.divisibility(Run(key)), math.inf)
    while policy.waiting:
        (assignment,) = policy.assign()
        for message in Compute(assignment, None), report:
            transport.send(MASTER, pickle.loads(pickle.dumps(message, pickle.HIGHEST_PROTOCOL)))
            transport.receive(0)
        policy.release(assignment, 1)


def _seconds(work: Callable[[], object], clock: Callable[[], float] = time.thread_time) -> float:
    began = clock()
    work()
    return clock() - began
