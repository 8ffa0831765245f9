import io
import json

import numpy as np
import pandas as pd
import pytest
from studies import command

import parge
from parge.data.load import load, source_for
from parge.methods.registry import METHODS

QUICK = "--method", "lbfgs", "--set", "head=softmax", "--set", "hidden=3"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.uniform(0, 10, 60).round(2), "colour": ["red", "blue"] * 30})
    return frame.assign(fixed=7, kind=np.where(frame["colour"] == "red", "=1+1", "b, c"))


def fit(frame, *options):
    frame.to_csv("train.csv", index=False)
    reply = command("fit", "train.csv", "--model", "model.h5", *options)
    assert (reply.status, reply.err) == (0, "")
    return reply.out


def predict(data, *options):
    if isinstance(data, pd.DataFrame):
        data.to_csv("new.csv", index=False)
    reply = command("predict", "model.h5", data if isinstance(data, str) else "new.csv", *options)
    assert reply.status == 0, reply.err
    return pd.read_csv(io.StringIO(reply.out))


def test_fit_says_what_it_read_and_labels_stay_text(table):
    assert "train: 60 rows, 3 features (1 text), target 'kind', classification" in fit(table, *QUICK)
    found = predict(table, "--probabilities")
    assert list(found) == ["prediction", "probability_=1+1", "probability_b, c"]
    assert found["prediction"].tolist() == ["'=1+1", "b, c"] * 30
    np.testing.assert_allclose(found.iloc[:, 1:].sum(axis=1), 1)


def test_numeric_labels_come_back_as_written(table):
    fit(table.assign(kind=["0.50", "-1"] * 30), *QUICK)
    assert command("predict", "model.h5", "train.csv").out.split()[:3] == ["prediction", "0.50", "-1"]


def test_columns_match_by_name_and_rows_keep_their_order(table):
    fit(table, "--target", "size", *QUICK)
    expected = predict(table)["prediction"].to_numpy()
    other = table[["kind", "fixed", "colour"]].rename(columns=str.upper).assign(note="x")
    np.testing.assert_allclose(predict(other[::-1])["prediction"], expected[::-1])
    np.testing.assert_allclose(predict(other[5:6])["prediction"], expected[5:6])


def test_unseen_categories_and_gaps_are_predicted_and_counted(table, here):
    fit(table, *QUICK)
    (here / "new.csv").write_text("size,colour,fixed\n1,mauve,7\n1,,7\n,red,1e9\n")
    assert predict("new.csv")["prediction"][2] == "'=1+1"
    assert "3 cells missing, or of a category new to the model: 2 in 'colour', 1 in 'size'" in (
        command("predict", "model.h5", "new.csv").err
    )


def test_predict_copies_columns_as_written(table, here):
    fit(table, *QUICK)
    (here / "new.csv").write_text("=who,size,colour,fixed\n007,1.50,blue,7\nNA,1,blue,7\n=A1,1,blue,7\n")
    lines = command("predict", "model.h5", "new.csv", "--keep", "=who", "--keep", "size").out.splitlines()
    assert lines == ["'=who,size,prediction", '007,1.50,"b, c"', 'NA,1,"b, c"', '\'=A1,1,"b, c"']


def test_balanced_class_weights_find_a_rare_class():
    frame = pd.DataFrame({"x": [0] * 50 + [1] * 10, "y": ["no"] * 57 + ["yes"] * 3})
    for options, expected in ((), "no"), (("--set", "class_weight=balanced"), "yes"):
        fit(frame, *QUICK, *options)
        assert predict(frame)["prediction"].tolist() == ["no"] * 50 + [expected] * 10


def test_a_reference_follows_the_class_weights():
    pd.DataFrame({"x": [0] * 50 + [1] * 20, "y": ["no"] * 64 + ["yes"] * 6}).to_csv("t.csv", index=False)
    options = "--method", "linear", "--folds", 2, "--set", "class_weight=balanced", "--out", "study"
    assert command("run", "t.csv", *options).status == 0
    assert parge.load_results("study")["balanced_accuracy"].min() > 0.8


def test_a_study_keeps_its_groups_and_order(table, here):
    table.assign(patient=np.arange(60) // 2, day=pd.date_range("2031", periods=60)).to_csv(
        "t.csv", index=False
    )
    options = "t.csv", "--target", "size", "--folds", 3, "--method", "lbfgs", "--out", "study"
    assert command("run", *options).status == command("export", "study", "--model", "model.h5").status == 0
    tested = load(source_for("t.csv", "size"), 3)[0].test_rows(1)
    error = np.square(predict("t.csv")["prediction"] - table["size"])[tested].mean()
    assert error == pytest.approx(parge.load_results("study")["test_error"][0])
    assert command("run", *options, "--group", "none").status == 2


def test_the_default_method_stays_sensible_on_outliers(table):
    fit(table[["size"]].assign(price=3 * table["size"] + 0.5))
    found = predict(pd.DataFrame({"size": [5, 1e6, -1e300]}))["prediction"]
    assert found[0] == pytest.approx(15.5, abs=1)
    assert found.between(-30, 60).all()


