"""Active CMA-ES with restarts that double the population. Equation numbers are those of Hansen's tutorial
(arXiv:1604.00772).

The search is in coordinates that map the box to [0, 1], and what lies outside is folded back in. The Cholesky
factor stands for the square root of the covariance, since it costs a twentieth of an eigendecomposition.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from parge.methods.population.distribution import CENTRES_KEPT, DistributionStage
from parge.methods.settings.fields import MOST_MEMBERS, MOST_STEPS, setting
from parge.methods.stage import Context, State, ranking

_MARGIN = 0.03  # in which the fold is rounded, so that an optimum on a bound is a smooth one
_LOSS_TOLERANCE, _STEP_TOLERANCE, _MOST_ELONGATION = 1e-12, 1e-14, 1e7


class Rates(NamedTuple):
    weights: np.ndarray  # by rank; those past `parents` are negative
    parents: int
    mass: float  # the variance effective selection mass
    step_path: float
    damping: float
    path: float
    rank_one: float
    rank_mu: float
    normal_length: float
    factor_every: int  # generations


@cache
def rates(n: int, population: int, diagonal: bool) -> Rates:
    """Eq. 48 to 58."""
    weights = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
    parents = population // 2
    positive, negative = weights[:parents], weights[parents:]
    mass, negative_mass = (part.sum() ** 2 / np.square(part).sum() for part in (positive, negative))
    speed = (n + 2) / 3 if diagonal else 1  # a diagonal has less to learn (Ros and Hansen, 2008)
    rank_one = min(0.5, speed * 2 / ((n + 1.3) ** 2 + mass))
    rank_mu = min(1 - rank_one, speed * 2 * (mass - 1.75 + 1 / mass) / ((n + 2) ** 2 + mass))
    limit = min(
        1 + rank_one / rank_mu, 1 + 2 * negative_mass / (mass + 2), (1 - rank_one - rank_mu) / (n * rank_mu)
    )
    step_path = (mass + 2) / (n + mass + 5)
    return Rates(
        np.concatenate([positive / positive.sum(), limit * negative / -negative.sum()]),
        parents,
        float(mass),
        step_path,
        damping=1 + 2 * max(0, math.sqrt((mass - 1) / (n + 1)) - 1) + step_path,
        path=(4 + mass / n) / (n + 4 + 2 * mass / n),
        rank_one=rank_one,
        rank_mu=rank_mu,
        normal_length=math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)),
        factor_every=max(1, int(0.5 / (n * (rank_one + rank_mu)))),
    )


@dataclass(frozen=True)
class CmaEs(DistributionStage):
    """`vectors` holds the mean, the step's path and the covariance's."""

    generations: int = setting(1000, 0, MOST_STEPS)
    restarts: int = setting(9, 0, 1000)
    diagonal_from: int = setting(300, 1, 10**9)  # variables

    compiled = False

    def start(self, at: Context) -> State:
        return self.step(self._begin(at, self.width(at.problem.size), 0, np.empty((0, at.box.shape[1]))), at)

    def _begin(self, at: Context, population: int, restarts: int, centres: np.ndarray) -> State:
        (mean, sigma), n = self.first_normal(at, afresh=restarts > 0), at.box.shape[1]
        identity = np.ones(n) if n >= self.diagonal_from else np.eye(n)
        return {
            "vectors": np.stack([mean, np.zeros(n), np.zeros(n)]),
            "covariance": identity,
            "factor": identity.copy(),
            "scalars": np.array([sigma, population, restarts, 0, False]),  # then: age, and is it over
            "history": np.empty((0, 2)),  # each generation's best and median
            "centres": centres,
        }

    def step(self, state: State, at: Context) -> State:
        sigma, population, restarts, age, over = state["scalars"].tolist()
        if over:
            centres = self.centres(state, at)[:CENTRES_KEPT]
            larger = min(2 * int(population), MOST_MEMBERS)
            return self.step(self._begin(at, larger, int(restarts) + 1, centres), at)
        factor, mean = state["factor"], state["vectors"][0]
        normals = at.rng.standard_normal((int(min(population, at.allowance)), len(mean)))
        steps = normals * factor if factor.ndim == 1 else normals @ factor.T  # eq. 38 to 40
        state["members"] = _points(mean + sigma * steps, at.box)
        state["fitness"] = losses = at.problem.losses(state["members"])
        if len(losses) == population:  # a last generation may be short, and then teaches nothing
            order, r = ranking(losses), rates(len(mean), len(losses), factor.ndim == 1)
            age = int(age) + 1
            sigma = _adapt(state, r, normals[order], steps[order], sigma, age)
            over = _factorise(state, r, age) or _has_stalled(state, losses[order], sigma, age)
            state["scalars"][:] = sigma, population, restarts, age, over
        return state

    def finished(self, state: State) -> bool:
        return bool(state["scalars"][4] and state["scalars"][2] >= self.restarts)

    def centres(self, state: State, at: Context) -> np.ndarray:
        return np.vstack([_points(state["vectors"][:1], at.box), state["centres"]])

    def bytes_per_weight(self, islands: int) -> int:
        return islands * 40 * (self.diagonal_from + (self.population or 100))


def _adapt(state: State, r: Rates, normals: np.ndarray, steps: np.ndarray, sigma: float, age: int) -> float:
    """Update the mean, the paths and the covariance from a ranked generation. Gives the new step size."""
    (mean, step_path, path), covariance, n = state["vectors"], state["covariance"], steps.shape[1]
    positive = r.weights[: r.parents]
    move = positive @ steps[: r.parents]
    mean += sigma * move  # eq. 42
    step_path *= 1 - r.step_path
    whitened = positive @ normals[: r.parents]
    step_path += math.sqrt(r.step_path * (2 - r.step_path) * r.mass) * whitened  # eq. 43
    length = math.sqrt(step_path @ step_path) / r.normal_length
    steady = length / math.sqrt(1 - (1 - r.step_path) ** (2 * age)) < 1.4 + 2 / (n + 1)
    path *= 1 - r.path
    path += steady * math.sqrt(r.path * (2 - r.path) * r.mass) * move  # eq. 45
    weights = r.rank_mu * r.weights
    weights[r.parents :] *= n / np.einsum("ij,ij->i", normals[r.parents :], normals[r.parents :])  # eq. 46
    covariance *= 1 + r.rank_one * ((not steady) * r.path * (2 - r.path) - 1) - r.rank_mu * r.weights.sum()
    if covariance.ndim == 1:
        covariance += weights @ np.square(steps) + r.rank_one * np.square(path)
    else:  # eq. 47, in one product
        rows = np.concatenate([steps, path[None]])
        covariance += (rows.T * np.append(weights, r.rank_one)) @ rows
    return sigma * math.exp(min(1, r.step_path / r.damping * (length - 1)))  # eq. 44


def _factorise(state: State, r: Rates, age: int) -> bool:
    """Whether the covariance has degenerated."""
    covariance = state["covariance"]
    if covariance.ndim == 1:
        state["factor"] = scales = np.sqrt(np.maximum(covariance, 0))
    elif age % r.factor_every:
        return False
    else:
        try:
            state["factor"] = np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            return True
        scales = state["factor"].diagonal()
    return not scales.max() < _MOST_ELONGATION * scales.min()


def _has_stalled(state: State, losses: np.ndarray, sigma: float, age: int) -> bool:
    """The tutorial's criteria TolFun, TolX and Stagnation. `losses` are sorted."""
    n, population = state["vectors"].shape[1], len(losses)
    recent, longest = 10 + 30 * n // population, 120 + 30 * n // population
    kept = state["history"][-max(longest, age // 5) :]
    state["history"] = history = np.concatenate([kept, [[losses[0], losses[population // 2]]]])
    if age % 4:  # the tests cost as much as the update does
        return False
    covariance = state["covariance"]
    spread = sigma * math.sqrt((covariance if covariance.ndim == 1 else covariance.diagonal()).max())
    if not _STEP_TOLERANCE < spread < 1e3:
        return True
    if age >= recent:
        best = history[-recent:, 0]
        tolerance = _LOSS_TOLERANCE * min(1, abs(best[0]) * 1e6)  # a tiny loss may just be in small units
        if best.max() == best.min() or max(best.max(), losses[-1]) - best.min() < tolerance:
            return True
    if age < longest or age % 20:
        return False
    third = len(history) * 3 // 10
    return bool((np.median(history[-third:], axis=0) >= np.median(history[:third], axis=0)).all())


def _points(coordinates: np.ndarray, box: np.ndarray) -> np.ndarray:
    if coordinates.min() < _MARGIN or coordinates.max() > 1 - _MARGIN:
        period = 2 + 4 * _MARGIN
        inward = period / 2 - np.abs((coordinates + _MARGIN) % period - period / 2)  # from the lower mirror
        outward, edge = period / 2 - inward, 4 * _MARGIN
        inside = np.where(
            (coordinates >= _MARGIN) & (coordinates <= 1 - _MARGIN), coordinates, inward - _MARGIN
        )
        coordinates = np.where(
            inward < edge / 2, inward**2 / edge, np.where(outward < edge / 2, 1 - outward**2 / edge, inside)
        )
    return np.minimum(box[0] + coordinates * (box[1] - box[0]), box[1])
