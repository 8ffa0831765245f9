"""The loss and whole searches, side by side with NumPy, jax.jit and evosax on one core.

Run: python benchmarks/peers.py [--repeats 3] [--shape ROWS FEATURES]...
"""
# ruff: noqa: E402

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from support import Size, loaded_study, pin_to_one_core, print_platform, print_table, write_rows

pin_to_one_core()  # before XLA sizes its thread pools

import jax
import jax.numpy as jnp
import numpy as np
import optax
from evosax import algorithms

from parge.study.advance import PauseRule, advance
from parge.study.run import Run
from parge.study.study import RunKey

SIZES = [Size(160, 13, 3), Size(512, 30), Size(3760, 8, 0), Size(90, 4, 3), Size(300, 120), Size(10_000, 6)]
HIDDEN, POPULATION, EVALUATIONS, SEEDS = 10, 200, 40_000, (1, 2, 3)
SMALL_POPULATION, GRADIENTS = 20, 2000
KEY = RunKey(0, 0, 0, 1)

Losses = Callable[[np.ndarray], np.ndarray]


class Search(NamedTuple):
    name: str
    curve: np.ndarray  # the best loss after each step, as a median over the seeds
    take: Callable[[int, int], object]  # runs a number of steps, with a seed

    def seconds_to(self, target: float, repeats: int) -> float:
        """Those steps are run and timed."""
        if self.curve[-1] > target:
            return np.inf
        steps = 1 + int(np.argmax(self.curve <= target))
        return float(np.mean(best_times([partial(self.take, steps, seed) for seed in SEEDS], repeats)))


def numpy_form(inputs: np.ndarray, targets: np.ndarray, chunk: int) -> Losses:
    """One product for each chunk of networks, in place. The halves of 1/2 + tanh(x/2)/2 are folded away."""
    halved = np.ascontiguousarray(inputs.T / 2)
    hidden = np.empty((chunk * HIDDEN, len(targets)), np.float32)
    outputs = np.empty((chunk, 1, len(targets)), np.float32)

    def losses(weights: np.ndarray) -> np.ndarray:
        units = weights.reshape(-1, len(halved) + 1)
        incoming, outgoing = np.ascontiguousarray(units[:, 1:]), units[:, 0].reshape(-1, 1, HIDDEN) / 2
        offsets, result = outgoing.sum(axis=2), np.empty(len(weights), np.float32)
        for first in range(0, len(weights), chunk):
            part = slice(first, first + chunk)
            np.tanh(np.matmul(incoming[first * HIDDEN : part.stop * HIDDEN], halved, out=hidden), out=hidden)
            residuals = np.matmul(outgoing[part], hidden.reshape(chunk, HIDDEN, -1), out=outputs)[:, 0]
            residuals += offsets[part]
            residuals -= targets
            result[part] = np.vecdot(residuals, residuals)
        return result

    return losses


def jax_form(inputs: np.ndarray, targets: np.ndarray, chunk: int, unrolled: bool) -> Losses:
    def of_chunk(units: jax.Array) -> jax.Array:
        incoming, outgoing = units[..., 1:].reshape(chunk * HIDDEN, -1), units[..., 0] / 2
        hidden = jnp.tanh(incoming @ (inputs.T / 2)).reshape(chunk, HIDDEN, -1)
        if unrolled:  # XLA can then fuse the sum with the tanh
            outputs = sum(hidden[:, unit] * outgoing[:, unit, None] for unit in range(HIDDEN))
        else:
            outputs = jnp.einsum("phr,ph->pr", hidden, outgoing)
        return jnp.square(outputs + outgoing.sum(axis=1, keepdims=True) - targets).sum(axis=1)

    @jax.jit
    def losses(weights: jax.Array) -> jax.Array:
        return jax.lax.map(of_chunk, weights.reshape(-1, chunk, HIDDEN, inputs.shape[1] + 1)).ravel()

    return losses


