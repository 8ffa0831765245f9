"""Every metric at a glance: one average over data sets for each method."""

import numpy as np

from parge.report.measure import metrics_for
from parge.report.results import TaskResults
from parge.report.statistics import geometric_mean
from parge.report.table import Cell, Column, Table
from parge.report.tables.cells import average_cells, baseline_name
from parge.report.wording import listed, unfinished_mark
from parge.text import counted


def score_table(results: TaskResults) -> Table | None:
    errors = results.errors
    if errors.paired_means.empty:
        return None
    metrics = [errors.under(metric) for metric in metrics_for(results.task)]
    sets = len(errors.paired_means)
    geometric = [one.measure.name for one in metrics if one.measure.in_target_units]
    higher = [one.measure.name for one in metrics if one.measure.sign < 0]
    names = [Cell(name) for name in (baseline_name(results), *results.methods)]
    return Table(
        key=f"scores-{results.task}",
        title=f"All scores, {results.task}",
        columns=[Column("Method", "name"), *(Column(m.measure.title + m.measure.units) for m in metrics)],
        rows=list(zip(names, *map(_column, metrics), strict=True)),
        notes=[
            f"Means on {errors.paired_means.index[0]}." if sets == 1 else f"Averages over {sets} data sets.",
            f"Those of {listed(geometric)} are geometric, so that no target's scale dominates."
            if geometric and sets > 1
            else "",
            f"Higher is better for {listed(higher)}, and lower for the rest." if higher else "",
        ],
        cautions=[
            unfinished_mark(results.study),
            errors.pairing_note,
            *dict.fromkeys(one.absent_class_note for one in metrics),
            *map(_coverage, metrics),
        ],
        bold_means="the best in a column",
        flags=True,
    )


def _column(results: TaskResults) -> list[Cell]:
    means = results.paired_means.reindex(columns=results.methods)
    average = geometric_mean if results.measure.in_target_units and len(means) > 1 else np.mean
    columns = results.paired_baselines.to_numpy(), *means.to_numpy().T
    baseline, *values = (float(average(column)) if len(column) else np.nan for column in columns)
    return average_cells(results, baseline, values)


def _coverage(results: TaskResults) -> str:
    if not results.undefined:
        return ""
    if results.paired_runs.empty:
        return results.metric_note
    runs = counted(results.paired_count, "run")
    return (
        f"{results.measure.title} is undefined in {counted(results.undefined, 'run')}, so its figures "
        f"rest on {runs} each, on {counted(len(results.paired_means), 'data set')}."
    )
