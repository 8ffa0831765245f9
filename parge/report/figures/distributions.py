"""How scores spread over folds and seeds."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from parge.report.figures import canvas
from parge.report.figures.scales import DRAWABLE, fit_scale
from parge.report.figures.style import colour
from parge.report.results import TaskResults
from parge.report.wording import paragraph, unfinished_mark

_MOST_DOTS = 30
_ROW_HEIGHT = 0.19
_PAGE_HEIGHT = 8.5


def distribution_plots(results: TaskResults) -> Iterator[canvas.Plot]:
    measure = results.measure
    drawable = results.runs[results.runs["score"].abs() <= DRAWABLE[1]]
    errors = {cell: runs.to_numpy() for cell, runs in drawable.groupby(["dataset", "method"])["score"]}
    started = {dataset for dataset, _ in errors}
    datasets = [dataset for dataset in results.datasets if dataset in started]
    if not datasets:
        return
    names = canvas.labels(results.methods)
    height = _ROW_HEIGHT * len(names) + 0.1
    rows_a_page = max(1, int(_PAGE_HEIGHT / (height + 0.5)))
    mark = unfinished_mark(results.study)
    dots = max(results.runs_per_cell.values()) <= _MOST_DOTS
    caption = paragraph(
        f"{measure.title} of the finished runs, {results.task}.",
        "A box spans the quartiles, its bar is the median, and the line runs from the best to the worst.",
        "Dots are single runs." * dots,
        "A dashed line is the baseline's mean, where some run is no better than that."
        * (not results.of_objectives),
        "Scores that are infinite, or nearly, are left out." * (len(drawable) < len(results.runs)),
    )
    x_label, left = measure.title + measure.units, 0.2 + canvas.LETTER * max(map(len, names))
    for key, shown in canvas.pages(f"distributions-{results.task}", datasets, rows_a_page * canvas.COLUMNS):
        figure, panels = canvas.panel_grid(
            shown, x_label=x_label, mark=mark, height=height, left=left, gap=0.25
        )
        for index, (axes, dataset) in enumerate(zip(panels, shown, strict=True)):
            rows = {i: errors[dataset, m] for i, m in enumerate(results.methods) if (dataset, m) in errors}
            _draw_boxes(axes, rows, dots=dots)
            log_from = 30 if measure.in_target_units or results.of_objectives else np.inf
            scores, baseline = np.concatenate(list(rows.values())), results.baselines[dataset]
            # A baseline far behind would squeeze the boxes into a corner.
            if abs(baseline) <= DRAWABLE[1] and (measure.sign * scores >= measure.sign * baseline).any():
                axes.axvline(baseline, color="#444444", linestyle="dashed", linewidth=0.7)
                scores = np.append(scores, baseline)
            fit_scale(axes.xaxis, scores, log_from=log_from)
            axes.set_ylim(len(names) - 0.4, -0.6)
            if index % canvas.column_count(len(shown)):
                axes.set_yticks([])
            else:
                axes.set_yticks(range(len(names)), names)
        yield canvas.saved(figure, key, caption)


def _draw_boxes(axes: Axes, rows: dict[int, np.ndarray], *, dots: bool) -> None:
    """A few collections for all methods: `Axes.boxplot` makes seven artists for each."""
    y = np.array(list(rows))
    colours = [colour(row) for row in rows]
    quantiles = [np.percentile(errors, range(0, 101, 25)) for errors in rows.values()]
    least, lower, median, upper, most = np.transpose(quantiles)
    axes.hlines(y, least, most, colors=colours, linewidth=0.8)
    axes.hlines(y, lower, upper, colors=colours, linewidth=8, alpha=0.4)
    axes.vlines(median, y - 0.36, y + 0.36, colors=colours, linewidth=1.6)
    if dots:
        heights = np.repeat(y, [len(errors) for errors in rows.values()])
        shades = [colour(row) for row in heights]
        axes.scatter(np.concatenate(list(rows.values())), heights, s=5, c=shades, linewidths=0)
    axes.grid(axis="x")
