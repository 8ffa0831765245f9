"""The bounds paper's authors' format: a feature count, a row count, then rows with the target last."""

import re
from dataclasses import replace

from parge.data.readers.parser import RowParser
from parge.data.readers.records import SPACES, Text
from parge.data.readers.table import Declared, RawTable
from parge.errors import InputError

_START = re.compile(rb"\s*(\d{1,12})[ \t]*\n\s*(\d{1,12})[ \t]*\n\s*(\S+[ \t]+\S.*)")


def read_authors(origin: str, text: Text) -> RawTable | None:
    """None if `text` is in another format."""
    start = _START.match(text)
    if not start:
        return None
    features, declared_rows, width = int(start[1]), int(start[2]), len(start[3].split())
    first_line = text[: start.start(3)].count(b"\n") + 1
    if width not in (features, features + 1):
        raise InputError(
            f"{origin}, line {first_line}: found {width} cells, but the file declares {features} features"
        )
    declared = Declared(has_target=width > features, only_features=True)
    table = RowParser(origin, text, first_line, SPACES, ("",) * width, declared=declared).table()
    if abs(len(table.lines) - declared_rows) <= 1:  # the authors' own counts are often off by one
        return table
    return replace(table, notes=(f"the file declares {declared_rows:,} rows",))
