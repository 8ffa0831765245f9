import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp
from studies import HEADS, problem_of

from parge.network.architecture import Network
from parge.problems.problem import variants
from parge.problems.supervised import SupervisedProblem
from parge.problems.training_rows import TrainingRows

every_head = pytest.mark.parametrize(("head", "classes"), HEADS)


def plain_outputs(network, weights, inputs):
    count = network.head.classes if network.head.classes and network.head.name != "scalar" else 1
    size = count + network.inputs + 1
    outputs = np.zeros((len(inputs), count))
    for unit in weights[: network.hidden * size].reshape(-1, size):
        outputs += np.outer(expit(inputs @ unit[count:-1] + unit[-1]), unit[:count])
    return outputs if network.head.name == "scalar" else outputs + weights[-count:]


def plain_loss(problem, weights):
    network, targets, weights = problem.network, problem.rows.targets, weights.astype(np.float64)
    outputs = plain_outputs(network, weights, problem.rows.inputs)
    units = weights[: network.hidden * network.unit_size].reshape(network.hidden, -1)
    penalty = problem.decay * np.sum(units[:, :-1] ** 2)
    if outputs.shape[1] == 1:
        return np.sum((outputs[:, 0] - targets) ** 2) + penalty
    wanted = np.eye(network.head.classes)[targets.astype(int)]
    if network.head.name == "one-hot":
        return (np.sum((expit(outputs) - wanted) ** 2) + penalty) / wanted.size
    return np.sum(logsumexp(outputs, axis=1) - outputs[wanted == 1]) + penalty


def networks(problem, count, reach=1.0, seed=1):
    shape = count, problem.network.size
    return np.random.default_rng(seed).uniform(-reach, reach, shape).astype(np.float32)


def test_the_papers_weight_counts():
    assert Network(13, 10, 3, "scalar").size == (13 + 2) * 10
    assert Network(4, 5, 3, "one-hot").size == (4 * 5 + 5) + (5 * 3 + 3)


def test_a_loss_worked_out_on_paper():
    # The unit gives 1/2 and 3/4, so the outputs are 2 and 3.
    problem = SupervisedProblem(
        TrainingRows(np.array([[0.0], [1.0]]), np.array([1.0, 5.0]), Network(1, 1, 0, "scalar"))
    )
    assert problem.losses(np.array([[4, np.log(3), 0]])) == pytest.approx([1**2 + 2**2])


@given(
    head=st.sampled_from(HEADS),
    rows=st.sampled_from([1, 2, 31, 32, 33, 97, 300]),
    inputs=st.integers(0, 19),
    hidden=st.integers(1, 13),
    count=st.integers(1, 23),
    decay=st.sampled_from([0, 0.3]),
)
def test_losses_match_a_plain_formula_at_any_size(head, rows, inputs, hidden, count, decay):
    problem = problem_of(*head, rows=rows, inputs=inputs, hidden=hidden).with_decay(decay)
    members = networks(problem, count)
    expected = [plain_loss(problem, weights) for weights in members]
    np.testing.assert_allclose(problem.losses(members), expected, rtol=2e-5, atol=2e-6)
    assert problem.loss_and_gradient(members[0])[0] == pytest.approx(expected[0], rel=1e-11)


@every_head
@pytest.mark.parametrize("reach", [30, 1e4, 1e12])
def test_huge_weights(head, classes, reach):
    problem = problem_of(head, classes, rows=45, inputs=5, hidden=7)
    members = networks(problem, 11, reach)
    expected = [plain_loss(problem, weights) for weights in members]
    np.testing.assert_allclose(problem.losses(members), expected, rtol=1e-3)
    loss, gradient = problem.loss_and_gradient(members[0])
    assert loss == pytest.approx(expected[0], rel=1e-9)
    assert np.isfinite(gradient).all()


@every_head
def test_a_loss_that_is_no_number_is_infinite_and_spares_its_neighbours(head, classes):
    problem = problem_of(head, classes)
    members = networks(problem, 3)
    clean = problem.losses(members)
    members[1, problem.network.outputs] = np.nan
    assert problem.losses(members).tolist() == [clean[0], np.inf, clean[2]]
    assert problem.loss_and_gradient(members[1])[0] == np.inf


