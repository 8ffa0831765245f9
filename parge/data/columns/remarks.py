"""What a user should know about columns that are used, though they may not be what was meant."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from parge.data.columns.encoding import Cells
from parge.data.columns.kinds import TypedColumn
from parge.data.columns.order import is_date
from parge.data.outliers import tame_range
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import TextColumn, lookalikes

_SAMPLE_ROWS = 100  # most columns show in these that they are no copy
_FEWEST_ROWS = 10
_CELLS_NAMED = 3


def about(table: RawTable, features: Sequence[TypedColumn], target: TypedColumn) -> list[str]:
    few = slice(None, None, max(1, len(table.lines) // _SAMPLE_ROWS))
    suspects = _copies(features, target.cells, few) if len(table.lines) >= _FEWEST_ROWS else []
    notes = [
        f"warning: {column.name!r} repeats the target, so the errors may mean nothing (--drop)"
        for column in suspects
        if _copies([column], target.cells, slice(None))
    ]
    if dated := [repr(column.name) for column in features if column.layout]:
        notes.append(f"dates and times are read as numbers ({', '.join(dated)})")
    numeric = [one for one in [*features, target] if isinstance(one.cells, np.ndarray) and not one.layout]
    if formatted := [repr(column.name) for column in numeric if table.is_formatted(column.place)]:
        notes.append(f"formatted numbers are read as plain ones ({', '.join(formatted)})")
    for column in [*features, target]:
        if isinstance(column.cells, np.ndarray):
            notes += _wild_cells(table, column, column.cells)
        elif column.place not in table.declared.nominal:
            notes += _doubts(column.name, column.cells)
    return notes


def unordered(features: Sequence[TypedColumn]) -> list[str]:
    dated = [column.name for column in features if is_date(column) and len(column.counts) > 2]
    return [f"the rows do not follow {name!r}, so neither do the folds (--order-by)" for name in dated[:1]]


def _copies(columns: Sequence[TypedColumn], target: Cells, rows: slice) -> list[TypedColumn]:
    """Those that in `rows` match the classes one to one, or a numeric target up to scale."""
    wanted, *others = (
        cells.codes[rows] if isinstance(cells, TextColumn) else cells[rows]
        for cells in [target, *(column.cells for column in columns)]
    )
    values = np.array(others, np.float64)
    if isinstance(target, TextColumn):
        values[np.isnan(values)] = np.inf  # a gap may stand for a class
        _, firsts, classes = np.unique(wanted, return_index=True, return_inverse=True)
        levels = np.sort(values[:, firsts])
        same = (values == values[:, firsts[classes]]).all(axis=1) & (levels[:, 1:] > levels[:, :-1]).all(
            axis=1
        )
    else:
        known = ~np.isnan(values)
        counts, pair = known.sum(axis=1), np.where(known, np.broadcast_arrays(values, wanted), 0)
        with np.errstate(all="ignore"):
            pair = (pair - pair.sum(axis=2, keepdims=True) / counts[:, None]) * known
            correlation = (pair / np.linalg.norm(pair, axis=2, keepdims=True)).prod(axis=0).sum(axis=1)
        same = (np.abs(correlation) > 1 - 1e-9) & (counts >= _FEWEST_ROWS)
    return list(compress(columns, same))


def _wild_cells(table: RawTable, column: TypedColumn, values: np.ndarray) -> list[str]:
    low, high = tame_range(values)
    if (low, high) == (-np.inf, np.inf):
        return []
    rows = np.flatnonzero((values < low) | (values > high))
    cells = ", ".join(f"{values[row]:.15g} on line {table.lines[row]}" for row in rows[:_CELLS_NAMED])
    more = f" and {len(rows) - _CELLS_NAMED:,} more" if len(rows) > _CELLS_NAMED else ""
    return [f"{column.name!r} has cells far from all others: {cells}{more}"]


def _doubts(name: str, words: TextColumn) -> list[str]:
    notes = []
    if 0 < np.isnan(words.numbers).sum() < len(words.values):
        notes.append(f"{name!r} mixes numbers and words, so it is read as text")
    if similar := lookalikes(words.values):
        notes.append(f"{name!r} has {' and '.join(map(repr, similar))}, which count as different values")
    return notes
