"""Crossover of genomes that are lined up by their innovation numbers."""

import numpy as np

from parge.methods.population.randomness import bits, gene_uniform, uniform
from parge.network.kernels.compiled import inlined

_STAYS_DISABLED = 0.75  # a gene that is disabled in either parent


@inlined
def cross(child: np.ndarray, mate: np.ndarray, random: np.ndarray) -> None:
    """`child` begins as a copy of the fitter parent, so it has that one's disjoint and excess genes."""
    key, j = bits(random), 0
    for i in range(len(child)):
        gene = child[i]
        while j < len(mate) - 1 and mate[j].innovation < gene.innovation:
            j += 1
        match = mate[j]
        if match.innovation == gene.innovation:
            own, other = gene.weight, match.weight
            gene.weight = own if gene_uniform(key, i) < 0.5 else other
            if not (gene.enabled and match.enabled):
                gene.enabled = uniform(random) >= _STAYS_DISABLED
