"""Cells, rows and notes that several tables have."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from parge.problems.objectives.definition import OBJECTIVE
from parge.report.results import TaskResults
from parge.report.statistics import geometric_mean, ranks
from parge.report.table import Cell, Column, Row, number_cell
from parge.report.wording import MISSING, decimal
from parge.text import counted

HIDDEN_COLUMN = Column("Hidden units", parts=("min", "max"))


def hidden_cell(runs: pd.DataFrame) -> Cell:
    """The size of some runs' final networks, as a range where it varies. A reference or a vector has none."""
    hidden = runs["hidden"][(runs["evaluations"] > 0) & ((runs["task"] != OBJECTIVE) | (runs["hidden"] > 0))]
    if hidden.empty:
        return Cell(MISSING, (None, None))
    least, most = int(hidden.min()), int(hidden.max())
    return Cell(str(least) if least == most else f"{least} to {most}", (least, most))


def average_rows(
    results: TaskResults, means: pd.DataFrame, *, of: int | None = None, ours: Sequence[bool] | bool = True
) -> list[Row]:
    """The rows under a table of `of` data sets, taken over those in `means`.

    Only `ours`, the columns measured on this study's folds, are held against the baseline.
    """
    of = of or len(results.datasets)
    if means.empty or of < 2:
        return []
    averages: dict[str, Callable] = {"Average": np.mean}
    if results.measure.in_target_units:
        averages["Geometric mean"] = geometric_mean
    scope = f" ({len(means)}/{of})" if len(means) < of else ""
    rows: list[Row] = []
    for name, average in averages.items():
        values = [float(average(column)) for column in means.to_numpy().T]
        baseline = float(average(results.paired_baselines[means.index].to_numpy()))
        rows.append([Cell(name + scope), *average_cells(results, baseline, values, ours)])
    return rows


def average_cells(
    results: TaskResults, baseline: float, values: Sequence[float], ours: Sequence[bool] | bool = True
) -> list[Cell]:
    """The baseline's cell, and then those of rival values, with their marks."""
    scale, row = results.measure.scale(values), pd.DataFrame([values])
    flags = results.fails(row, np.array(baseline)).to_numpy()[0] & np.array(ours)
    marked = zip(values, best_of_rows(results, row)[0], flags.tolist(), strict=True)
    return [
        baseline_cell(results, baseline, scale),
        *(Cell(decimal(value, scale), (value,), bold, flagged) for value, bold, flagged in marked),
    ]


def baseline_name(results: TaskResults) -> str:
    """Users give their own methods this label too."""
    return "Constant" if "baseline" in map(str.casefold, results.methods) else "Baseline"


def baseline_cell(results: TaskResults, score: float, scale: float | None = None) -> Cell:
    return number_cell(score, scale or results.measure.scale([score]))


def baseline_note(results: TaskResults) -> str:
    guess = "mean"
    if results.task == "classification":
        guess = "class shares" if results.measure.metric in ("auc", "log_loss") else "commonest class"
    return f"{baseline_name(results)}: always predicting the training rows' {guess}."


def run_count_suffix(results: TaskResults, dataset: str, runs: int) -> str:
    return f" [{runs}]" if 0 < runs < results.runs_per_cell[dataset] else ""


def run_count_note(results: TaskResults) -> str:
    if results.complete:
        return ""
    done = "have a score" if results.undefined else "finished"
    planned, *others = set(results.runs_per_cell.values())
    return f"[n]: only n of {'the runs' if others else counted(planned, 'run')} {done}; a dash: none."


def best_of_rows(results: TaskResults, scores: pd.DataFrame) -> list[list[bool]]:
    """Which scores are the best of their row. One with no rival is not."""
    contested = (scores.count(axis=1) > 1).to_numpy()[:, None]
    first = ranks(results.measure.sign * scores, "min") == 1
    return (first & np.isfinite(scores) & contested).to_numpy().tolist()
