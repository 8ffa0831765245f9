"""Tables whose cells already have types: DataFrames, and Parquet files."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd

from parge.data import limits
from parge.data.readers import cells
from parge.data.readers.table import Declared, RawTable
from parge.data.readers.text_column import TextColumn
from parge.errors import InputError, extra

_BYTES_PER_CELL = 24  # in the frame, in the table and as a feature


def read_parquet(origin: str, content: bytes) -> RawTable:
    arrow = extra("pyarrow", "parquet", f"reading {origin}")
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        limits.require_table(file.metadata.num_rows, file.metadata.num_columns, _BYTES_PER_CELL, origin)
        nested = [field.name for field in file.schema_arrow if field.type.num_fields]
        frame = file.read().drop_columns(nested).to_pandas()
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{origin} is damaged or is not a Parquet file ({error})") from error
    if frame.empty:
        raise InputError(f"{origin} has no rows of data")
    table = table_of(origin, frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True))
    return replace(table, notes=tuple(f"left out {name!r} (holds lists or records)" for name in nested))


def table_of(origin: str, frame: pd.DataFrame, only_features: bool = False) -> RawTable:
    """Its lines are its rows, from 1."""
    numbers, words = np.full(frame.shape, np.nan, order="F"), {}
    for place, (name, column) in enumerate(frame.items()):
        if column.dtype.kind in "iuf":
            numbers[:, place] = column.to_numpy(np.float64, na_value=np.nan)
        else:
            words[place] = texts_of(column, f"{origin}: column {name!r}")

    def reread(columns: list[int], lines: np.ndarray) -> np.ndarray:
        chosen = frame.iloc[lines - 1, columns]
        return chosen.astype(object).map(cells.text_of).mask(chosen.isna(), "").to_numpy(object)

    nominal = frozenset(place for place, dtype in enumerate(frame.dtypes) if dtype == "category")
    declared = Declared(nominal=nominal, only_features=only_features, missing=frozenset({""}))
    headings = tuple(map(cells.text_of, frame))
    return RawTable(origin, headings, numbers, words, np.arange(len(frame)) + 1, reread, declared=declared)


def texts_of(column: pd.Series, owner: str) -> TextColumn:
    if column.dtype.kind == "M":
        column = column.dt.to_pydatetime()  # several times quicker to spell than pandas' own
    try:
        return TextColumn.of(column, lambda value: cells.text_of(value) or None)
    except TypeError as error:
        raise InputError(f"{owner} holds lists or records, not single values") from error
