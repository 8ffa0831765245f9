"""The mini-batch kernel and the codings, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from parge.network.activations import ACTIVATIONS
from parge.network.architecture import Network
from parge.network.codings import MOST_RAMPS, RANKS, STANDARD, coding_of, knots_of
from parge.network.design import Design, designs_in, table_of
from parge.network.kernels.batches import BETAS
from parge.network.kernels.coding import coded, padded
from parge.problems.designs import DesignProblem
from parge.problems.supervised import SupervisedProblem
from parge.problems.training_rows import TrainingRows

PLAIN = Design(STANDARD, (32,), "tanh", 1.0, False, 0, 0.0, 0.02, 128, 1.0)


def rows_of(network, count):
    rng, classes = np.random.default_rng(count), network.head.classes
    features = rng.normal(size=(count, network.inputs))
    targets = rng.integers(classes, size=count).astype(float) if classes else np.sin(2 * features[:, 0])
    return TrainingRows(features, targets, network, rng.uniform(0.5, 2, count))


@given(
    hidden=st.lists(st.sampled_from([1, 7, 32, 45]), min_size=1, max_size=3),
    activation=st.sampled_from(list(ACTIVATIONS)),
    classes=st.sampled_from([0, 2, 35]),
    count=st.sampled_from([3, 32, 77]),
    inputs=st.sampled_from([1, 7, 33]),
)
def test_a_whole_batch_has_the_gradient_and_predictions_of_the_plain_network(
    hidden, activation, classes, count, inputs
):
    design = PLAIN._replace(hidden=tuple(hidden), activation=activation)
    rows = rows_of(design.network(inputs, classes), count)
    problem, every = DesignProblem(rows), np.arange(count)
    padding, adam = problem.padding(design), problem.untrained(design, np.random.default_rng(1))
    weights, head = adam[padding.places].astype(float), rows.network.head
    outputs = rows.network.forward(weights, rows.inputs)
    residuals = (head.probabilities(outputs) if classes else outputs) - head.wanted(rows.targets)
    expected = residuals * np.sqrt(rows.row_weights)[:, None]
    np.testing.assert_allclose(problem.residuals(design, adam, every), expected, atol=2e-5)

    problem.train(design, adam, every, range(1), 1, seed=1)
    gradient = SupervisedProblem(rows, design.decay).loss_and_gradient(weights)[1] / count
    first_moment = adam[padding.size :][padding.places]
    np.testing.assert_allclose(first_moment / (1 - BETAS[0]), gradient, rtol=1e-3, atol=2e-5)
    assert not np.delete(adam[: padding.size], padding.places).any()


def trained(design, rows, seed=1):
    problem = DesignProblem(rows)
    adam = problem.untrained(design, np.random.default_rng(1))
    problem.train(design, adam, np.arange(len(rows)), range(400), 400, seed)
    padding = problem.padding(design)
    return padding.network.from_inputs(adam[padding.places]), problem


def test_relevance_fades_useless_inputs():
    rows = rows_of(Network(6, 1, 0, "linear"), 300)
    rows.targets += np.random.default_rng(0).normal(0, 0.3, 300)
    plain, faded = (np.linalg.norm(trained(PLAIN._replace(relevance=p), rows)[0], axis=0) for p in (0, 2))
    assert faded[1:].max() / faded[0] < plain[1:].max() / plain[0] / 3


def test_tempering_weakens_the_decay_where_there_is_no_noise_and_dropout_adds_noise():
    rows = rows_of(Network(2, 1, 0, "linear"), 300)
    designs = PLAIN._replace(tempered=True), PLAIN, PLAIN._replace(dropout=0.5)
    tempered, plain, dropped = (trained(design, rows)[1].counter.best for design in designs)
    assert 1.5 * tempered < plain < dropped / 2


def test_an_evaluation_is_a_pass_over_the_rows():
    assert (
        trained(PLAIN, rows_of(Network(2, 1, 0, "linear"), 300))[1].counter.evaluations == 171
    )  # 400 x 128 / 300


def test_the_codings_of_an_even_column_and_an_indicator():
    inputs = np.column_stack([np.arange(25.0), np.arange(25) == 3])
    standard, ranks, ramps = (
        coded(inputs, padded(coding_of(knots_of(inputs), kind))) for kind in (STANDARD, RANKS, 4)
    )
    np.testing.assert_allclose(standard[:, :2], inputs * [1, 2], atol=1e-6)
    assert ranks[[0, 12, 24], 0] == pytest.approx([-2.0537, 0, 2.0537], abs=1e-4)
    np.testing.assert_array_equal(ranks[:, 1], standard[:, 1])
    assert np.diff(ramps[:, 3]) == pytest.approx([0] * 6 + [1.5 / 6] * 6 + [0] * 12, abs=1e-6)
    assert ramps[:, 2:6].mean(axis=0) == pytest.approx(0, abs=1e-6) and not ramps[:, 6:].any()


@given(
    arrays(float, st.tuples(st.integers(1, 60), st.integers(1, 3)), elements=st.floats(-1e100, 1e100)),
    st.sampled_from([STANDARD, RANKS, 4, 24]),
)
def test_every_coding_is_finite_and_never_falls(inputs, kind):
    wider = np.sort(np.concatenate([inputs, np.full((2, inputs.shape[1]), [[-1e100], [1e100]])]), axis=0)
    values = coded(wider, padded(coding_of(knots_of(inputs), kind)))
    assert np.isfinite(values).all() and (np.diff(values, axis=0) >= 0).all()


def test_a_wide_table_gets_fewer_ramps():
    knots = knots_of(np.random.default_rng(0).normal(size=(50, 300)))
    assert [len(coding_of(knots[:count], 24).source) for count in (5, 64, 300)] == [125, 64 + MOST_RAMPS, 300]


def test_designs_come_back_from_their_table():
    designs = [PLAIN, Design(8, (64, 5, 3), "gaussian", 0.002, True, 2, 0.25, 0.04, 64, 0.5)]
    assert designs_in(table_of(designs)) == designs
