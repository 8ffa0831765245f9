"""Large rows are prepared in pieces and kept in few copies, which changes no result."""

import tracemalloc

import numpy as np
import pytest
from studies import KEY, finish, lengths, loaded_for, problem_of

from parge.data import preparation
from parge.data.dataset import Dataset, Feature, Schema
from parge.network.kernels import forward
from parge.problems import designs, evaluator, supervised, table_case, training_rows


def test_a_copy_gives_way_in_the_next_phase_but_not_within_one(monkeypatch):
    monkeypatch.setattr(training_rows, "_WORTH_DROPPING", 1)
    problem = problem_of()
    point, held = np.zeros(problem.variables), lambda: {dtype for _, dtype in problem.rows.copies.held}
    problem.losses(point[None])
    problem.phase += 1
    problem.loss_and_gradient(point)
    problem.errors(point[None])
    assert held() == {np.float64}
    problem.losses(point[None])
    assert held() == {np.float32, np.float64}


@pytest.mark.parametrize("method", ["ge-plus", "ge-bounds", "gra", "auto", "linear"])
def test_the_ways_of_a_large_table_give_the_results_of_a_small_one(method, monkeypatch):
    settings = {"designs": 3} if method == "auto" else lengths(method, 8)
    expected = finish(loaded_for(method, settings, "wdbc"))
    for module, name, value in [
        (preparation, "_BLOCK_CELLS", 1),
        (forward, "_CACHED_CELLS", 1),
        (table_case, "_MOST_CELLS_KEPT", 0),
        (training_rows, "_WORTH_DROPPING", 20_000),
        (designs, "room_for_coded", lambda *_: 0),
        (designs, "_SCORED_AT_ONCE", 30),
        (supervised, "_SHARED_SEARCH", 0),
        (supervised, "_WORTH_TWO_ROUNDS", 0),
        (evaluator, "_SHORTEST_THREAD_SHARE", 1e-9),
    ]:
        monkeypatch.setattr(module, name, value)
    result = finish(loaded_for(method, settings, "wdbc", threads=2))
    assert (result.scores.test_error, result.evaluations) == (
        expected.scores.test_error,
        expected.evaluations,
    )
    np.testing.assert_equal(result.arrays, expected.arrays)


def test_a_run_holds_one_prepared_copy():
    rows, columns, rng = 130_000, 80, np.random.default_rng(0)
    features = rng.normal(size=(rows, columns))
    schema = Schema(tuple(Feature(f"x{index}") for index in range(columns)), "y", "regression")
    folds = np.arange(rows, dtype=np.int32) % 10 + 1
    data = Dataset("long", schema, features, features[:, 0].copy(), folds, np.zeros(rows, np.int8))
    loaded = loaded_for("ga", {"population": 4, "generations": 1, "iterations": 1}, data)
    loaded.warm_up(KEY)
    tracemalloc.start()
    finish(loaded)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * features.nbytes
