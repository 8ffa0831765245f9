"""Objectives through the command line."""

import csv
import shutil
from pathlib import Path

import functions
import numpy as np
import pandas as pd
import pytest
from ranks import PARGE, run
from scipy.stats import mannwhitneyu
from studies import command

import parge
from parge.problems.objectives import bbob
from parge.store.models import read_model

JOBS = Path(__file__).parents[2] / "jobs"
BOUNDS = "variables = 3, bounds = [-5, 5]"
JOB = f"""
methods = ["cma-es", "ge-bounds", "de"]
folds = 2
seeds = 4
datasets = ["iris"]
objectives = [
  {{ name = "bowl", function = "functions:bowl", {BOUNDS} }},
  {{ name = "noisy", function = "functions:noisy_bowl", {BOUNDS} }},
  {{ name = "fragile", function = "functions:fragile", {BOUNDS} }},
  {{ name = "lines", function = "functions:two_lines", inputs = 1, outputs = 2 }},
  "bbob/f1-d2",
]
[settings]
max_evaluations = 600
hidden = 3
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objectives")
    (folder / "job.toml").write_text(JOB)
    reply = command("run", folder / "job.toml", "--out", folder / "out")
    assert reply.status == 0 and "evaluations failed" in reply.err, reply
    return folder / "out"


def test_only_bbob_has_folds_and_only_noise_parts_the_two_errors(study):
    runs = parge.load_results(study).query("task == 'objective'")
    assert runs.groupby("dataset")["fold"].max().to_dict() == dict.fromkeys(runs["dataset"], 1) | {
        "bbob/f1-d2": 2
    }
    assert ((runs["train_error"] < runs["test_error"]) == (runs["dataset"] == "noisy")).all()
    assert runs["baseline_error"].isna().all() and runs["evaluations"].max() == 600
    assert "96/96" in command("status", study).out


def test_the_report_has_curves_targets_and_failures_and_no_baseline(study):
    assert command("report", study, "--importance").status == 0
    report, runs = study / "report", parge.load_results(study)
    assert "Baseline" not in (report / "errors-objective.csv").read_text()
    assert "Unfinished" not in (report / "index.html").read_text()
    assert set(pd.read_csv(report / "convergence.csv")["Data set"]) == set(runs["dataset"]) - {"iris"}
    values = runs.query("dataset == 'bbob/f1-d2' and method == 'de'")["test_error"]
    share = np.mean([value <= 10 ** (2 - k / 5) for value in values for k in range(51)])
    assert pd.read_csv(report / "targets-objective.csv")["de"][0] == pytest.approx(share)
    failed = pd.read_csv(report / "failed-evaluations.csv")
    assert failed["Failed"].sum() == runs["failed_evaluations"].sum()
    assert failed["First cause"].str.contains("in fragile").any()


def test_one_objective_is_tested_across_its_runs(study):
    reply = command("report", study, "--dataset", "bowl")
    assert "Mann and Whitney's test" in " ".join(reply.out.split())
    values = parge.load_results(study).query("dataset == 'bowl'").groupby("method")["test_error"]
    for row in pd.read_csv(study / "report/rank-sums-objective.csv").to_dict("records"):
        first, second = (values.get_group(row[f"Method {side}"]) for side in "AB")
        assert row["p"] == pytest.approx(mannwhitneyu(first, second).pvalue)


def test_a_vector_is_exported_as_csv_and_replaces_nothing_else(study, tmp_path):
    words = "export", study, "--dataset", "bowl", "--method", "de", "--model", tmp_path / "best.csv"
    assert command(*words).status == command(*words).status == 0
    header, point = csv.reader((tmp_path / "best.csv").read_text().splitlines())
    best = parge.load_results(study).query("dataset == 'bowl' and method == 'de'")["test_error"].iloc[0]
    assert header == ["x1", "x2", "x3"] and functions.bowl(np.array(point, float)) == best
    (tmp_path / "best.csv").write_text("x1,x2\n1,2\n3,4\n")
    assert command(*words).status == 2


def test_a_deep_network_with_two_outputs_is_exported_as_a_model(tmp_path):
    job = {"objectives": [{"name": "f", "function": "functions:two_lines", "inputs": 1, "outputs": 2}]}
    settings = {"max_evaluations": 300, "hidden": [3, 2], "activation": "tanh"}
    (value,) = parge.run(job | {"settings": settings}, tmp_path / "out")["test_error"]
    assert command("export", tmp_path / "out", "--model", tmp_path / "m.h5").status == 0
    assert functions.two_lines(read_model(tmp_path / "m.h5").predict) == pytest.approx(value)
    (tmp_path / "new.csv").write_text("x\n0\n0.5\n")
    reply = command("predict", tmp_path / "m.h5", tmp_path / "new.csv")
    assert (reply.out.split()[0], len(reply.out.split()), reply.err) == ("prediction_1,prediction_2", 3, "")


def test_plan_times_the_function_and_shares_a_generation(tmp_path, monkeypatch):
    job = f'objectives = [{{ function = "functions:bowl", {BOUNDS} }}]'
    (tmp_path / "job.toml").write_text(job + "\n[settings]\nmax_evaluations = 360_000\npopulation = 100")
    monkeypatch.setenv("NAP", "0.01")
    monkeypatch.setattr("parge.planning.objectives._MOST_EVALUATIONS", 10)
    words = command("plan", tmp_path / "job.toml", "--ranks", 20).out.split()
    assert float(words[words.index("core-hours") + 1]) >= 1
    assert float(words[-1].rstrip("%")) > 60


def plan_for(function, folder):
    job = f'objectives = [{{ function = "functions:{function}", {BOUNDS} }}]'
    (folder / "job.toml").write_text(job)
    return command("plan", folder / "job.toml", "--ranks", 2, "--set", "max_evaluations=100")


@pytest.mark.parametrize(
    ("function", "message"), [("crashes", "crashed its process"), ("broken", "no licence")]
)
def test_plan_outlives_a_function_that_fails(function, message, tmp_path):
    reply = plan_for(function, tmp_path)
    assert reply.status == 2 and message in reply.err


def test_plan_evaluates_a_tenth_of_a_short_run(tmp_path, monkeypatch):
    monkeypatch.setenv("GATE", str(tmp_path))
    assert plan_for("bowl", tmp_path).status == 0
    assert len((tmp_path / "steps").read_text().split()) <= 10


def test_an_edited_function_is_refused_until_it_is_redone(tmp_path):
    (tmp_path / "job.toml").write_text(f'objectives = [{{ name = "f", function = "mine:f", {BOUNDS} }}]')
    words = *PARGE, "run", tmp_path / "job.toml", "--out", tmp_path / "out", "--set", "max_evaluations=20"
    (tmp_path / "mine.py").write_text("def f(x): return 1\n")
    assert run(*words).status == 0
    (tmp_path / "mine.py").write_text("def f(x): return 20\n")
    refusal = run(*words, "--seeds", 2)
    assert refusal.status == 2 and "mine.py" in refusal.err and "--redo f" in refusal.err
    assert run(*words, "--redo", "f").status == 0
    assert parge.load_results(tmp_path / "out")["test_error"].tolist() == [20]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('"bbob/f25-d10"', "from 1 to 24"),
        ('"gym/Nothing-v1"', "Nothing"),
        ('"wing"', "needs a `function`"),
        ('{ function = "nowhere:f", bounds = [[0, 1]] }', "nowhere"),
        ('{ function = "functions:bowl" }', "'bounds' must be"),
        ('{ function = "functions:bowl", bounds = [[0, 1]], variables = 2 }', "1 pairs for 2"),
        ('{ function = "functions:two_lines", inputs = 1 }', "both `inputs` and `outputs`"),
        ('{ function = "functions:bowl", bonds = [[0, 1]] }', "bounds"),
    ],
)
def test_mistaken_objectives_are_refused(entry, message, tmp_path):
    (tmp_path / "job.toml").write_text(f"objectives = [{entry}]")
    reply = command("run", tmp_path / "job.toml", "--out", tmp_path / "out")
    assert reply.status == 2 and message in reply.err and not (tmp_path / "out").exists()


def test_targets_run_from_100_to_the_precision():
    assert bbob.targets_reached([101, 100, bbob.PRECISION]).tolist() == [0, 1 / 51, 1]


def example(name, folder, *options):
    jobs = shutil.copytree(JOBS, folder / "jobs")
    reply = command("run", jobs / f"{name}.toml", "--out", folder / "out", "--seeds", 1, *options)
    assert reply.status == 0, reply
    return parge.load_results(folder / "out").set_index("dataset")


def test_the_simulators_example_tunes_its_controller(tmp_path):
    runs = example("simulator", tmp_path, "--set", "max_evaluations=70")
    assert runs.at["pid", "failed_evaluations"] == 0 and runs.at["pid", "test_error"] < 4


def test_the_controllers_example_learns(tmp_path):
    values = example("controller", tmp_path, "--set", "max_evaluations=200")["test_error"]
    assert values["gym/CartPole-v1"] < -50 and values["gym/Acrobot-v1"] < 300
    model = tmp_path / "policy.h5"
    assert command("export", tmp_path / "out", "--dataset", "gym/Acrobot-v1", "--model", model).status == 0
    assert read_model(model).schema.classes == ("0", "1", "2")


def test_the_differential_equations_example_is_within_a_thousandth(tmp_path):
    example("ode", tmp_path)
    assert command("export", tmp_path / "out", "--model", tmp_path / "y.h5").status == 0
    x = np.linspace(0, 2, 401)
    assert np.abs(read_model(tmp_path / "y.h5").predict(x[:, None]) - np.exp(-x / 5) * np.sin(x)).max() < 1e-3
