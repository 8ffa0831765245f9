"""Excel workbooks. A sheet becomes tab-separated text, so that it is read by the rules of a CSV file."""

import csv
import io
import warnings
from dataclasses import replace

from parge.data import limits
from parge.data.readers import cells
from parge.data.readers.delimited import read_delimited
from parge.data.readers.table import Hints, RawTable
from parge.errors import InputError


def read_workbook(origin: str, content: bytes, hints: Hints) -> RawTable:
    sheets = _visible_sheets(origin, content)
    filled = {title: sum(bool(cell) for row in rows for cell in row) for title, rows in sheets.items()}
    if not any(filled.values()):
        raise InputError(f"{origin} is empty")
    title = max(filled, key=filled.__getitem__)
    width = max(map(len, sheets[title]))
    limits.require_table(len(sheets[title]), width, 8, origin)  # one stray cell can make a sheet vast
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) for row in sheets[title])
    table = read_delimited(origin, text.getvalue().encode(), replace(hints, separator="\t"))
    several = sum(map(bool, filled.values())) > 1
    return replace(table, notes=(f"read from the largest sheet, {title!r}",) * several + table.notes)


def _visible_sheets(origin: str, content: bytes) -> dict[str, list[list[str]]]:
    import openpyxl

    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some writers state them wrongly
                    sheets[sheet.title] = [list(map(cells.text_of, row)) for row in sheet.values]
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"{origin} is neither a sound xlsx workbook nor a zip archive of one file ({error})"
        ) from error
    return sheets
