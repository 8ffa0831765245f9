"""The report's metric by data set and method: Tables 3 and 4 of the bounds paper."""

from dataclasses import replace

import numpy as np

from parge.problems.objectives.bbob import PRECISION
from parge.problems.objectives.definition import FRESH_EVALUATIONS
from parge.report.measure import ERROR
from parge.report.results import TaskResults
from parge.report.table import Cell, Column, Row, Table
from parge.report.tables.cells import (
    average_rows,
    baseline_cell,
    baseline_name,
    baseline_note,
    best_of_rows,
    run_count_note,
    run_count_suffix,
)
from parge.report.wording import mean_text, protocol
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
            "the geometric mean gives equal weight to each." * (len(footer) > 1),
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


def _dataset_rows(results: TaskResults) -> list[Row]:
    grids = (g.to_numpy() for g in (results.means, results.deviations, results.counts, results.no_better))
    rows: list[Row] = []
    for dataset, best, *grid in zip(
        results.datasets, best_of_rows(results, results.means), *grids, strict=True
    ):
        scale = results.measure.scale(grid[0])
        cells = [Cell(dataset), baseline_cell(results, results.baselines[dataset], scale)]
        for is_best, mean, deviation, runs, flagged in zip(best, *grid, strict=True):
            text = mean_text(mean, deviation, scale) + run_count_suffix(results, dataset, runs)
            bold = is_best and dataset in results.like_for_like
            cells.append(Cell(text, (float(mean), float(deviation), int(runs)), bold, bool(flagged)))
        rows.append(cells)
    return rows
