"""Computing in a child process, so that a rank can say which run crashed it, and go on.

The child has an ordinary worker, whose messages the rank passes on. So helpers and journals work as ever.
"""

import contextlib
import dataclasses
import faulthandler
import math
import os
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from parge.parallel.health.heartbeat import patience
from parge.parallel.messages import (
    Answer,
    Compute,
    Crash,
    Data,
    Lend,
    Loan,
    Ready,
    Recall,
    Report,
    Returned,
    Share,
    Stop,
    Withdraw,
)
from parge.parallel.mpi.transport import Envelope, Transport
from parge.parallel.signals import TICK, StopFlag
from parge.parallel.worker import Worker
from parge.problems.objectives.isolation import fork
from parge.study.study import RunKey

# A kill from outside says nothing about the run, unless it keeps coming, as it does for want of memory.
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGHUP)
_MOST_KILLS = 3


class Guard:
    """It takes the place of the rank's own worker, which stays idle."""

    def __init__(self, idle: Worker, stop: StopFlag, begin: Envelope) -> None:
        self._idle, self._transport, self._stop, self._study = idle, idle.transport, stop, begin.message.study
        self._lasting = [begin]  # what every child must be told
        self._loans: list[Envelope] = []  # changes to the helpers of the current task
        self._unanswered: deque[Envelope] = deque()  # in the order in which the child takes them
        self._computing: RunKey | None = None
        self._kills: Counter[RunKey] = Counter()
        self._child: _Child | None = None

    def deliver(self, envelope: Envelope) -> None:
        match envelope.message:
            case Crash(error):
                raise error
            case Data() | Ready() | Stop():
                self._lasting.append(envelope)
            case Loan() | Withdraw():
                self._loans.append(envelope)
            case Compute():
                self._loans = []
        if isinstance(envelope.message, Compute | Share | Recall):
            self._unanswered.append(envelope)
        if self._child:
            self._child.send(envelope)
        elif not isinstance(envelope.message, Data):  # it waits in `_lasting` for the first work
            self._start(*[envelope] * isinstance(envelope.message, Lend))

    def attend(self) -> None:
        self._idle.attend()
        if self._child and (status := self._child.status()) is not None:
            stack, self._child = self._child.close(), None
            if self._unanswered:
                self._blame(status, stack)
            if self._unanswered:
                self._start()

    def dismiss(self) -> None:
        self._idle.dismiss()
        if self._child:
            self._child.kill()

    def _start(self, *further: Envelope) -> None:
        self._computing = None
        history = [*self._lasting, *self._unanswered, *self._loans, *further]
        self._child = _Child(self._transport, self._stop, history, self._pass_on)

    def _pass_on(self, destination: int | None, message: Any) -> None:
        """Called on the thread that reads from the child."""
        if destination is None:
            self._computing = message
            return
        if isinstance(message, Report | Answer | Returned):
            self._unanswered.popleft()
            self._computing = None
        self._transport.send(destination, message)

    def _blame(self, status: int, stack: str) -> None:
        source, work = self._unanswered[0]
        if isinstance(work, Recall):
            return
        key = work.key if isinstance(work, Share) else self._computing or work.assignment.first_key
        self._kills[key] += 1
        if -status in _FROM_OUTSIDE and self._kills[key] < _MOST_KILLS:
            return
        text = f"{stack}the run crashed its process, which {_ending(status)}\n"
        rank, host = self._transport.rank, socket.gethostname()
        if isinstance(work, Share):
            self._unanswered.popleft()
            self._transport.send(source, Answer(work.ticket, None, error=f"on rank {rank} ({host}):\n{text}"))
        else:  # the task starts again, since the runs before this one were lost with the child
            crashed = work.crashed | {key: self._study.failure(key, rank, text)}
            self._unanswered[0] = Envelope(source, dataclasses.replace(work, crashed=crashed))


def _ending(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    if -status in _FROM_OUTSIDE:
        return f"was killed {_MOST_KILLS} times, perhaps for want of memory"
    return f"got signal {-status} ({signal.strsignal(-status)})"


class _Child:
    def __init__(
        self,
        transport: Transport,
        stop: StopFlag,
        history: list[Envelope],
        pass_on: Callable[[int | None, Any], None],
    ) -> None:
        self._socket, theirs = socket.socketpair()
        self._stack = tempfile.TemporaryFile()  # noqa: SIM115  (`close` closes it)
        self._pid = fork()
        if not self._pid:
            self._socket.close()
            faulthandler.enable(self._stack, all_threads=False)
            _serve(_ToParent(transport, Connection(theirs.detach())), stop, history)
        theirs.close()
        self._given_up_at = math.inf
        self._connection = Connection(os.dup(self._socket.fileno()))
        # Threads, since a child that holds its GIL must not hold up the rank.
        self._writer = ThreadPoolExecutor(1, "parge-guard")
        self._reader = threading.Thread(target=self._read, args=[pass_on], name="parge-guard", daemon=True)
        self._reader.start()

    def send(self, envelope: Envelope) -> None:
        self._writer.submit(self._connection.send, envelope)

    def _read(self, pass_on: Callable[[int | None, Any], None]) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                pass_on(*self._connection.recv())

    def status(self) -> int | None:
        """Once it has ended. A signal's is negative."""
        pid, status = os.waitpid(self._pid, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
        if pid and not (os.WIFSTOPPED(status) or os.WIFCONTINUED(status)):
            return os.waitstatus_to_exitcode(status)
        if pid:
            self._given_up_at = time.monotonic() + patience() if os.WIFSTOPPED(status) else math.inf
        if time.monotonic() > self._given_up_at:  # frozen, which the rank's heartbeat would hide
            os.kill(self._pid, signal.SIGKILL)
        return None

    def kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        self.close()

    def close(self) -> str:
        """After its end. Gives the Python stack at which it crashed, if any."""
        with self._socket, self._connection, self._stack:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # its own children may hold the other end
            self._reader.join()
            self._writer.shutdown()
            self._stack.seek(0)
            return self._stack.read().decode(errors="replace").partition("\nExtension modules")[0]


class _ToParent(Transport):
    def __init__(self, parents: Transport, connection: Connection) -> None:
        super().__init__()
        self.rank, self.size = parents.rank, parents.size
        self._connection, self._lock = connection, threading.Lock()

    def send(self, destination: int | None, message: Any) -> None:
        sys.stdout.flush()  # this process is killed in the end
        with self._lock:
            self._connection.send((destination, message))

    def announce(self, key: RunKey) -> None:
        self.send(None, key)

    def receive(self, timeout: float) -> Envelope | None:
        return self._connection.recv() if self._connection.poll(timeout) else None


def _serve(transport: _ToParent, stop: StopFlag, history: list[Envelope]) -> NoReturn:
    try:
        stop.install()
        worker = Worker(transport, stop)
        for earlier in history:
            worker.deliver(earlier)
        while True:
            worker.attend()
            if envelope := transport.receive(TICK):
                worker.deliver(envelope)
    except (EOFError, OSError):  # the rank has gone
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
