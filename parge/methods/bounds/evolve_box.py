"""Grammatical evolution of the box: step 2 of the bounds paper."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np

from parge.methods.bounds.grammar import CODON_LIMIT, decode, program
from parge.methods.population.genetic import GeneticStage, copy_survivors, winner
from parge.methods.population.randomness import below, next_hit, stream
from parge.methods.settings.fields import setting
from parge.methods.stage import SMALLEST_POPULATION, Context, State, ranking
from parge.network.kernels.compiled import kernel
from parge.problems.problem import BOX_WORK, ProblemSize


@dataclass(frozen=True)
class EvolveBox(GeneticStage):
    """Members are chromosomes of codons, and fitness is [E_min, E_max] (eq. 9)."""

    samples: int = setting(50, 1, 10_000)
    codons: int = setting(200, 4, 500)  # more could double a width until it overflows

    work = BOX_WORK
    keeps_population = False

    def start(self, at: Context) -> State:
        return self._judged(
            at.rng.integers(CODON_LIMIT, size=(self.population, self.codons), dtype=np.uint32), at
        )

    def step(self, state: State, at: Context) -> State:
        if "arrivals" in state and not at.problem.rejudges_boxes:
            arrivals = {"members": state["arrivals"], "fitness": state["arrival_fitness"]}
            state = super().receive(state, arrivals)
        elif "arrivals" in state:  # they may tie, and only then is E_max needed
            state = super().receive(state, self._judged(state["arrivals"], at, again=True))
            state = self._judged(state["members"], at, again=True)
        order = ranking(state["fitness"])
        return self._judged(breed(state["members"], order, self.kept, self.mutation_rate, at.seed()), at)

    def receive(self, state: State, migrants: State) -> State:
        return {**state, "arrivals": migrants["members"], "arrival_fitness": migrants["fitness"]}

    def finish(self, states: list[State], at: Context) -> State:
        champions = self.champions(states)
        if at.problem.rejudges_boxes:
            champions = self._judged(champions["members"], at, again=True)
        first = ranking(champions["fitness"])[0]
        best = champions["members"][first]
        box = _boxes(best[None], at)[0][0]
        found = {"start_box": at.box, "box": box, "program": program(best, box.shape[1])}
        if not at.problem.rejudges_boxes:
            return found | {"box_fitness": champions["fitness"][first]} | at.best_evaluated()
        points, losses = at.problem.box_samples(box, self.samples)
        return found | {
            "box_fitness": np.array([losses.min(), losses.max()]),
            "weights": points[losses.argmin()],
        }

    def for_objective(self, budget: float) -> Self:
        """No shortcut applies, so a small budget is split evenly: samples, members and generations."""
        if budget == np.inf:
            return self
        each = max(1, round(budget ** (1 / 3)))
        samples = min(self.samples, max(1, each // 2))
        population = min(self.population, max(SMALLEST_POPULATION, each))
        return dataclasses.replace(self, samples=samples, population=population)

    def width(self, size: ProblemSize) -> int:
        return self.batch if size.by_differences else self.population

    def _judged(self, members: np.ndarray, at: Context, again: bool = False) -> State:
        boxes, invalid = _boxes(members, at)
        fitness = at.problem.box_fitness(boxes, self.samples, again=again)
        fitness[invalid] = np.nan
        return {"members": members, "fitness": fitness}

    def bytes_per_weight(self, islands: int) -> int:
        return 40 * self.population + 8 * self.samples

    @property
    def batch(self) -> int:
        return self.population * self.samples


def _boxes(chromosomes: np.ndarray, at: Context) -> tuple[np.ndarray, np.ndarray]:
    boxes, invalid = decode(chromosomes, at.box)
    return boxes if at.problem.bounds is None else boxes.clip(*at.problem.bounds), invalid


@kernel("(u4[:, ::1], i8[::1], i8, f8, i8)")
def breed(members: np.ndarray, order: np.ndarray, kept: int, rate: float, seed: int) -> np.ndarray:
    """One-point crossover; a mutated codon is drawn anew."""
    source, (count, codons) = stream(seed), members.shape
    out = np.empty((count + 1, codons), np.uint32)  # a spare row takes the twin of an odd last child
    copy_survivors(members, order, kept, out)
    for child in range(kept, count, 2):
        z = members[winner(source, order)]
        w = members[winner(source, order)]
        cut = 1 + below(source, codons - 1)
        first, second = out[child], out[child + 1]
        for i in range(codons):
            a, b = z[i], w[i]
            first[i], second[i] = (a if i < cut else b), (b if i < cut else a)
    position = next_hit(source, kept * codons - 1, rate)
    while position < count * codons:
        out[position // codons, position % codons] = below(source, CODON_LIMIT)
        position = next_hit(source, position, rate)
    return out[:count]
