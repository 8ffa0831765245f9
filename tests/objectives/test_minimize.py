import subprocess
import sys
import warnings
from functools import partial

import functions
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import Bounds, OptimizeResult, rosen
from studies import command

import parge

METHODS = ["cma-es", "l-shade", "snes", "ge-bounds", "ga", "gra", "pso", "de", "lbfgs"]
BOX = [(-5, 5)] * 3


def recording(function):
    seen = []

    def recorded(x):
        seen.append(x.copy())
        return function(x)

    return recorded, seen


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_a_minimum_below_zero(method):
    result = parge.minimize(functions.bowl, BOX, method, max_evaluations=3000)
    assert isinstance(result, OptimizeResult)
    assert result.fun == functions.bowl(result.x) < -2.9
    assert result.curve[-1].tolist() == [result.nfev, result.fun]


@pytest.mark.parametrize("method", METHODS)
def test_bounds_far_from_zero_are_searched_in_float64(method):
    result = parge.minimize(functions.far_bowl, [(1000, 1001)] * 3, method, max_evaluations=3000)
    assert result.failed_evaluations == 0 and result.fun < 0.01
    assert (result.x != result.x.astype(np.float32)).any()


intervals = st.tuples(st.floats(-1e6, 1e6), st.sampled_from([0, 1e-9, 1, 1e5]))


@settings(max_examples=60)
@given(st.sampled_from(METHODS), st.lists(intervals, min_size=1, max_size=4), st.integers(40, 300))
def test_calls_keep_to_the_bounds_and_the_budget_and_the_best_is_returned(method, intervals, budget):
    bounds = np.array([(low, low + width) for low, width in intervals])
    function, seen = recording(lambda x: float(np.sin(x).sum()))
    result = parge.minimize(function, bounds, method, max_evaluations=budget)
    assert len(seen) == result.nfev <= budget
    assert (bounds[:, 0] <= seen).all() and (seen <= bounds[:, 1]).all()
    assert result.fun == min(np.sin(x).sum() for x in seen) == np.sin(result.x).sum()


def test_the_seed_decides_and_the_functions_name_and_form_do_not():
    first = parge.minimize(functions.bowl, BOX, max_evaluations=200)
    rows = parge.minimize(functions.bowls, Bounds([-5] * 3, [5] * 3), max_evaluations=200, vectorized=True)
    other = parge.minimize(functions.bowl, BOX, max_evaluations=200, seed=2)
    assert first.x.tolist() == rows.x.tolist() != other.x.tolist()


def test_a_noisy_functions_value_is_fresh_and_not_its_luckiest():
    results = [parge.minimize(functions.noisy_bowl, BOX, max_evaluations=2000, seed=s) for s in range(1, 6)]
    for result in results:
        assert result.nfev <= 2000
        assert result.fun == pytest.approx(functions.bowl(result.x), abs=0.4)
        assert result.curve[-1, 1] < result.fun - 1
    assert np.mean([functions.bowl(result.x) for result in results]) < -2.7


def test_failed_evaluations_are_the_worst_and_are_counted():
    with pytest.warns(UserWarning, match="functions.fragile|too far right|SystemExit"):
        result = parge.minimize(functions.fragile, BOX, "de", max_evaluations=2000)
    assert 0 < result.failed_evaluations < 1000 and result.fun < -2.9


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["cma-es", "ge-bounds", functions.greedy])
def test_a_function_that_always_fails_fails_the_run_early(method):
    function, seen = recording(functions.broken)
    with pytest.raises(parge.Unfinished, match="no licence"):
        parge.minimize(function, BOX, method, max_evaluations=100_000)
    assert len(seen) < 300


def test_an_optimiser_is_ended_at_the_budget_and_held_to_the_bounds():
    function, seen = recording(functions.bowl)
    result = parge.minimize(function, BOX, functions.greedy, max_evaluations=100)
    assert len(seen) == result.nfev == 100 and np.abs(seen).max() == 5
    assert result.fun == min(map(functions.bowl, seen))


