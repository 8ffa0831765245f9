import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ranks import run
from scipy.special import expit
from studies import finish, loaded_for, outcome

from parge.methods.neat.crossover import cross
from parge.methods.neat.genomes import GENE, Genomes, minimal, phenotypes
from parge.methods.neat.mutation import add_connection, add_node
from parge.methods.neat.offspring import offspring
from parge.methods.neat.selection import Parents, Progress, progress_after, select, shared_fitness
from parge.methods.neat.speciation import distance, next_threshold, representatives, speciate
from parge.methods.population.randomness import stream
from parge.network.architecture import Network
from parge.network.kernels.forward import pack
from parge.network.kernels.graph import graph_outputs
from parge.problems import evaluator
from parge.problems.supervised import SupervisedProblem
from parge.problems.training_rows import TrainingRows

# Innovation, source, target, weight, enabled. Node 0 is the bias, and node 1 the only input.
PLAIN = [(0, 0, 2, 1, True), (1, 1, 2, 3, True)]
SPLIT = [(0, 0, 3, 2, True), (1, 1, 3, 5, False), (2, 0, 2, 0, True), (3, 1, 2, 1, True), (4, 2, 3, 7, True)]


def genome(genes, room=0):
    return np.array(genes + [(0,) * 5] * room, GENE)


def genomes(*members):
    lengths = np.array([len(genes) for genes in members])
    return Genomes(np.stack([genome(genes, lengths.max() - len(genes)) for genes in members]), lengths)


def called(part):
    """Python cannot call a part of a kernel."""
    return numba.njit(lambda *arguments: part(*arguments))


def outputs(links, inputs):
    rows = pack(inputs, np.empty((len(inputs), 0)), np.float64)
    return graph_outputs(links.astype(float), rows, inputs.shape[1])[: len(inputs)]


def evolved(seed, inputs, generations):
    """Twenty genomes, from parents that were drawn blindly."""
    rng = np.random.default_rng(seed)
    members, innovations = minimal(20, inputs, rng), inputs + 1
    for _ in range(generations):
        fitter, mates = rng.integers(20, size=(2, 20))
        members, innovations = offspring(
            members, Parents(fitter, mates, 0), inputs, innovations, rng.integers(1 << 60)
        )
    return members


def test_a_graph_worked_out_on_paper():
    links = np.array([[0, 2, 0], [1, 2, np.log(3)], [0, 3, 1], [1, 3, 10], [2, 3, 4]])
    np.testing.assert_allclose(outputs(links, np.array([[0.0], [1.0]])), [1 + 4 * 0.5, 1 + 10 + 4 * 0.75])


def test_the_first_genomes_have_no_hidden_nodes():
    genes, lengths = minimal(4, 2, np.random.default_rng(0))
    assert genes[["innovation", "source", "target", "enabled"]].tolist() == 4 * [
        [(i, i, 3, 1) for i in range(3)]
    ]
    assert lengths.tolist() == [3] * 4 and len(np.unique(genes["weight"])) == 12


def test_a_phenotype_has_neither_disabled_genes_nor_dead_ends():
    dead_end = [(0, 0, 3, 2, True), (1, 1, 3, 5, True), *SPLIT[2:4], (4, 2, 3, 7, False)]
    assert phenotypes(*genomes(SPLIT, dead_end), 1).tolist() == [
        [[0, 2, 0], [1, 2, 1], [0, 3, 2], [2, 3, 7], [0, 0, 0]],
        [[0, 2, 2], [1, 2, 5], [0, 0, 0], [0, 0, 0], [0, 0, 0]],
    ]


def test_a_new_node_splits_a_gene_and_hardly_changes_the_network():
    genes, origins = genome(PLAIN, 3), np.zeros((3, 2), int)
    assert called(add_node)(genes, 2, 1, 2, origins) == 5
    assert genes[["source", "target", "weight", "enabled"]].tolist() == [
        (0, 3, 1 - 2 * 3, True),
        (1, 3, 3, False),
        (0, 2, 0, True),
        (1, 2, 1, True),
        (2, 3, 4 * 3, True),
    ]
    near_zero = np.array([[-0.1], [0.0], [0.1]])
    graph = phenotypes(genes[None], np.array([5]), 1)[0]
    np.testing.assert_allclose(outputs(graph, near_zero), 1 + 3 * near_zero[:, 0], atol=1e-3)


