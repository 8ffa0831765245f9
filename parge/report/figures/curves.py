"""Progress against evaluations: by training error for all methods, and by each kind of loss apart."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from parge.network.heads import head_for
from parge.network.models import EnsembleModel
from parge.problems.objectives.bbob import PRECISION
from parge.report.figures import canvas
from parge.report.figures.scales import DRAWABLE, fit_scale
from parge.report.figures.style import colour, dashes
from parge.report.results import TaskResults
from parge.report.wording import paragraph, unfinished_mark
from parge.study.study import StudyMethod

SAMPLED_RUNS = 10
_GRID_POINTS = 120
_MOST_LINES, _FEATURED_LINES = 20, 10
_CHOICE = "any control, and the first in mean rank. The CSV file has all."
_SAMPLING = (
    f"Lines are medians and bands quartiles, over up to {SAMPLED_RUNS} runs of each method, "
    "spread evenly over the same folds and seeds."
)

Curves = Mapping[tuple[str, str], list[np.ndarray]]  # by data set and method


def loss_curve_plots(results: TaskResults) -> Iterator[canvas.Plot]:
    curves = sampled_curves(results, lambda row: results.study.array("curve", row))
    groups: dict[tuple[str, str], dict[tuple[str, str], list[np.ndarray]]] = {}
    for method in results.study.methods:
        if own := {cell: sample for cell, sample in curves.items() if cell[1] == method.label}:
            groups.setdefault(_loss(method, results.task), {}).update(own)
    for (key, loss), members in groups.items():
        sentences = [
            f"Learning curves, {results.task}: best training loss so far ({loss}).",
            _SAMPLING,
            "Any weight decay is part of the loss.",
            "Other figures show other losses, which cannot be compared with this one." * (len(groups) > 1),
        ]
        yield from _plots(
            results, members, f"curves-{results.task}-{key}", f"Training loss: {loss}", sentences
        )


def convergence_plots(results: TaskResults) -> Iterator[canvas.Plot]:
    benchmark = results.study.runs["dataset"].isin(results.benchmarks).to_numpy()

    def read(row: int) -> np.ndarray:
        curve = results.study.array("curve", row).reshape(-1, 2)
        return np.maximum(curve, PRECISION) if benchmark[row] else curve

    sentences = [
        "Convergence: the best value so far.",
        _SAMPLING,
        "A noisy function's is its luckiest single evaluation, so it flatters; the tables have fresh ones."
        * any(case.noisy for case in results.study.datasets),
    ]
    yield from _plots(results, sampled_curves(results, read), "convergence", "Best value so far", sentences)


def error_curve_plots(results: TaskResults) -> Iterator[canvas.Plot]:
    ends = results.study.runs[["evaluations", "train_error"]].to_numpy(float)

    def read(row: int) -> np.ndarray:
        """It ends at the final model, which is all that some runs have."""
        curve = results.study.array("error_curve", row).reshape(-1, 2)
        return np.vstack([curve[curve[:, 0] < ends[row, 0]], ends[row]])

    curves = sampled_curves(results, read)
    samples = list(curves.values())
    sentences = [
        f"Training error, {results.task}, of the point with the best loss so far.",
        "The last is the final model's.",
        "Unlike losses, it can be compared between all methods.",
        _SAMPLING,
        "A reference method counts no evaluations, and is a level line."
        * any(s[0][-1, 0] == 0 for s in samples),
        "A lone dot: only the final error was recorded."
        * any(s[0][0, 0] == s[0][-1, 0] > 0 for s in samples),
    ]
    heading = f"Training error{results.errors.measure.units}"
    yield from _plots(results, curves, f"training-error-{results.task}", heading, sentences)


def sampled_curves(results: TaskResults, read: Callable[[int], np.ndarray]) -> Curves:
    """The curves of a few paired runs of each data set and method."""
    curves: dict[tuple[str, str], list[np.ndarray]] = {}
    for cell, runs in results.cells(results.errors.paired_runs.sort_values(["seed", "fold"])):
        picks = np.linspace(0, len(runs) - 1, min(len(runs), SAMPLED_RUNS)).round().astype(int)
        for row in runs.index[picks]:
            curve = read(int(row)).reshape(-1, 2).astype(float)
            curve = curve[((curve[:, 0] > 0) | (len(curve) == 1)) & (np.abs(curve[:, 1]) <= DRAWABLE[1])]
            if len(curve):
                curves.setdefault(cell, []).append(curve)
    return curves


def quartile_curves(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Some recorded evaluations, from where all curves have begun, and the loss's three quartiles at each.

    A loss holds until its curve's next point, and after its last.
    """
    first, last = max(curve[0, 0] for curve in curves), max(curve[-1, 0] for curve in curves)
    recorded = np.unique(np.concatenate([curve[:, 0] for curve in curves]))
    wanted = np.geomspace(first or 1, last or 1, _GRID_POINTS).clip(first, last)
    evaluations = np.unique(recorded[np.searchsorted(recorded, wanted)])
    losses = [curve[np.searchsorted(curve[:, 0], evaluations, side="right") - 1, 1] for curve in curves]
    return evaluations, np.percentile(losses, (25, 50, 75), axis=0)


