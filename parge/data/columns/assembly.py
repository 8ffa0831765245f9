"""Builds one data set from the tables of a source: a single table, or the files of given splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from parge.data.columns import target as targets
from parge.data.columns.encoding import Cells, describe, feature_matrix, table_cells
from parge.data.columns.matching import locate
from parge.data.columns.roles import ColumnRoles
from parge.data.dataset import Dataset
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import TextColumn
from parge.data.splits import group_numbers, known_times, unsplit
from parge.data.summary import DataSummary


@dataclass(frozen=True)
class Part:
    """The rows of one table that have a target."""

    origin: str
    features: list[Cells]
    target: Cells
    group: Cells | None
    order: Cells | None
    weights: np.ndarray | None
    rows: int
    rows_without_target: int


def first_part(whole: RawTable, roles: ColumnRoles) -> Part:
    """Of the table that `roles` came from."""
    group = roles.group.groups.cells if roles.group else None
    order = roles.order.cells if roles.order else None
    return _part(whole, roles.table, roles.features, roles.target, group, order)


def later_part(whole: RawTable, roles: ColumnRoles) -> Part:
    schema = roles.schema
    extra = [column.feature for column in (roles.group and roles.group.column, roles.order) if column]
    *places, place = locate(whole, schema, [*(column.name for column in extra), schema.target])
    table = targets.with_target(whole, place)
    cells = table_cells(table, [*schema.columns, *extra], places)
    order = cells.pop() if roles.order else None
    group = roles.group.labels(cells.pop()) if roles.group else None
    return _part(whole, table, cells, targets.target_cells(table, place, schema.task), group, order)


def _part(
    whole: RawTable,
    kept: RawTable,
    features: list[Cells],
    target: Cells,
    group: Cells | None,
    order: Cells | None,
) -> Part:
    rows = len(kept.lines)
    return Part(kept.origin, features, target, group, order, kept.weights, rows, len(whole.lines) - rows)


def assemble(name: str, roles: ColumnRoles, parts: Sequence[Part]) -> Dataset:
    """The rows of `parts` in order, not split. It uses up their cells."""
    columns = tuple(
        describe(column, [part.features[index] for part in parts])
        for index, column in enumerate(roles.schema.columns)
    )
    labels = [part.target for part in parts if isinstance(part.target, TextColumn)]
    classes, indices = targets.number_classes(labels)
    values = np.concatenate(indices) if labels else _joined([part.target for part in parts])
    groups = group_numbers(pd.factorize(_joined([part.group for part in parts]))[0]) if roles.group else None
    order = known_times(_joined([part.order for part in parts])) if roles.order else None
    weights = None
    if any(part.weights is not None for part in parts):
        weights = _joined([np.ones(part.rows) if part.weights is None else part.weights for part in parts])
    if len(parts) == 1:
        features = feature_matrix(columns, parts[0].features, roles.table.numbers)
    else:
        features = np.concatenate([feature_matrix(columns, part.features) for part in parts])
    schema = replace(roles.schema, columns=columns, classes=classes)
    return Dataset(name, schema, features, values, *unsplit(len(features)), groups, order, weights)


def _joined(parts: Sequence[Cells | None]) -> np.ndarray:
    return np.concatenate([part.texts() if isinstance(part, TextColumn) else part for part in parts])


def summarise(dataset: Dataset, roles: ColumnRoles, parts: Sequence[Part]) -> DataSummary:
    """The reading of `parts`, with which `dataset` starts."""
    schema = dataset.schema
    missing = np.isnan(dataset.features[: sum(part.rows for part in parts)])
    missing_cells = int(np.count_nonzero(missing))
    return DataSummary(
        name=dataset.name,
        rows=len(missing),
        features=len(schema.columns),
        target=schema.target,
        task=schema.task,
        task_reason=roles.task_reason,
        class_labels=schema.classes,
        missing_cells=missing_cells,
        rows_with_missing=int(missing.any(axis=1).sum()) if missing_cells else 0,
        rows_without_target=sum(part.rows_without_target for part in parts),
        text_features=tuple(column.name for column in schema.columns if column.categories is not None),
        columns_left_out=roles.left_out,
        group=roles.group.column.name if roles.group else None,
        order_by=roles.order.name if roles.order else None,
        notes=roles.notes,
    )
