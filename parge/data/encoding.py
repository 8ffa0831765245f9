"""Turns columns into the feature matrix of a `Dataset`."""

from collections.abc import Iterable, Sequence

import numpy as np

from parge.data.dataset import Column
from parge.data.table import Table
from parge.data.words import Words

Cells = np.ndarray | Words  # one column, of numbers or of categories


def table_cells(
    table: Table, columns: Sequence[Column], places: Sequence[int], advice: str = ""
) -> list[Cells]:
    pairs = list(zip(columns, places, strict=True))
    words = table.as_words([place for column, place in pairs if column.categories is not None])
    return [words[place] if place in words else table.as_numbers(place, advice) for place in places]


def describe(name: str, parts: Iterable[Cells]) -> Column:
    """The column whose categories, if it has any, cover all of `parts`."""
    texts = [part.values for part in parts if isinstance(part, Words)]
    return Column(name, tuple(sorted(set().union(*texts))) if texts else None)


def feature_matrix(columns: Sequence[Column], cells: Sequence[Cells]) -> np.ndarray:
    encoded = [
        part.encode(column.categories or ()) if isinstance(part, Words) else part
        for column, part in zip(columns, cells, strict=True)
    ]
    return np.ascontiguousarray(np.array(encoded).T)
