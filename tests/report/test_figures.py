import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from parge.report.comparison import Comparison
from parge.report.figures.boxes import box_plots, program_text
from parge.report.figures.canvas import labels, pages
from parge.report.figures.confusion import confusion_plots
from parge.report.figures.critical_difference import critical_difference_plots
from parge.report.figures.curves import (
    SAMPLED_RUNS,
    error_curve_plots,
    loss_curve_plots,
    quartile_curves,
    sampled_curves,
)
from parge.report.figures.distributions import distribution_plots
from parge.report.figures.scatter import scatter_plots
from parge.report.figures.style import report_style
from parge.report.figures.sweeps import sweep_plots
from parge.report.options import ReportOptions
from parge.report.predictions import TaskPredictions
from parge.report.results import results_by_task

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def _style():
    with report_style():
        yield


def words(plot):
    return {element.text for element in ElementTree.fromstring(plot.svg).findall(".//{*}text")}


def test_a_program_in_the_papers_notation():
    assert program_text(np.array([[6, 1, 0], [0, 2, 1]])) == "(x7, EXPAND, NOTHING), (x1, DIVIDE, EXPAND)"


def test_the_box_is_that_of_the_median_run(made_up):
    errors = {("iris", "ge-bounds"): [9, 1, 5], ("iris", "ga"): [1, 2, 3]}
    (plot,) = box_plots(made_up(folds=3, seeds=1, errors=errors))
    assert {"ge-bounds on iris, fold 3, seed 1", "Unfinished study: 6 of 12 runs done."} <= words(plot)
    assert any(line.startswith("(x7, EXPAND, NOTHING), (x1, DIVIDE, EXPAND)") for line in words(plot))


def test_a_box_that_evolution_left_alone(made_up):
    def array(name, row):
        return np.empty(0) if name == "program" else np.array([[-1.0, 0], [1, 0]])

    (plot,) = box_plots(replace(made_up(methods=["ge-bounds"]), array=array))
    assert "changed the bounds of 0 of 2 weights" in plot.caption


def test_each_head_has_its_own_curves(made_up):
    methods = {"ga", "neat", "gra", "ge-plus"}
    (results,) = results_by_task(made_up(["wine"], (), sorted(methods)))
    assert {plot.key: words(plot) & methods for plot in loss_curve_plots(results)} == {
        "curves-classification-scalar": {"ga", "neat"},
        "curves-classification-one-hot": {"gra"},
        "curves-classification-softmax": {"ge-plus"},
    }


def test_heads_that_regress_alike_share_their_curves(made_up):
    methods = {"ga", "gra", "ge-plus"}
    (results,) = results_by_task(made_up((), ["dee"], sorted(methods)))
    assert {plot.key: words(plot) & methods for plot in loss_curve_plots(results)} == {
        "curves-regression-scalar": {"ga"},
        "curves-regression-linear": {"gra", "ge-plus"},
    }


def test_an_ensemble_and_weighted_classes_have_losses_of_their_own(made_up):
    study = made_up(["wine"], (), ("ga", "weighted", "auto"))
    plain, weighted, auto = study.methods
    weighted = replace(weighted, settings=weighted.settings | {"class_weight": "balanced"})
    auto = replace(auto, recipe=replace(auto.recipe, model="ensemble"), settings={})
    plots = loss_curve_plots(*results_by_task(replace(study, methods=(plain, weighted, auto))))
    assert [(plot.key, plot.data.rows[0][1]) for plot in plots] == [
        ("curves-classification-scalar", "ga"),
        ("curves-classification-scalar-balanced", "weighted"),
        ("curves-classification-ensemble", "auto"),
    ]


def test_of_many_methods_the_control_and_the_leaders_are_drawn(made_up):
    methods = [f"m{number}" for number in range(21)]
    study = made_up("s", (), methods, errors={("s", m): [30 - i] * 4 for i, m in enumerate(methods)})
    (plot,) = loss_curve_plots(*results_by_task(study, ReportOptions(control="m0")))
    assert words(plot) & set(methods) == {"m0", *methods[-9:]}
    assert "only 10 are drawn" in plot.caption and {row[1] for row in plot.data.rows} == set(methods)


def test_a_loss_holds_until_its_next_point():
    curves = [[[1, 9], [10, 3]], [[2, 8], [100, 1]], [[1, 7], [10, 6], [100, 5]]]
    evaluations, (_, median, _) = quartile_curves([np.array(curve, dtype=float) for curve in curves])
    assert (list(evaluations), list(median)) == ([2, 10, 100], [8, 6, 3])