def evosax_search(name: str, algorithm: Any, params: Any, losses: Losses) -> Search:
    """The whole loop is compiled, which is not timed. It starts from small weights, which suit it best."""
    count, size = algorithm.population_size, algorithm.num_dims

    def start(seed: int) -> Any:
        key = jax.random.key(seed)
        first = 0.3 * jax.random.normal(key, (count, size))
        given = (first, losses(first)) if isinstance(algorithm, algorithms.SimpleGA) else (first[0],)
        return algorithm.init(key, *given, params)

    def step(seed: int, number: int, state: Any) -> Any:
        key = jax.random.fold_in(jax.random.key(seed), number)
        members, state = algorithm.ask(key, state, params)
        return algorithm.tell(key, members, losses(members), state, params)[0]

    @jax.jit
    def curve(seed: int) -> jax.Array:
        def noted(state: Any, number: int) -> tuple[Any, jax.Array]:
            state = step(seed, number, state)
            return state, state.best_fitness

        return jax.lax.scan(noted, start(seed), jnp.arange(EVALUATIONS // count))[1]

    @jax.jit
    def take(steps: int, seed: int) -> jax.Array:
        return jax.lax.fori_loop(0, steps, partial(step, seed), start(seed)).best_fitness

    take(1, 1).block_until_ready()
    return Search(name, np.median([curve(seed) for seed in SEEDS], axis=0), take)


def evosax_searches(losses: Losses, few_losses: Losses, size: int) -> tuple[Search, list[Search]]:
    """Its genetic algorithm with the best of three mutation sizes, and three evolution strategies."""
    genetic, others, shape = [], [], jnp.zeros(size)
    for deviation in 0.01, 0.03, 0.1:
        ga = algorithms.SimpleGA(POPULATION, shape, optax.constant_schedule(deviation))
        ga.elite_ratio = 0.1
        genetic.append(evosax_search("SimpleGA", ga, ga.default_params.replace(crossover_rate=0.5), losses))
    for name in "Sep_CMA_ES", "SNES", "CR_FM_NES":
        strategy = getattr(algorithms, name)(SMALL_POPULATION, shape)
        others.append(
            evosax_search(name, strategy, strategy.default_params.replace(std_init=0.1), few_losses)
        )
    return min(genetic, key=lambda search: search.curve[-1]), genetic + others


class Steps(PauseRule):
    """Notes a run's best loss before each step, and ends it after some."""

    def __init__(self, run: Run, most: float) -> None:
        self.run, self.most, self.curve = run, most, []

    def pause(self, ahead: float = 0.0) -> bool:
        self.curve += [island.counter.best for island in self.run.islands.values()]
        return len(self.curve) >= self.most


def parge_search(path: Path, size: Size, method: str) -> Search:
    """At its defaults, but with no polish."""
    budget = GRADIENTS if method == "rprop" else EVALUATIONS
    loaded = loaded_study(path, size, method, without="polish", max_evaluations=budget)

    def take(steps: float, seed: int) -> list[float]:
        run = Run(KEY._replace(seed=seed))
        advance(run, loaded, rule := Steps(run, steps))
        return rule.curve

    curves = [take(np.inf, seed) for seed in SEEDS]
    return Search(method, size.rows * np.median(list(zip(*curves, strict=False)), axis=1), take)


def best_times(contenders: list[Callable[[], object]], repeats: int) -> list[float]:
    """In turns, so that a slow spell of the machine meets them all."""
    best = [np.inf] * len(contenders)
    for _, (index, contender) in itertools.product(range(repeats), enumerate(contenders)):
        began = time.perf_counter()
        jax.block_until_ready(contender())
        best[index] = min(best[index], time.perf_counter() - began)
    return best


def fastest(forms: list[Losses], weights: np.ndarray, expected: np.ndarray) -> Losses:
    for form in forms:
        np.testing.assert_allclose(form(weights), expected, rtol=1e-3)
    return forms[np.argmin(best_times([partial(form, weights) for form in forms], 3))]


def compare(path: Path, size: Size, repeats: int) -> tuple[list[Any], ...]:
    """A row for each table."""
    problem = loaded_study(path, size, "ga").problem(KEY)
    rows = problem.rows
    data = np.column_stack([rows.inputs, np.ones(size.rows)]).astype(np.float32), np.float32(rows.targets)
    count = 1000 if size.rows < 1000 else POPULATION  # enough to spread the cost of a call
    weights = np.random.default_rng(1).uniform(-1, 1, (count, problem.network.size)).astype(np.float32)
    expected, on_device = problem.losses(weights), jnp.asarray(weights)

    def best_of_jax(chunks: tuple[int, ...], networks: int) -> Losses:
        forms = [jax_form(*data, *layout) for layout in itertools.product(chunks, (True, False))]
        return fastest(forms, on_device[:networks], expected[:networks])

    chunks = [chunk for chunk in (1, 2, 5, 10, 25, 50, 100, 200, 1000) if chunk <= count]
    with_numpy = fastest([numpy_form(*data, chunk) for chunk in chunks], weights, expected)
    with_jax = best_of_jax((5, 25, POPULATION), count)
    kernels = [partial(problem.losses, weights), partial(with_numpy, weights), partial(with_jax, on_device)]
    ours, numpy, jitted = (
        1e9 * each / (count * size.rows * HIDDEN) for each in best_times(kernels, 5 * repeats)
    )

    few = best_of_jax((5, SMALL_POPULATION), SMALL_POPULATION)
    their_ga, theirs = evosax_searches(with_jax, few, problem.variables)
    searches = [parge_search(path, size, method) for method in ("ga", "snes", "cma-es", "pso", "de")]

    def race(*teams: list[Search]) -> list[Any]:
        """To the lowest loss that each team can reach."""
        target = max(min(search.curve[-1] for search in team) for team in teams)
        best = [min((search.seconds_to(target, repeats), search.name) for search in team) for team in teams]
        return [
            float(target) / size.rows,
            *(f"{seconds:.3g} ({name})" for seconds, name in best),
            best[1][0] / best[0][0],
        ]

    return (
        [ours, numpy, jitted, min(numpy, jitted) / ours],
        race(searches[:1], [their_ga]),
        race(searches, theirs),
        race([parge_search(path, size, "rprop")], theirs),
    )


RACE = "Training MSE", "parge", "evosax", "evosax / parge"
TABLES = {
    "The loss, in nanoseconds for each network, row and unit": (
        "parge",
        "NumPy",
        "jax.jit",
        "Better peer / parge",
    ),
    "The genetic algorithms: seconds to the lowest loss that both reach": RACE,
    "The best of each library's searches that use no gradient": RACE,
    "The gradient, against evosax's best": RACE,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--shape", type=int, nargs=2, action="append", metavar=("ROWS", "FEATURES"))
    arguments = parser.parse_args()
    sizes = [Size(*shape) for shape in arguments.shape] if arguments.shape else SIZES
    print_platform()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "data.csv")
        results = [compare(write_rows(path, size), size, arguments.repeats) for size in sizes]
    for (title, columns), rows in zip(TABLES.items(), zip(*results, strict=True), strict=True):
        print_table(title, ["Data", *columns], ([size, *row] for size, row in zip(sizes, rows, strict=True)))
        print(f"\nGeometric mean of the ratios: {geometric_mean(row[-1] for row in rows):.2f}")


if __name__ == "__main__":
    main()
