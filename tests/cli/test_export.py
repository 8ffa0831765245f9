"""`export` to ONNX, and `inspect` of a model."""

import json
import sys

import h5py
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from ranks import settings
from studies import command

from parge.data.frames import features_from_frame
from parge.network.activations import ACTIVATIONS
from parge.store.models import read_model
from parge.store.reading import read_results

BRIEF = ("--method", "adam", *settings(iterations=30))
MODELS = {
    "ensemble": settings(designs=8),
    "average": ("--method", "ge-plus", *settings(hidden="[3,2]", islands=2, decay=0.1, refine_iterations=20)),
    **{head: (*BRIEF, *settings(head=head)) for head in ("scalar", "one-hot")},
    **{name: (*BRIEF, *settings(head="softmax", hidden="[4,3]", activation=name)) for name in ACTIVATIONS},
}


def messy_table(task):
    rng = np.random.default_rng(0)
    size, colour = rng.lognormal(size=120), rng.choice(["red", "green", "blå"], 120)
    table = pd.DataFrame(
        {"size": size, "colour": colour, "_gaps": rng.normal(size=120), "far": 1.7e9 + rng.random(120)}
    )
    table.loc[::5, "_gaps"], table.loc[::17, "colour"], table.loc[7, "size"] = np.nan, None, 99999
    value = np.log(size) + (colour == "red") + table._gaps.isna()
    return table.assign(
        y=value if task == "regression" else np.array(["a", "b", "c"])[np.digitize(value, [0, 1])]
    )


def run_onnx(path, table):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert [(column.name, column.shape) for column in session.get_inputs()] == [
        (name, ["rows", 1]) for name in table
    ]
    feed = {
        name: (table[[name]].fillna("") if name == "colour" else table[[name]]).to_numpy() for name in table
    }
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feed), strict=True))


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
def test_onnxruntime_agrees_with_predict(task, options, here):
    (table := messy_table(task)).to_csv("data.csv", index=False)
    assert command("fit", "data.csv", "--model", "model.h5", "--keep", "far", *options).status == 0
    assert command("export", "model.h5", "--model", "model.onnx").status == 0
    model, table = read_model(here / "model.h5"), table.drop(columns="y")
    table.loc[1, "colour"], table.loc[2, "size"], table.loc[3, "size"], table.loc[4, "_gaps"] = (
        "new",
        np.nan,
        -40,
        1e3,
    )
    said, expected = (
        run_onnx("model.onnx", table),
        model.predictions(features_from_frame(table, model.schema)[0]),
    )
    if task == "regression":
        assert said == {"prediction": pytest.approx(expected.values, rel=1e-5, abs=1e-5)}
    else:
        assert said["prediction"].tolist() == [model.schema.classes[index] for index in expected.values]
        np.testing.assert_allclose(said["probabilities"], expected.probabilities, atol=1e-5)


def test_a_run_of_a_study_is_the_model_that_was_scored(here):
    assert (
        command(
            "run", "iris", "--folds", 2, "--out", "study", *settings(designs=3, keep_predictions="true")
        ).status
        == 0
    )
    for name in "model.h5", "model.onnx", "model.onnx":
        assert command("export", "study", "--fold", 2, "--model", name).status == 0
    assert (
        read_model(here / "model.h5").units
        == json.loads(command("inspect", "model.h5", "--json").out)["hidden_units"]
    )
    assert json.loads(onnx.load("model.onnx").metadata_props[2].value)["fold"] == 2
    results = read_results(here / "study")
    features = results.case("iris").dataset.features[results.array("test_rows", 1)]
    for model in read_model(here / "model.h5"), results.model(1):
        assert model.probabilities(features).ravel().tolist() == results.array("probabilities", 1).tolist()


def test_a_column_named_as_an_output_gets_a_name_of_its_own():
    table = messy_table("regression").rename(columns={"size": "prediction", "_gaps": "prediction_"})
    table.drop(columns="far").to_csv("clash.csv", index=False)
    assert command("fit", "clash.csv", *BRIEF, "--model", "model.onnx").status == 0
    inputs = table.drop(columns=["far", "y"]).rename(columns={"prediction": "prediction__"})
    assert np.isfinite(run_onnx("model.onnx", inputs)["prediction"]).all()


def test_what_cannot_be_exported_is_refused_and_nothing_is_lost(here, monkeypatch):
    def refusal(*words):
        reply = command(*words)
        assert reply.status == 2
        return reply.err

    (here / "notes.onnx").write_text("my notes")
    assert command("fit", "iris", "--model", "iris.onnx", *BRIEF).status == 0
    assert command("fit", "iris", "--model", "iris.h5", *BRIEF).status == 0
    assert "will not be replaced" in refusal("export", "iris.h5", "--model", "notes.onnx")
    assert "is one model" in refusal("export", "iris.h5", "--fold", 1, "--model", "new.onnx")
    assert "has no layers" in refusal("fit", "iris", "--method", "neat", "--model", "new.onnx")
    assert "for other programs" in refusal("predict", "iris.onnx", "iris")
    assert "--target does not apply" in refusal("inspect", "iris.h5", "--target", "y")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "`onnx` extra" in refusal("export", "iris.h5", "--model", "new.onnx")
    assert (here / "notes.onnx").read_text() == "my notes" and not (here / "new.onnx").exists()


@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        (
            settings(designs=1),
            ["an ensemble of 5 networks of 1 design", "100%", "Trained by: auto on all rows of iris"],
        ),
        (
            MODELS["average"],
            ["a layered network (6-4 logistic, softmax head), with 10 hidden units and 73 weights"],
        ),
        (("--method", "neat", *settings(population=6, generations=1)), ["a graph of logistic units"]),
    ],
)
def test_inspect_describes_any_model(options, phrases):
    assert command("fit", "iris", "--model", "model", *options).status == 0
    reply = command("inspect", "model")
    for phrase in *phrases, "one of setosa, versicolor, virginica", "petal_width_cm":
        assert phrase in reply.out
    assert json.loads(command("inspect", "model", "--json").out)["inputs"] == 4


def test_an_ensembles_weights_are_stored_exactly_in_a_fraction_of_the_room(here):
    methods = "--method", "auto", "--method", "lbfgs"
    assert command("run", "iris", *methods, "--folds", 2, "--out", "study", *settings(designs=4)).status == 0
    assert command("report", "study").status == 0
    results = read_results(here / "study")
    weights = np.concatenate([results.array("weights", row) for row in range(4)])
    with h5py.File("study/results.h5") as file:
        assert file["weights/values"][()].tolist() == weights.tolist()
        assert file["weights/values"].id.get_storage_size() < weights.nbytes / 3
