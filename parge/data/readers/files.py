"""Opens a data file and hands it to the reader of its format."""

import codecs
import csv
import gzip
import io
import mmap
import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from parge.data import limits
from parge.data.readers.arff import is_arff, read_arff
from parge.data.readers.authors import read_authors
from parge.data.readers.delimited import read_delimited
from parge.data.readers.libsvm import is_libsvm, read_libsvm
from parge.data.readers.records import Text
from parge.data.readers.table import Hints, RawTable
from parge.data.readers.typed import read_parquet
from parge.data.readers.workbook import read_workbook
from parge.errors import InputError

_OTHER_FORMATS = {".xls", ".ods", ".json", ".jsonl", ".html", ".xml", ".zip", ".bz2", ".xz"}
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_COPIES_IN_MEMORY = 3  # the bytes, the decoded text, and that text as UTF-8
_PIECE = 1 << 22


def read_table(path: str, hints: Hints) -> RawTable:
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{path}: parge does not read {suffix} files; save the table as CSV or xlsx")
    try:
        content = _content(path)
        if not content:
            raise InputError(f"{path} is empty")
        if content[:4] == b"PK\x03\x04" or suffix == ".xlsx":
            return read_workbook(path, content[:], hints)
        if content[:4] == b"PAR1" == content[-4:] or suffix == ".parquet":
            return read_parquet(path, content[:])
        text, notes = _text(path, content)
        del content
        if is_arff(text):
            table = read_arff(path, text)
        elif is_libsvm(text) and not hints.separator:
            table = read_libsvm(path, text, hints.expected)
        else:
            table = read_authors(path, text) or read_delimited(path, text, hints)
    except csv.Error as error:
        raise InputError(f"{path} is not a table, or has a quotation mark that is never closed") from error
    except MemoryError as error:
        raise InputError(f"reading {path} needs more memory than this process may use") from error
    return replace(table, notes=notes + table.notes)


def _content(path: str) -> Text:
    file = Path(path)
    try:
        if file.is_char_device() or file.is_block_device():
            raise InputError(f"{path} is a device, not a data file")
        size = file.stat().st_size
        limits.require_memory(_COPIES_IN_MEMORY * size, f"reading {path}")
        with file.open("rb") as stream:
            large = size > _PIECE  # mapping it spares a copy
            content = (
                mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if large else _to_end(path, stream)
            )
        packed = content[:2] == b"\x1f\x8b"
        return _to_end(path, gzip.GzipFile(fileobj=io.BytesIO(content))) if packed else content
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is a damaged gzip file ({error})") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _to_end(path: str, stream: io.BufferedIOBase) -> bytes:
    """In pieces, since neither a pipe nor gzip states its size."""
    pieces, lines = [], 0
    while piece := stream.read(_PIECE):
        pieces.append(piece)
        lines += piece.count(b"\n")
        if len(pieces) > 1:  # a short file gets its exact count from the parser
            limits.require_at_most(limits.MAX_ROWS, lines, "rows or more", path)
        limits.require_memory(_COPIES_IN_MEMORY * sum(map(len, pieces)), f"reading {path}")
    return b"".join(pieces)


def _text(path: str, content: Text) -> tuple[Text, tuple[str, ...]]:
    """`content` as UTF-8 with \\n line ends, and a note of its encoding if that was a guess."""
    text, encoding = content, "utf-8"
    if np.frombuffer(content, np.uint8).max() > 127:  # ASCII is UTF-8 already
        from ftfy import guess_bytes

        decoded, encoding = guess_bytes(content[:].removeprefix(codecs.BOM_UTF8))
        text = decoded.encode(errors="replace")
    if text.find(b"\r") >= 0:
        text = text[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    control = _CONTROL_CHARACTER.search(text, 0, 4096)
    place = control.start() if control else text.find(b"\x00")  # pandas would end a cell at a NUL
    if place >= 0:
        line = text[:place].count(b"\n") + 1
        raise InputError(
            f"{path}, line {line}: found the control character {chr(text[place])!r}, so this is not plain "
            "text; save the table as CSV in UTF-8"
        )
    guessed = f"not UTF-8, so read as {encoding.removeprefix('sloppy-')}"
    return text, () if encoding.startswith("utf") else (guessed,)
