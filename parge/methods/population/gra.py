"""Akkar and Mahdi's Grass Root Algorithm. Equation numbers are their paper's.

Grasses live in coordinates that map the box to ±REACH, the paper's ub.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba.extending import register_jitable

from parge.methods.settings.fields import MOST_MEMBERS, MOST_STEPS, setting
from parge.methods.stage import SMALLEST_POPULATION, Context, PopulationStage, State, ranking
from parge.network.kernels.compiled import kernel
from parge.problems.problem import ProblemSize
from parge.problems.sequential import LOSS_SOURCE, trial_losses

REACH = 5.0
ROOT_STEPS = (0.2, 0.5, 1.0, 2.0, 2.0, 5.0, 5.0, 10.0, 10.0, 20.0)  # C, eq. 10-11


@dataclass(frozen=True)
class GrassRoot(PopulationStage):
    """`members` is the best grass G alone, as weights; `grass` is G in the algorithm's coordinates."""

    population: int = setting(30, SMALLEST_POPULATION, MOST_MEMBERS)
    generations: int = setting(100, 0, MOST_STEPS)
    tolerance: float = setting(1e-3, 0, 1)
    global_stalls: int = setting(3, 1, MOST_STEPS)
    local_stalls: int = setting(10, 1, MOST_STEPS)
    target_error: float = setting(0.0, -1e300, 1e300)

    def start(self, at: Context) -> State:
        low, high = at.box.astype(np.float64)
        fractions = (at.first_members(self.population) - low) / np.where(high > low, high - low, np.inf)
        initial = np.where(high > low, (2 * fractions - 1) * REACH, 0)
        members = to_weights(initial, at.box)
        errors = at.problem.losses(members)
        order = ranking(errors)
        best = {"members": members[order[:1]], "grass": initial[order[:1]], "fitness": errors[order[:1]]}
        return {
            **best,
            "initial": initial[order],
            "errors": errors,
            "stalls": np.array(0),
            "roots": np.array(0),
        }

    def step(self, state: State, at: Context) -> State:
        """A global iteration, or one secondary root of the local search that follows it."""
        return self._root(state, at) if self.midway(state) else self._spread(state, at)

    def midway(self, state: State) -> bool:
        return bool(state["roots"] > 0)

    def needs(self, state: State, last: int) -> int:
        return 1 if self.midway(state) else self.population

    def finished(self, state: State) -> bool:
        return bool(state["fitness"][0] <= self.target_error)

    def for_objective(self, budget: float) -> Self:
        """The default target of 0 means nothing to a function that may go below it."""
        return dataclasses.replace(self, target_error=self.target_error or -np.inf)

    def _spread(self, state: State, at: Context) -> State:
        count = stolon_count(state["errors"])
        grasses = regrown(state["grass"][0], state["initial"], count, at.rng.random(self.population - 1))
        members = to_weights(grasses, at.box)
        errors = at.problem.losses(members)
        state["errors"] = np.concatenate([state["fitness"], errors])
        before = state["fitness"][0]
        state = self.receive(state, {"members": members, "grass": grasses, "fitness": errors})
        stalls = 0 if state["fitness"][0] < before else int(state["stalls"]) + 1
        if stalls >= self.global_stalls:
            stalls, state["roots"] = 0, np.array(at.rng.integers(1, grasses.shape[1], endpoint=True))
        return {**state, "stalls": np.array(stalls)}

    def _root(self, state: State, at: Context) -> State:
        size = at.problem.variables
        moves = ROOT_STEPS[at.rng.integers(len(ROOT_STEPS))] * (at.rng.random(size) - 0.5)
        root = state["members"], state["grass"][0], at.box, moves
        limits = self.tolerance, self.local_stalls
        visited = stalls = 0
        while visited < size and stalls < self.local_stalls and at.allowance >= 1:
            progress = visited, stalls, state["fitness"][0]
            state["fitness"][0], visited, stalls = at.problem.search(grow_root, *root, *progress, *limits)
        return {**state, "roots": np.array(state["roots"] - 1)}

    def emigrants(self, state: State, count: int) -> State:
        return {name: state[name][:count] for name in ("members", "grass", "fitness")}

    def receive(self, state: State, migrants: State) -> State:
        """The best of them replaces G if it is better."""
        best = ranking(np.concatenate([state["fitness"], migrants["fitness"]]))[0] - 1
        return state if best < 0 else state | {name: values[[best]] for name, values in migrants.items()}

    def seconds(self, size: ProblemSize) -> float:
        roots = self.generations / self.global_stalls * size.variables / 2
        visits = min(size.variables, 5 * self.local_stalls)
        return super().seconds(size) + roots * (2e-5 + visits * (size.loss_seconds + 3e-7))


