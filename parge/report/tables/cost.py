"""What a run of each method costs."""

from parge.report.results import TaskResults
from parge.report.table import Cell, Column, Row, Table, count_cell, number_cell
from parge.report.tables.cells import HIDDEN_COLUMN, hidden_cell
from parge.report.wording import MISSING, unfinished_mark


def cost_table(results: TaskResults) -> Table | None:
    results = results.errors
    if results.paired_runs.empty:
        return None
    by_method = results.paired_runs.groupby("method")
    rows: list[Row] = []
    for method in results.compared:
        runs = by_method.get_group(method)
        evaluations, seconds = float(runs["evaluations"].mean()), runs["seconds"]
        used = Cell(f"{evaluations:,.0f}" if evaluations else MISSING, (evaluations,))
        times = number_cell(seconds.mean()), number_cell(seconds.sum() / 3600)
        rows.append([Cell(method), hidden_cell(runs), count_cell(len(runs)), used, *times])
    return Table(
        key=f"cost-{results.task}",
        title=f"Cost by method, {results.task}",
        columns=[
            Column("Method", "name"),
            HIDDEN_COLUMN,
            *map(Column, ("Runs", "Evaluations", "Seconds", "Total hours")),
        ],
        rows=rows,
        notes=[
            "Evaluations and seconds are means for one run.",
            "Evaluations are nominal: one for each loss or gradient, and one for each sample of a box."
            * (not results.of_objectives),
            "Time is compute time, summed over ranks.",
        ],
        cautions=[unfinished_mark(results.study), results.pairing_note],
    )