def test_a_new_connection_is_known_by_the_history_of_its_ends():
    genes, origins = genome([*SPLIT[:2], (8, 0, 2, 0, True), (10, 2, 3, 7, True)], 1), np.zeros((3, 2), int)
    assert called(add_connection)(genes, 4, 1, 1, 2, 0.5, origins) == 5
    assert genes[4].tolist()[1:] == (1, 2, 0.5, True)
    assert origins[0].tolist() == [1, 8]


def test_one_mutation_in_one_generation_is_one_innovation():
    """These genomes can only split their one input's gene."""
    parents = Parents(np.zeros(300, int), np.zeros(300, int), champions=100)
    for first in 2, 5:
        (genes, lengths), after = offspring(genomes(PLAIN), parents, 1, first, seed=first)
        assert (genes[:100, :2] == genome(PLAIN)).all() and (lengths[:100] == 2).all()
        assert (lengths == 5).sum() > 1 and after == first + 3
        assert (genes["innovation"][lengths == 5] == [0, 1, first, first + 1, first + 2]).all()


def test_crossover_mixes_matching_genes_and_takes_the_others_from_the_fitter_parent():
    """The parents of the paper's figure 4, of which the first is fitter here."""
    fitter = genome([(i, 0, 0, 1, i != 2) for i in (1, 2, 3, 4, 5, 8)])
    mate = genome([(i, 0, 0, -1, i not in (2, 5)) for i in (1, 2, 3, 4, 5, 6, 7, 9, 10)])
    children, random, crossed = np.tile(fitter, (2000, 1)), stream(0), called(cross)
    for child in children:
        crossed(child, mate, random)
    assert (children["innovation"] == fitter["innovation"]).all()
    assert (children["weight"] == 1).mean(axis=0) == pytest.approx([0.5] * 5 + [1], abs=0.04)
    assert children["enabled"].mean(axis=0) == pytest.approx([1, 0.25, 1, 1, 0.25, 1], abs=0.04)


def test_compatibility_distance():
    one, other = (
        genome([(i, 0, 0, w, True) for i, w in genes])
        for genes in ([(0, 1), (1, 1), (3, 9)], [(0, 2), (1, -3), (2, 9), (4, 9), (5, 9)])
    )
    measured = called(distance)
    # Two disjoint genes, two excess, and a mean difference of 2.5.
    assert measured(one, other) == measured(other, one) == pytest.approx(2 + 2 + 0.4 * 2.5)
    assert measured(one, one) == 0


def test_a_genome_joins_the_first_compatible_species_or_founds_one():
    def plain(weight):
        return [PLAIN[0], (1, 1, 2, weight, True)]  # 5 in this weight is 1 in distance

    members = genomes(plain(9), SPLIT, plain(12), plain(40), SPLIT, plain(45))
    assert speciate(*members, *genomes(plain(0), plain(10)), 2.0).tolist() == [0, 2, 1, 3, 2, 3]


def test_any_member_may_represent_its_species():
    rng, species = np.random.default_rng(0), np.array([1, 0, 1, 2, 1])
    assert {tuple(representatives(species, rng)) for _ in range(50)} == {(1, i, 3) for i in (0, 2, 4)}


def test_the_threshold_steers_towards_ten_species():
    assert (
        0
        < next_threshold(0.5, 9)
        <= next_threshold(3, 9)
        < next_threshold(3, 10)
        == 3
        < next_threshold(3, 11)
    )


def test_a_species_shares_its_fitness():
    shared = shared_fitness(np.array([0, 0, 1, 2]), np.array([1, 2, 2, np.inf]))
    assert shared.tolist() == [1 / 2, 1 / 16 / 2, 1 / 16, 0]
    for loss in 0.0, np.inf:
        assert shared_fitness(np.array([0, 0, 1]), np.full(3, loss)).tolist() == [0.5, 0.5, 1]


def test_a_species_stagnates_until_it_beats_its_record():
    before = Progress(np.array([2.0, 2.0]), np.array([4, 4]))
    records, stagnant = progress_after(before, np.array([0, 1, 1, 2]), np.array([2.0, 3.0, 1.0, 9.0]))
    assert (records.tolist(), stagnant.tolist()) == ([2, 1, 9], [5, 0, 0])


