"""NEAT as a stage. It imports the other files late, so that only a study with NEAT compiles their kernels."""

from dataclasses import dataclass

import numpy as np

from parge.methods.settings.fields import MOST_MEMBERS, MOST_STEPS, setting
from parge.methods.stage import SMALLEST_POPULATION, Context, Stage, State
from parge.network.architecture import graph_seconds
from parge.problems.problem import ProblemSize


@dataclass(frozen=True)
class Neat(Stage):
    """Its state has the best network so far, as `links` and `loss`, and the next generation, if any."""

    population: int = setting(200, SMALLEST_POPULATION, MOST_MEMBERS)
    generations: int = setting(200, 1, MOST_STEPS)

    bounded = False
    needs_table = True
    libraries = ("parge.methods.neat.generation", "parge.network.kernels.graph")

    def start(self, at: Context) -> State:
        from parge.methods.neat.generation import first_generation

        nothing = {"links": np.array([[0.0, at.problem.size.inputs + 1, 0.0]]), "loss": np.array(np.inf)}
        return self._evolve(nothing | first_generation(self.population, at), 1, at)

    def step(self, state: State, at: Context) -> State:
        return self._evolve(state, at.generation + 2, at)

    def _evolve(self, state: State, number: int, at: Context) -> State:
        from parge.methods.neat.generation import graphs_of, next_generation

        graphs = graphs_of(state, at.problem.size.inputs)[: int(min(self.population, at.allowance))]
        losses = at.problem.graph_losses(graphs)
        best, graph = {"links": state["links"], "loss": state["loss"]}, graphs[losses.argmin()]
        if losses.min() < best["loss"]:
            best = {"links": graph[graph[:, 1] > 0].astype(np.float64), "loss": losses.min()}
        last = number >= self.generations or not at.allowance
        return best if last else best | next_generation(state, losses, at)

    def finished(self, state: State) -> bool:
        return "genes" not in state

    def needs(self, state: State, last: int) -> int:
        return 1  # the last generation goes as far as the budget does

    def finish(self, states: list[State], at: Context) -> State:
        links = states[0]["links"]
        return {
            "weights": links.ravel(),
            "hidden": np.array(int(links[-1, 1]) - at.problem.size.inputs - 1),
        }

    @property
    def batch(self) -> int:
        return self.population

    def width(self, size: ProblemSize) -> int:
        return self.population

    def within(self, budget: int) -> "Neat":
        population = min(self.population, max(SMALLEST_POPULATION, budget // min(10, self.generations)))
        return Neat(population, min(self.generations, -(-budget // population)))

    def batch_seconds(self, size: ProblemSize) -> float:
        return self.population * graph_seconds(size.rows, size.inputs, self._usual_hidden)

    def seconds(self, size: ProblemSize) -> float:
        breeding = 1e-4 + self.population * (size.inputs + 60) * 1.2e-8
        return self.generations * (self.batch_seconds(size) + breeding)

    def bytes_per_weight(self, islands: int) -> int:
        return self.population * 12  # the guess of a problem's size has ten weights for each gene

    @property
    def _usual_hidden(self) -> float:
        """Over a whole run. Networks grow ever more slowly."""
        return self.generations**0.5 / 5
