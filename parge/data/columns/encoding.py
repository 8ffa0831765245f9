"""Turns columns into the feature matrix of a `Dataset`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from parge.data.columns import dates
from parge.data.dataset import Feature
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import TextColumn

Cells = np.ndarray | TextColumn  # one column, of numbers or of categories


def table_cells(table: RawTable, columns: Sequence[Feature], places: Sequence[int]) -> list[Cells]:
    """Columns whose kinds another table has decided."""
    pairs = list(zip(columns, places, strict=True))
    words = table.as_words(
        [place for column, place in pairs if column.categories is not None or column.dates]
    )

    def cells(column: Feature, place: int) -> Cells:
        if column.dates and (found := date_cells(table, place, words[place], column.dates)):
            return found[0]
        return words[place] if place in words else table.as_numbers(place)

    return [cells(*pair) for pair in pairs]


def date_cells(
    table: RawTable, place: int, words: TextColumn, layout: str | None, advice: str = ""
) -> tuple[np.ndarray, str] | None:
    try:
        return dates.read(words, layout)
    except dates.DateError as error:
        value, reason = error.args
        raise table.fault(words.first_row(value), place, reason + advice) from error


def describe(column: Feature, parts: Iterable[Cells]) -> Feature:
    """With categories, if it has any, that cover all of `parts`."""
    texts = [part.values for part in parts if isinstance(part, TextColumn)]
    return replace(column, categories=tuple(sorted(set().union(*texts))) if texts else None)


def feature_matrix(
    columns: Sequence[Feature], cells: Sequence[Cells], room: np.ndarray | None = None
) -> np.ndarray:
    """Laid out by columns. It overwrites `room`, a table's numbers, to spare a second copy of them."""
    if room is None:
        rows = len(cells[0].codes if isinstance(cells[0], TextColumn) else cells[0])
        room = np.empty((rows, len(cells)), order="F")
    for index, (column, part) in enumerate(zip(columns, cells, strict=True)):
        values = part.encode(column.categories or ()) if isinstance(part, TextColumn) else part
        np.add(values, 0.0, out=room[:, index])  # gives -0.0 the bits of -0, which is parsed as an integer
    return room[:, : len(cells)]
