"""From a DATA argument or a job's source to arrays."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from parge.data.catalogue import builtin, paper
from parge.data.columns.assembly import Part, assemble, first_part, later_part, summarise
from parge.data.columns.encoding import feature_matrix, table_cells
from parge.data.columns.matching import find_column, locate
from parge.data.columns.roles import assign_roles
from parge.data.dataset import Dataset, Role, Schema, Task
from parge.data.readers.content import unpacked_name
from parge.data.readers.files import read_table
from parge.data.readers.table import Hints, RawTable
from parge.data.source import Source
from parge.data.splits import assign_folds, require_two_classes
from parge.data.summary import DataSummary
from parge.errors import InputError, unknown

_FOLD = "{fold}"


def source_for(
    argument: str,
    target: str | None = None,
    task: Task | None = None,
    drop: tuple[str, ...] = (),
    base: Path = Path(),
    **overrides: Any,
) -> Source:
    """A name wins over a file of that name, which ./NAME reaches. `overrides` are fields of the source."""
    source = Source(argument, target=target, task=task, drop=tuple(drop), **overrides)
    if argument in _set_names():
        return source
    path = (base / os.path.expanduser(argument)).absolute()
    if os.path.isdir(path):
        raise InputError(f"{path} is a directory, not a data file")
    if os.path.exists(path):
        return replace(source, name=unpacked_name(path).stem, path=str(path))
    if re.fullmatch(rf"({paper.PREFIX})?[\w-]*", argument):
        raise InputError(f"there is no file {path}, and {unknown('data set', argument, _set_names())}")
    raise InputError(f"there is no file {path}")


def load(source: Source, folds: int | None) -> tuple[Dataset, DataSummary]:
    """With `folds` None the set is not split, and given splits supply both files of their first."""
    if source.train or source.test:
        dataset, reading = _load_given(source, folds)
    elif _is_the_papers(source):
        if folds is not None and folds > paper.SPLITS:
            raise InputError(f"{source.name} has {paper.SPLITS} given splits, too few for {folds} folds")
        dataset, reading = _load_given(_paper_files(source), folds)
        if not source.task and source.target is None:
            reading = replace(reading, task_reason="as in the paper")
    else:
        dataset, reading = _load_table(source, folds)
    require_two_classes(dataset)
    return dataset, reading


def read_for_model(source: Source, schema: Schema) -> tuple[np.ndarray, list[tuple[str, np.ndarray]]]:
    """The features of every row, coded as `schema` says, and the name and text of each column in `keep`."""
    paths = _split_files(_paper_files(source), 1) if _is_the_papers(source) else [source.path]
    tables = [_table(replace(source, path=path), schema) for path in paths]
    cells = (table_cells(table, schema.columns, locate(table, schema)) for table in tables)
    matrices = [feature_matrix(schema.columns, part) for part in cells]
    copies = []
    for name in source.keep:
        place = find_column(tables[0], name)
        texts = [table.reread([place], table.lines)[:, 0] for table in tables]
        copies.append((tables[0].name(place), np.concatenate(texts)))
    return matrices[0] if len(matrices) == 1 else np.concatenate(matrices), copies


def _is_the_papers(source: Source) -> bool:
    return not source.path and source.name.startswith(paper.PREFIX)


def _set_names() -> list[str]:
    return [*builtin.NAMES, *(paper.PREFIX + name for name in paper.NAMES)]


def _table(source: Source, expected: Schema | None = None) -> RawTable:
    if source.path:
        return read_table(source.path, Hints(source.header, source.separator, expected))
    if source.name not in builtin.NAMES:
        raise unknown("data set", source.name, _set_names())
    return builtin.builtin_table(source.name)


def _load_table(source: Source, folds: int | None) -> tuple[Dataset, DataSummary]:
    table = _table(source)
    roles = assign_roles(table, source)
    parts = [first_part(table, roles)]
    dataset = assemble(source.name, roles, parts)
    if folds is not None:
        dataset = replace(dataset, folds=assign_folds(dataset, folds))
    return dataset, summarise(dataset, roles, parts)


def _paper_files(source: Source) -> Source:
    folder = paper.fetch(names=[source.name])
    train, test = (str(folder / pattern) for pattern in paper.file_patterns(source.name))
    task = source.task or (paper.task_of(source.name) if source.target is None else None)
    return replace(source, train=train, test=test, task=task)


def _split_files(source: Source, fold: int) -> tuple[str, str]:
    if not (source.train and source.test):
        raise InputError(f"{source.name}: given splits need both `train` and `test`")
    return source.train.replace(_FOLD, str(fold)), source.test.replace(_FOLD, str(fold))


def _load_given(source: Source, folds: int | None) -> tuple[Dataset, DataSummary]:
    count = 1 if folds is None else folds
    if count < 1:
        raise InputError(f"{source.name}: folds must be at least 1, not {count}")
    if count > 1 and any(map(str.__eq__, _split_files(source, 1), _split_files(source, 2))):
        raise InputError(
            f"{source.name}: `train` and `test` give one split unless both hold {_FOLD}, "
            f"so set folds = 1, not {count}"
        )
    paths = (path for fold in range(1, count + 1) for path in _split_files(source, fold))
    files = (replace(source, path=path) for path in paths)
    first = _table(next(files))
    roles = assign_roles(first, source)
    parts = [first_part(first, roles), *(later_part(_table(file, roles.schema), roles) for file in files)]
    dataset = assemble(source.name, roles, parts)
    reading = summarise(dataset, roles, parts[:2])
    sizes = [part.rows for part in parts]
    split = replace(
        dataset,
        folds=np.repeat(np.arange(1, count + 1, dtype=np.int32).repeat(2), sizes),
        roles=np.repeat(np.array([Role.TRAIN, Role.TEST] * count, dtype=np.int8), sizes),
    )
    reading = replace(reading, notes=_check_given(split, parts) + reading.notes)
    return dataset if folds is None else split, reading


def _check_given(dataset: Dataset, parts: Sequence[Part]) -> tuple[str, ...]:
    """Refuses a split that cannot be scored, and warns of those that flatter."""
    warnings = set()
    for fold, (training, testing) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        train, test = dataset.train_rows(fold), dataset.test_rows(fold)
        targets, classes = dataset.targets, dataset.schema.classes
        if classes and not np.isin(targets[test], targets[train]).any():
            one, other = (classes[int(targets[rows[0]])] for rows in (test, train))
            raise InputError(
                f"no label of {testing.origin}, such as {one!r}, occurs in its training file "
                f"{training.origin}, which has labels such as {other!r}; spell them alike"
            )
        if dataset.groups is not None and np.isin(dataset.groups[test], dataset.groups[train]).any():
            warnings.add("have a group on both sides, so only inner folds part them")
        if dataset.order is not None and dataset.order[train].max() >= dataset.order[test].min():
            warnings.add("do not test on later rows, so only inner folds do")
    return tuple(f"warning: the given splits {warning}" for warning in sorted(warnings))
