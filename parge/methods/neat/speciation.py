"""Dividing a generation into species by compatibility distance."""

import numpy as np

from parge.methods.neat.genomes import GENOMES
from parge.network.kernels.compiled import inlined, kernel

FIRST_THRESHOLD = 3.0

_WEIGHT_COEFFICIENT = 0.4  # c3
_WANTED_SPECIES, _THRESHOLD_STEP, _LEAST_THRESHOLD = 10, 1.0, 0.3


@inlined
def distance(one: np.ndarray, other: np.ndarray) -> float:
    """The compatibility distance, in which excess and disjoint genes count alike."""
    i = j = matching = 0
    difference = 0.0
    while i < len(one) and j < len(other):
        a, b = one[i], other[j]
        if a.innovation == b.innovation:
            difference += abs(a.weight - b.weight)
            i, j, matching = i + 1, j + 1, matching + 1
        elif a.innovation < b.innovation:
            i += 1
        else:
            j += 1
    return len(one) + len(other) - 2 * matching + _WEIGHT_COEFFICIENT * difference / matching


@kernel(f"({GENOMES}, {GENOMES}, f8)")
def speciate(
    genes: np.ndarray, lengths: np.ndarray, old_genes: np.ndarray, old_lengths: np.ndarray, threshold: float
) -> np.ndarray:
    """Each genome joins the first species whose representative is compatible, or else founds one.

    The old genomes represent the first species.
    """
    species, founders = np.empty(len(genes), np.int64), np.empty(len(genes), np.int64)
    count = old = len(old_genes)
    for member in range(len(genes)):
        genome, found = genes[member][: lengths[member]], 0
        while found < count:
            if found < old:
                other = old_genes[found][: old_lengths[found]]
            else:
                other = genes[founders[found - old]][: lengths[founders[found - old]]]
            # The lengths alone often settle it.
            if abs(len(genome) - len(other)) < threshold and distance(genome, other) < threshold:
                break
            found += 1
        if found == count:
            founders[count - old], count = member, count + 1
        species[member] = found
    return species


def representatives(species: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random member of each."""
    sizes = np.bincount(species)
    places = sizes.cumsum() - 1 - (rng.random(len(sizes)) * sizes).astype(np.int64)
    return species.argsort(kind="stable")[places]


def next_threshold(threshold: float, species: int) -> float:
    """As in the authors' paper of 2004: no fixed one suits both the first genomes and the last."""
    return max(_LEAST_THRESHOLD, threshold + _THRESHOLD_STEP * np.sign(species - _WANTED_SPECIES))