def _loss(method: StudyMethod, task: str) -> tuple[str, str]:
    """What a method's curve measures: a word for file names, and a description."""
    settings, classifies = method.settings, task == "classification"
    if method.recipe.model == EnsembleModel.kind:
        key, loss = "ensemble", "the best of an ensemble's networks"
    else:
        head = head_for(settings.get("head", "scalar"), classes=2 * classifies)
        key, loss = head.name, f"{head.name} head, {head.loss}"
        loss += f" of the {'class number' if head.outputs == 1 else 'outputs'}" * classifies
    if classifies:
        balanced = settings.get("class_weight") == "balanced"
        return key + "-balanced" * balanced, loss + ", with balanced classes" * balanced
    if settings.get("scale", True):
        return key, f"{loss}, on the standardised target"
    return f"{key}-unscaled", f"{loss}, in the target's units"


def _plots(
    results: TaskResults, curves: Curves, key: str, heading: str, sentences: Sequence[str]
) -> Iterator[canvas.Plot]:
    if not curves:
        return
    bands = {cell: quartile_curves(sample) for cell, sample in curves.items()}
    data = canvas.PlotData(
        key,
        ("Data set", "Method", "Runs", "Evaluations", "Lower quartile", "Median", "Upper quartile"),
        [
            (*cell, len(curves[cell]), int(count), *quartiles)
            for cell, (evaluations, values) in bands.items()
            for count, quartiles in zip(evaluations, values.T.tolist(), strict=True)
        ],
    )
    methods = {method for _, method in curves}
    names = {i: m for i, m in enumerate(results.methods) if m in methods}
    if len(names) > _MOST_LINES:
        names = dict(enumerate([m for m in results.by_interest if m in methods][:_FEATURED_LINES]))
        sentences = [*sentences, f"Of {len(methods)} methods, only {len(names)} are drawn: {_CHOICE}"]
    legend = canvas.Legend(names, heading)
    datasets = list(dict.fromkeys(dataset for dataset, method in curves if method in names.values()))
    for page, shown in canvas.pages(key, sorted(datasets, key=results.datasets.index)):
        figure, panels = canvas.panel_grid(
            shown,
            x_label="Evaluations",
            mark=unfinished_mark(results.study),
            legend=legend,
            height=2.0 if len(shown) == 1 else 1.3,
            left=0.55,
            gap=0.5,
        )
        for axes, dataset in zip(panels, shown, strict=True):
            own = {i: bands[dataset, m] for i, m in legend.names.items() if (dataset, m) in bands}
            _draw_bands(axes, own)
        yield canvas.saved(figure, page, paragraph(*sentences), data)


def _draw_bands(axes: Axes, bands: Mapping[int, tuple[np.ndarray, np.ndarray]]) -> None:
    medians, outlines = {}, []
    for index, (evaluations, quartiles) in bands.items():
        lower, median, upper = (np.column_stack([evaluations, values]) for values in quartiles)
        if evaluations[-1]:
            medians[index] = median
            outlines.append(np.vstack([lower, upper[::-1]]))
        else:
            axes.axhline(median[0, 1], linewidth=0.8, color=colour(index), linestyle=dashes(index))
    shades = [colour(index) for index in medians]
    axes.add_collection(PolyCollection(outlines, facecolors=shades, alpha=0.15, linewidths=0))
    canvas.draw_lines(axes, medians, dotted=slice(-1, None))  # the dot shows a curve that has only one point
    counts = np.concatenate([evaluations for evaluations, _ in bands.values()])
    fit_scale(axes.xaxis, counts[counts > 0], log_from=3)
    fit_scale(axes.yaxis, np.concatenate([losses.ravel() for _, losses in bands.values()]), log_from=10)
    if not counts.any():
        axes.set_xticks([])
    axes.grid()
