"""Small files of kinds that are easily misread, each with its right result under the defaults."""

import json
from pathlib import Path

import numpy as np
import pytest
from studies import command

import parge
from parge.methods.registry import DEFAULT_METHOD, METHODS
from parge.store.models import read_model

INPUTS = Path(__file__).with_name("inputs")


def inspect(name, *options):
    reply = command("inspect", INPUTS / name, "--json", *options)
    assert reply.status == 0, reply.err
    return json.loads(reply.out)


@pytest.fixture
def error(tmp_path):
    def error(name, *options):
        reply = command("run", INPUTS / name, "--folds", 5, "--out", tmp_path / "study", *options)
        assert reply.status == 0, reply.err
        return parge.load_results(tmp_path / "study")["test_error"].mean()

    return error


@pytest.mark.parametrize(
    ("words", "facts"),
    [
        ("counter-no-header.csv", {"features": 2, "left_out": ["column 1"]}),
        ("counter-named.csv", {"features": 1}),
        ("record-number.csv", {"left_out": ["MRN"], "group": None}),
        ("nominal-id.arff", {"features": 1}),
        ("ticket-codes.csv", {"left_out": ["ticket"]}),
        ("visits.csv", {"group": "patient", "left_out": ["patient"], "features": 4}),
        ("visits.csv --keep patient", {"group": None, "features": 5}),
        ("daily.csv", {"order_by": "date"}),
        ("daily.csv --order-by none", {"order_by": None}),
        ("dates-unique.csv", {"order_by": "day", "features": 1, "text_features": []}),
        ("dates-repeat.csv", {"features": 3, "text_features": []}),
        ("year-header.csv", {"rows": 12, "classes": 2}),
        ("year-header.csv --no-header", {"rows": 13}),
        ("rare-first-row.csv", {"rows": 15, "classes": 3}),
        ("hash-header.txt", {"target": "kind", "rows": 12}),
        ("version-labels.csv --task classification", {"class_labels": ["1.1", "1.10", "2"]}),
        ("coded-categories.csv", {"text_features": ["form"]}),
        ("one-word-level.csv --categorical valves", {"text_features": ["valves"], "features": 2}),
        ("declared-NA.arff", {"rows": 12, "classes": 3}),
        ("weights.arff", {"rows": 30, "features": 2, "classes": 2}),
        ("comment.arff", {"classes": 2}),
        ("sparse.arff", {"rows": 4, "features": 2, "missing_cells": 0}),
        ("libsvm-full-rows.txt", {"rows": 24, "features": 3, "class_labels": ["-1", "+1"]}),
        ("libsvm-sparse-rows.txt", {"rows": 12, "features": 3, "missing_cells": 0}),
        ("formula-error.xlsx", {"class_labels": ["u", "v"], "rows_without_target": 2}),
    ],
)
def test_what_is_read(words, facts):
    found = inspect(*words.split())
    assert {key: found[key] for key in facts} == facts


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dot-labels.toml", "no label of"),
        ("name-last.csv", "--target"),
        ("notes-last.csv", "--target"),
        ("one-word-level.csv", "--categorical"),
    ],
)
def test_what_is_refused(name, message, tmp_path):
    status, _, err = command("run", INPUTS / name, "--out", tmp_path / "study")
    assert status == 2
    assert message in err


@pytest.mark.parametrize(
    ("name", "remark"),
    [("copy-of-target.csv", "warning: 'alive' repeats the target"), ("sentinel.csv", "99999 on line 62")],
)
def test_what_is_pointed_out(name, remark):
    assert remark in command("inspect", INPUTS / name).out


@pytest.mark.parametrize(
    ("words", "low", "high"),
    [
        ("counter-no-header.csv", 45, 100),
        ("record-number.csv", 35, 100),
        ("visits.csv", 30, 70),
        ("sentinel.csv", 0, 8),
        ("sentinel.csv --method ge-plus", 0, 8),
        ("tick-or-blank.csv", 0, 3),
        ("small-budget.csv --set max_evaluations=2000", 0, 4),
        ("small-budget.csv --method ge-plus --set max_evaluations=2000", 0, 4),
    ],
)
def test_the_error_is_honest(error, words, low, high):
    assert low <= error(*words.split()) <= high


def test_instance_weights_pull_the_fit(tmp_path):
    table, model = tmp_path / "t.arff", tmp_path / "m.h5"
    table.write_text("@relation r\n@attribute x real\n@attribute y real\n@data\n" + "1,0\n1,10,{9}\n" * 9)
    assert command("fit", table, "--method", "lbfgs", "--model", model).status == 0
    assert float(command("predict", model, table).out.split()[1]) == pytest.approx(9, abs=0.2)


def test_a_series_is_not_interpolated(error, tmp_path):
    forward = error("daily.csv")
    (tmp_path / "study").rename(tmp_path / "forward")
    assert forward > 2 * error("daily.csv", "--order-by", "none")


@pytest.mark.parametrize("method", METHODS)
def test_no_method_gets_a_flattened_column(method, tmp_path):
    options = "--method", method, "--set", "max_evaluations=2000", "--model", tmp_path / "m.h5"
    assert command("fit", INPUTS / "sentinel.csv", *options).status == 0
    low, high = read_model(tmp_path / "m.h5").preparation.inputs(np.array([[-1.0, 0, 0], [1, 0, 0]]))[:, 0]
    assert high - low > 1


def test_the_default_follows_a_line_past_the_training_range(tmp_path):
    model, new = tmp_path / "m.h5", tmp_path / "new.csv"
    assert (
        command("fit", INPUTS / "straight-line.csv", "--method", DEFAULT_METHOD, "--model", model).status == 0
    )
    new.write_text("dose\n12\n5\n")
    _, out, err = command("predict", model, new)
    assert float(out.split()[1]) == pytest.approx(36, rel=0.1)
    assert "1 row outside the training range" in err
