"""The one description of a table from which every format is written."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from parge.report.wording import MISSING, decimal, paragraph

Value = str | int | float | None

_PROSE_WIDTH = 28
_NAME_WIDTH = 24
_HEADING_WIDTH = 16
_SHORT_HEADING = 9

DAGGER = "\N{DAGGER}"


@dataclass(frozen=True)
class Column:
    heading: str
    kind: Literal["name", "number", "prose"] = "number"
    parts: tuple[str, ...] = ("",)  # the names of its cells' values, each a column in CSV
    beside_previous: bool = False  # a table too wide is never cut just before it


@dataclass(frozen=True)
class Cell:
    text: str
    values: tuple[Value, ...] = ()  # what `text` shows, at full precision; none for words
    bold: bool = False
    flagged: bool = False  # no better than the baseline


Row = Sequence[Cell]


@dataclass(frozen=True)
class Table:
    key: str  # names its files, so never holds a user's text
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    footer: Sequence[Row] = ()
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()  # what a reader must know before quoting a figure
    bold_means: str = ""
    key_columns: int = 1  # the leading columns that say what a row is about
    flags: bool = False  # whether its cells are held against the baseline
    detail: bool = False  # for looking things up, so the page may fold it away

    @property
    def caution(self) -> str:
        return paragraph(*self.cautions)

    def note(self, mark: str = "Bold", flag: str = DAGGER) -> str:
        """The notes as one paragraph, for a format that calls its emphasis `mark` and its warning `flag`."""
        cells = [cell for row in (*self.rows, *self.footer) for cell in row]
        legend = [
            f"{mark} marks {self.bold_means}." * any(cell.bold for cell in cells),
            f"{flag} marks a score no better than the baseline's." * any(cell.flagged for cell in cells),
        ]
        return paragraph(*self.notes, *legend)

    def widths(self, measure: Callable[[str], int] = len) -> list[int]:
        """The characters that each column needs. Words may wrap, but numbers never do."""
        widths = []
        for index, column in enumerate(self.columns):
            cells = (row[index] for row in (*self.rows, *self.footer))
            widest = max((measure(cell.text) + cell.flagged for cell in cells), default=0)
            limit = {"name": _NAME_WIDTH, "prose": _PROSE_WIDTH, "number": widest}[column.kind]
            widths.append(max(min(widest, limit), _heading_width(column.heading, measure)))
        return widths

    def blocks(self, width: int, gap: int, measure: Callable[[str], int] = len) -> list["Table"]:
        """This table cut into the fewest that are at most `width` wide, each repeating the key columns."""
        needs = [column_width + gap for column_width in self.widths(measure)]
        room = width + gap - sum(needs[: self.key_columns])
        fewest = len(self._pack(needs, room))
        # The least room that takes no more blocks makes them even.
        while room > 0 and len(self._pack(needs, room - 1)) == fewest:
            room -= 1
        return [self.only([*range(self.key_columns), *block]) for block in self._pack(needs, room)]

    def _pack(self, needs: Sequence[int], room: int) -> list[list[int]]:
        groups: list[list[int]] = []
        for index in range(self.key_columns, len(self.columns)):
            if not (groups and self.columns[index].beside_previous):
                groups.append([])
            groups[-1].append(index)
        blocks: list[list[int]] = [[]]
        for group in groups:
            if blocks[-1] and sum(needs[index] for index in blocks[-1] + group) > room:
                blocks.append([])
            blocks[-1] += group
        return blocks

    def only(self, indices: Sequence[int]) -> "Table":
        """This table with only some of its columns."""
        return replace(
            self,
            columns=[self.columns[i] for i in indices],
            rows=[[row[i] for i in indices] for row in self.rows],
            footer=[[row[i] for i in indices] for row in self.footer],
        )


def _heading_width(heading: str, measure: Callable[[str], int]) -> int:
    """A long heading takes two lines rather than widen its column."""
    whole = measure(heading)
    if whole <= _SHORT_HEADING:
        return whole
    return min(max([whole // 2, *map(measure, heading.split())]), _HEADING_WIDTH)


EMPTY_CELL = Cell(MISSING, (None,))


def count_cell(count: float | None) -> Cell:
    return EMPTY_CELL if count is None or math.isnan(count) else Cell(f"{round(count):,}", (round(count),))


def number_cell(value: float, like: float | None = None) -> Cell:
    return Cell(decimal(value, like), (float(value),))


def name_columns(*headings: str) -> list[Column]:
    return [Column(heading, "name") for heading in headings]
