"""Files of format 2, from made-up data, keep opening. Never regenerate these: add a folder for a new format.

In both studies seed 1 has finished, and seed 2 has runs that were stopped within a stage. What is computed
here may round differently, or draw other random numbers, so only what was stored is compared exactly.
"""

import io
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from studies import command, contents, started_runs

import parge
from parge.methods.method import Method
from parge.store.definition import read_study
from parge.store.reading import read_results

STUDIES = {"study": (8, 3, 16), "objective": (2, 2, 4)}  # runs finished, started and planned


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("v2"), tmp_path / "stored"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("stored_bowl", None)


def as_bytes(arrays):
    return {name: np.asarray(values).tobytes() for name, values in arrays.items()}


@pytest.mark.parametrize("name", STUDIES)
def test_every_finished_run_opens_whole(name):
    before, results = contents(Path(name)), read_results(Path(name))
    assert len(results.runs) == STUDIES[name][0]
    with h5py.File(f"{name}/results.h5") as file:
        for column in file["runs"].keys() - {"platform"}:
            values = file["runs"][column]
            expected = values.asstr()[()] if values.dtype == object else values[()]
            np.testing.assert_array_equal(results.runs[column], expected)
        for array in file.keys() - {"runs"}:
            runs = np.split(file[array]["values"][()], file[array]["offsets"][1:-1])
            for row, expected in enumerate(runs):
                np.testing.assert_array_equal(results.array(array, row).ravel(), expected)
    assert contents(Path(name)) == before
    assert command("report", name).status == 0


@pytest.mark.parametrize("name", STUDIES)
def test_every_started_run_opens_whole(name):
    runs = started_runs(Path(name), pytest.fail)
    assert len(runs) == STUDIES[name][1]
    with h5py.File(f"{name}/checkpoint.h5") as file:
        for run, saved in zip(runs, file["runs"].values(), strict=True):
            assert as_bytes(saved["given"]).items() <= as_bytes(run.given).items()
            assert len(run.journal) == len(saved.get("journal", ()))
            for index, state in saved["islands"].items():
                assert as_bytes(state).items() <= as_bytes(run.islands[int(index)].state).items()


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_resumes_from_its_states_and_keeps_its_results(name, monkeypatch):
    study, before, saved, first_seen = read_study(Path(name)), parge.load_results(name), {}, {}

    def watched(step):
        def noting(stage, state, at):
            first_seen.setdefault(type(stage), as_bytes(state))
            return step(stage, state, at)

        return noting

    for run in filter(lambda run: run.islands, started_runs(Path(name))):
        spec = study.methods[run.key.method]
        kind = type(Method(spec.recipe, spec.settings).plans[run.stage].stage)
        monkeypatch.setattr(kind, "step", watched(kind.step))
        saved[kind] = [as_bytes(island.state) for island in run.islands.values()]
    after = parge.resume(name, threads=1)
    assert saved and all(first_seen[kind] in saved[kind] for kind in saved)  # open runs go first
    assert len(after) == STUDIES[name][2]
    pd.testing.assert_frame_equal(after[after.seed == 1].reset_index(drop=True), before)
    assert (after.train_error < {"study": 67, "objective": 0.1}[name]).all()


def test_a_journal_answers_for_the_points_that_it_has():
    assert command("remove", "objective", "--method", "cma-es").status == 0
    after = parge.resume("objective", threads=1)
    assert after[["evaluations", "test_error"]].to_numpy().tolist() == [[81, 0]] * 2
    assert [[n // 9 / 4 - 1, n % 9 / 4 - 1] for n in range(30, 81)] == sys.modules["stored_bowl"].CALLS


def test_finished_runs_predict_what_they_did():
    results = read_results(Path("study"))
    features = results.dataset("plots").features
    for run in results.runs.itertuples():
        said = results.model(run.Index).predictions(features[results.array("test_rows", run.Index)])
        tolerance = 0.01 if run.method == "linear" else 1e-4  # a reference is fitted again
        expected = results.array("probabilities", run.Index)
        np.testing.assert_allclose(said.probabilities.ravel(), expected, atol=tolerance)


@pytest.mark.parametrize("kind", ["layered", "deep", "graph", "ensemble"])
def test_a_model_predicts_what_it_did(kind):
    expected = pd.read_csv(f"models/{kind}.csv")
    reply = command(
        "predict", f"models/{kind}.h5", "plots.csv", *["--probabilities"] * (expected.shape[1] > 1)
    )
    tolerance = 1e-4 if kind == "ensemble" else 1e-9  # an ensemble computes in float32
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(reply.out)), expected, rtol=0, atol=tolerance)
    assert "Trained by" in command("inspect", f"models/{kind}.h5").out
