"""Files of format 1 keep opening. Never regenerate these: add a folder for a new format."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from studies import started_runs, training_of

import parge
from parge.methods.bounds.estimate import Estimate
from parge.methods.gradient.adam import Adam
from parge.problems.metrics import error
from parge.store.cases import read_case
from parge.store.definition import read_study
from parge.store.reading import read_run


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("v1"), tmp_path / "stored")


def test_a_stopped_study_resumes_from_its_states_and_keeps_its_results(stored, monkeypatch):
    folder = stored / "study"
    before, started = parge.load_results(folder), started_runs(folder, pytest.fail)
    assert (len(before), len(started)) == (4, 4)
    assert all(run.islands for run in started)

    for stage in Estimate, Adam:  # the saved runs that have these stages are past their start
        monkeypatch.setattr(stage, "start", lambda *_: 1 / 0)
    after = parge.resume(folder, threads=1)
    assert len(after) == 8
    pd.testing.assert_frame_equal(after[after.fold == 1].reset_index(drop=True), before)
    assert before[["baseline_error", "f1", "log_loss"]].notna().all(axis=None)
    assert (after.train_error < 67).all()


def test_its_finished_runs_still_give_their_errors(stored):
    folder = stored / "study"
    data = read_case(folder, read_study(folder).cases[0]).dataset
    for run in parge.load_results(folder).itertuples():
        model = read_run(folder, None, run.method, run.fold, run.seed)[0]
        features, targets = training_of(data, run.fold)
        assert error(run.task, targets, model.predict(features)) == run.train_error


def test_a_model_predicts_what_it_did(stored):
    command = [sys.executable, "-m", "parge", "predict", "model.h5", "plots.csv", "--probabilities"]
    printed = subprocess.run(command, cwd=stored, capture_output=True, text=True, check=True).stdout
    expected = pd.read_csv(stored / "predictions.csv")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed)), expected, rtol=1e-9)