def test_the_same_call_resumes_from_its_folder(tmp_path):
    options = {"max_evaluations": 500, "out": tmp_path}
    with pytest.raises(parge.Unfinished, match="stopped by max_time; the same call goes on"):
        parge.minimize(rosen, BOX, max_time=0, **options)
    assert parge.minimize(rosen, BOX, **options).fun == parge.minimize(rosen, BOX, max_evaluations=500).fun
    with pytest.raises(parge.InputError, match="add redo=True or use another `out`"):
        parge.minimize(rosen, [(-4, 4)] * 3, **options)
    with pytest.raises(parge.InputError, match="redo"):
        parge.minimize(functions.bowl, BOX, **options)
    with pytest.warns(UserWarning, match="old runs"):
        assert parge.minimize(functions.bowl, BOX, redo=True, **options).fun < -2.9


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((rosen, [(1, 0)]), {}, "variable 1 must be finite and in order"),
        ((rosen, [(0, None)]), {}, "must be finite"),
        ((rosen, [0, 1]), {}, "for each variable"),
        ((3, BOX), {}, "must be a function"),
        ((lambda x, y: 0, BOX), {}, "must take one argument"),
        ((rosen, BOX, "adam"), {}, "adam cannot run"),
        ((rosen, BOX, "neat"), {}, "neat cannot run"),
        ((rosen, BOX, "ge-plus"), {}, "ge-plus cannot run"),
        ((rosen, BOX, "forest"), {}, "forest cannot run"),
        ((functions.noisy_bowl, BOX, "lbfgs"), {}, "nothing but the noise"),
        ((rosen, BOX, "cmaes"), {}, "nearest is 'cma-es'"),
        ((rosen, BOX), {"populaton": 9}, "population"),
        ((rosen, BOX), {"sweep": {"population": [9]}}, "no `sweep`"),
        ((rosen, BOX), {"timeout": 0}, "above 0"),
        ((rosen, BOX), {"timeout": 1e8}, "at most 2,000,000 s"),
        ((rosen, BOX, "ge-bounds"), {"max_evaluations": 3}, "too small"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(arguments, options, message, tmp_path):
    with pytest.raises(parge.InputError, match=message):
        parge.minimize(*arguments, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_function_with_other_bound_values_does_not_get_the_stored_answer(tmp_path):
    calls = []

    def around(centre, unused=None):
        return lambda x: calls.append(unused) or float(np.square(x - centre).sum())

    options = {"max_evaluations": 300, "out": tmp_path}
    first = parge.minimize(around(1), BOX, **options)
    assert parge.minimize(around(1), BOX, **options).fun == first.fun and len(calls) == 300
    assert parge.minimize(around(1, "other"), BOX, **options).fun == first.fun and len(calls) == 301
    with pytest.raises(parge.InputError, match=r"another function.*redo=True"):
        parge.minimize(around(3), BOX, **options)
    with pytest.warns(UserWarning, match="old runs"):
        assert parge.minimize(around(3), BOX, redo=True, **options).x == pytest.approx(3, abs=0.1)


@pytest.mark.filterwarnings("ignore")
def test_the_timeout_is_free_to_change_until_an_evaluation_has_failed(tmp_path):
    for timeout in None, 50:
        parge.minimize(functions.bowl, BOX, max_evaluations=20, timeout=timeout, out=tmp_path / "sound")
    options = {"method": "de", "max_evaluations": 100, "out": tmp_path / "fragile"}
    assert parge.minimize(functions.fragile, BOX, timeout=50, **options).failed_evaluations
    with pytest.raises(parge.InputError, match="the timeout from 50 to 60"):
        parge.minimize(functions.fragile, BOX, timeout=60, **options)
    parge.minimize(functions.fragile, BOX, timeout=60, accept_changed_code=True, **options)
    assert "a change of the timeout" in (tmp_path / "fragile/study.json").read_text()


@pytest.mark.filterwarnings("ignore")
def test_under_noise_a_point_that_mostly_fails_does_not_win():
    def cliff(x, rng):
        return np.nan if x[0] > 0 and rng.random() < 0.9 else -x[0]

    result = parge.minimize(cliff, [(-5, 5)] * 2, max_evaluations=1000)
    assert result.fun >= 0


@pytest.mark.parametrize("method", ["cma-es", "de", "l-shade"])
def test_a_population_that_the_user_chose_stands(method):
    result = parge.minimize(functions.bowl, BOX, method, max_evaluations=1000, population=500)
    assert result.curve[0, 0] == 500


def test_finite_differences_do_not_depend_on_the_variables_units():
    scales = np.array([1e-3, 1e5])
    result = parge.minimize(lambda x: np.square(x / scales - 0.3).sum(), [(0, 1e-3), (0, 1e5)], "lbfgs")
    assert result.fun < 1e-12


def test_an_optimiser_that_gives_the_wrong_shape_is_told_so():
    with pytest.raises(parge.Unfinished, match="expected 3 numbers"):
        parge.minimize(lambda x: x @ x, BOX, lambda problem, rng: problem([1.0]))


def test_a_refusal_leaves_a_folders_name_as_it_is(tmp_path):
    out = tmp_path / "--out {redo}"
    parge.minimize(rosen, BOX, max_evaluations=20, out=out)
    with pytest.raises(parge.InputError, match=r"/--out \{redo\} holds .* add redo=True"):
        parge.minimize(rosen, BOX, max_evaluations=30, out=out)


def test_a_run_that_fails_in_a_folder_gives_its_traceback(tmp_path):
    with pytest.raises(parge.Unfinished, match="no licence"), warnings.catch_warnings(action="ignore"):
        parge.minimize(functions.broken, BOX, out=tmp_path)


@pytest.mark.parametrize("function", [lambda x: x @ x, partial(functions.around, centre=np.ones(3))])
def test_the_command_does_not_resume_a_function_that_only_its_script_has(function, tmp_path):
    with pytest.raises(parge.Unfinished):
        parge.minimize(function, BOX, max_evaluations=20, max_time=0, out=tmp_path)
    reply = command("resume", tmp_path)
    assert reply.status == 2 and "the script that made it" in reply.err


def test_minimize_loads_no_pandas():
    script = "import parge, sys; parge.minimize(sum, [(0, 1)], max_evaluations=9); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "parge.optimize" in loaded and "pandas" not in loaded
