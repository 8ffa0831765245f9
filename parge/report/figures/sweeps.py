"""How the score depends on each swept setting."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from parge.report.figures import canvas
from parge.report.figures.scales import DRAWABLE, fit_scale
from parge.report.figures.style import colour
from parge.report.results import TaskResults
from parge.report.wording import unfinished_mark
from parge.study.study import StudyMethod
from parge.study.sweeps import value_text


def sweep_plots(results: TaskResults) -> Iterator[canvas.Plot]:
    """Figures for each setting that has several values in a sweep."""
    sweeps: dict[tuple[str, str], list[StudyMethod]] = {}
    for method in results.study.methods:
        for setting in method.swept:
            sweeps.setdefault((method.sweep, setting), []).append(method)
    for number, ((sweep, setting), methods) in enumerate(sweeps.items(), 1):
        methods = [method for method in methods if method.label in results.compared]
        if len(_values(methods, setting)) > 1 and not results.paired_means.empty:
            yield from _plots(results, f"sweep-{number}-{results.task}", sweep, setting, methods)


def _values(methods: Sequence[StudyMethod], setting: str) -> list[str]:
    values = [method.swept[setting] for method in methods]
    if all(isinstance(value, int | float) for value in values):
        values.sort()
    return list(dict.fromkeys(map(value_text, values)))


def _plots(
    results: TaskResults, key: str, sweep: str, setting: str, methods: Sequence[StudyMethod]
) -> Iterator[canvas.Plot]:
    values, measure = _values(methods, setting), results.measure
    lines: dict[str, dict[int, str]] = {}  # for each choice of the other settings, the label at each x
    for method in methods:
        others = ", ".join(f"{k}={value_text(v)}" for k, v in method.swept.items() if k != setting)
        lines.setdefault(others, {})[values.index(value_text(method.swept[setting]))] = method.label
    means = results.paired_means.where(results.paired_means.abs() <= DRAWABLE[1])
    deviations = results.paired_deviations.where(results.paired_deviations <= DRAWABLE[1]).fillna(0)
    legend = canvas.Legend(
        dict(enumerate(lines)) if any(lines) else {},
        heading=f"{canvas.label(sweep)}, by {canvas.label(setting)}",
    )
    names = canvas.labels(values, 10)
    caption = (
        f"Sensitivity of {sweep} to {setting}, {results.task}: mean {measure.name}, with one standard "
        "deviation over folds and seeds. Values are evenly spaced, whatever their sizes. "
        f"A value picked from this figure has been tuned on {results.scored_on}, so its score is optimistic."
    )
    for page, shown in canvas.pages(key, list(means.index)):
        figure, panels = canvas.panel_grid(
            shown,
            x_label=canvas.label(setting, 60),
            y_label=measure.title + measure.units,
            mark=unfinished_mark(results.study),
            legend=legend,
            height=2.0 if len(shown) == 1 else 1.2,
            left=0.7,
            gap=0.5,
            below=0.2 + 0.04 * max(map(len, names)),
        )
        for axes, dataset in zip(panels, shown, strict=True):
            _draw_sweep(axes, list(lines.values()), means.loc[dataset], deviations.loc[dataset])
            axes.set_xlim(-0.4, len(values) - 0.6)
            canvas.name_ticks(axes, names)
            axes.grid(axis="y")
        yield canvas.saved(figure, page, caption)


def _draw_sweep(
    axes: Axes, lines: Sequence[Mapping[int, str]], means: pd.Series, deviations: pd.Series
) -> None:
    offsets = np.linspace(-0.15, 0.15, len(lines) + 2)[1:-1]
    points = [
        np.array([(x + offset, means[label], deviations[label]) for x, label in sorted(line.items())])
        for line, offset in zip(lines, offsets, strict=True)
    ]
    x, y, spread = np.concatenate(points).T
    shades = [colour(index) for index, line in enumerate(lines) for _ in line]
    axes.vlines(x, y - spread, y + spread, colors=shades, linewidth=0.7, alpha=0.5)
    canvas.draw_lines(axes, {index: line[:, :2] for index, line in enumerate(points)}, dotted=slice(None))
    fit_scale(axes.yaxis, y)
