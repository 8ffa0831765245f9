"""Confusion matrices."""

from collections.abc import Iterator, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from parge.report.figures import canvas
from parge.report.predictions import TaskPredictions
from parge.report.wording import paragraph, unfinished_mark

_MOST_COUNTED, _MOST_NAMED = 8, 15  # classes, beyond which the counts and then the names do not fit
_NAME_LENGTH = 10
_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def confusion_plots(predictions: TaskPredictions) -> Iterator[canvas.Plot]:
    if not (confusions := predictions.confusions):
        return
    classes = {dataset: predictions.classes(dataset) for dataset, _ in confusions}
    data = canvas.PlotData(
        "confusion",
        ("Data set", "Method", "True class", "Predicted class", "Count"),
        [
            (dataset, method, classes[dataset][true], classes[dataset][predicted], count)
            for (dataset, method), entries in confusions.items()
            for true, predicted, count in entries.tolist()
        ],
    )
    cells, choice = predictions.featured(confusions)
    caption = paragraph(
        "Confusion matrices: test rows, summed over folds and seeds.",
        "A cell's shade is its share of the true class.",
        choice,
    )
    for key, shown in canvas.pages("confusion", cells):
        names = {dataset: canvas.labels(classes[dataset], _NAME_LENGTH) for dataset, _ in shown}
        room = canvas.LETTER * max(len(name) for one in names.values() for name in one)
        figure, panels = canvas.panel_grid(
            shown,
            x_label="Predicted class",
            y_label="True class",
            mark=unfinished_mark(predictions.results.study),
            height=1.3,
            left=0.4 + room,
            gap=0.25 + room,
            below=0.25 + 0.55 * room,
            widest=1.8,
        )
        for axes, cell in zip(panels, shown, strict=True):
            _draw_matrix(axes, confusions[cell], names[cell[0]])
        yield canvas.saved(figure, key, caption, data)


def _draw_matrix(axes: Axes, entries: np.ndarray, names: Sequence[str]) -> None:
    """Only cells that have rows are drawn, since most of a large matrix is empty."""
    true, predicted, counts = entries.T
    shares = counts / np.bincount(true, counts)[true]
    squares = np.column_stack([predicted, true])[:, None] + _SQUARE
    shades = matplotlib.colormaps["Blues"](0.06 + 0.84 * shares)
    axes.add_collection(PolyCollection(list(squares), facecolors=shades, linewidths=0), autolim=False)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(len(names) - 0.5, -0.5))
    axes.spines[:].set(visible=True, color="#bbbbbb")
    if len(names) <= _MOST_COUNTED:
        size = min(7, 125 / len(names) / len(str(counts.max())))
        for x, y, count, share in zip(predicted, true, counts, shares, strict=True):
            ink = "white" if share > 0.6 else "black"
            axes.text(x, y, str(count), ha="center", va="center", size=size, color=ink)
    named = names if len(names) <= _MOST_NAMED else []
    axes.tick_params(length=0, labelsize=6.5 if len(names) <= _MOST_COUNTED else 5.5)
    axes.set_yticks(range(len(named)), named)
    canvas.name_ticks(axes, named)
