"""Finds where a table starts below any titles, and whether its first row holds names."""

import numpy as np

from parge.data.dataset import Schema
from parge.data.readers import cells
from parge.data.readers.records import Record
from parge.data.readers.table import Hints

_MOST_TITLE_ROWS = 50


def find_header(sample: list[Record], width: int, hints: Hints) -> tuple[int, tuple[str, ...]]:
    """The index of the table's first record, and its names: () if that record is data."""
    rows = [record.cells for record in sample]
    header = None if hints.header is False else _header_row(rows, width, hints.expected)
    start = next((start for start, row in enumerate(rows) if not _is_title(row, width)), 0)
    if header is None and not hints.header:
        return start, ()
    start = start if header is None else header
    return start, _headings(rows[start], rows[start + 1 :], width)


def _header_row(rows: list[list[str]], width: int, expected: Schema | None) -> int | None:
    if expected and expected.named:
        names = {cells.loose(column.name) for column in expected.columns}
        for start, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            if names <= set(map(cells.loose, row)):
                return start

    header, fullest = None, 0
    for start, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        filled, comment = sum(map(bool, row)), row[0].startswith("#")
        below = [other for other in rows[start + 1 :] if len(other) == width]
        if len(row) == width:
            # Only a row that is clearly fuller than all above it makes titles of them.
            if filled > fullest + (fullest > 1) and _holds_names(row, below, expected):
                header = start
        elif len(_headings(row, rows[start + 1 :], width)) == width:
            first = header is None or rows[header][0].startswith("#")
            if first and all(map(cells.is_word, filter(None, row))):
                header = start
        if not comment and (len(row) == width or header is not None or not _is_title(row, width)):
            fullest = max(fullest, filled)
    return header


def _is_title(row: list[str], width: int) -> bool:
    return len(row) != width and (
        row[0].startswith(("#", "sep=")) or (len(row) == 1 and cells.is_word(row[0]))
    )


def _headings(row: list[str], below: list[list[str]], width: int) -> tuple[str, ...]:
    names = (row[0].removeprefix("# "), *row[1:])  # NumPy writes its header as a comment
    if len(row) > width and not any(row[width:]):
        return names[:width]
    if len(row) == width + 1 and row[0] == "#":
        return names[1:]
    below = [other for other in below if len(other) == width]
    if below and len(row) == width - 1:
        if not any(other[-1] for other in below):  # a separator ends each row, but not the header
            return (*names, "")
        firsts = [other[0] for other in below]
        numbered = firsts == [str(count + 1) for count in range(len(below))]
        if numbered or (len(set(firsts)) == len(below) > 4 and all(map(cells.is_word, firsts))):
            return ("", *names)  # R names its rows under no heading
    return names


def _holds_names(row: list[str], below: list[list[str]], expected: Schema | None) -> bool:
    known = {value for column in expected.columns for value in column.categories or ()} if expected else set()
    over_numbers = over_labels = recurring = foreign = 0
    numbers = []
    for column, cell in enumerate(row):
        values = [other[column] for other in below if other[column] not in cells.MISSING]
        if (number := cells.number(cell)) is not None:
            numbers.append(number)
            others = [value for value in map(cells.number, values) if value is not None]
            foreign += len(others) > 4 and abs(number - others[0]) > 3 * (max(others) - min(others))
        elif cell in cells.MISSING:
            continue
        elif cell in values or cell in known:
            recurring += 1
        elif 2 * sum(map(cells.is_word, values)) < len(values):
            over_numbers += 1
        elif values and 2 * len(set(values)) <= len(values):
            over_labels += 1

    if not numbers:
        all_new = not recurring and any(map(cells.is_word, row))
        return over_numbers > 0 or over_labels > recurring or all_new
    if recurring or not np.isfinite(numbers).all():
        return False
    # Numbers that name columns, such as years or wavelengths, are in order.
    steps: set[float] = set(np.diff(numbers).tolist())
    if over_numbers:
        return over_numbers > len(numbers) or all(step > 0 for step in steps) or foreign == len(numbers) > 1
    if foreign == len(numbers) > 2 - bool(over_labels) and (min(steps) > 0 or max(steps) < 0):
        return True
    counting = numbers == list(range(len(numbers))) != [0]  # pandas' default names
    if over_labels:
        return counting or (len(numbers) > 2 and len(steps) == 1 and min(steps) >= 1)
    return counting and len(row) == len(numbers) > 2 and any("." in cell for other in below for cell in other)
