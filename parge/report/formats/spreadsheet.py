"""A table as CSV: one number to a cell, at full precision."""

import csv
import io
import math
from itertools import zip_longest

from parge.report.table import Table, Value
from parge.text import spreadsheet_text


def as_csv(table: Table) -> str:
    """Bold and cautions become columns, so that the file stays a plain rectangle."""
    rows = [*table.rows, *table.footer]
    header: list[Value] = [
        f"{c.heading} {part}" if part else c.heading for c in table.columns for part in c.parts
    ]
    lines: list[list[Value]] = [[] for _ in rows]
    for line, row in zip(lines, rows, strict=True):
        for column, cell in zip(table.columns, row, strict=True):
            line += [value for value, _ in zip_longest(cell.values or [cell.text], column.parts)]
        if table.bold_means:
            line.append("; ".join(c.heading for c, cell in zip(table.columns, row, strict=True) if cell.bold))
        if table.caution:
            line.append(table.caution)
    header += ["Marked"] * bool(table.bold_means) + ["Caution"] * bool(table.caution)

    text = io.StringIO()
    csv.writer(text).writerows(map(_field, line) for line in (header, *lines))
    return text.getvalue()


def _field(value: Value) -> Value:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return None if value is None or math.isnan(value) else value
