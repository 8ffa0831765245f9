"""Decides whether a column holds numbers, dates or categories."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from parge.data.columns import headings
from parge.data.columns.encoding import Cells, date_cells, describe
from parge.data.columns.headings import Meaning
from parge.data.dataset import Feature
from parge.data.readers.formatted import unformatted
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import TextColumn

_ADVICE = ", or give --categorical if these are categories, or --drop"
_FEW_VALUES = 10
_FEW_CELLS = 5
_FORMATTED_NUMBER = re.compile(
    r"[-+−(]?[$€£¥]? ?[-+−]?\d+(,\d\d)*([.,' ]\d{3})*([.,]\d+)? ?([-%$€£¥°]|[^\W\d]{0,4})\)?"  # noqa: RUF001
)
_GROUPED_NUMBER = re.compile(r"[-+]?\d{1,3}([.,' ]\d{3})+([.,]\d+)?")
_PREFIXED_SERIAL = re.compile(r"[A-Z][A-Za-z./\d]*[- ]?\d{3,}")


@dataclass(frozen=True, eq=False)
class TypedColumn:
    place: int
    name: str
    heading: str  # "" if it has none
    cells: Cells
    layout: str | None = None  # of dates or times

    @property
    def feature(self) -> Feature:
        return describe(Feature(self.name, dates=self.layout), [self.cells])

    @cached_property
    def meaning(self) -> Meaning:
        return headings.meaning_of(self.heading)

    @property
    def may_measure(self) -> bool:
        return self.meaning in (Meaning.FEATURE, Meaning.UNKNOWN)

    @cached_property
    def codes(self) -> np.ndarray:
        """Equal for equal cells, and -1 for missing ones."""
        return self.cells.codes if isinstance(self.cells, TextColumn) else pd.factorize(self.cells)[0]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1)[1:]


def typed(table: RawTable, place: int, categorical: bool = False) -> TypedColumn:
    name, heading = table.name(place), table.headings[place]
    if categorical or place in table.declared.nominal:
        return TypedColumn(place, name, heading, table.as_words([place])[place])
    if place not in table.declared.numeric and (table.holds_words(place) or _packs_dates(table, place)):
        words = table.as_words([place])[place]
        if found := date_cells(table, place, words, None, _ADVICE):
            return TypedColumn(place, name, heading, *found)
        if is_text(table, place, _ADVICE):
            return TypedColumn(place, name, heading, words)
    return TypedColumn(place, name, heading, table.as_numbers(place, _ADVICE))


def _packs_dates(table: RawTable, place: int) -> bool:
    """As 20310131 does."""
    values = table.numbers[:, place]
    named = headings.names_a_date_or_time(table.headings[place])
    return named and bool(np.fmin.reduce(values) >= 18_000_101 and np.fmax.reduce(values) <= 21_991_231)


def is_text(table: RawTable, column: int, advice: str) -> bool:
    """False for a column of numbers with stray words, so that converting it reports them."""
    if column in table.declared.nominal:
        return True
    if column in table.declared.numeric or not table.holds_words(column):
        return False
    words = table.words[column]
    is_word = np.isnan(words.numbers)
    texts = list(compress(words.values, is_word))
    if headings.meaning_of(table.headings[column]).identifies or _are_codes(texts, words.numbers[~is_word]):
        return True
    # Amounts such as $5 or 3 kg would otherwise pass for categories or identifiers.
    pattern = _FORMATTED_NUMBER if len(words.values) > _FEW_VALUES else _GROUPED_NUMBER
    if all(map(pattern.fullmatch, texts)):
        if unformatted(words.values):
            return False
        reason = f"is not a plain number; remove units and thousands separators{advice}"
        raise table.fault(words.first_row(int(np.argmax(is_word))), column, reason)
    word_cells, cell_count = words.counts[is_word].sum(), words.counts.sum()
    if 2 * word_cells >= cell_count and 2 * len(texts) >= len(is_word):
        return True
    # Levels such as 2, 4 and "more": few numbers, and words too common to be slips.
    few_numbers = len(is_word) - len(texts) <= _FEW_VALUES
    return few_numbers and bool(words.counts[is_word].min() >= max(_FEW_CELLS, cell_count / 10))


def _are_codes(texts: list[str], numbers: np.ndarray) -> bool:
    """True for forms such as 1A and 1B, and for serial numbers of which some have a prefix."""
    if (numbers != np.round(numbers)).any():
        return False
    if all(re.fullmatch(r"\d+[A-Za-z]", text) for text in texts):
        return {"a", "b"} <= {text[-1].lower() for text in texts}
    serials = len(numbers) > 0 and bool(np.median(numbers) >= 1000)
    return serials and sum(map(bool, map(_PREFIXED_SERIAL.fullmatch, texts))) >= max(3, len(texts) / 2)
