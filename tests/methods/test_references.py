import pandas as pd
import pytest
from ranks import MPICH
from sklearn.svm import SVC
from studies import command, stored, training_of

import parge
from parge.store.reading import read_results

SVM = {"name": "sklearn.svm:SVC", "params": {"C": 10}}
NEIGHBOURS = {"name": "sklearn.neighbors:KNeighborsClassifier"}
REGRESSION = {"name": "iris", "target": 1}


def test_an_estimator_gets_the_folds_and_the_preparation(tmp_path):
    runs = parge.run({"folds": 3, "datasets": ["wine"], "methods": [SVM]}, tmp_path)
    data = read_results(tmp_path).dataset("wine")
    for run in runs.itertuples():
        features, targets = training_of(data, run.fold)
        inputs, test = (
            (data.features - features.mean(axis=0)) / features.std(axis=0),
            data.test_rows(run.fold),
        )
        fitted = SVC(C=10).fit(inputs[data.train_rows(run.fold)], targets)
        assert run.test_error == pytest.approx(100 * (1 - fitted.score(inputs[test], data.targets[test])))
    assert runs["auc"].min() > 0.95 and runs["log_loss"].isna().all()  # it has margins, but no probabilities
    assert not stored(tmp_path)["weights/values"]


def test_the_built_in_references_learn_follow_the_seed_and_repeat_on_ranks(tmp_path):
    (job := tmp_path / "job.toml").write_text(
        'folds = 2\nseeds = 2\ndatasets = ["wine", { name = "iris", target = 1 }]\n'
        'methods = ["linear", "boosting", { name = "forest", params = { n_estimators = 10 } }]'
    )
    runs = parge.run(job, tmp_path / "serial", threads=2)
    assert (runs["test_error"] < runs["baseline_error"] / 2).all()
    assert runs.query("method == 'forest' and dataset == 'iris'")["test_error"].is_unique
    assert MPICH.run(3, "run", job, "--out", tmp_path / "ranks").status == 0
    assert stored(tmp_path / "ranks") == stored(tmp_path / "serial")
    status, _, err = command(
        "export", tmp_path / "serial", "--dataset", "wine", "--method", "forest", "--model", tmp_path / "m"
    )
    assert status == 2 and "scores but no model" in err


@pytest.mark.parametrize(
    ("method", "data", "message"),
    [
        (SVM, REGRESSION, "it is not a regressor"),
        ({"name": "sklearn.preprocessing:StandardScaler"}, "iris", "it is not a classifier"),
        (SVM | {"params": {"gama": 1}}, "iris", "the nearest is 'gamma'"),
        (SVM | {"params": {"C": -1}}, "iris", "'C' parameter of SVC must be"),
        (SVM | {"params": {"C": object()}}, "iris", "can hold only numbers"),
        (NEIGHBOURS | {"class_weight": "balanced"}, "wine", "takes no sample_weight"),
        (SVM | {"params": 3}, "iris", "must be a table"),
        ({"name": "sklearn.ensemble:StackingClassifier"}, "iris", "missing 1 required"),
        ({"name": "ge-bounds", "trainer": "sklearn.svm:SVC"}, "iris", "cannot train a network"),
        ({"name": "ga", "sweep": {"hidden": 3}}, "iris", "must be a list of values"),
        ({"name": "ga", "sweep": {"hiden": [3]}}, "iris", "the nearest is 'hidden'"),
        ({"name": "ga", "sweep": {"hidden": [3, 3]}}, "iris", "two methods are labelled 'ga hidden=3'"),
        ({"name": "ga", "hidden": 2, "sweep": {"hidden": [3]}}, "iris", "both given and swept"),
    ],
)
def test_a_method_that_cannot_run_is_refused_first(method, data, message, tmp_path):
    with pytest.raises(parge.InputError, match=message):
        parge.run({"datasets": [data], "methods": [method]}, tmp_path / "s")
    assert not list(tmp_path.iterdir())


def test_a_reference_without_weights_can_stand_beside_weighted_ones(tmp_path):
    methods = [NEIGHBOURS | {"class_weight": "none"}, SVM]
    job = {"folds": 2, "datasets": ["wine"], "methods": methods, "settings": {"class_weight": "balanced"}}
    assert len(parge.run(job, tmp_path)) == 4


def test_margins_between_pairs_of_classes_give_no_auc(tmp_path):
    pairwise = SVM | {"params": {"decision_function_shape": "ovo"}}
    runs = parge.run({"folds": 2, "datasets": ["wine"], "methods": [pairwise]}, tmp_path)
    assert runs["auc"].isna().all() and runs["f1"].min() > 0.9


def test_a_reference_gives_no_model(tmp_path):
    status, _, err = command("fit", "iris", "--method", "forest", "--model", tmp_path / "m.h5")
    assert status == 2 and "no model" in err


def test_a_sweep_gives_a_label_and_a_column_for_each_value(tmp_path):
    methods = [
        {"name": "adam", "iterations": 3, "sweep": {"learning_rate": [0.01, 0.05], "hidden": [5, 10]}},
        SVM | {"label": "svm", "sweep": {"params": {"kernel": ["rbf"]}, "gamma": [0.5]}},
    ]
    runs = parge.run({"folds": 2, "datasets": ["iris"], "methods": methods}, tmp_path)
    table = pd.read_csv(tmp_path / "results.csv", dtype=str, keep_default_na=False).query("fold == '1'")
    assert table[["method", *table.columns[-4:]]].to_csv(index=False).split("\n")[:-1] == [
        "method,learning_rate,hidden,gamma,kernel",
        "adam learning_rate=0.01 hidden=10,0.01,10,,",
        "adam learning_rate=0.01 hidden=5,0.01,5,,",
        "adam learning_rate=0.05 hidden=10,0.05,10,,",
        "adam learning_rate=0.05 hidden=5,0.05,5,,",
        "svm gamma=0.5 kernel=rbf,,,0.5,rbf",
    ]
    assert runs["hidden"].tolist() == runs["swept_hidden"].fillna(0).tolist()
    assert read_results(tmp_path).methods[-1].settings["train_params"] == {
        "C": 10,
        "gamma": 0.5,
        "kernel": "rbf",
    }
