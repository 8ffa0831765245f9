"""Parses the rows of any text format with pandas' C parser, and checks what that parser lets pass."""

import io
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from parge.data import limits
from parge.data.readers.records import SPACES, Record, Text, is_empty, lines_of, ragged, records
from parge.data.readers.table import Declared, RawTable
from parge.data.readers.text_column import TextColumn
from parge.errors import InputError

_BYTES_PER_CELL = 24  # with room for text, and for a copy without the empty rows
_BLOCK_BYTES = 1 << 21  # small enough to be parsed in the cache
_COLUMNS_PER_BLOCK = 500  # pandas has a cost for each column of a block, so wider tables get larger blocks
_MOST_THREADS = 8


@dataclass(eq=False)
class _Block:
    """Whole lines of the text, which one thread parses."""

    span: slice
    first_line: int
    line_count: int
    lines: np.ndarray = field(init=False)  # on which its records start
    kept: np.ndarray = field(init=False)  # False for an empty record
    words: dict[int, TextColumn | None] = field(init=False)  # None where pandas has lost the spelling


@dataclass(frozen=True)
class RowParser:
    """The rows of a table: `text` from `first_line` on."""

    origin: str
    text: Text
    first_line: int
    separator: str
    headings: tuple[str, ...]
    decimal_mark: str = ""
    declared: Declared = field(default_factory=Declared)

    def table(self) -> RawTable:
        size = _BLOCK_BYTES * (1 + len(self.headings) // _COLUMNS_PER_BLOCK)
        try:
            return self._table(self._blocks(size))
        except pd.errors.ParserError:  # a block may have ended inside a quoted cell
            blocks = self._blocks(len(self.text))
        try:
            return self._table(blocks)
        except pd.errors.ParserError as error:
            for last in self._records(blocks[0]):
                if len(last.cells) > len(self.headings):
                    raise ragged(self.origin, last, len(self.headings)) from error
            raise InputError(f"{self.origin}, line {last.line}: a quotation mark is never closed") from error

    def _blocks(self, size: int) -> list[_Block]:
        start = sum(map(len, islice(lines_of(self.text), self.first_line - 1)))
        characters, line, blocks = np.frombuffer(self.text, np.uint8), self.first_line, []
        while start < len(self.text):
            stop = self.text.find(b"\n", start + size) + 1 or len(self.text)
            count = int(np.count_nonzero(characters[start : stop - 1] == ord("\n"))) + 1
            blocks.append(_Block(slice(start, stop), line, count))
            start, line = stop, line + count
        return blocks

    def _table(self, blocks: list[_Block]) -> RawTable:
        width, line_count = len(self.headings), sum(block.line_count for block in blocks)
        limits.require_table(line_count, width, _BYTES_PER_CELL, self.origin)
        numbers = np.empty((line_count, width), order="F")
        _each(lambda block: self._read(block, numbers), blocks)
        if not (blocks := [block for block in blocks if block.kept.any()]):
            raise InputError(f"{self.origin} has a header but no rows of data")
        lines = np.concatenate([block.lines[block.kept] for block in blocks])
        if len(lines) < line_count:
            numbers = numbers.T.take(lines - self.first_line, axis=1).T

        def reread(columns: list[int], wanted: np.ndarray) -> np.ndarray:
            shares = np.split(wanted, np.searchsorted(wanted, [block.first_line for block in blocks[1:]]))
            pairs = [pair for pair in zip(blocks, shares, strict=True) if len(pair[1])]
            return np.concatenate(_each(lambda pair: self._written(pair[0], pair[1], columns), pairs))

        textual = sorted({column for block in blocks for column in block.words})
        found = _each(lambda block: self._words(block, textual), blocks)
        words = {
            column: TextColumn.joined([part[column] for part in found], self.declared.spell)
            for column in textual
        }
        numbers[:, textual] = np.nan
        return RawTable(
            self.origin, self.headings, numbers, words, lines, reread, self.decimal_mark, self.declared
        )

    def _read(self, block: _Block, numbers: np.ndarray) -> None:
        """Fill in `block`, and the rows of `numbers` for its lines."""
        width = len(self.headings)
        if len(next(self._records(block)).cells) > width:  # pandas would take the surplus for an index
            raise pd.errors.ParserError
        frame = self._parse(block, dtype=dict.fromkeys(self.declared.nominal, object) or None)
        first = block.first_line - self.first_line
        if len(frame) == block.line_count:
            block.lines = np.arange(len(frame)) + block.first_line
            rows: slice | np.ndarray = slice(first, first + len(frame))
        else:
            block.lines = np.array([record.line for record in self._records(block)])
            rows = block.lines - self.first_line
        suspects = block.lines[self._may_be_short(block, frame)]
        block.kept = ~np.isin(block.lines, self._empty_lines(block, suspects) if len(suspects) else [])
        block.words = {}
        for column, series in frame.items():
            if series.dtype.kind in "iuf":
                numbers[rows, column] = series.to_numpy()
            elif pd.api.types.infer_dtype(series) == "string":
                block.words[column] = TextColumn.of(series.array[block.kept])
            else:  # True, TRUE and integers too long for 64 bits come back as objects of other types
                block.words[column] = None

    def _may_be_short(self, block: _Block, frame: pd.DataFrame) -> np.ndarray:
        """pandas pads short rows and keeps empty ones, and either kind ends in a missing cell."""
        gaps, rows, last = _gaps(frame[frame.columns[-1]]), len(frame), frame.shape[1] - 1
        if gaps.any() and self.separator != SPACES:
            text = self.text[block.span]
            if b'"' not in text and text.count(self.separator.encode()) == rows * last:
                return gaps & _gaps(frame[0])  # no row is short, and an empty one starts with a gap too
        return gaps

    def _words(self, block: _Block, columns: list[int]) -> dict[int, Any]:
        """The text of `columns`, though in this block some may hold only numbers."""
        words, block.words = block.words, {}
        if lost := [column for column in columns if words.get(column) is None]:
            written = self._written(block, block.lines[block.kept], lost)
            words |= {column: TextColumn.of(texts) for column, texts in zip(lost, written.T, strict=True)}
        return words

    def _written(self, block: _Block, lines: np.ndarray, columns: list[int]) -> np.ndarray:
        rows = np.searchsorted(block.lines, lines)
        frame = self._parse(block, usecols=columns, dtype=object, na_filter=False, nrows=rows[-1] + 1)
        return frame[columns].to_numpy()[rows]

    def _parse(self, block: _Block, **options: object) -> pd.DataFrame:
        text = self.text[block.span]
        return pd.read_csv(
            io.BytesIO(text),
            sep=r"\s+" if self.separator == SPACES else self.separator,
            decimal=self.decimal_mark or ".",
            header=None,
            names=range(len(self.headings)),
            na_values=self.declared.missing,
            keep_default_na=False,
            skipinitialspace=b" " in text,  # it slows the parser
            skip_blank_lines=False,  # keeps rows in step with lines
            low_memory=False,  # one type for a whole column
            **options,
        )

    def _empty_lines(self, block: _Block, suspects: np.ndarray) -> list[int]:
        """Those of `suspects` that hold nothing. A short row among them is an error."""
        wanted = set(suspects.tolist())
        if len(block.lines) == block.line_count:  # spare the slower parser all other lines
            numbered = enumerate(self._lines(block), block.first_line)
            found = records((text for line, text in numbered if line in wanted), self.separator)
        else:
            found = (record for record in self._records(block) if record.line in wanted)
        width, empty = len(self.headings), []
        for line, (_, row) in zip(suspects.tolist(), found, strict=False):
            # In a single column, "" is how a missing value is written.
            if is_empty(row) and not (row and width == 1):
                empty.append(line)
            elif len(row) != width:
                raise ragged(self.origin, Record(line, row), width)
        return empty

    def _records(self, block: _Block) -> Iterator[Record]:
        return records(self._lines(block), self.separator, block.first_line)

    def _lines(self, block: _Block) -> Iterator[bytes]:
        return islice(lines_of(self.text, block.span.start), block.line_count)


def _gaps(column: pd.Series) -> np.ndarray:
    cells = column.to_numpy()
    return pd.isna(cells) | (cells == "")  # "" is kept beside integers that overflow


def _each(work: Callable[[Any], Any], items: list) -> list:
    """pandas parses without Python's lock, so threads share the work."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))
