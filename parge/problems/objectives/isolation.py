"""Calling a function in a process of its own, so that a hang or a crash costs that call alone.

The process is forked, so the function need not be importable. Its parent is a guard that only waits on a
pipe. Whatever the function does, the guard ends it and all its children when told to, or when the rank dies.
"""

import contextlib
import ctypes
import os
import signal
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Collection
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

import psutil

LONGEST_TIMEOUT = 2_000_000  # seconds; `poll` counts milliseconds in 32 bits
_SET_CHILD_SUBREAPER = 36


class CallLost(Exception):
    """The call gave no answer."""


class IsolatedFunction:
    def __init__(self, function: Callable[..., Any], timeout: float | None) -> None:
        self._function, self._timeout = function, timeout
        self._calls: Connection | None = None
        self._end: Callable[[], object] = lambda: None
        self._lock = threading.Lock()

    def __call__(self, *arguments: Any) -> Any:
        calls = self._calls or self._start()
        try:
            calls.send(arguments)
            if calls.poll(self._timeout):
                return calls.recv()
            cause = f"it took longer than its timeout of {self._timeout:g} s"
        except (EOFError, OSError):
            cause = "it crashed its process"
        self.close()
        raise CallLost(cause)

    def close(self) -> None:
        """Any thread may call this."""
        with self._lock:
            self._calls = None
            self._end()

    def _start(self) -> Connection:
        (calls, theirs), (watched, lifeline) = Pipe(), os.pipe()
        if not (guard := fork()):
            calls.close()
            os.close(lifeline)
            _guard(self._function, theirs, watched)
        theirs.close()
        os.close(watched)
        self._calls, self._end = calls, weakref.finalize(self, _dismiss, guard, lifeline)
        return calls


def fork() -> int:
    sys.stdout.flush()  # or the child would write it again
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about our idle threads
        return os.fork()


def end_children(spared: Collection[psutil.Process] = ()) -> None:
    """With all that they started."""
    for child in set(psutil.Process().children()).difference(spared):
        with contextlib.suppress(psutil.Error):
            for process in *child.children(recursive=True), child:
                with contextlib.suppress(psutil.Error):
                    process.kill()


def _dismiss(guard: int, lifeline: int) -> None:
    with contextlib.suppress(OSError):
        os.write(lifeline, b"!")  # closing is not enough, as a later fork holds a copy
    os.close(lifeline)
    with contextlib.suppress(ChildProcessError):
        os.waitpid(guard, 0)


def _guard(function: Callable[..., Any], calls: Connection, watched: int) -> NoReturn:
    try:
        os.setsid()  # a launcher's signals are for the rank, which decides what they mean
        if sys.platform == "linux":  # orphans become the guard's children, so that it can still find them
            ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        if not (child := os.fork()):
            _serve(function, calls)
        calls.close()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # or those that end would pile up as zombies
        os.read(watched, 1)
        end_children()  # some may have left the group
        os.waitpid(child, 0)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(1)


def _serve(function: Callable[..., Any], calls: Connection) -> NoReturn:
    try:
        while True:
            answer = function(*calls.recv())
            sys.stdout.flush()
            calls.send(answer)
    finally:
        os._exit(1)
