"""The bytes of a file, unpacked, and the text that they hold."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import IO

import numpy as np

from parge.data import limits
from parge.data.readers.records import Text
from parge.errors import InputError

_DAMAGE = OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_COPIES_IN_MEMORY = 3  # the bytes, the decoded text, and that text as UTF-8
_PIECE = 1 << 22


def _only_member(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
    if len(names) == 1:
        return archive.open(names[0])
    stream.seek(0)
    return stream  # it may be a workbook


_PACKINGS: dict[str, tuple[bytes, Callable]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
    "zip or xlsx": (rb"PK\x03\x04", _only_member),
}


def unpacked_name(path: str | Path) -> Path:
    return Path(re.sub(r"(?i)(?<=.)\.(gz|bz2|xz|zip)$", "", Path(path).name))


def content_of(path: str) -> Text:
    file = Path(path)
    try:
        if file.is_char_device() or file.is_block_device():
            raise InputError(f"{path} is a device, not a data file")
        size = file.stat().st_size
        limits.require_memory(_COPIES_IN_MEMORY * size, f"reading {path}")
        with file.open("rb") as stream:
            if size > _PIECE:  # mapping it spares a copy
                return _unpacked(path, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            return _unpacked(path, _to_end(path, stream))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _unpacked(path: str, content: Text) -> Text:
    for kind, (start, unpack) in _PACKINGS.items():
        if re.match(start, content):
            try:
                return _to_end(path, unpack(io.BytesIO(content)))
            except _DAMAGE as error:
                raise InputError(f"{path} is a damaged {kind} file ({error})") from error
    return content


def _to_end(path: str, stream: IO[bytes]) -> bytes:
    """In pieces, since neither a pipe nor a compressed stream states its size."""
    content, lines = io.BytesIO(), 0
    while piece := stream.read(_PIECE):
        content.write(piece)
        lines += piece.count(b"\n")
        if content.tell() > _PIECE:  # a short file gets its exact count from the parser
            limits.require_at_most(limits.MAX_ROWS, lines, "rows or more", path)
            limits.require_memory(_COPIES_IN_MEMORY * content.tell(), f"reading {path}")
    return content.getvalue()


def text_in(path: str, content: Text) -> tuple[Text, tuple[str, ...]]:
    """`content` as UTF-8 with \\n line ends, and a note of its encoding if that was a guess."""
    text, encoding = content[3:] if content[:3] == codecs.BOM_UTF8 else content, "utf-8"
    if not _is_utf8(text):
        from ftfy import guess_bytes

        decoded, encoding = guess_bytes(text[:])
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


def _is_utf8(text: Text) -> bool:
    if np.frombuffer(text, np.uint8).max(initial=0) < 128:
        return True
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    try:
        deque(codecs.iterdecode(pieces, "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True
