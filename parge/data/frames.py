"""Data sets from DataFrames, for the scikit-learn estimators. Every column is a feature."""

import numpy as np
import pandas as pd

from parge.data import limits
from parge.data.columns import dates
from parge.data.columns.encoding import Cells, feature_matrix
from parge.data.columns.kinds import TypedColumn
from parge.data.columns.order import find_order
from parge.data.dataset import Dataset, Schema, Task
from parge.data.readers.text_column import TextColumn
from parge.data.readers.typed import texts_of
from parge.data.splits import known_times, unsplit
from parge.errors import InputError


def dataset_from_frame(
    frame: pd.DataFrame, targets: np.ndarray, task: Task, classes: tuple[str, ...] = (), grouped: bool = False
) -> Dataset:
    """`targets` are values, or indices in `classes`."""
    limits.require_table(len(frame), frame.shape[1], 8, "the data")
    limits.require_at_most(limits.MAX_CLASSES, len(classes), "classes", "the target")
    typed = [_typed(place, series) for place, (_, series) in enumerate(frame.items())]
    columns = tuple(column.feature for column in typed)
    for column in columns:
        count = len(column.categories or ())
        limits.require_at_most(limits.MAX_CATEGORIES, count, "categories", f"column {column.name!r}")
    named = all(isinstance(name, str) for name in frame)
    schema = Schema(columns, "target", task, classes, named=named)
    features = feature_matrix(columns, [column.cells for column in typed])
    values = np.asarray(targets, np.float64)
    order = find_order(typed, TextColumn(list(classes), targets) if classes else values, grouped)
    times = known_times(features[:, order.place]) if order else None
    return Dataset("", schema, features, values, *unsplit(len(frame)), order=times)


def features_from_frame(frame: pd.DataFrame, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """The features, by position, and marks on those whose category is new."""
    if frame.shape[1] != len(schema.columns):
        raise InputError(f"the data has {frame.shape[1]} columns, but the model has {len(schema.columns)}")
    cells: list[Cells] = []
    for column, (_, series) in zip(schema.columns, frame.items(), strict=True):
        if column.categories is not None:
            cells.append(texts_of(series, f"column {series.name!r}"))
        else:
            cells.append(_dates(series, column.dates)[0] if column.dates else _numbers(series))
    features = feature_matrix(schema.columns, cells)
    unseen = np.isnan(features)
    for place, part in enumerate(cells):
        unseen[:, place] &= isinstance(part, TextColumn) and part.codes >= 0
    return features, unseen


def _typed(place: int, series: pd.Series) -> TypedColumn:
    name = str(series.name)
    if pd.api.types.is_numeric_dtype(series):
        return TypedColumn(place, name, name, _numbers(series))
    if series.dtype == "category":
        return TypedColumn(place, name, name, texts_of(series, f"column {name!r}"))
    return TypedColumn(place, name, name, *_dates(series, None))


def _dates(series: pd.Series, layout: str | None) -> tuple[Cells, str | None]:
    """Text stays as it is, unless it holds dates or times."""
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if series.dtype.kind == "M":
        return dates.days(series), dates.ISO
    words = texts_of(series, f"column {series.name!r}")
    try:
        return dates.read(words, layout) or (words, None)
    except dates.DateError as error:
        value, reason = error.args
        raise InputError(f"column {series.name!r}: {words.values[value]!r} {reason}") from error


def _numbers(series: pd.Series) -> np.ndarray:
    try:
        if series.dtype.kind in "mM":
            raise TypeError("it holds dates or times")
        values = series.to_numpy(dtype=np.float64, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"column {series.name!r} must hold numbers: {error}") from error
    if np.isinf(values).any():
        raise InputError(f"column {series.name!r} holds infinity at position {np.argmax(np.isinf(values))}")
    return values
