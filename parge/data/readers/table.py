"""The cells of a file, in one shape for every format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from parge.data.dataset import Schema
from parge.data.readers import cells
from parge.data.readers.formatted import unformatted
from parge.data.readers.text_column import TextColumn
from parge.errors import InputError


@dataclass(frozen=True)
class Hints:
    """What is known of a file before it is read."""

    header: bool | None = None
    separator: str | None = None
    expected: Schema | None = None  # of a table like this one; it settles what a short file leaves open


@dataclass(frozen=True)
class Declared:
    """What a format's own header says about its columns."""

    numeric: frozenset[int] = frozenset()
    nominal: frozenset[int] = frozenset()
    unused: frozenset[int] = frozenset()
    target: int | None = None
    group: int | None = None
    has_target: bool = True
    only_features: bool = False  # no column can be an identifier or a date
    missing: frozenset[str] = cells.MISSING

    def spell(self, cell: str) -> str | None:
        text = cells.tidy(cell)
        return None if text in self.missing else text


@dataclass(frozen=True, eq=False)
class RawTable:
    origin: str  # the file, as messages name it
    headings: tuple[str, ...]  # "" where a column has none
    numbers: np.ndarray  # float64, rows x columns, in Fortran's order; NaN where missing, and in `words`
    words: dict[int, TextColumn]  # the columns that are not plainly numeric
    lines: np.ndarray  # the line on which each row starts
    reread: Callable[[list[int], np.ndarray], np.ndarray]  # (columns, rising lines) -> the cells as written
    decimal_mark: str = ""  # if the file shows it; it settles what 1,234 means
    declared: Declared = field(default_factory=Declared)
    notes: tuple[str, ...] = ()  # choices made in reading that the user should see
    weights: np.ndarray | None = None  # of the rows, if the file gives any

    @property
    def named(self) -> bool:
        return any(self.headings)

    def name(self, column: int) -> str:
        return self.headings[column] or f"column {column + 1}"

    def take(self, rows: np.ndarray) -> "RawTable":
        words = {column: text.take(rows) for column, text in self.words.items()}
        numbers = self.numbers.T.take(rows, axis=1).T
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, numbers=numbers, words=words, lines=self.lines[rows], weights=weights)

    def present(self, column: int) -> np.ndarray:
        return self.words[column].codes >= 0 if column in self.words else ~np.isnan(self.numbers[:, column])

    def used_width(self) -> int:
        """The number of columns, less those that separators at the ends of lines add."""
        width = len(self.headings)
        while width and not self.headings[width - 1] and not self.present(width - 1).any():
            width -= 1
        return width

    def holds_words(self, column: int) -> bool:
        return column in self.words and self.words[column].has_words

    def as_words(self, columns: Sequence[int]) -> dict[int, TextColumn]:
        """These columns as written, even where they hold only numbers."""
        parsed = [column for column in columns if column not in self.words]
        written = zip(parsed, self.reread(parsed, self.lines).T, strict=True) if parsed else ()
        found = self.words | {column: TextColumn.of(texts, self.declared.spell) for column, texts in written}
        return {column: found[column] for column in columns}

    def as_numbers(self, column: int, advice: str = "") -> np.ndarray:
        """A column that must hold finite numbers only."""
        values = self._convert(column, advice) if column in self.words else self.numbers[:, column]
        if np.isinf(values).any():
            row = int(np.argmax(np.isinf(values)))
            raise self.fault(row, column, "is infinite; give a finite number or leave the cell empty")
        return values

    def _convert(self, column: int, advice: str) -> np.ndarray:
        words = self.words[column]

        def refuse(value: int, reason: str) -> InputError:
            return self.fault(words.first_row(value), column, reason)

        if self.holds_words(column) and (plain := unformatted(words.values)):
            words = TextColumn(plain, words.codes)
        elif self.holds_words(column):
            stray = int(np.argmax(np.isnan(words.numbers)))
            raise refuse(stray, f"is not a number; correct it or empty the cell{advice}")
        commas = [index for index, value in enumerate(words.values) if "," in value]
        points = [index for index, value in enumerate(words.values) if "." in value]
        if points and self.decimal_mark == ",":
            raise refuse(points[0], "has a point, but the file has decimal commas; write plain numbers")
        if points and commas:
            raise refuse(commas[0], "has a comma, but the column has decimal points; write plain numbers")
        if commas and all(cells.may_group_thousands(words.values[index]) for index in commas):
            if not self.decimal_mark:
                reason = "may have a decimal comma or a thousands separator; write plain numbers"
                raise refuse(commas[0], reason)
            if self.decimal_mark == ".":
                words = TextColumn([value.replace(",", "") for value in words.values], words.codes)
        return words.by_row(words.numbers)

    def is_formatted(self, column: int) -> bool:
        """Of a column that was read as numbers."""
        values = self.words[column].values if column in self.words and self.decimal_mark == "." else []
        return self.holds_words(column) or any("," in value for value in values)

    def written(self, column: int, rows: np.ndarray) -> np.ndarray:
        """`rows` must rise."""
        return self.reread([column], self.lines[rows])[:, 0]

    def fault(self, row: int, column: int, reason: str) -> InputError:
        value = cells.tidy(self.written(column, np.array([row]))[0])
        name = repr(self.headings[column]) if self.headings[column] else column + 1
        return InputError(f"{self.origin}, line {self.lines[row]}, column {name}: {value[:60]!r} {reason}")
