"""Predicted against true values."""

from collections.abc import Iterator

import numpy as np

from parge.report.figures import canvas
from parge.report.figures.scales import DRAWABLE, fit_scale
from parge.report.figures.style import colour
from parge.report.predictions import MOST_POINTS, TaskPredictions
from parge.report.wording import paragraph, unfinished_mark


def scatter_plots(predictions: TaskPredictions) -> Iterator[canvas.Plot]:
    if not (scatters := predictions.scatters):
        return
    data = canvas.PlotData(
        "predictions",
        ("Data set", "Method", "True", "Predicted"),
        [(*cell, *point) for cell, points in scatters.items() for point in points.tolist()],
    )
    cells, choice = predictions.featured(scatters)
    caption = paragraph(
        f"Predicted against true values, for up to {MOST_POINTS} test rows from one seed of each fold.",
        "A perfect prediction lies on the line.",
        choice,
    )
    results = predictions.results
    for key, shown in canvas.pages("predictions", cells):
        figure, panels = canvas.panel_grid(
            shown,
            x_label="True value",
            y_label="Predicted value",
            mark=unfinished_mark(results.study),
            height=1.5,
            left=0.7,
            gap=0.55,
            widest=2.2,
        )
        for axes, cell in zip(panels, shown, strict=True):
            points = scatters[cell][(np.abs(scatters[cell]) <= DRAWABLE[1]).all(axis=1)].astype(float)
            shade = colour(results.methods.index(cell[1]))
            axes.plot(*points.T, "o", color=shade, alpha=0.5, markersize=2.2, markeredgewidth=0)
            if len(points):
                ends = points[:, 0].min(), points[:, 0].max()
                axes.plot(ends, ends, color="#444444", linewidth=0.7)
            for axis, values in zip((axes.xaxis, axes.yaxis), points.T, strict=True):
                fit_scale(axis, values)
        yield canvas.saved(figure, key, caption, data)
