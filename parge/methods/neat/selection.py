"""Who reproduces: fitness sharing, and stagnation and champions."""

from typing import NamedTuple

import numpy as np

_STAGNATION = 15  # generations without improvement, after which a species may not reproduce
_PROTECTED = 2  # the best species, which may all the same
_SMALL_SPECIES = 5  # the champion of a larger one is copied unchanged
_SURVIVORS = 0.2  # of a species
_WITHOUT_CROSSOVER, _INTERSPECIES = 0.25, 0.001
_POWER = 4  # the losses of species differ by little, which would otherwise hardly count


class Parents(NamedTuple):
    """Of each member of the next generation. One that has no mate is its own."""

    fitter: np.ndarray
    mates: np.ndarray
    champions: int  # the first so many are copied unchanged


class Progress(NamedTuple):
    """Of each species."""

    records: np.ndarray  # its lowest loss ever
    stagnant: np.ndarray  # generations since then


def progress_after(before: Progress, species: np.ndarray, losses: np.ndarray) -> Progress:
    """Species beyond those of `before` are new."""
    old = len(before.records)
    count = max(old, species.max() + 1)
    records, stagnant = np.full(count, np.inf), np.zeros(count, np.int64)
    records[:old] = before.records
    np.minimum.at(records, species, losses)
    stagnant[:old] = np.where(records[:old] < before.records, 0, before.stagnant + 1)
    return Progress(records, stagnant)


def shared_fitness(species: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Fitness is a power of the lowest loss over a genome's own, so it has no units."""
    lowest = losses.min()
    fitness = np.divide(lowest, losses, out=np.ones(len(losses)), where=losses > lowest)
    return fitness**_POWER / np.bincount(species)[species]


def select(
    species: np.ndarray, losses: np.ndarray, stagnant: np.ndarray, rng: np.random.Generator
) -> Parents:
    ranked, sizes = np.lexsort((losses, species)), np.bincount(species)
    starts = sizes.cumsum() - sizes
    leading = losses[ranked[starts]].argsort(kind="stable")
    fertile, elite = stagnant < _STAGNATION, sizes > _SMALL_SPECIES
    fertile[leading[:_PROTECTED]] = elite[leading[0]] = True
    champions = ranked[starts[fertile & elite]]

    # Offspring go to species in proportion to the sums of their shared fitness.
    count, shares = len(losses) - len(champions), np.bincount(species, shared_fitness(species, losses))
    ends = (shares * fertile).cumsum()
    own = ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / count))
    draws = rng.random((4, count))
    other = np.where(draws[2] < _INTERSPECIES, rng.permutation(own), own)
    survivors = np.ceil(_SURVIVORS * sizes)
    first = ranked[starts[own] + (draws[0] * survivors[own]).astype(np.int64)]
    second = ranked[starts[other] + (draws[1] * survivors[other]).astype(np.int64)]
    second = np.where(draws[3] < _WITHOUT_CROSSOVER, first, second)
    fitter = np.where(losses[second] < losses[first], second, first)
    mates = first + second - fitter
    return Parents(np.concatenate([champions, fitter]), np.concatenate([champions, mates]), len(champions))
