"""CSV, TSV and space-separated text: finds the separator, the header and the decimal mark."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from parge.data.dataset import Schema
from parge.data.readers import cells
from parge.data.readers.header import find_header
from parge.data.readers.parser import RowParser
from parge.data.readers.records import SPACES, Record, Text, is_empty, lines_of, ragged, records
from parge.data.readers.table import Hints, RawTable
from parge.errors import InputError

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", SPACES: "spaces"}
_SNIFFED_CHARACTERS = 20_000
_FEWEST_SNIFFED_ROWS = 8
_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 5_000  # wide tables show their layout in fewer rows
_FEWEST_SAMPLE_ROWS = 20


def read_delimited(origin: str, text: Text, hints: Hints) -> RawTable:
    separator = hints.separator or _guess_separator(text, hints.expected)
    sample = _sample(text, separator)
    if not sample:
        raise InputError(f"{origin} is empty")
    width = _usual_width(sample)
    start, headings = find_header(sample, width, hints)
    body = sample[start + bool(headings) :]
    if not body:
        raise InputError(f"{origin} has a header but no rows of data")
    if headings and len(body[0].cells) != len(headings):
        raise ragged(origin, body[0], len(headings))
    # The sample has no empty cells of a single column, but those are rows too.
    first_line = sample[start].line + 1 if len(headings) == 1 else body[0].line
    headings = headings or ("",) * width
    table = RowParser(origin, text, first_line, separator, headings, _decimal_mark(body, separator)).table()
    notes = []
    if separator not in (",", hints.separator):
        notes.append(f"cells are separated by {_SEPARATORS[separator]}")
    if start:
        notes.append(f"the text above line {sample[start].line} is skipped")
    if hints.header is None and any(cells.number(name) is not None for name in headings):
        notes.append(
            f"line {sample[start].line} is the header, though it holds numbers (--no-header overrides)"
        )
    return replace(table, notes=tuple(notes))


def separator_named(given: str) -> str:
    separator = {"\\t": "\t", "tab": "\t", "space": SPACES}.get(given, given)
    if len(separator.encode()) != 1 or separator in '"\r\n\0':
        raise InputError(
            f"the separator must be one ASCII character other than a quote, or tab, not {given!r}"
        )
    return separator


def _sample(text: Text, separator: str) -> list[Record]:
    sample: list[Record] = []
    cell_count = 0
    filled = (record for record in records(lines_of(text), separator) if not is_empty(record.cells))
    for record in islice(filled, _SAMPLE_ROWS):
        sample.append(Record(record.line, [cells.tidy(cell) for cell in record.cells]))
        cell_count += len(record.cells)
        if cell_count > _SAMPLE_CELLS and len(sample) >= _FEWEST_SAMPLE_ROWS:
            break
    return sample


def _usual_width(sample: list[Record]) -> int:
    """The width of the rows that hold most cells, so that titles count for little."""
    rows = Counter(len(record.cells) for record in sample)
    return max(rows, key=lambda width: (rows[width] * width, rows[width]))


def _guess_separator(text: Text, expected: Schema | None) -> str:
    lines = (line.decode().strip() for line in lines_of(text))
    sample = list(islice(filter(None, lines), _SAMPLE_ROWS))
    while len(sample) > _FEWEST_SNIFFED_ROWS and sum(map(len, sample)) > _SNIFFED_CHARACTERS:
        sample.pop()
    names = [cells.loose(column.name) for column in expected.columns] if expected else []
    if not sample or names == [cells.loose(cells.tidy(sample[0]).strip('"'))]:
        return "\t"  # a single column, whose spaces and commas separate nothing
    squeezed = re.sub(" +", " ", "\n".join(sample))
    candidates = [mark for mark in _SEPARATORS if mark in squeezed] or [","]
    if SPACES in candidates and 2 * sum("\t" in line for line in sample) > len(sample):
        candidates.remove(SPACES)  # beside tabs, spaces are inside cells, or pad them
    bare = re.sub('"[^"]*"', "", squeezed).split("\n")
    even = [mark for mark in candidates if len({line.count(mark) for line in bare}) == 1]
    if len(even) == 1 and even != [SPACES] and bare[0].count(even[0]) > 1:
        candidates = even  # this spares most files the import below
    if len(candidates) > 1:
        from clevercsv import Detector

        dialect = Detector().detect(squeezed, delimiters=candidates)
        candidates = [(dialect and dialect.delimiter) or candidates[0]]
    if candidates == ["\t"] and _even_numbers(text, SPACES) > _even_numbers(text, "\t"):
        return SPACES  # tabs that only line the columns up
    return candidates[0]


def _even_numbers(text: Text, separator: str) -> int:
    """How many of the first cells are numbers, if all their rows have one width."""
    rows = [record.cells for record in _sample(text, separator)]
    if len(set(map(len, rows))) > 1:
        return 0
    return sum(cells.number(cell) is not None for row in rows for cell in row)


def _decimal_mark(body: list[Record], separator: str) -> str:
    """Empty if the numbers leave it open."""
    written = [cell for record in body for cell in record.cells]
    points = (cell for cell in written if "." in cell and not cells.is_word(cell))
    commas = (cell for cell in written if "," in cell and not cells.is_word(cell))
    point = not all(map(cells.may_group_thousands, points))
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    comma = any(separator == ";" or not cells.may_group_thousands(cell) for cell in commas)
    if point == comma or (comma and separator == ","):
        return ""
    return "." if point else ","
