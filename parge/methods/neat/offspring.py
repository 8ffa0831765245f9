"""A new generation's genomes, and the innovation numbers of their new genes."""

import numpy as np

from parge.methods.neat.crossover import cross
from parge.methods.neat.genomes import GENE, GENOMES, Genomes
from parge.methods.neat.mutation import MOST_NEW_GENES, mutate
from parge.methods.neat.selection import Parents
from parge.methods.population.randomness import stream
from parge.network.kernels.compiled import kernel


def offspring(
    genomes: Genomes, parents: Parents, inputs: int, innovations: int, seed: int
) -> tuple[Genomes, int]:
    """With the count of innovations so far, which is also the next one's number."""
    inherited = genomes.lengths[parents.fitter]
    children = Genomes(np.zeros((len(inherited), inherited.max() + MOST_NEW_GENES), GENE), inherited.copy())
    origins = np.empty((len(inherited), MOST_NEW_GENES, 2), np.int64)
    _breed(*genomes, *parents, *children, origins, inputs, stream(seed))
    child, part = np.nonzero(np.arange(MOST_NEW_GENES) < (children.lengths - inherited)[:, None])
    # A mutation that occurs several times in one generation is one innovation.
    known: dict[tuple[int, int], int] = {}
    children.genes["innovation"][child, inherited[child] + part] = [
        known.setdefault((a, b), innovations + len(known)) for a, b in origins[child, part].tolist()
    ]
    return children, innovations + len(known)


@kernel(f"({GENOMES}, i8[::1], i8[::1], i8, {GENOMES}, i8[:, :, ::1], i8, u8[::1])")
def _breed(
    genes: np.ndarray,
    lengths: np.ndarray,
    fitter: np.ndarray,
    mates: np.ndarray,
    champions: int,
    new_genes: np.ndarray,
    new_lengths: np.ndarray,
    origins: np.ndarray,
    inputs: int,
    random: np.ndarray,
) -> None:
    for member in range(len(fitter)):
        child, parent, mate = new_genes[member], fitter[member], mates[member]
        length = lengths[parent]
        for i in range(length):
            child[i] = genes[parent, i]
        if mate != parent:
            cross(child[:length], genes[mate][: lengths[mate]], random)
        if member >= champions:
            new_lengths[member] = mutate(child, length, inputs, origins[member], random)
