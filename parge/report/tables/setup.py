"""What the methods ran on, and what failed."""

from parge.data.catalogue import paper
from parge.report.table import Cell, Column, Row, Table, count_cell, name_columns
from parge.report.tables.published import paper_name
from parge.report.wording import cause, platform_warning, unfinished_mark
from parge.study.study import Failure
from parge.study.study_results import StudyResults

_FAILURES_LISTED = 20


def dataset_table(study: StudyResults) -> Table | None:
    if not (datasets := [case for case in study.datasets if not case.is_objective]):
        return None
    credits = [paper.credit(name) if (name := paper_name(d.name)) else "" for d in datasets]
    columns = [*name_columns("Data set", "Task"), *map(Column, ("Rows", "Features", "Classes"))]
    if any(credits):
        columns.append(Column("Credit", "prose"))
    rows: list[Row] = []
    for dataset, credit in zip(datasets, credits, strict=True):
        sizes = map(count_cell, (dataset.rows, dataset.features, dataset.classes or None))
        rows.append([Cell(dataset.name), Cell(dataset.task), *sizes, Cell(credit)][: len(columns)])
    return Table(
        key="datasets",
        title="Data sets",
        columns=columns,
        rows=rows,
        notes=["Rows are training and test rows together. Features are counted before one-hot coding."],
        cautions=[unfinished_mark(study)],
    )


def platform_table(study: StudyResults) -> Table | None:
    if not study.platforms:
        return None
    return Table(
        key="platforms",
        title="Platforms",
        columns=[Column("Processor and libraries", "prose")],
        rows=[[Cell(platform)] for platform in study.platforms],
        cautions=[unfinished_mark(study), platform_warning(study)],
    )


def failure_table(study: StudyResults) -> Table | None:
    if not study.failures:
        return None
    listed = study.failures[:_FAILURES_LISTED]
    return Table(
        key="failures",
        title="Failed runs",
        columns=[
            *name_columns("Data set", "Method"),
            *map(Column, ("Fold", "Seed")),
            Column("Cause", "prose"),
        ],
        rows=[_failure_row(failure) for failure in listed],
        notes=[
            f"The first {len(listed)} of {len(study.failures):,}." if listed != study.failures else "",
            "A failed run is in no other table. Resuming the study tries it again.",
        ],
        cautions=[unfinished_mark(study)],
        key_columns=4,
    )


def _failure_row(failure: Failure) -> Row:
    split = map(count_cell, (failure.fold, failure.seed))
    return [Cell(failure.dataset), Cell(failure.method), *split, Cell(cause(failure.traceback))]
