"""The box before and after grammatical evolution, with the program that changed it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from parge.report.figures import canvas
from parge.report.wording import unfinished_mark
from parge.study.study_results import StudyResults
from parge.text import counted

_COMMANDS = ("NOTHING", "EXPAND", "DIVIDE")
_TRIPLES_A_LINE = 5
_MOST_LINES = 12
_BEFORE, _KEPT, _CHANGED = "#d4d4d4", "#8a8a8a", "#d55e00"


def program_text(program: np.ndarray) -> str:
    """The triples in the bounds paper's notation, which counts weights from 1."""
    triples = program.reshape(-1, 3).astype(int)
    return ", ".join(
        f"(x{index + 1}, {_COMMANDS[left]}, {_COMMANDS[right]})" for index, left, right in triples
    )


def box_plots(study: StudyResults) -> Iterator[canvas.Plot]:
    """One for each method that evolves a box."""
    runs = study.runs.reset_index(drop=True)
    for number, method in enumerate(study.methods, 1):
        row = _representative(study, runs[runs["method"] == method.label])
        if row is not None and study.array("box", row).size and study.array("start_box", row).size:
            yield _box_plot(study, row, f"box-{number}")


def _representative(study: StudyResults, runs: pd.DataFrame) -> int | None:
    """The run with the median test error, on the first data set that has one."""
    for dataset in study.datasets:
        ordered = runs[runs["dataset"] == dataset.name].sort_values(["test_error", "fold", "seed"])
        if len(ordered):
            return int(ordered.index[(len(ordered) - 1) // 2])
    return None


def _box_plot(study: StudyResults, row: int, key: str) -> canvas.Plot:
    run = study.runs.iloc[row]
    before, after, program = (study.array(name, row) for name in ("start_box", "box", "program"))
    changed = np.any(before != after, axis=0)
    lines = _program_lines(program.reshape(-1, 3))
    method, dataset = canvas.label(run["method"], 18), canvas.label(run["dataset"], 18)
    title = f"{method} on {dataset}, fold {run['fold']}, seed {run['seed']}"
    top = 0.32 + 0.125 * len(lines)
    figure, (axes,) = canvas.panel_grid(
        [title], x_label="Weight", mark=unfinished_mark(study), height=1.8, left=0.55, gap=0, top=top
    )
    _draw_bounds(axes, before, after, changed)
    height = figure.get_figheight()
    canvas.write(figure, 0.55, height - 0.15, "Evolved program", size=8)
    canvas.write(figure, 0.55, height - 0.22, "\n".join(lines), va="top", size=6.2, linespacing=1.4)
    caption = (
        f"The box of {run['method']} before and after evolution, in its run of median test error on "
        f"{run['dataset']}. The program changed the bounds of {changed.sum():,} of "
        f"{counted(len(changed), 'weight')}."
    )
    return canvas.saved(figure, key, caption, program=program_text(program))


def _program_lines(program: np.ndarray) -> list[str]:
    shown = program[: _TRIPLES_A_LINE * _MOST_LINES]
    lines = [program_text(shown[i : i + _TRIPLES_A_LINE]) for i in range(0, len(shown), _TRIPLES_A_LINE)]
    if len(shown) < len(program):
        lines.append(f"and {counted(len(program) - len(shown), 'more triple')}")
    return ",\n".join(lines).splitlines() or ["None: the starting box was kept."]


def _draw_bounds(axes: Axes, before: np.ndarray, after: np.ndarray, changed: np.ndarray) -> None:
    weights = np.arange(1, len(changed) + 1)
    lower, upper = after
    slot = float(np.clip(330 / len(weights), 0.3, 12))  # in points
    axes.vlines(weights, before[0], before[1], colors=_BEFORE, linewidth=slot)
    axes.vlines(weights[~changed], lower[~changed], upper[~changed], colors=_KEPT, linewidth=slot / 4)
    axes.vlines(weights[changed], lower[changed], upper[changed], colors=_CHANGED, linewidth=max(slot / 3, 1))
    # Dots at the ends keep an interval in sight when it has shrunk to a point.
    axes.plot(np.tile(weights[changed], 2), after[:, changed].ravel(), "o", color=_CHANGED, markersize=2.2)
    axes.set_xlim(0, len(weights) + 1)
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True, prune="lower"))
    axes.xaxis.set_major_formatter("x{x:.0f}")
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.set_ylabel("Bounds")
    axes.yaxis.set_label_coords(-0.055, 0.5)
    styles = (_BEFORE, 5, "before"), (_KEPT, 1, "after, unchanged"), (_CHANGED, 1.6, "after, changed")
    axes.legend(
        handles=[Line2D([], [], color=colour, linewidth=width, label=name) for colour, width, name in styles],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        fontsize=6.5,
        borderaxespad=0,
        handlelength=1,
        columnspacing=1,
    )