def test_offspring_go_by_shared_fitness_and_not_by_size_and_come_from_the_best():
    species, losses = np.repeat([0, 1, 2], [25, 10, 3]), 1 + 1e-9 * np.arange(38)
    parents = select(species, losses, np.zeros(3), np.random.default_rng(0))
    assert parents.fitter[: parents.champions].tolist() == [0, 25]  # the third species is too small
    assert np.bincount(species[parents.fitter[2:]]).tolist() == [12, 12, 12]
    assert {*parents.fitter, *parents.mates} == {0, 1, 2, 3, 4, 25, 26, 35}
    assert (losses[parents.fitter] <= losses[parents.mates]).all()


def test_a_stagnant_species_dies_out_unless_it_is_one_of_the_best_two():
    species = np.repeat(np.arange(4), 10)
    parents = select(species, 1 + species / 100, np.array([15, 15, 15, 14]), np.random.default_rng(0))
    assert set(species[parents.fitter]) == {0, 1, 3} and len(parents.fitter) == 40


def test_the_best_genome_survives_in_a_species_of_any_size():
    parents = select(np.arange(4), np.array([3.0, 2, 1, 4]), np.zeros(4), np.random.default_rng(0))
    assert (parents.champions, parents.fitter[0], parents.mates[0]) == (1, 2, 2)


@given(st.integers(0, 1000), st.integers(1, 4))
def test_any_genome_is_in_order_and_its_graph_computes_what_it_says(seed, count):
    members, inputs = evolved(seed, count, 60), np.random.default_rng(seed).normal(size=(37, count))
    for genes, length, graph in zip(*members, phenotypes(*members, count), strict=True):
        genes = genes[:length]
        assert (np.diff(genes["innovation"]) > 0).all() and (genes["source"] < genes["target"]).all()
        assert len(set(genes[["source", "target"]].tolist())) == length
        values = [np.ones(len(inputs)), *inputs.T]
        for node in range(count + 1, genes["target"].max() + 1):
            incoming = genes[(genes["target"] == node) & (genes["enabled"] == 1)]
            received = sum(float(gene["weight"]) * values[gene["source"]] for gene in incoming)
            values.append(expit(received))
        np.testing.assert_allclose(outputs(graph, inputs), received, atol=1e-9)


@given(st.integers(0, 1000), st.integers(1, 300))
def test_losses_are_weighted_squared_errors_whatever_else_is_evaluated(seed, count):
    rng, graphs = np.random.default_rng(seed), phenotypes(*evolved(seed, 3, 60), 3)
    inputs, targets, weights = rng.normal(size=(count, 3)), rng.normal(size=count), 1 + rng.random(count)
    problem = SupervisedProblem(TrainingRows(inputs, targets, Network(3, 1, 0, "scalar"), weights))
    losses = problem.graph_losses(graphs)
    expected = [np.square(outputs(graph, inputs) - targets) @ weights / weights.mean() for graph in graphs]
    np.testing.assert_allclose(losses, expected, rtol=1e-3, atol=1e-4)
    assert problem.graph_losses(graphs[7:9]).tolist() == losses[7:9].tolist()


def test_threads_share_a_generation_and_change_nothing(monkeypatch):
    monkeypatch.setattr(evaluator, "_SHORTEST_THREAD_SHARE", 1e-9)
    alone, shared = (loaded_for("neat", {"generations": 20}, threads=threads) for threads in (1, 3))
    assert outcome(finish(alone)) == outcome(finish(shared))
    assert shared.evaluator.helped_seconds > 0


@pytest.mark.parametrize(
    ("settings", "spent"),
    [({"generations": 1}, 20), ({"generations": 7}, 140), ({"max_evaluations": 333}, 333)],
)
def test_it_evaluates_every_generation_or_the_whole_budget(settings, spent):
    assert finish(loaded_for("neat", {"population": 20} | settings)).evaluations == spent


def test_it_grows_the_structure_that_xor_needs():
    result = finish(loaded_for("neat", data="xor4"))
    assert len(result.arrays["weights"]) > 3 * 3 and result.scores.test_error < 10


def test_only_a_study_with_neat_loads_its_kernels():
    code = """
import sys, parge
for method in "ga", "neat":
    parge.PargeRegressor(method, max_evaluations=200).fit([[0], [1], [2]], [0.5, 1, 2])
    print(sum(name in sys.modules for name in ("parge.methods.neat.genomes", "parge.network.kernels.graph")))
"""
    assert run(sys.executable, "-c", code).out.split() == ["0", "2"]
