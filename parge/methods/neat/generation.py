"""From one generation to the next, and a generation as a stage's state."""

import numpy as np

from parge.methods.neat.genomes import GENE, Genomes, minimal, phenotypes
from parge.methods.neat.offspring import offspring
from parge.methods.neat.selection import Progress, progress_after, select
from parge.methods.neat.speciation import FIRST_THRESHOLD, next_threshold, representatives, speciate
from parge.methods.stage import Context, State


def first_generation(population: int, at: Context) -> State:
    """Its genomes have one structure, and so are one species."""
    inputs = at.problem.size.inputs
    genomes = minimal(population, inputs, at.rng)
    progress = Progress(np.full(1, np.inf), np.zeros(1, np.int64))
    return _state(genomes, np.zeros(population, np.int64), progress, FIRST_THRESHOLD, inputs + 1)


def next_generation(state: State, losses: np.ndarray, at: Context) -> State:
    genomes, species, threshold = _genomes(state), state["species"], float(state["threshold"])
    progress = progress_after(Progress(state["records"], state["stagnant"]), species, losses)
    parents = select(species, losses, progress.stagnant, at.rng)
    inputs = at.problem.size.inputs
    children, innovations = offspring(genomes, parents, inputs, int(state["innovations"]), at.seed())
    chosen = representatives(species, at.rng)
    species = speciate(*children, genomes.genes[chosen], genomes.lengths[chosen], threshold)
    alive = np.bincount(species, minlength=len(chosen)) > 0  # the others are forgotten
    progress = Progress(*(values[alive[: len(chosen)]] for values in progress))
    threshold = next_threshold(threshold, alive.sum())
    return _state(children, (alive.cumsum() - 1)[species], progress, threshold, innovations)


def graphs_of(state: State, inputs: int) -> np.ndarray:
    return phenotypes(*_genomes(state), inputs)


def _state(
    genomes: Genomes, species: np.ndarray, progress: Progress, threshold: float, innovations: int
) -> State:
    return progress._asdict() | {
        "genes": genomes.genes.view(np.int32),  # a state holds plain numbers
        "lengths": genomes.lengths,
        "species": species,
        "threshold": np.array(threshold),
        "innovations": np.array(innovations),
    }


def _genomes(state: State) -> Genomes:
    return Genomes(state["genes"].view(GENE), state["lengths"])
