"""The report's metric by data set and method: Tables 3 and 4 of the bounds paper."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from parge.problems.objectives.bbob import PRECISION
from parge.problems.objectives.definition import FRESH_EVALUATIONS
from parge.report.measure import ERROR
from parge.report.results import TaskResults
from parge.report.statistics import geometric_mean, ranks
from parge.report.table import Cell, Column, Row, Table
from parge.report.wording import decimal, mean_text, protocol
from parge.text import counted


def error_table(results: TaskResults) -> Table:
    measure = results.measure
    columns = [Column(method, parts=("mean", "sd", "runs")) for method in results.methods]
    footer = average_rows(results, results.paired_means.reindex(columns=results.methods))
    broken = int((~np.isfinite(results.runs[ERROR].astype(float))).sum())
    worst = "infinite" if measure.sign > 0 else "minus infinity"
    table = Table(
        key=f"errors-{results.task}",
        title=f"{measure.title}, {results.task}{measure.units}",
        columns=[Column("Data set", "name"), Column(baseline_name(results)), *columns],
        rows=_dataset_rows(results),
        footer=footer,
        notes=[
            f"{_mean_name(results)} over {protocol(results.study)}.",
            baseline_note(results),
            "The average is dominated by the data sets with the largest targets; "
            "the geometric mean gives equal weight to each."
            if len(footer) > 1
            else "",
            run_count_note(results),
        ],
        cautions=[
            *results.cautions,
            f"{counted(broken, 'run')} had no finite error, which counts as {worst}." if broken else "",
        ],
        bold_means=f"the {measure.best} in a row"
        + " whose methods have the same runs" * (not results.complete),
        key_columns=2,
        flags=True,
    )
    return _for_objectives(results, table) if results.of_objectives else table


def _for_objectives(results: TaskResults, table: Table) -> Table:
    """With no baseline, and no average over values that share no scale."""
    study = results.study
    notes = [
        f"{_mean_name(results)} of the best value found, over {counted(study.seeds, 'seed')}.",
        f"A noisy function's is the mean of {FRESH_EVALUATIONS} fresh evaluations of the point returned."
        * any(case.noisy for case in study.datasets),
        f"BBOB's are also over {counted(study.folds, 'instance')}, and count as {PRECISION:g} below that."
        * bool(results.benchmarks),
        run_count_note(results),
    ]
    table = table.only([0, *range(2, len(table.columns))])
    columns = [Column("Objective", "name"), *table.columns[1:]]
    return replace(table, columns=columns, footer=(), notes=notes, key_columns=1, flags=False)


def _mean_name(results: TaskResults) -> str:
    return "Mean" + " (standard deviation)" * (max(results.runs_per_cell.values()) > 1)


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
    marked = zip(values, _best(results, row)[0], flags.tolist(), strict=True)
    return [
        baseline_cell(results, baseline, scale),
        *(Cell(decimal(value, scale), (value,), bold, flagged) for value, bold, flagged in marked),
    ]


def baseline_name(results: TaskResults) -> str:
    """Users give their own methods this label too."""
    return "Constant" if "baseline" in map(str.casefold, results.methods) else "Baseline"


def baseline_cell(results: TaskResults, score: float, scale: float | None = None) -> Cell:
    return Cell(decimal(score, scale or results.measure.scale([score])), (float(score),))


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


def _dataset_rows(results: TaskResults) -> list[Row]:
    grids = (g.to_numpy() for g in (results.means, results.deviations, results.counts, results.no_better))
    rows: list[Row] = []
    for dataset, best, *grid in zip(results.datasets, _best(results, results.means), *grids, strict=True):
        scale = results.measure.scale(grid[0])
        cells = [Cell(dataset), baseline_cell(results, results.baselines[dataset], scale)]
        for is_best, mean, deviation, runs, flagged in zip(best, *grid, strict=True):
            text = mean_text(mean, deviation, scale) + run_count_suffix(results, dataset, runs)
            bold = is_best and dataset in results.like_for_like
            cells.append(Cell(text, (float(mean), float(deviation), int(runs)), bold, bool(flagged)))
        rows.append(cells)
    return rows


def _best(results: TaskResults, scores: pd.DataFrame) -> list[list[bool]]:
    """Which scores are the best of their row. One with no rival is not."""
    contested = (scores.count(axis=1) > 1).to_numpy()[:, None]
    first = ranks(results.measure.sign * scores, "min") == 1
    return (first & np.isfinite(scores) & contested).to_numpy().tolist()
