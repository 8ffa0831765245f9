"""Large arrays that the ranks of one host hold once, between them.

Each is a file in memory that has no path, so the system frees it with its last user, even after `kill -9`.
Only Linux has such files. Wherever one cannot be had, a rank makes a copy of its own.
"""

import contextlib
import fcntl
import glob
import hashlib
import math
import mmap
import os
import time
from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

LARGE = 1 << 22  # bytes; a smaller array is quicker to make than to find
CACHE_LINE = 64
_PATIENCE = 30.0  # seconds without progress, after which the rank that is filling an array may be frozen
_PAUSE = 0.01

_stalled: set[tuple[int, int]] = set()  # files that have been waited for in vain, with their sizes then

Pieces = Callable[[], Iterable[np.ndarray]]  # an array's parts, along its first axis


def joined_once(name: tuple, shape: tuple[int, ...], dtype: DTypeLike, pieces: Pieces) -> np.ndarray:
    """The pieces as one array, which starts on a cache line. They are made by the first rank to ask.

    Equal names must mean equal arrays. One with an empty name is not shared.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if name and size >= LARGE and hasattr(os, "memfd_create"):
        with contextlib.suppress(OSError), _oldest_file(name) as file:
            _complete(file, size, pieces, dtype)
            # Kernels take no read-only array. This way a stray write could not reach another rank.
            return np.frombuffer(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY), dtype).reshape(
                shape
            )
    spare = np.empty(size + CACHE_LINE, np.uint8)
    whole, filled = spare[-spare.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape), 0
    for piece in pieces():
        whole[filled : filled + len(piece)] = piece
        filled += len(piece)
    return whole


def _oldest_file(name: tuple) -> BinaryIO:
    """Each rank offers a file before it looks, so that those which come at once agree on one."""
    label = f"parge-{hashlib.sha256(repr(name).encode()).hexdigest()[:32]}"
    with open(os.memfd_create(f"{label}-{time.monotonic_ns():020}"), "rb"):
        offers = [(_target(path), path) for path in glob.iglob("/proc/[0-9]*/fd/*")]
        for target, path in sorted(offer for offer in offers if offer[0].startswith(f"/memfd:{label}")):
            # Its holder may have closed it since, and be using the number for another file.
            with contextlib.suppress(OSError), contextlib.ExitStack() as closing:
                closing.callback(os.close, held := os.open(path, os.O_PATH))
                if _target(own := f"/proc/self/fd/{held}") == target:
                    return open(own, "r+b")
    raise FileNotFoundError(label)


def _target(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError:
        return ""


def _complete(file: BinaryIO, size: int, pieces: Pieces, dtype: DTypeLike) -> None:
    """Fill the file, or wait while another rank does. If that one dies, its lock ends."""
    seen, since = 0, time.monotonic()
    while (written := (facts := os.fstat(file.fileno())).st_size) < size:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if written != seen:
                seen, since = written, time.monotonic()
            if time.monotonic() > since + _PATIENCE or (facts.st_ino, written) in _stalled:
                _stalled.add((facts.st_ino, written))
                raise
            time.sleep(_PAUSE)
            continue
        if os.fstat(file.fileno()).st_size < size:
            file.writelines(np.ascontiguousarray(piece, dtype).data for piece in pieces())
            file.flush()
        fcntl.flock(file, fcntl.LOCK_UN)  # the mapping would keep it
        return
