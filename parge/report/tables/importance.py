"""Which inputs matter to each method."""

from collections.abc import Mapping

import pandas as pd

from parge.report.importance import description
from parge.report.results import TaskResults
from parge.report.table import Cell, Column, Row, Table, name_columns
from parge.report.wording import MISSING, mean_text


def importance_table(results: TaskResults, importances: Mapping[str, pd.DataFrame]) -> Table | None:
    if not importances:
        return None
    rows: list[Row] = []
    for dataset, frame in importances.items():
        largest = frame.xs("mean", axis=1, level=1).abs().max(axis=None)
        scale = results.measure.scale([largest])
        for name, values in zip(frame.index, frame.to_numpy().tolist(), strict=True):
            pairs = zip(values[::2], values[1::2], strict=True)
            rows.append([Cell(dataset), Cell(name), *(Cell(mean_text(*pair, scale), pair) for pair in pairs)])
    unknown = any(cell.text == MISSING for row in rows for cell in row[2:])
    return Table(
        key=f"importance-{results.task}",
        title=f"Permutation importance, {results.task}",
        columns=[
            *name_columns("Data set", "Input"),
            *(Column(method, parts=("mean", "sd")) for method in results.compared),
        ],
        rows=rows,
        notes=[
            description(results),
            "Mean (standard deviation) over folds.",
            "It shows what a model relies on, not causes: inputs that carry the same information can each "
            "look unimportant.",
            "A dash: no fold has both a finite score and two test rows to shuffle." * unknown,
        ],
        cautions=results.cautions,
        key_columns=2,
        detail=True,
    )
