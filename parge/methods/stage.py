"""The interface of a stage: frozen settings, an explicit state for each island, and pure steps."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from parge.methods.settings.fields import MOST_MEMBERS, MOST_STEPS, setting
from parge.network.kernels.boxes import sampled
from parge.network.kernels.gradient import chunk_count
from parge.problems.case import CaseFacts, Setup
from parge.problems.counter import EvaluationCounter, lowest
from parge.problems.problem import Problem, ProblemSize

State = dict[str, np.ndarray]
P = TypeVar("P", bound=Problem)

STEP_OVERHEAD = 2e-5  # seconds of Python around each step
SMALLEST_POPULATION = 4


@dataclass
class Context(Generic[P]):
    """What a step may use besides its state.

    `given` is what earlier stages found. It always has `box`, 2 x n, and may have `weights`, the best network
    so far, and `champions`, the best of each island. It is shared, so never write to it.
    """

    problem: P
    given: State
    rng: np.random.Generator
    island: int = 0
    generation: int = 0  # completed so far
    counters: Sequence[EvaluationCounter] = ()  # in `finish`: what each island has evaluated

    @property
    def box(self) -> np.ndarray:
        return self.given["box"]

    @property
    def allowance(self) -> float:
        """The evaluations that this island has left."""
        return self.problem.counter.allowance

    def seed(self) -> int:
        """For a kernel that draws its own random numbers."""
        return self.rng.bit_generator.random_raw() >> 1

    def best_evaluated(self) -> State:
        """In `finish`: the stage's best point as `weights`, if there is one."""
        point = lowest(self.counters).best_point if self.counters else None
        return {} if point is None else {"weights": point}

    def first_members(self, count: int) -> np.ndarray:
        """Networks drawn uniformly in the box, with the best so far as one of them."""
        members = sampled(self.box, self.rng.random((count, self.problem.variables), self.problem.dtype))
        if "weights" in self.given:
            members[0] = self.given["weights"].clip(*self.box)
        return members

    def first_weights(self) -> np.ndarray:
        """The best network so far, or else small random weights."""
        weights = self.given["weights"] if "weights" in self.given else self.problem.small_point(self.rng)
        return weights.astype(np.float64).clip(*self.box)


