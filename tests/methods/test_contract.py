"""What every method promises, whoever wrote its trainer."""

import dataclasses
import re

import numpy as np
import pytest
from studies import (
    KEY,
    Steps,
    finish,
    finish_through_checkpoints,
    fresh,
    lengths,
    loaded_for,
    outcome,
    problem_of,
)

from parge.errors import InputError
from parge.methods.registry import METHODS, STAGES
from parge.methods.stage import Context, PopulationStage
from parge.problems.designs import DesignProblem
from parge.problems.evaluator import Evaluator
from parge.problems.table_case import TableCase
from parge.study import advance as advancing
from parge.study.fingerprint import one_blas_thread
from parge.study.migration import migrate
from parge.study.run import Run

COMPOSED = [{"name": "ge-bounds", "trainer": name} for name in ("gra", "pso", "de", "adam", "studies:Shake")]
ALL = [{"name": name} for name in (*METHODS, "studies:Shake", "studies:Wander", "studies:Hop")] + COMPOSED
ISLANDS = {"islands": 2, "migrate_every": 2, "migrants": 1}


@pytest.fixture(params=ALL, ids=lambda table: "+".join(table.values()))
def method(request):
    return request.param


def small(method, steps=5, **settings):
    sizes = {"designs": 3, "hidden": 2, "population": 8, "samples": 3, "keep_populations": True}
    return loaded_for(method, sizes | lengths(method["name"], steps, method.get("trainer")) | settings)


@pytest.mark.parametrize("method", [table for table in ALL if table["name"] != "studies:Wander"], ids=str)
def test_it_learns(method):
    settings = {"population": 40, "samples": 5} | lengths(method["name"], 60, method.get("trainer"))
    result = finish(loaded_for(method, settings))
    train_error, test_error = result.scores.numbers()[:2]
    assert max(train_error, test_error) < 35  # guessing gives 67
    evaluations, losses = result.arrays["curve"].T
    assert (np.diff(evaluations) > 0).all()
    assert (np.diff(losses) <= 0).all()


def test_it_repeats_exactly_and_follows_the_seed(method):
    loaded = small(method, **ISLANDS)
    first = finish(loaded)
    assert outcome(finish(loaded)) == outcome(finish(fresh(loaded))) == outcome(first)
    assert outcome(finish(loaded, KEY._replace(seed=2)))[1]["weights"] != outcome(first)[1]["weights"]


def test_it_resumes_exactly_after_every_step_and_repeats_none(method, tmp_path):
    loaded, rule = small(method, 3, **ISLANDS), Steps(None)
    with one_blas_thread():
        whole = advancing.advance(Run(KEY), loaded, rule)
    resumed, steps = finish_through_checkpoints(loaded, tmp_path)
    assert (outcome(resumed), steps) == (outcome(whole), rule.taken)


def test_its_islands_may_advance_apart_and_in_any_order(method):
    loaded, run, result = small(method, **ISLANDS), Run(KEY), None
    one_stage = Steps(None)
    one_stage.one_stage = True
    with one_blas_thread():
        while result is None:
            while waiting := run.waiting(loaded.method(0).plans[run.stage]):
                part = run.part((waiting[-1],))
                advancing.advance(part, fresh(loaded), Steps(2), waiting[-1:])
                run.merge(part)
                if run.migration_is_due(loaded.method(0).plans[run.stage]):
                    migrate(run, loaded.method(0))
            result = advancing.advance(run, fresh(loaded), one_stage)
    assert outcome(result) == outcome(finish(loaded))


# NEAT's networks grow and auto's differ in size, so no box could hold them.
@pytest.mark.parametrize("method", [table for table in ALL if table["name"] not in ("neat", "auto")], ids=str)
def test_it_evaluates_and_returns_only_points_in_its_box(method, monkeypatch):
    if method["name"] in ("adam", "rprop", "lbfgs"):  # alone they have no bounds
        method = {"name": "ge-bounds", "trainer": method["name"]}
    # A trainer in the box is to be the last stage, and refining may leave the box.
    without = ["refine"] if method["name"] == "ge-plus" else ["polish"] if "trainer" in method else []
    loaded, evaluate, seen = small(method, bound=0.25, without=without, **ISLANDS), Evaluator.evaluate, []
    run, last = Run(KEY), len(loaded.method(0).plans) - 1

    def watched(evaluator, problem, request):
        if run.stage == last:
            seen.append(request.items if request.operation == "losses" else request.arguments[-1][None])
        return evaluate(evaluator, problem, request)

    monkeypatch.setattr(Evaluator, "evaluate", watched)
    arrays = advancing.advance(run, loaded, Steps(None)).arrays
    low, high = box = arrays.get("box", np.float32([-0.25, 0.25]))
    assert np.isfinite(box).all() and len(seen) > 1
    for points in *seen, arrays["weights"], arrays.get("population", low):
        assert ((low - 1e-9 <= points) & (points <= high + 1e-9)).all()


