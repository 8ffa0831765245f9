"""HDF5 files that carry a checksum.

The HDF5 library crashes on a full disk, and reads damaged numbers without complaint. So Python writes the
bytes, and a CRC-32 of them stands in the user block, which HDF5 readers skip.
"""

import contextlib
import io
import json
import signal
import threading
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

import h5py
import numpy as np

import parge
from parge.errors import InputError
from parge.store.files import FORMAT_VERSION, Damaged, check_version, reading, replacing

_USER_BLOCK = 512
_PIECE = 1 << 20


def _seal(stream: BinaryIO) -> bytes:
    checksum = 0
    stream.seek(_USER_BLOCK)
    while piece := stream.read(_PIECE):
        checksum = zlib.crc32(piece, checksum)
    stream.seek(0)
    return b"parge crc32 %08x\n" % checksum


class _Unfailing:
    """After a failed write it goes on in memory, and raises the error once the HDF5 library is done."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, content: bytes) -> None:
        self._change("write", content)

    def truncate(self, size: int) -> None:
        self._change("truncate", size)

    def _change(self, operation: str, argument: object) -> None:
        position = self._stream.tell()
        try:
            getattr(self._stream, operation)(argument)
            self._stream.flush()
        except OSError as error:  # the library reads back what it has written, so that must all be there
            self._error, self._stream = error, io.BytesIO(Path(self._stream.name).read_bytes())
            self._stream.seek(position)
            self._change(operation, argument)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._error:
            raise self._error


@contextlib.contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """The library calls `_Unfailing`, where Ctrl-C would look to it like a failed write."""
    interrupts: list[int] = []
    on_main_thread = threading.current_thread() is threading.main_thread()
    if raises := on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        yield
    finally:
        if raises:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupts:
        raise KeyboardInterrupt


@contextlib.contextmanager
def created(path: Path, kind: str, *, previous: Path | None = None) -> Iterator[h5py.File]:
    with replacing(path, previous=previous) as stream, _interrupt_deferred():
        with _Unfailing(stream) as target, h5py.File(target, "w", userblock_size=_USER_BLOCK) as file:
            file.attrs.update(
                format=f"parge {kind}", format_version=FORMAT_VERSION, written_by=parge.__version__
            )
            yield file
        stream.write(_seal(stream))


@contextlib.contextmanager
def opened(path: Path, kind: str) -> Iterator[h5py.File]:
    with contextlib.ExitStack() as closing:
        with reading(path):
            stream = closing.enter_context(path.open("rb"))
            seal = _seal(stream)
            whole = stream.read(len(seal)) == seal
        if not whole:
            version = 0
            with contextlib.suppress(Exception), h5py.File(stream, "r") as file:
                version = version_of(file)  # a later format may be sealed in another way
            check_version(path, version)
            raise Damaged(f"{path} is damaged, or is not a parge {kind} file")
        file = closing.enter_context(h5py.File(stream, "r"))
        check_version(path, version_of(file))
        if file.attrs["format"] != f"parge {kind}":
            raise InputError(f"{path} is a {file.attrs['format']} file, not a {kind} file")
        yield file


def version_of(file: h5py.File) -> int:
    return int(file.attrs["format_version"])


def put_arrays(group: h5py.Group, name: str, arrays: Mapping[str, np.ndarray]) -> None:
    holder = group.create_group(name)
    for key, values in arrays.items():
        holder[key] = values


def get_arrays(group: h5py.Group) -> dict[str, np.ndarray]:
    return {key: np.asarray(values[()]) for key, values in group.items()}


def put_json(group: h5py.Group, name: str, content: Any) -> None:
    group.attrs[name] = json.dumps(content)


def get_json(group: h5py.Group, name: str) -> Any:
    return json.loads(group.attrs[name])
