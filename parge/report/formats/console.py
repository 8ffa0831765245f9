"""A table for rich, cut into blocks that fit the console."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import rich.box
import rich.table
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from parge.report.table import Cell, Row, Table
from parge.report.wording import printable

# A log has no bold, so a mark goes before the number, where it leaves the digits in line.
_MARK, _FLAG = "*", "!"
_GAP = 2  # a column's padding and the box's blank divider


@dataclass(frozen=True)
class ConsoleTable:
    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        table = replace(
            self.table,
            columns=[replace(column, heading=printable(column.heading)) for column in self.table.columns],
            rows=_as_shown(self.table.rows),
            footer=_as_shown(self.table.footer),
        )
        yield Text(table.title, "bold")
        if table.caution:
            yield Text(printable(table.caution), "yellow")
        for index, block in enumerate(table.blocks(options.max_width, _GAP, cell_len)):
            if index:
                yield Text()
            yield _grid(block)
        if note := self.table.note(_MARK, _FLAG):
            yield Text(printable(note), "dim")
        yield Text()


def _as_shown(rows: Sequence[Row]) -> list[Row]:
    return [list(map(_marked, row)) for row in rows]


def _marked(cell: Cell) -> Cell:
    return Cell(_FLAG * cell.flagged + _MARK * cell.bold + printable(cell.text), bold=cell.bold)


def _grid(table: Table) -> rich.table.Table:
    grid = rich.table.Table(box=rich.box.HORIZONTALS, padding=(0, 0, 0, 1), pad_edge=False, show_edge=False)
    for column, width in zip(table.columns, table.widths(cell_len), strict=True):
        grid.add_column(
            Text(column.heading),
            justify="right" if column.kind == "number" else "left",
            overflow="fold",
            width=None if column.kind == "prose" else width,
        )
    for rows in (table.rows, table.footer):
        for row in rows:
            grid.add_row(*(Text(cell.text, "bold" if cell.bold else "") for cell in row))
        grid.add_section()
    return grid
