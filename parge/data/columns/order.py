"""Finds the column whose times the rows follow."""

from collections.abc import Sequence

import numpy as np

from parge.data.columns import dates, headings
from parge.data.columns.encoding import Cells
from parge.data.columns.kinds import TypedColumn
from parge.data.columns.likeness import ALIKE, SAMPLE_ROWS, contrast, ranks, sorted_by_class, successive
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import TextColumn

_FEW_TIMES = 3
_SHORT_SERIES = 30
_NEARLY_SORTED = 0.95  # correlation with the position in the file
_SERIAL_DAYS, _SECONDS_SINCE_1970 = (20_000, 80_000), 3e8  # how spreadsheets and computers count


def find_order(columns: Sequence[TypedColumn], target: Cells, grouped: bool) -> TypedColumn | None:
    for column in columns:
        if isinstance(times := column.cells, np.ndarray) and is_date(column):
            varied = len(column.counts) >= _FEW_TIMES
            if varied and (_sorted(times) or (not grouped and _sorted_in_series(times, columns))):
                return column
    return next((column for column in columns if _steps_a_series(column, target)), None)


def require_times(table: RawTable, column: TypedColumn) -> TypedColumn:
    if isinstance(column.cells, TextColumn):
        row, reason = column.cells.first_row(0), "is no date or number, so it cannot order the folds"
    elif (missing := np.isnan(column.cells)).any():
        row, reason = int(missing.argmax()), "is missing, but --order-by needs a value in every row"
    else:
        return column
    raise table.fault(row, column.place, reason)


def is_date(column: TypedColumn) -> bool:
    if column.layout or isinstance(column.cells, TextColumn):
        return column.layout not in (None, dates.CLOCK)
    if not headings.names_a_date_or_time(column.heading):
        return False
    low, high = np.nanmin(column.cells), np.nanmax(column.cells)
    counted = (_SERIAL_DAYS[0] < low and high < _SERIAL_DAYS[1]) or low > _SECONDS_SINCE_1970
    return counted or headings.names_a_date(column.heading)


def _sorted(times: np.ndarray) -> bool:
    """Either way, and a few rows may be out of place."""
    known = times[~np.isnan(times)]
    steps = np.diff(known)
    if 2 * len(known) < len(times):
        return False
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    correlation = np.corrcoef(ranks(known), np.arange(len(known)))[0, 1]
    return len(known) >= _SHORT_SERIES // 2 and abs(correlation) > _NEARLY_SORTED


def _sorted_in_series(times: np.ndarray, columns: Sequence[TypedColumn]) -> bool:
    """As in a table sorted by town and then by date."""
    steps = np.diff(times)
    restarts = min(steps < 0, steps > 0, key=np.count_nonzero)
    if 2 * _FEW_TIMES * restarts.sum() > len(times):
        return False
    changes = (np.diff(column.codes) != 0 for column in columns)
    return any(change[restarts].all() and change.sum() <= 2 * restarts.sum() for change in changes)


def _steps_a_series(column: TypedColumn, target: Cells) -> bool:
    """A year or a day's number may be a plain factor. In a series, the target remembers its last value."""
    times = column.cells
    if isinstance(times, TextColumn) or not headings.names_a_time(column.heading) or np.isnan(times).any():
        return False
    steps = np.diff(times)
    if len(column.counts) <= _SHORT_SERIES // 3 or not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    # Replicates of a design share a time too, so only years may repeat.
    if len(times) < _SHORT_SERIES or not (steps.all() or times.min() > 1000):
        return False
    rows = np.arange(min(len(times), SAMPLE_ROWS))
    if isinstance(target, TextColumn):
        return not sorted_by_class(target, rows) and contrast(target, successive(rows)) < ALIKE
    values = target[rows] / (np.abs(target).max() or 1)
    residuals = values - np.polynomial.Polynomial.fit(rows, values, 3)(rows)
    return residuals.std() > 0.02 * values.std() and contrast(residuals, successive(rows)) < ALIKE