def test_curves_are_read_for_the_same_few_runs_of_each_method(made_up):
    study = made_up(["wine"], folds=10, seeds=30)
    read = []
    sampled_curves(*results_by_task(study), lambda row: read.append(row) or np.ones((1, 2)))
    assert list(study.runs.iloc[read].groupby(["fold", "seed"]).size()) == [2] * SAMPLED_RUNS


def test_names_stay_text(made_up):
    names = ["$x^$", "_hidden", "<img src=x>", "数据"]
    (results,) = results_by_task(made_up(["a_b & $c%$"], (), names))
    for plot in (*distribution_plots(results), *loss_curve_plots(results)):
        assert {*names, "a_b & $c%$"} <= words(plot)


@pytest.mark.parametrize("values", [[0, 0], [math.nan, 1], [1e-320, 1e308], [1e-90, 1e90]])
def test_extreme_errors_and_losses_can_be_drawn(made_up, values):
    study = made_up((), "s", "a", seeds=1, errors={("s", "a"): values})
    (results,) = results_by_task(replace(study, array=lambda name, row: np.array([[5, values[row]]])))
    assert [plot.pdf[:4] for plot in (*distribution_plots(results), *loss_curve_plots(results))] == [
        b"%PDF"
    ] * 2


def test_many_sets_are_shared_evenly_among_figures():
    assert [(key, len(shown)) for key, shown in pages("a", range(16))] == [("a-1", 9), ("a-2", 7)]


def test_shortened_names_stay_distinct():
    names = [f"ge-bounds hidden=10 rate={rate} generations=200" for rate in (0.01, 0.05)]
    assert len(set(labels(names, 24))) == 2


def test_methods_with_different_losses_share_a_plot_of_training_error(made_up):
    errors = {("s", "ga"): [8], ("s", "ge-plus"): [2], ("s", "forest"): [1]}
    study = made_up("s", (), ("ge-plus", "ga", "forest"), folds=1, seeds=1, errors=errors)
    runs = study.runs.assign(evaluations=[0, 500, 900])  # by label
    curves = [[], [[10, 30], [100, 9]], []]
    study = replace(study, runs=runs, array=lambda name, row: np.array(curves[row], float))
    (plot,) = error_curve_plots(*results_by_task(study))
    assert {"ga", "ge-plus", "forest", "Training error (% misclassified)"} <= words(plot)
    assert [(row[1], row[3], row[5]) for row in plot.data.rows] == [
        ("ge-plus", 900, 1),
        ("ga", 10, 30),
        ("ga", 100, 9),
        ("ga", 500, 4),
        ("forest", 0, 0.5),
    ]


def test_the_diagram_ranks_by_the_metric(made_up):
    auc = {(s, m): [value] for s in "stuvw" for m, value in {"a": 0.6, "b": 0.9, "c": 0.7}.items()}
    study = made_up("stuvw", (), "abc", folds=1, seeds=1, auc=auc)
    (plot,) = critical_difference_plots(Comparison(*results_by_task(study, ReportOptions("auc"))))
    assert {"b (1.00)", "c (2.00)", "a (3.00)", "CD = 1.48"} <= {word.strip() for word in words(plot) if word}


def test_confusions_are_summed_over_runs(made_up):
    (plot,) = confusion_plots(TaskPredictions(*results_by_task(made_up("s", (), "m"))))
    assert [row[2:] for row in plot.data.rows] == [
        ("a", "a", 36),
        ("b", "a", 4),
        ("b", "b", 12),
        ("c", "c", 20),
    ]
    assert {"36", "4", "12", "20"} <= words(plot)


def test_a_large_study_draws_the_controls_predictions_and_lists_all(made_up):
    study = made_up((), "stuvw", ("one", "two", "three", "four"))
    (plot,) = scatter_plots(TaskPredictions(*results_by_task(study, ReportOptions(control="two"))))
    assert words(plot) & {"one", "two", "three", "four"} == {"two"}
    assert "Only two, the control, is drawn" in plot.caption
    assert len(plot.data.rows) == 5 * 4 * 2 * 20  # one seed of each fold


def test_each_swept_setting_has_a_figure_with_a_line_for_the_others(made_up):
    values = [
        {"rate": rate, "hidden": hidden, "head": "scalar"} for rate in (0.5, 0.25) for hidden in (7, 33)
    ]
    study = made_up("s", (), "abcde")
    swept = [replace(m, sweep="ga", swept=v) for m, v in zip(study.methods, values, strict=False)]
    rate, hidden = sweep_plots(*results_by_task(replace(study, methods=(*swept, study.methods[4]))))
    assert {"ga, by rate", "0.25", "0.5", "hidden=7, head=scalar", "hidden=33, head=scalar"} <= words(rate)
    assert (rate.key, hidden.key) == ("sweep-1-classification", "sweep-2-classification")
