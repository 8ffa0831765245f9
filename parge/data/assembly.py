"""Builds one data set from the tables of a source: a single table, or the files of given splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from parge.data import target as targets
from parge.data.columns import doubts, judge_columns, refuse_total_row
from parge.data.dataset import Column, Dataset, Schema
from parge.data.encoding import Cells, describe, feature_matrix, table_cells
from parge.data.matching import find_column, locate, require_distinct_names
from parge.data.reading import Reading
from parge.data.source import Source
from parge.data.splits import unsplit
from parge.data.table import Table
from parge.data.words import Words
from parge.errors import InputError


@dataclass(frozen=True)
class Plan:
    """How to read every table of a source. It comes from one table of training rows."""

    schema: Schema  # with that table's categories, and no classes yet
    places: list[int]  # of the features, then the target, in that table
    task_reason: str
    left_out: dict[str, str]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Part:
    """The rows of one table that have a target."""

    features: list[Cells]
    target: Cells
    rows: int
    rows_without_target: int


def make_plan(table: Table, source: Source) -> Plan:
    width = table.used_width()
    dropped = {find_column(table, name) for name in source.drop}
    kept = [column for column in range(width) if column not in dropped]
    target = _find_target(table, source, kept)
    require_distinct_names(table, kept)
    table = _with_target(table, target)
    refuse_total_row(table, target)

    verdicts = judge_columns(table, [column for column in kept if column != target])
    left_out = {
        table.name(column): reason
        for column, reason in sorted((verdicts.left_out | dict.fromkeys(dropped, "dropped")).items())
    }
    features = sorted(verdicts.numeric + verdicts.categorical)
    if not features:
        reasons = "".join(f"; {name!r} is left out ({reason})" for name, reason in left_out.items())
        raise InputError(f"{table.origin} has no feature beside the target {table.name(target)!r}{reasons}")
    words = table.as_words(verdicts.categorical)
    columns = tuple(
        describe(table.name(place), [words[place]] if place in words else []) for place in features
    )

    task, reason = (source.task, "as given") if source.task else targets.choose_task(table, target)
    notes = [*table.notes, *verdicts.notes]
    if task == "classification":
        labels = targets.labels_of(table, target)
        targets.require_classes(table, target, labels)
        notes += doubts(table.name(target), labels)
    if not table.named and source.path and source.target is None:
        notes.insert(0, "no header, so the last column is the target (--target chooses another)")
    header = tuple(table.name(column) for column in range(width))
    schema = Schema(columns, table.name(target), task, header=header, named=table.named)
    return Plan(schema, [*features, target], reason, left_out, tuple(notes))


def _find_target(table: Table, source: Source, kept: list[int]) -> int:
    if not table.declared.has_target:
        raise InputError(f"{table.origin} has only the features that it declares, and no target")
    if not kept:
        raise InputError(f"{table.origin} has no column left to use")
    if source.target is not None:
        target = find_column(table, source.target)
    else:
        target = kept[-1] if table.declared.target is None else table.declared.target
    if target not in kept:
        raise InputError(f"{table.origin}: {table.name(target)!r} is the target, so it cannot be dropped")
    return target


def _with_target(table: Table, target: int) -> Table:
    present = table.present(target)
    if not present.any():
        raise InputError(f"{table.origin}: no row has a value for the target {table.name(target)!r}")
    return table if present.all() else table.take(np.flatnonzero(present))


def make_part(whole: Table, plan: Plan, places: list[int] | None = None) -> Part:
    *features, target = places or locate(whole, plan.schema, with_target=True)
    table = _with_target(whole, target)
    values: Cells
    if plan.schema.task == "classification":
        values = targets.labels_of(table, target)
    else:
        values = table.as_numbers(target, targets.NOT_NUMERIC_ADVICE)
    cells = table_cells(table, plan.schema.columns, features, ", or leave the column out with --drop")
    return Part(cells, values, len(table.lines), len(whole.lines) - len(table.lines))


def assemble(name: str, plan: Plan, parts: Sequence[Part]) -> Dataset:
    """The rows of `parts` in order, not split. A class keeps the spelling that comes first."""
    columns: tuple[Column, ...] = tuple(
        describe(column.name, [part.features[index] for part in parts])
        for index, column in enumerate(plan.schema.columns)
    )
    written = [part.target for part in parts]
    classes = targets.sorted_classes(
        label for part in written if isinstance(part, Words) for label in part.values
    )
    values = [targets.class_indices(part, classes) if isinstance(part, Words) else part for part in written]
    matrices = [feature_matrix(columns, part.features) for part in parts]
    features = matrices[0] if len(parts) == 1 else np.concatenate(matrices)
    schema = replace(plan.schema, columns=columns, classes=classes)
    return Dataset(name, schema, features, np.concatenate(values), *unsplit(len(features)))


def summarise(dataset: Dataset, plan: Plan, parts: Sequence[Part]) -> Reading:
    """The reading of `parts`, with which `dataset` starts."""
    schema = dataset.schema
    missing = np.isnan(dataset.features[: sum(part.rows for part in parts)])
    return Reading(
        name=dataset.name,
        rows=len(missing),
        features=len(schema.columns),
        target=schema.target,
        task=schema.task,
        task_reason=plan.task_reason,
        class_labels=schema.classes,
        missing_cells=int(missing.sum()),
        rows_with_missing=int(missing.any(axis=1).sum()),
        rows_without_target=sum(part.rows_without_target for part in parts),
        text_features=tuple(column.name for column in schema.columns if column.categories is not None),
        columns_left_out=plan.left_out,
        notes=plan.notes,
    )