@pytest.mark.parametrize("method", METHODS)
def test_tiny_and_constant_data(method):
    options = "--method", method, "--set", "max_evaluations=3000"
    for rows in 1, 3:
        fit(frame := pd.DataFrame({"x": [2] * rows, "y": [0.1] * rows}), "--task", "regression", *options)
        assert predict(frame + 5)["prediction"].tolist() == [0.1] * rows
    fit(frame := pd.DataFrame({"x": [0, 1], "y": ["no", "yes"]}), *options)
    assert predict(frame)["prediction"].isin(["no", "yes"]).tolist() == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,fixed\n1,7\n", "lacks the column 'colour'"),
        ("size,colour,fixed\n1,red,7\nbig,red,7\n", "'big'"),
        ("size,colour,fixed\ninf,red,7\n", "inf"),
    ],
)
def test_bad_rows_give_a_message_and_no_predictions(text, message, table, here):
    fit(table, *QUICK)
    (here / "new.csv").write_text(text)
    status, out, err = command("predict", "model.h5", "new.csv")
    assert (status, out) == (2, "")
    assert message in err


def test_a_regression_model_has_no_probabilities(table):
    fit(table, "--target", "size", *QUICK)
    assert "no probabilities" in command("predict", "model.h5", "train.csv", "--probabilities").err


def test_fit_repeats_exactly_and_says_what_it_replaces_or_ignores(table, here):
    fit(table, *QUICK)
    first = predict(table, "--probabilities")
    said = fit(table, *QUICK, "--threads", 2, "--islands", 3)
    assert "replacing the model" in said
    assert "'islands' does not apply to lbfgs" in said
    assert predict(table, "--probabilities").equals(first)


def test_failed_training_writes_no_model(here, monkeypatch):
    monkeypatch.setenv("FRAGILE_BREAKS", "1")
    status, _, err = command("fit", "iris", "--model", "m.h5", "--method", "studies:Fragile")
    assert (status, list(here.iterdir())) == (1, [])
    assert "RuntimeError: the trainer broke" in err


def test_every_exported_run_makes_its_reported_test_error():
    methods = [word for name in METHODS for word in ("--method", name)]
    options = "--folds", 2, "--set", "max_evaluations=3000", "--out", "study"
    assert command("run", "iris", *methods, *options).status == 0
    iris = load(source_for("iris"), 2)[0]
    labels = np.array(iris.schema.classes)[iris.targets.astype(int)]
    for run in parge.load_results("study").query("fold == 2").itertuples():
        assert (
            command("export", "study", "--model", "model.h5", "--method", run.method, "--fold", 2).status == 0
        )
        wrong = predict("iris")["prediction"] != labels
        assert 100 * wrong[iris.folds == 2].mean() == pytest.approx(run.test_error)
    assert "choose the method with --method" in command("export", "study", "--model", "m").err
    assert "no finished run" in command("export", "study", "--model", "m", "--method", "ga", "--seed", 2).err
    assert "a parge results file, not a model" in command("predict", "study/results.h5", "iris").err


def test_inspect(table):
    table.loc[0, "size"] = None
    table.to_csv("t.csv", index=False)
    facts = json.loads(command("inspect", "t.csv", "--json", "--drop", "fixed").out)
    keys = "rows", "features", "target", "task", "classes", "missing_cells"
    assert [facts[key] for key in keys] == [60, 2, "kind", "classification", 2, 1]
    assert [facts[key] for key in ("left_out", "group", "order_by")] == [["fixed"], None, None]
    assert "target 'size', regression" in command("inspect", "t.csv", "--target", 1).out


@pytest.mark.parametrize("method", ["ga", "auto"])
def test_a_stopped_fit_goes_on_to_the_same_model(method, table):
    fit(table, "--method", method)
    expected = predict(table, "--probabilities")
    words = "fit", "train.csv", "--model", "model.h5", "--method", method, "--out", "work"
    assert command(*words, "--max-time", 0).status == 75
    assert command(*words).status == 0
    assert predict(table, "--probabilities").equals(expected)


def test_a_fits_folder_resumes_and_exports_but_has_no_report(table):
    fit(table, *QUICK)
    expected = command("inspect", "model.h5").out, predict(table, "--probabilities")
    words = "fit", "train.csv", "--model", "other.h5", *QUICK, "--out", "work"
    assert command(*words, "--max-time", 0).status == 75
    assert "parge export work" in command("resume", "work").out
    assert command("export", "work", "--model", "model.h5").status == 0
    assert command("inspect", "model.h5").out == expected[0]
    assert predict(table, "--probabilities").equals(expected[1])
    assert "with seed 1; use another --out" in command(*words, "--seed", 2).err
    assert "holds a fit" in command("report", "work").err
    assert "a fit cannot share a folder" in command("run", "iris", "--out", "work").err


def test_a_fits_folder_refuses_other_data_until_it_is_redone(table):
    fit(table, *QUICK, "--out", "work")
    table[:40].to_csv("train.csv", index=False)
    words = "fit", "train.csv", "--model", "model.h5", *QUICK, "--out", "work"
    refusal = command(*words).err
    assert "the data changed: rows from 60 to 40" in refusal
    assert command(*words, "--redo", refusal.split("--redo ")[1].split()[0]).status == 0