def least_budget(method, settings):
    try:
        loaded_for(method, settings | {"max_evaluations": 1})
    except InputError as error:
        return int(re.search(r"need ([\d,]+)", str(error))[1].replace(",", ""))
    return 1


@pytest.mark.parametrize("islands", [1, 3])
@pytest.mark.parametrize("spare", [0, 37, 1500])
def test_it_keeps_its_budget_and_every_stage_gets_a_share(method, islands, spare):
    settings = {"hidden": 2, "islands": islands, "migrate_every": 2}
    budget = least_budget(method, settings) + spare
    loaded = loaded_for(method, settings | {"max_evaluations": budget})
    result = finish(loaded)
    spent = result.arrays["stage_evaluations"]
    assert result.evaluations == sum(spent) <= budget
    assert len(spent) == len(loaded.method(0).plans)
    assert min(spent) > 0


def test_a_huge_budget_is_divided_and_changes_no_length_that_was_given(method):
    plans = loaded_for(method, {"islands": 3, "max_evaluations": 10**15}).method(0).plans
    assert sum(plan.budget * plan.islands for plan in plans) <= 10**15
    assert all(plan.budget >= plan.stage.batch for plan in plans)
    limited, free = finish(small(method, max_evaluations=10**15)), finish(small(method))
    assert limited.evaluations >= free.evaluations / 2
    assert limited.evaluations <= free.evaluations * 2


def test_it_ranks_nan_last(method, monkeypatch):
    evaluate, calls, met = Evaluator.evaluate, [], []

    def spoiled(evaluator, problem, request):
        calls.append(None)
        if request.operation == "losses" and (len(request.items) > 1 or len(calls) % 3 == 0):
            items = request.items.copy()
            items[::3, 0] = np.nan
            request = request._replace(items=items)
        elif request.operation == "graphs":
            request.items[::3, 0, 2] = np.nan
        elif request.operation == "gradients" and len(calls) % 4 == 0:
            request = request._replace(arguments=(*request.arguments[:-1], request.arguments[-1] * np.nan))
        values = evaluate(evaluator, problem, request)
        met.extend(values[~np.isfinite(values)] if request.operation != "boxes" else ())
        return values

    def spoiled_start(problem, design, rng):
        calls.append(None)
        met.append(np.nan if len(calls) % 7 == 2 else 1)
        return untrained(problem, design, rng) * met[-1]

    untrained = DesignProblem.untrained
    monkeypatch.setattr(DesignProblem, "untrained", spoiled_start)
    monkeypatch.setattr(Evaluator, "evaluate", spoiled)
    result = finish(small(method, 8, **ISLANDS))
    assert not np.isfinite(met).all()
    assert np.isfinite(result.arrays["weights"]).all() and np.isfinite(result.arrays["curve"]).all()
    assert np.isfinite(result.scores.numbers()[:2]).all()


@pytest.mark.parametrize("kind", ["ga", "de", "pso", "gra"])
def test_a_champion_with_no_number_for_its_loss_comes_last(kind):
    members = np.arange(3.0)[:, None]
    state = {"members": members, "grass": members, "fitness": np.array([np.nan, 2, np.inf])}
    islands = [{name: values[[row]] for name, values in state.items()} for row in range(3)]
    assert STAGES[kind]().finish(islands, Context(problem_of(), {}, None))["weights"] == [1]


@pytest.mark.parametrize(
    "name", ["ga", "gra", "pso", "de", "adam", "rprop", "lbfgs", "studies:Wander", "studies:Hop"]
)
def test_it_returns_the_best_point_that_it_evaluated(name):
    loaded = small({"name": name}, 30, **ISLANDS)
    arrays, problem = finish(loaded).arrays, fresh(loaded).problem(KEY)
    assert problem.losses(arrays["weights"][None])[0] * problem.per_row == pytest.approx(
        arrays["curve"][-1, 1], rel=1e-4
    )


def test_it_fails_rather_than_return_a_network_with_no_finite_loss(method):
    loaded = small(method, scale=False, clip=False)
    iris = loaded.cases[0].dataset
    schema = dataclasses.replace(iris.schema, task="regression", classes=())
    loaded.cases[0] = TableCase(dataclasses.replace(iris, schema=schema, targets=iris.targets * 1e200))
    with np.errstate(all="ignore"), pytest.raises(ArithmeticError, match="no network with a finite loss"):
        finish(loaded)


def test_a_plain_number_in_a_state_acts_the_same_with_and_without_pauses(tmp_path, monkeypatch):
    def start(self, at):
        return {**PopulationStage.start(self, at), "spread": 0.3}

    def step(self, state, at):
        noise = at.rng.standard_normal(state["members"].shape, np.float32)
        return self.keep_better(state, (state["members"] + state["spread"] * noise).clip(*at.box), at)

    monkeypatch.setattr(STAGES["de"], "start", start)
    monkeypatch.setattr(STAGES["de"], "step", step)
    loaded = small({"name": "de"}, 20)
    assert outcome(finish_through_checkpoints(loaded, tmp_path)[0]) == outcome(finish(loaded))