@every_head
def test_batch_and_threads_change_no_bit(head, classes, monkeypatch):
    monkeypatch.setattr("parge.problems.evaluator._SHORTEST_THREAD_SHARE", 1e-12)
    alone, helped = (problem_of(head, classes, rows=8300, threads=n).with_decay(0.1) for n in (1, 3))
    members = networks(alone, 23)
    together = alone.losses(members).tolist()
    assert together == [alone.losses(weights[None])[0] for weights in members]
    assert together == alone.losses(members[::-1])[::-1].tolist() == helped.losses(members).tolist()
    np.testing.assert_equal(alone.loss_and_gradient(members[0]), helped.loss_and_gradient(members[0]))
    boxes = np.stack([members - 1, members + 1], axis=1)[:5]
    np.testing.assert_array_equal(alone.box_fitness(boxes, 4), helped.box_fitness(boxes, 4))
    assert helped.evaluator.helped_seconds > 0


@every_head
@pytest.mark.parametrize(("rows", "decay"), [(1, 0), (37, 0.2), (4096 + 261, 0.2)])
def test_the_gradient_matches_finite_differences(head, classes, rows, decay):
    problem = problem_of(head, classes, rows=rows, inputs=2, hidden=3).with_decay(decay)
    weights = networks(problem, 1)[0].astype(np.float64)
    differences = [
        (plain_loss(problem, weights + step) - plain_loss(problem, weights - step)) / 2e-5
        for step in 1e-5 * np.eye(len(weights))
    ]
    np.testing.assert_allclose(problem.loss_and_gradient(weights)[1], differences, rtol=1e-5, atol=1e-7)


@every_head
def test_an_averaged_network_gives_the_mean_of_its_members_outputs(head, classes):
    problem = problem_of(head, classes)
    network, inputs, members = problem.network, problem.rows.inputs, networks(problem, 3).astype(float)
    wide = Network(network.inputs, 3 * network.hidden, classes, head)
    expected = np.mean([plain_outputs(network, weights, inputs) for weights in members], axis=0)
    np.testing.assert_allclose(wide.forward(network.averaged(members), inputs), expected, atol=1e-12)


def test_inner_folds_partition_the_rows():
    problem = problem_of("softmax", 3, rows=50)
    members = networks(problem, 2)
    held_out = [problem.inner_fold(fold, 4, True).losses(members) for fold in range(4)]
    rest = problem.inner_fold(0, 4, False).losses(members)
    np.testing.assert_allclose([sum(held_out), held_out[0] + rest], [problem.losses(members)] * 2, rtol=1e-5)


def test_evaluations_are_nominal():
    problem = problem_of()
    members = networks(problem, 6)
    problem.losses(members)
    problem.loss_and_gradient(members[0])
    for _ in "computed", "remembered":
        problem.box_fitness(np.stack([members, members + 1], axis=1), 5)
    assert problem.counter.evaluations == 6 + 1 + 2 * 6 * 5


def test_a_wrong_shape_never_reaches_a_kernel():
    with pytest.raises(ValueError, match="expected an array of shape"):
        problem_of().losses(np.zeros((2, 3)))


@pytest.mark.parametrize(("head", "classes"), [("scalar", 0), ("linear", 0), ("one-hot", 3), ("softmax", 3)])
def test_a_weight_counts_as_that_many_rows(head, classes):
    rng, network = np.random.default_rng(0), Network(3, 4, classes, head)
    inputs, targets, counts = rng.normal(size=(37, 3)), rng.integers(3, size=37) * 1.0, rng.integers(1, 4, 37)
    weighted = SupervisedProblem(TrainingRows(inputs, targets, network, counts * 1.0))
    repeated = SupervisedProblem(TrainingRows(inputs.repeat(counts, axis=0), targets.repeat(counts), network))
    point = rng.normal(size=network.size)

    def per_row(problem):
        return np.hstack([*problem.loss_and_gradient(point), problem.losses(point[None])]) * problem.per_row

    np.testing.assert_allclose(per_row(weighted), per_row(repeated), rtol=1e-5)


@given(st.sampled_from(HEADS), st.integers(1, 100), st.sampled_from([0.0, 0.3]), st.integers(0, 99))
def test_variants_have_the_very_losses_of_whole_networks(head, rows, decay, seed):
    problem, rng = problem_of(*head, rows=rows).with_decay(decay), np.random.default_rng(seed)
    point, values = np.float32(rng.normal(size=(2, 1, problem.variables)))
    places, blocks = rng.permutation(problem.variables), np.arange(-(-rows // 32))
    losses = problem._trial_losses(blocks, 1.0, point, places, values[0])
    assert losses.tolist() == problem.losses(variants(point, places, values[0])).tolist()
