import numpy as np
import pytest
from studies import problem_of

from parge.methods.population import gra
from parge.methods.stage import Context
from parge.network.architecture import Network
from parge.problems.supervised import SupervisedProblem
from parge.problems.training_rows import TrainingRows


@pytest.mark.parametrize(
    ("errors", "count"),
    [([1, 1, 1, 1, 1, 1, 1, 1], 2), ([1, 3, 3, 3, 3, 3, 3, 5], 3), ([0, 1, 2, 3], 2), ([0, 0, 0, 0], 2)],
)
def test_equation_1_counts_the_stolons(errors, count):
    assert gra.stolon_count(np.array(errors, float)) == count


def test_equations_2_and_3_use_one_number_for_each_grass():
    reach = gra.REACH
    best, initial = np.array([0.1, -0.2]), np.array([[0.0, 0.5], [0.3, 0.3], [9, 9]])
    factors = np.array([0.5, -0.1, 2])  # 2 ub (rand - 0.5)
    grasses = gra.regrown(best, initial, 1, factors / (2 * reach) + 0.5)
    expected = [[0.15, -0.3], [-0.1 * reach, 0.5 - 0.1 * reach], [reach, reach]]
    np.testing.assert_allclose(grasses, expected, atol=1e-12)


def test_coordinates_map_onto_the_box():
    box = np.array([[1, -4, 7], [3, 0, 7]], np.float32)
    grasses = gra.REACH * np.array([[-1, 0.5, 1], [1, 0, -1]])
    assert gra.to_weights(grasses, box).tolist() == [[1, -1, 7], [3, -2, 7]]


def root(moves, most_stalls=10):
    """One unit on the input 0 gives v logistic(b), and the target is 1. Weights equal coordinates."""
    problem = SupervisedProblem(TrainingRows(np.zeros((1, 1)), np.ones(1), Network(1, 1, 0, "scalar")))
    grass, box = np.array([0.3, 0, 0]), np.tile(np.array([[-gra.REACH], [gra.REACH]], np.float32), 3)
    weights = gra.to_weights(grass[None], box)
    progress = 0, 0, problem.losses(weights)[0]
    data = np.arange(1), problem.rows.packed(np.float32), problem.network.sizes, 0.0, 1.0
    return grass, *gra.grow_root(
        data, 99, 2, weights, grass, box, np.array(moves), *progress, 1e-3, most_stalls
    )


def test_equation_9_keeps_a_move_only_if_it_helps():
    # v becomes 0.3 + 0.1 + 0.8; w changes nothing, which is a stall; b = 0.4 - 1 is worse.
    grass, evaluations, error, visited, stalls = root([0.8, 0.5, -1])
    assert grass == pytest.approx([1.2, 0, 0])
    assert (visited, stalls, error, evaluations) == (3, 1, pytest.approx(0.4**2), 3)


def test_stalls_end_a_root():
    assert root([0.8, 0.5, 1.0], most_stalls=1)[3:] == (2, 1)


def test_the_local_search_starts_at_the_global_stall_limit():
    problem, stage = problem_of(), gra.GrassRoot(global_stalls=2)
    box = np.ones((2, problem.network.size), np.float32)  # no width, so nothing improves
    at = Context(problem, {"box": box}, np.random.default_rng(0))
    state = stage.step(stage.start(at), at)
    assert not stage.midway(state)
    state = stage.step(state, at)
    assert stage.midway(state)
    assert (stage.step(state, at)["members"] == 1).all()


@pytest.mark.parametrize(("error", "kept"), [(1.0, 9), (2.0, 0), (np.nan, 0)])
def test_a_migrant_replaces_the_best_grass_only_if_it_is_better(error, kept):
    def grass(value, fitness):
        place = np.full((1, 2), value)
        return {"members": place, "grass": place, "fitness": np.array([fitness])}

    assert gra.GrassRoot().receive(grass(0, 2.0), grass(9, error))["members"].tolist() == [[kept, kept]]
