"""Tables that only objectives have."""

import numpy as np

from parge.problems.objectives import bbob
from parge.report.results import TaskResults
from parge.report.table import Cell, Column, Row, Table, count_cell, name_columns
from parge.report.tables.methods import acceptances
from parge.report.wording import MISSING, cause, decimal, unfinished_mark
from parge.study.study_results import StudyResults
from parge.text import counted


def median_table(results: TaskResults) -> Table | None:
    """A few unlucky runs can decide a mean."""
    if results.runs.empty or max(results.runs_per_cell.values()) < 2:
        return None
    scores = {cell: runs["score"].to_numpy() for cell, runs in results.cells(results.runs)}

    rows: list[Row] = []
    for name in results.datasets:
        samples = [scores.get((name, method), np.array([np.nan])) for method in results.methods]
        scale = results.measure.scale(float(np.median(values)) for values in samples)
        rows.append([Cell(name), *(_median_cell(values, scale) for values in samples)])
    return Table(
        key="medians-objective",
        title="Median value (best to worst), objective",
        columns=[
            Column("Objective", "name"),
            *(Column(method, parts=("median", "best", "worst")) for method in results.methods),
        ],
        rows=rows,
        cautions=[unfinished_mark(results.study)],
        detail=True,
    )


def _median_cell(values: np.ndarray, scale: float) -> Cell:
    spread = float(np.median(values)), float(values.min()), float(values.max())
    median, best, worst = (decimal(value, scale) for value in spread)
    return Cell(MISSING if median == MISSING else f"{median} ({best} to {worst})", spread)


def target_table(results: TaskResults) -> Table | None:
    runs = results.paired_runs[results.paired_runs["dataset"].isin(results.benchmarks)]
    if runs.empty:
        return None
    reached = runs.assign(share=bbob.targets_reached(runs["score"].to_numpy()))
    shares = reached.groupby(["dataset", "method"])["share"].mean().unstack()[results.compared]
    shares = shares.reindex(results.benchmarks).dropna()

    def row(name: str, values: np.ndarray) -> Row:
        contested = values.min() < values.max()
        return [Cell(name), *(Cell(f"{v:.1%}", (v,), bool(contested and v == values.max())) for v in values)]

    return Table(
        key="targets-objective",
        title="Share of BBOB's targets reached",
        columns=[Column("Objective", "name"), *map(Column, results.compared)],
        rows=[row(name, values.to_numpy()) for name, values in shares.iterrows()],
        footer=[row("All", shares.mean().to_numpy())] * (len(shares) > 1),
        notes=[
            f"The targets are {len(bbob.TARGETS)} distances above the optimum, from {bbob.TARGETS[0]:g} to "
            f"{bbob.PRECISION:g}, evenly spaced in their logarithm. Shares are means over runs."
        ],
        cautions=results.cautions,
        bold_means="the largest in a row",
    )


def failed_evaluation_table(study: StudyResults) -> Table | None:
    runs = study.runs.reset_index(drop=True)
    if not any(case.is_objective for case in study.datasets) or not runs["failed_evaluations"].sum():
        return None
    rows: list[Row] = []
    for (name, method), cell in runs.groupby(["dataset", "method"], sort=False, observed=True):
        if len(failing := cell.index[cell["failed_evaluations"] > 0]):
            first = study.array("first_failure", int(failing[0])).astype(np.uint8).tobytes().decode().strip()
            counts = (count_cell(cell[column].sum()) for column in ("failed_evaluations", "evaluations"))
            rows.append([Cell(name), Cell(method), *counts, Cell(cause(first), (first,))])
    return Table(
        key="failed-evaluations",
        title="Failed evaluations",
        columns=[
            *name_columns("Objective", "Method"),
            *map(Column, ("Failed", "Of")),
            Column("First cause", "prose"),
        ],
        rows=rows,
        notes=["Each counted as the worst value. The CSV file has the first one's whole traceback."],
        cautions=[unfinished_mark(study)],
        key_columns=2,
    )


def objective_table(study: StudyResults) -> Table | None:
    rows: list[Row] = []
    for case in filter(lambda case: case.is_objective, study.datasets):
        network = f"a network of {counted(case.inputs, 'input')} and {counted(case.outputs, 'output')}"
        argument = network if case.outputs else counted(case.features, "variable")
        timeout = f"{case.timeout:g} s" if case.timeout else MISSING
        noisy = "yes" if case.noisy else "no"
        rows.append([*map(Cell, (case.name, case.function, argument, noisy, timeout))])
    if not rows:
        return None
    return Table(
        key="objectives",
        title="Objectives",
        columns=name_columns("Objective", "Function", "Of", "Noisy", "Timeout"),
        rows=rows,
        cautions=[
            unfinished_mark(study),
            *(acceptances(case.name, case.accepted) for case in study.datasets),
        ],
    )
