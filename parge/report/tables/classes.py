"""How many rows each class has, and how many of them each method finds."""

import numpy as np

from parge.report.predictions import TaskPredictions
from parge.report.table import Cell, Column, Row, Table, count_cell, name_columns, number_cell


def class_table(predictions: TaskPredictions) -> Table | None:
    results = predictions.results.errors
    if results.task != "classification":
        return None
    rows: list[Row] = []
    for dataset in results.datasets:
        data, fold = results.study.dataset(dataset), results.study.folds
        # Given splits each hold a copy of the rows, and only the last of ordered folds has them all.
        targets = data.targets[np.union1d(data.train_rows(fold), data.test_rows(fold))]
        size = len(data.schema.classes)
        counts = np.bincount(targets.astype(int), minlength=size)
        recalls = [_recalls(predictions.confusions.get((dataset, m)), size) for m in results.methods]
        percentages = np.column_stack([100 * counts / counts.sum(), *recalls]).tolist()
        for name, count, values in zip(data.schema.classes, counts, percentages, strict=True):
            cells = (number_cell(value, 1) for value in values)
            rows.append([Cell(dataset), Cell(name), count_cell(count), *cells])
    return Table(
        key="classes",
        title="Classes, and each method's recall (%)",
        columns=[
            *name_columns("Data set", "Class"),
            *map(Column, ("Rows", "Share (%)")),
            *(Column(method, parts=("recall",)) for method in results.methods),
        ],
        rows=rows,
        notes=["Recall: the share of a class's test rows that were predicted right, over folds and seeds."],
        cautions=results.cautions,
        key_columns=2,
        detail=True,
    )


def _recalls(confusion: np.ndarray | None, classes: int) -> np.ndarray:
    if confusion is None:
        return np.full(classes, np.nan)
    true, predicted, counts = confusion.T
    with np.errstate(invalid="ignore"):
        right = np.bincount(true, counts * (true == predicted), classes)
        return 100 * right / np.bincount(true, counts, classes)
