"""Mutation of weights and of structure.

A new gene has no innovation number yet. Its row of `origins` gets two numbers, which are equal wherever the
same mutation occurs.
"""

import numpy as np

from parge.methods.neat.genomes import BIAS, output_of
from parge.methods.population.randomness import below, next_hit, uniform
from parge.network.kernels.compiled import inlined

MOST_NEW_GENES = 3

_WEIGHT_RATE, _NODE_RATE, _LINK_RATE = 0.8, 0.01, 0.1  # for each genome
_CHANGED, _MOST_CHANGED = 0.2, 5  # a genome's share and count of weights, on average; more drown each other
_REPLACED = 0.05  # of those; the others are perturbed
_NEW_REACH = 2.0  # of a weight that is drawn anew
_LOG_STEPS = 4.0  # a perturbation's reach lies between 1 and e to the minus this
_TRIES = 20  # to find what a structural mutation needs


@inlined
def mutate(genome: np.ndarray, length: int, inputs: int, origins: np.ndarray, random: np.ndarray) -> int:
    """Gives the new length. One change of structure at most keeps the genes in the order of innovation."""
    if uniform(random) < _WEIGHT_RATE:
        mutate_weights(genome, length, random)
    choice = uniform(random)
    if choice < _NODE_RATE:
        for _ in range(_TRIES):
            split = below(random, length)
            gene = genome[split]
            if gene.enabled and gene.source != BIAS:
                after = max(gene.source, inputs)
                node = after + 1 + below(random, gene.target - after)  # anywhere between the gene's ends
                return add_node(genome, length, split, node, origins)
    elif choice < _NODE_RATE + _LINK_RATE:
        for _ in range(_TRIES):
            target = inputs + 1 + below(random, output_of(genome) - inputs)
            source = 1 + below(random, target - 1)
            if source < target and _find(genome, length, source, target) < 0:
                weight = _within(_NEW_REACH, random)
                return add_connection(genome, length, inputs, source, target, weight, origins)
    return length


@inlined
def mutate_weights(genome: np.ndarray, length: int, random: np.ndarray) -> None:
    """Each genome draws the size of its steps, since both coarse and fine ones are needed."""
    step, rate = np.exp(-_LOG_STEPS * uniform(random)), min(_CHANGED, _MOST_CHANGED / length)
    i = next_hit(random, -1, rate)
    while i < length:
        if uniform(random) < _REPLACED:
            genome[i].weight = _within(_NEW_REACH, random)
        else:
            genome[i].weight += _within(step, random)
        i = next_hit(random, i, rate)


@inlined
def add_connection(
    genome: np.ndarray, length: int, inputs: int, source: int, target: int, weight: float, origins: np.ndarray
) -> int:
    _connect(genome, length, source, target, weight)
    origins[0, 0] = _history(genome, length, inputs, source)
    origins[0, 1] = _history(genome, length, inputs, target)
    return length + 1


@inlined
def add_node(genome: np.ndarray, length: int, split: int, node: int, origins: np.ndarray) -> int:
    """Disable a gene, and lead it through a new node of this number instead.

    Near 0 the logistic function is 1/2 + x/4. Undoing that keeps the effect small, as the paper intends.
    """
    for i in range(length):
        genome[i].source += genome[i].source >= node
        genome[i].target += genome[i].target >= node
    old = genome[split]
    old.enabled = False
    _connect(genome, length, np.int64(BIAS), node, 0.0)
    _connect(genome, length + 1, np.int64(old.source), node, 1.0)
    _connect(genome, length + 2, node, np.int64(old.target), 4.0 * old.weight)
    genome[_find(genome, length, np.int64(BIAS), np.int64(old.target))].weight -= 2 * old.weight
    for part in range(MOST_NEW_GENES):
        origins[part, 0], origins[part, 1] = old.innovation, -1 - part
    return length + MOST_NEW_GENES


@inlined
def _within(reach: float, random: np.ndarray) -> float:
    return reach * (2 * uniform(random) - 1)


@inlined
def _connect(genome: np.ndarray, position: int, source: int, target: int, weight: float) -> None:
    gene = genome[position]
    gene.source, gene.target, gene.weight, gene.enabled = source, target, weight, True


@inlined
def _find(genome: np.ndarray, length: int, source: int, target: int) -> int:
    for i in range(length):
        if genome[i].source == source and genome[i].target == target:
            return i
    return -1


@inlined
def _history(genome: np.ndarray, length: int, inputs: int, node: int) -> int:
    """What identifies a node in every genome: the innovation number of the gene that came with it."""
    return node if node <= inputs else genome[_find(genome, length, np.int64(BIAS), node)].innovation
