"""Genetic encoding, the minimal start, and the network that a genome stands for.

A genome is its connection genes, in the order of their innovation numbers. It numbers its own nodes as
`kernels.graph` does, so every gene leads to a higher number and none can close a cycle. Each hidden node and
the output has a gene from the bias, which also serves as its node gene.
"""

from typing import NamedTuple

import numpy as np

from parge.network.kernels.compiled import inlined, kernel

BIAS = 0
GENE = np.dtype(
    [("innovation", "i8"), ("source", "i4"), ("target", "i4"), ("weight", "f4"), ("enabled", "i4")]
)
_FIELDS = ", ".join(f"('{name}', dict(type={kind}, offset={at}))" for name, (kind, at) in GENE.fields.items())  # type: ignore[misc, union-attr]
GENOMES = f"Record([{_FIELDS}], {GENE.itemsize}, False)[:, ::1], i8[::1]"  # `Genomes` in a signature

_FIRST_REACH = 0.5  # of the first weights, times the root of their number


class Genomes(NamedTuple):
    genes: np.ndarray  # a row for each genome, padded with zeros
    lengths: np.ndarray


def minimal(count: int, inputs: int, rng: np.random.Generator) -> Genomes:
    """The bias and every input, connected straight to the output."""
    genes = np.zeros((count, inputs + 1), GENE)
    genes["innovation"] = genes["source"] = np.arange(inputs + 1)
    genes["target"], genes["enabled"] = inputs + 1, True
    genes["weight"] = rng.uniform(-1, 1, genes.shape) * _FIRST_REACH / np.sqrt(inputs + 1)
    return Genomes(genes, np.full(count, inputs + 1))


@inlined
def output_of(genome: np.ndarray) -> int:
    return genome[0].target


@kernel(f"({GENOMES}, i8)")
def phenotypes(genes: np.ndarray, lengths: np.ndarray, inputs: int) -> np.ndarray:
    """Graphs of the enabled genes, without the nodes that do not reach the output."""
    count, room = genes.shape
    graphs = np.zeros((count, room, 3), np.float32)
    # The genes into a node form a chain: its `first`, then each one's `following`, until -1.
    first, following = np.empty(room + 1, np.int64), np.empty(room, np.int64)
    numbers = np.empty(room + 1, np.int64)  # in the graph; -1 until the node is known to reach the output
    for member in range(count):
        genome, graph = genes[member], graphs[member]
        output = output_of(genome)
        for node in range(output + 1):
            first[node], numbers[node] = -1, node if node <= inputs or node == output else -1
        for i in range(lengths[member] - 1, -1, -1):
            if genome[i].enabled:
                following[i], first[genome[i].target] = first[genome[i].target], i
        for node in range(output, inputs, -1):
            i = first[node] if numbers[node] >= 0 else -1
            while i >= 0:
                numbers[genome[i].source], i = genome[i].source, following[i]
        link, number = 0, inputs
        for node in range(inputs + 1, output + 1):
            if numbers[node] >= 0:
                number += 1
                numbers[node], i = number, first[node]
                while i >= 0:
                    graph[link, 0], graph[link, 1] = numbers[genome[i].source], number
                    graph[link, 2] = genome[i].weight
                    link, i = link + 1, following[i]
    return graphs
