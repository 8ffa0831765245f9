"""What the evolution strategies share. They adapt a normal distribution, and keep no members."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from parge.methods.settings.fields import MOST_MEMBERS, setting
from parge.methods.stage import SMALLEST_POPULATION, Context, PopulationStage, State
from parge.problems.problem import ProblemSize

CENTRES_KEPT = 4
_SIGMA = 0.2


@dataclass(frozen=True)
class DistributionStage(PopulationStage):
    """Its `members` are the last generation's samples. Islands search apart."""

    population: int | None = setting(None, SMALLEST_POPULATION, MOST_MEMBERS, kind=int)  # type: ignore[assignment]
    sigma: float | None = setting(None, 1e-12, 10, kind=float)  # of each interval's width

    weight_step: ClassVar[float] = 0.3  # the first deviation of a network's weight

    def first_normal(self, at: Context, afresh: bool = False) -> tuple[np.ndarray, float]:
        """The mean and the deviation, in coordinates that map the box to [0, 1]."""
        low, high = at.box.astype(np.float64)
        widths, of_weights = np.where(high > low, high - low, 1), at.problem.bounds is None
        # Large weights would saturate a network's units.
        sigma = self.sigma or (min(_SIGMA, self.weight_step / widths.mean()) if of_weights else _SIGMA)
        if "weights" in at.given and not afresh:
            return (at.first_weights() - low) / widths, sigma
        if of_weights:
            return (at.problem.small_point(at.rng).clip(low, high) - low) / widths, sigma
        return at.rng.uniform(0.1, 0.9, len(widths)), sigma

    def centres(self, state: State, at: Context) -> np.ndarray:
        """Of its distributions, the latest first."""
        raise NotImplementedError

    def finish(self, states: list[State], at: Context) -> State:
        """Under noise, a distribution's centre is better than any of its samples."""
        centres = np.vstack([self.centres(state, at) for state in states])
        return super().finish(states, at) | {"centres": centres[:CENTRES_KEPT]}

    def receive(self, state: State, migrants: State) -> State:
        return state

    def needs(self, state: State, last: int) -> int:
        return 1

    def width(self, size: ProblemSize) -> int:
        return self.population or 4 + int(3 * math.log(size.variables))

    @property
    def batch(self) -> int:
        return self.population or SMALLEST_POPULATION

    @property
    def nominal(self) -> int:
        return (self.population or 16) * (self.generations + 1)

    def within(self, budget: int) -> Self:
        return super().within(budget) if self.population else self