@dataclass(frozen=True)
class Stage:
    """A subclass's fields are its settings. Its state is arrays of numbers, which a step may overwrite."""

    length: ClassVar[str] = "generations"  # the setting that says how many steps there are
    stretches: ClassVar[bool] = True  # whether max_evaluations may lengthen the stage
    indivisible: ClassVar[bool] = False  # all the work is in `start`, so only the journal outlives a stop
    libraries: ClassVar[tuple[str, ...]] = ()  # imported before the run's clock starts
    work: ClassVar[float] = 1.0  # roughly how many losses one evaluation costs
    chooses: ClassVar[str | None] = None  # the setting that it only finds a value for; a given one skips it
    bounded: ClassVar[bool] = True  # whether its method has the setting `bound`
    needs_table: ClassVar[bool] = False  # whether it cannot run on an objective
    compiled: ClassVar[bool] = True  # whether it may call kernels itself, which a rank must then load
    left_out_under_noise: ClassVar[bool] = False
    replays: ClassVar[bool] = False  # whether it resumes from the journal alone, on any problem
    independent: ClassVar[bool] = False  # its islands are separate tasks, which it counts and threads take
    keeps_population: ClassVar[bool] = False  # whether `keep_populations` stores its last members

    def start(self, at: Context) -> State:
        raise NotImplementedError

    def step(self, state: State, at: Context) -> State:
        raise NotImplementedError

    def finish(self, states: list[State], at: Context) -> State:
        """What to add to `given`. By default, the best point that was evaluated."""
        return at.best_evaluated() or {"weights": states[0]["weights"]}

    def finished(self, state: State) -> bool:
        """Whether to stop before the last generation."""
        return False

    def midway(self, state: State) -> bool:
        """Whether the generation needs further steps."""
        return False

    def objection(self, case: CaseFacts, setup: Setup) -> str | None:
        """Why it cannot run on a case. It is asked before anything runs."""
        return (
            "it needs a table's rows or exact gradients" if self.needs_table and case.is_objective else None
        )

    def for_objective(self, budget: float) -> Self:
        """The stage as it suits a function, on which an island has this budget."""
        return self

    def width(self, size: ProblemSize) -> int:
        """Into how many pieces the evaluations of one step can be cut."""
        return size.variables + 1 if size.by_differences else chunk_count(size.rows)

    def island_count(self, islands: int) -> int:
        return 1

    @property
    def batch(self) -> int:
        """The most evaluations that `start`, or one generation, needs."""
        return 1

    @property
    def step_evaluations(self) -> int:
        """What one generation is expected to need."""
        return self.batch

    def needs(self, state: State, last: int) -> int:
        """No step starts with fewer evaluations left. The last one used `last`."""
        return max(1, min(self.step_evaluations, last))

    @property
    def steps(self) -> int:
        return getattr(self, self.length)

    @property
    def nominal(self) -> int:
        """About how many evaluations an island uses."""
        return self.batch * (self.steps + 1)

    def batch_seconds(self, size: ProblemSize) -> float:
        """A rough time for the evaluations of one step, which other ranks could share."""
        return (self.width(size) if size.by_differences else self.batch * self.work) * size.loss_seconds

    def seconds(self, size: ProblemSize) -> float:
        """A rough time for one island."""
        if size.by_differences:
            return self.nominal * (size.loss_seconds + STEP_OVERHEAD / self.batch)
        return self.nominal / self.batch * (self.batch_seconds(size) + STEP_OVERHEAD)

    def bytes_per_weight(self, islands: int) -> int:
        """Roughly, for all the islands, with the copies that a step and a checkpoint make."""
        return islands * 400

    def copied_bytes(self, size: ProblemSize) -> int:
        """Of any copy of the rows that it makes, and that other runs cannot share."""
        return 0

    def within(self, budget: int) -> Self:
        """The stage, with no more steps than `budget` could pay for."""
        return self.lasting(min(self.steps, -(-budget // self.step_evaluations)))

    def lasting(self, steps: int) -> Self:
        changes: dict[str, Any] = {self.length: steps}
        return dataclasses.replace(self, **changes)


@dataclass(frozen=True)
class PopulationStage(Stage):
    """Its state has `members` and their `fitness`, lowest best, in any order."""

    population: int = setting(200, SMALLEST_POPULATION, MOST_MEMBERS)
    generations: int = setting(200, 0, MOST_STEPS)

    keeps_population = True

    def start(self, at: Context) -> State:
        members = at.first_members(self.population)
        return {"members": members, "fitness": at.problem.losses(members)}

    def finish(self, states: list[State], at: Context) -> State:
        """A population may have lost the best point that it evaluated. In a tie, its own best stands."""
        best = self.champions(states)
        members = best["members"]
        losses = best["fitness"] * at.problem.per_row
        first = ranking(best["fitness"])[0]
        for island, counter in enumerate(at.counters):
            if counter.best_point is not None and not losses[island] <= counter.best:
                members[island] = counter.best_point
        lost = at.counters and losses[first] != lowest(at.counters).best
        return {"weights": members[first], "champions": members} | (at.best_evaluated() if lost else {})

    def keep_better(self, state: State, candidates: np.ndarray, at: Context) -> State:
        """Evaluate a candidate for each member, and let it take that place unless it is worse."""
        losses = at.problem.losses(candidates)
        better = ~(losses > state["fitness"])
        state["members"][better], state["fitness"][better] = candidates[better], losses[better]
        return state

    def champions(self, states: list[State]) -> State:
        return joined([self.emigrants(state, 1) for state in states])

    def emigrants(self, state: State, count: int) -> State:
        best = ranking(state["fitness"])[:count]
        return {"members": state["members"][best], "fitness": state["fitness"][best]}

    def receive(self, state: State, migrants: State) -> State:
        """The best migrants replace the worst members, but never more than half of them."""
        best = ranking(migrants["fitness"])[: len(state["fitness"]) // 2]
        worst = ranking(state["fitness"])[::-1][: len(best)]
        for name, values in migrants.items():
            state[name][worst] = values[best]
        return state

    def island_count(self, islands: int) -> int:
        return islands

    def width(self, size: ProblemSize) -> int:
        return self.population

    @property
    def batch(self) -> int:
        return self.population

    def bytes_per_weight(self, islands: int) -> int:
        return self.population * (12 * islands + 32)

    def within(self, budget: int) -> Self:
        """A budget too small for ten generations shrinks the population too."""
        affordable = self.population * budget // (self.batch * min(10, self.generations + 1))
        population = min(self.population, max(SMALLEST_POPULATION, affordable))
        return Stage.within(dataclasses.replace(self, population=population), budget)


def ranking(fitness: np.ndarray) -> np.ndarray:
    """Indices from best to worst, comparing columns in turn. NaN is last, and ties keep their order."""
    return np.argsort(fitness, kind="stable") if fitness.ndim == 1 else np.lexsort(fitness.T[::-1])


def joined(states: list[State]) -> State:
    return {name: np.concatenate([state[name] for state in states]) for name in states[0]}
