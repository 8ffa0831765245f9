"""Splits text into records one by one, with their line numbers: for samples, and for naming faults."""

import csv
import mmap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from parge.errors import InputError

Text = bytes | mmap.mmap  # UTF-8, with \n line ends

SPACES = " "  # as a separator, any run of spaces and tabs


class Record(NamedTuple):
    line: int
    cells: list[str]


def lines_of(text: Text, start: int = 0) -> Iterator[bytes]:
    while start < len(text):
        stop = text.find(b"\n", start) + 1 or len(text)
        yield text[start:stop]
        start = stop


def records(lines: Iterable[bytes], separator: str, first_line: int = 1) -> Iterator[Record]:
    """Every record, empty ones too. A quoted cell may run over several lines."""
    texts = (line.decode() for line in lines)
    if separator == SPACES:
        texts = (text.replace("\t", " ").strip(" \n") + "\n" for text in texts)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    line = first_line
    for found in reader:
        yield Record(line, found)
        line = first_line + reader.line_num


def ragged(origin: str, record: Record, width: int) -> InputError:
    start = " ".join(record.cells)[:40]
    return InputError(
        f"{origin}, line {record.line}: expected {width} cells like the rest of the table, "
        f"but found {len(record.cells)} (it starts {start!r})"
    )


def is_empty(row: Sequence[str]) -> bool:
    return not "".join(row).strip()
