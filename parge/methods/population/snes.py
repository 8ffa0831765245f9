"""Schaul, Glasmachers and Schmidhuber's separable natural evolution strategy, with mirrored samples."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from parge.methods.population.distribution import DistributionStage
from parge.methods.settings.fields import MOST_STEPS, setting
from parge.methods.stage import Context, State, ranking
from parge.network.kernels.compiled import kernel

_WIDENING = 1.2


@dataclass(frozen=True)
class SeparableNes(DistributionStage):
    """`normal` holds each variable's mean and standard deviation."""

    generations: int = setting(2000, 0, MOST_STEPS)

    weight_step = 0.1

    def start(self, at: Context) -> State:
        (low, high), (mean, sigma) = at.box.astype(np.float64), self.first_normal(at)
        return self.step({"normal": np.stack([low + mean * (high - low), sigma * (high - low)])}, at)

    def step(self, state: State, at: Context) -> State:
        population = self.width(at.problem.size)
        draws = at.rng.standard_normal(((population + 1) // 2, at.problem.variables), np.float32)
        members = sample(state["normal"], draws, at.box, int(min(population, at.allowance)))
        losses = at.problem.losses(members)
        if len(losses) == population:  # a last generation may be short, and then teaches nothing
            order, normal = ranking(losses), state["normal"]
            if losses[order[0]] == losses[order[population // 2]]:  # on a plateau, ranks mean nothing
                normal[1] = np.minimum(_WIDENING * normal[1], at.box[1] - at.box[0])
            else:
                climb(normal, draws, order, utilities(population), at.box)
        return {"normal": state["normal"], "members": members, "fitness": losses}

    def centres(self, state: State, at: Context) -> np.ndarray:
        return state["normal"][:1]

    def bytes_per_weight(self, islands: int) -> int:
        return islands * 20 * (self.population or 50)


@cache
def utilities(population: int) -> np.ndarray:
    """By rank. They sum to 0."""
    raw = np.maximum(0, math.log(population / 2 + 1) - np.log(np.arange(1, population + 1)))
    return raw / raw.sum() - 1 / population


@kernel("(f8[:, ::1], f4[:, ::1], real[:, ::1], i8)")
def sample(normal: np.ndarray, draws: np.ndarray, box: np.ndarray, count: int) -> np.ndarray:
    """Each draw gives two members, on either side of the mean."""
    members, (mean, deviation), (low, high) = np.empty((count, box.shape[1]), box.dtype), normal, box
    for k in range(count):
        member, draw, side = members[k], draws[k // 2], 1 - 2 * (k % 2)
        for i in range(len(member)):
            member[i] = min(max(mean[i] + side * deviation[i] * draw[i], low[i]), high[i])
    return members


@kernel("(f8[:, ::1], f4[:, ::1], i8[::1], f8[::1], real[:, ::1])")
def climb(
    normal: np.ndarray, draws: np.ndarray, order: np.ndarray, worth: np.ndarray, box: np.ndarray
) -> None:
    """One step along the natural gradient of the expected utility. `order` is from best to worst."""
    (mean, deviation), n = normal, box.shape[1]
    by_mean, by_deviation = np.zeros(n), np.zeros(n)
    for rank, k in enumerate(order):
        draw, utility, side = draws[k // 2], worth[rank], 1 - 2 * (k % 2)
        for i in range(n):
            by_mean[i] += side * utility * draw[i]
            by_deviation[i] += utility * (draw[i] * draw[i] - 1)
    rate = (3 + math.log(n)) / (5 * math.sqrt(n))
    for i in range(n):
        mean[i] = min(max(mean[i] + deviation[i] * by_mean[i], box[0, i]), box[1, i])
        deviation[i] = min(deviation[i] * math.exp(rate / 2 * by_deviation[i]), box[1, i] - box[0, i])
