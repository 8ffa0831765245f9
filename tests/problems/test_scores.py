import math
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import dummy, metrics
from studies import command, finish, loaded_for, training_of

import parge
from parge.network.models import Predictions
from parge.problems import scoring
from parge.store.reading import read_results

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")


def by_scikit_learn(targets, values, probabilities=None):
    with warnings.catch_warnings(action="ignore"):
        if probabilities is None:
            return {
                "test_error": metrics.mean_squared_error(targets, values),
                "rmse": metrics.root_mean_squared_error(targets, values),
                "mae": metrics.mean_absolute_error(targets, values),
                "r2": metrics.r2_score(targets, values),
            }
        labels = range(probabilities.shape[1])
        ranked = probabilities[:, 1] if len(labels) == 2 else probabilities
        return {
            "test_error": 100 * metrics.zero_one_loss(targets, values),
            "balanced_accuracy": metrics.balanced_accuracy_score(targets, values),
            "f1": metrics.f1_score(targets, values, average="macro"),
            "auc": metrics.roc_auc_score(targets, ranked, multi_class="ovr", labels=labels)
            if len(set(targets)) > 1
            else math.nan,
            "log_loss": metrics.log_loss(targets, probabilities, labels=labels),
        }


@settings(max_examples=120)
@given(st.integers(2, 5), st.integers(1, 5), st.sampled_from([1, 2, 7, 60]), st.integers(0, 999))
def test_class_scores_with_ties_absent_classes_and_certain_mistakes(classes, occurring, rows, seed):
    rng = np.random.default_rng(seed)
    targets = rng.integers(min(classes, occurring), size=rows)
    odds = rng.integers(3, size=(rows, classes)) + np.eye(classes)[rng.integers(classes, size=rows)]
    shares = odds / odds.sum(axis=1, keepdims=True)
    found = scoring._assessed(targets.astype(float), Predictions(shares.argmax(axis=1), shares, shares))[0]
    assert found == pytest.approx(by_scikit_learn(targets, shares.argmax(axis=1), shares), nan_ok=True)


@given(st.lists(st.tuples(*[st.sampled_from([0.0, 1.0, -2.5, 1e6])] * 2), min_size=1, max_size=5))
def test_value_scores_with_constant_targets_and_single_rows(pairs):
    targets, values = np.array(pairs).T
    found = scoring._assessed(targets, Predictions(values))[0]
    assert found == pytest.approx(by_scikit_learn(targets, values), nan_ok=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    methods = ["rprop", "forest", {"name": "gra", "generations": 5}, {"name": "neat", "max_evaluations": 100}]
    datasets = ["wine", {"name": "iris", "target": 1}]
    job = {"folds": 3, "datasets": datasets, "methods": methods, "settings": {"keep_predictions": True}}
    parge.run(job, folder := tmp_path_factory.mktemp("scores"))
    return folder


def test_a_studys_scores_are_those_of_its_stored_predictions(study):
    results, table = read_results(study), pd.read_csv(study / "results.csv")
    for run in table.itertuples():
        data, rows = results.dataset(run.dataset), results.array("test_rows", run.Index)
        shares = (
            results.array("probabilities", run.Index).reshape(len(rows), -1) if data.schema.classes else None
        )
        expected = by_scikit_learn(data.targets[rows], results.array("predictions", run.Index), shares)
        constant = dummy.DummyClassifier() if data.schema.classes else dummy.DummyRegressor()
        said = constant.fit(*training_of(data, run.fold)).predict(data.features[rows])
        baseline = by_scikit_learn(
            data.targets[rows], said, constant.predict_proba(rows) if data.schema.classes else None
        )
        assert results.baselines(run.dataset).loc[run.fold].to_dict() == pytest.approx(baseline)
        scores = table.iloc[run.Index, 6:].drop(["evaluations", "seconds"]).dropna().to_dict()
        assert scores == pytest.approx(expected | {"baseline_error": baseline["test_error"]})
        model, twice = results.model(run.Index), np.stack([data.features[rows]] * 2)
        for metric, score in expected.items():
            assert scoring.score_each(metric, model, twice, data.targets[rows]) == pytest.approx([score] * 2)


def test_the_arrays_that_the_report_draws(study):
    results = read_results(study)
    for run in results.runs.itertuples():
        if run.task == "classification":
            true, said, count = results.array("confusion", run.Index).T
            assert 100 * count[true != said].sum() / count.sum() == pytest.approx(run.test_error)
        else:
            assert np.mean(np.diff(results.array("scatter", run.Index)) ** 2) == pytest.approx(run.test_error)
        curve = results.array("error_curve", run.Index)
        if run.method == "rprop":
            assert curve[-1].tolist() == [run.evaluations, run.train_error]
            assert len(curve) > 4 and curve[0, 1] > curve[-2, 1] + 0.1


@pytest.mark.parametrize("head", ["scalar", "one-hot", "softmax"])
@pytest.mark.parametrize("data", ["iris", {"name": "wine", "target": "proline"}])
def test_an_error_curve_is_in_the_units_of_the_training_error(head, data):
    short, long = (finish(loaded_for("rprop", {"head": head, "iterations": n}, data)) for n in (8, 30))
    assert dict(long.arrays["error_curve"].tolist())[9] == pytest.approx(short.scores.train_error, rel=1e-4)


def test_predictions_are_stored_only_on_request(tmp_path):
    assert command("run", "iris", "--method", "rprop", "--folds", 2, "--out", tmp_path).status == 0
    with h5py.File(tmp_path / "results.h5") as file:
        assert not file["predictions/values"].size and file["confusion/values"].size
