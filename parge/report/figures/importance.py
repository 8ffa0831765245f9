"""The inputs that matter most."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from parge.report.figures import canvas
from parge.report.figures.scales import DRAWABLE, fit_scale
from parge.report.figures.style import dots
from parge.report.importance import description
from parge.report.results import TaskResults
from parge.report.wording import unfinished_mark

_MOST_INPUTS = 10


def importance_plots(results: TaskResults, importances: Mapping[str, pd.DataFrame]) -> Iterator[canvas.Plot]:
    if not importances:
        return
    legend = canvas.Legend({results.methods.index(m): m for m in results.compared}, dots=True)
    caption = (
        f"Permutation importance, {results.task}. {description(results)} "
        f"Dots are means over folds, for up to {_MOST_INPUTS} inputs that matter most on average."
    )
    offsets = np.linspace(-0.25, 0.25, len(results.compared) + 2)[1:-1]
    for key, shown in canvas.pages(f"importance-{results.task}", list(importances), 6):
        means = [importances[d].xs("mean", axis=1, level=1).head(_MOST_INPUTS) for d in shown]
        names = [canvas.labels(frame.index, 22) for frame in means]
        room = 0.25 + canvas.LETTER * max(len(name) for one in names for name in one)
        figure, panels = canvas.panel_grid(
            shown,
            x_label=f"Worsening of {results.measure.name}{results.measure.units}",
            mark=unfinished_mark(results.study),
            legend=legend,
            height=0.18 * max(map(len, names)) + 0.1,
            left=room,
            gap=room,
            columns=min(2, len(shown)),
        )
        for axes, frame, inputs in zip(panels, means, names, strict=True):
            frame, y = frame.where(frame.abs() <= DRAWABLE[1]), np.arange(len(frame))
            axes.axvline(0, color="#8a8a8a", linewidth=0.6)
            for (index, method), offset in zip(legend.names.items(), offsets, strict=True):
                axes.plot(frame[method].to_numpy(), y + offset, **dots(index))
            fit_scale(axes.xaxis, frame.to_numpy())
            axes.set_yticks(y, inputs)
            axes.set_ylim(len(frame) - 0.4, -0.6)
            axes.grid(axis="y")
        yield canvas.saved(figure, key, caption)