def stolon_count(errors: np.ndarray) -> int:
    """Eq. 1."""
    mean, lowest = errors.mean(), errors.min()
    share = mean / (mean + lowest) if 0 < mean < np.inf and lowest >= 0 else 1.0
    return int(share * len(errors) / 2)


def regrown(best: np.ndarray, initial: np.ndarray, stolons: int, uniforms: np.ndarray) -> np.ndarray:
    """The new population besides G, from one uniform number for each grass."""
    factors = 2 * REACH * (uniforms[:, None] - 0.5)
    from_best = best + factors[:stolons] * best  # eq. 2
    from_initial = initial[: len(uniforms) - stolons] + factors[stolons:] * REACH  # eq. 3
    return np.concatenate([from_best, from_initial]).clip(-REACH, REACH)


@register_jitable
def _weight(coordinate: float, low: float, high: float) -> float:
    return min(max(low + (coordinate / REACH + 1) / 2 * (np.float64(high) - low), low), high)


@kernel("(f8[:, ::1], real[:, ::1])")
def to_weights(grasses: np.ndarray, box: np.ndarray) -> np.ndarray:
    weights = np.empty(grasses.shape, box.dtype)
    for grass in range(len(grasses)):
        for j in range(grasses.shape[1]):
            weights[grass, j] = _weight(grasses[grass, j], box[0, j], box[1, j])
    return weights


@kernel("(f8[::1], real[:, ::1], f8[::1], i8, i8)")
def _next_trials(grass: np.ndarray, box: np.ndarray, moves: np.ndarray, j: int, most: int) -> tuple:
    """Eq. 9 for the weights from `j` on that can move: their places, coordinates and values."""
    places, coordinates, values = np.empty(most, np.int64), np.empty(most), np.empty(most, box.dtype)
    count, mean = 0, 0.0
    for coordinate in grass:  # Numba's `mean` would make every rank import SciPy
        mean += coordinate
    mean /= len(grass)
    while j < len(grass) and count < most:
        if box[0, j] < box[1, j]:
            places[count], coordinates[count] = j, min(max(grass[j] + mean + moves[j], -REACH), REACH)
            values[count] = _weight(coordinates[count], box[0, j], box[1, j])
            count += 1
        j += 1
    return places[:count], coordinates[:count], values[:count]


@kernel(f"({LOSS_SOURCE}, i8, i8, f4[:, ::1], f8[::1], f4[:, ::1], f8[::1], i8, i8, f8, f8, i8)")
def grow_root(
    source: Any,
    most_evaluations: int,
    ahead: int,
    weights: np.ndarray,
    grass: np.ndarray,
    box: np.ndarray,
    moves: np.ndarray,
    j: int,
    stalls: int,
    error: float,
    tolerance: float,
    most_stalls: int,
) -> tuple[int, float, int, int]:
    """Visit the weights from `j` on. Gives the evaluations, the error, the next weight and the stalls."""
    evaluations = 0
    while stalls < most_stalls and evaluations < most_evaluations:
        most = int(min(ahead, most_evaluations - evaluations))
        places, coordinates, values = _next_trials(grass, box, moves, j, most)
        if not len(places):
            return evaluations, error, len(grass), stalls
        for k, trial in enumerate(trial_losses(source, weights, places, values)):
            evaluations, j = evaluations + 1, places[k] + 1
            if trial < error:
                grass[places[k]], weights[0, places[k]], error, stalls = coordinates[k], values[k], trial, 0
                break
            stalls += trial - error <= tolerance * abs(error)
            if stalls >= most_stalls:
                break
    return evaluations, error, j, stalls
