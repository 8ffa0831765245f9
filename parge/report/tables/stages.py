"""What each stage of a method ran with, and its share of the evaluations."""

import math
from itertools import product

import numpy as np

from parge.report.table import EMPTY_CELL, Cell, Column, Row, Table, count_cell, name_columns
from parge.report.tables.methods import is_reference
from parge.report.wording import unfinished_mark
from parge.study.study import StudyMethod
from parge.study.study_results import StudyResults

_SAMPLED_RUNS = 200


def stage_table(study: StudyResults) -> Table | None:
    rows: list[Row] = []
    kinds: dict[str, list[str]] = {}
    for case in study.datasets:
        kinds.setdefault(case.kind, []).append(case.name)
    for method, kind in product(study.methods, kinds):
        if is_reference(method):
            continue
        planned = method.planned_for.get(kind, method.planned)
        used = _mean_evaluations(study, method, kinds[kind], len(planned))
        for stage, evaluations in zip(planned, used, strict=True):
            steps = stage["steps"]
            share = evaluations / used.sum()
            rows.append(
                [
                    Cell(method.label + f" ({kind})" * (len(kinds) > 1)),
                    Cell(stage["name"]),
                    *map(count_cell, (stage["islands"], stage["population"])),
                    Cell("by the budget", (None,)) if steps is None else count_cell(steps),
                    *map(count_cell, (stage["budget"], evaluations)),
                    Cell(f"{share:.1%}", (share,)) if share >= 0 else EMPTY_CELL,
                ]
            )
    if not rows:
        return None
    return Table(
        key="stages",
        title="Stages",
        columns=[
            *name_columns("Label", "Stage"),
            *map(Column, ("Islands", "Population", "Most steps", "Allowed", "Used", "Share")),
        ],
        rows=rows,
        notes=[
            "What ran, after any budget had set the sizes. Steps are generations or iterations.",
            "Allowed and used are a run's evaluations on all islands; "
            f"used and its share are means over up to {_SAMPLED_RUNS} runs.",
        ],
        cautions=[unfinished_mark(study)],
        key_columns=2,
        detail=True,
    )


def _mean_evaluations(study: StudyResults, method: StudyMethod, cases: list[str], stages: int) -> np.ndarray:
    rows = np.flatnonzero((study.runs["method"] == method.label) & study.runs["dataset"].isin(cases))
    sample = rows[:: math.ceil(len(rows) / _SAMPLED_RUNS) or 1]
    arrays = (study.array("stage_evaluations", row) for row in sample)
    known = [counts for counts in arrays if len(counts) == stages]
    return np.mean(known, axis=0) if known else np.full(stages, np.nan)
