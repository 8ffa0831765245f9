"""Messages between ranks. Blocking MPI calls spin, so these poll, with pauses that grow in quiet times."""

import itertools
import math
import pickle
import queue
import threading
import time
from collections import defaultdict, deque
from typing import Any, NamedTuple, TypeVar

from parge.parallel.mpi import library
from parge.parallel.mpi.launcher import needs_mpi
from parge.study.study import RunKey

# A rank may begin its next study while another still sends or discards the messages of an earlier one.
_tags = itertools.cycle(range(7001, 32768))
PIECE = 1 << 30  # counts are 32-bit before MPI 4, so longer messages go in pieces
_EAGER = 1024  # bytes that any MPI library delivers without the sender's further help
_OVERDUE = 10.0  # seconds
_SHORTEST_PAUSE = 3e-5
_LONGEST_PAUSE = {"master": 0.004, "worker": 0.02}
_PAUSE_SHARE = 1 / 12  # of the time since anything happened, which bounds what polling adds to a wait

_unclosed: list[object] = []  # transports whose buffers MPI may still use

T = TypeVar("T")


class Envelope(NamedTuple):
    source: int
    message: Any


class _Outgoing(NamedTuple):
    destination: int
    content: bytes


class _Sending(NamedTuple):
    request: Any
    destination: int
    long: bool
    began: float


class Transport:
    """The transport of a single process. Any thread may send; only the main thread receives."""

    rank, size = 0, 1

    def __init__(self) -> None:
        # Not SimpleQueue: in Python 3.11 its `get` waits for ever if it wakes just after its timeout.
        self._events: queue.Queue[Any] = queue.Queue()
        self.heard: set[int] = set()  # the ranks from which anything has come; whoever reads it empties it
        self.silent: set[int] = set()  # those that have been given up, for which nothing waits
        self.awaited = False  # whether other ranks stand idle until this one has read their messages

    def send(self, destination: int, message: Any) -> None:
        self._events.put(Envelope(self.rank, message))

    def flush(self) -> None:
        """On the computing thread: leave the core to the main thread until it has begun the sends so far."""

    def announce(self, key: RunKey) -> None:
        """Say which run is about to be computed, to anyone who would outlive its crash."""

    def unanswered(self, destination: int) -> bool:
        """Whether it has yet to take a short message."""
        return False

    def wait_for(self, envelopes: "queue.SimpleQueue[T]") -> T:
        """On the computing thread: the next of what the main thread passes on to it."""
        return envelopes.get()

    def receive(self, timeout: float) -> Envelope | None:
        try:
            return self._events.get(timeout=timeout)
        except queue.Empty:
            return None

    def close(self, patience: float) -> bool:
        """Every rank calls this once it will send nothing more. Says whether all did so in time."""
        return True

    def abort(self) -> None:
        """End every rank at once."""


class MpiTransport(Transport):
    def __init__(self, mpi: Any) -> None:
        super().__init__()
        self._mpi, self._world, self._tag = mpi, mpi.COMM_WORLD, next(_tags)
        self.rank, self.size = self._world.Get_rank(), self._world.Get_size()
        self._longest_pause = _LONGEST_PAUSE["worker" if self.rank else "master"]
        self._status = mpi.Status()
        self._sending: list[_Sending] = []
        self._held: dict[int, list[_Outgoing]] = {}
        # By source, so that a rank which freezes in the middle of a message holds up no other.
        self._arriving: dict[int, deque[tuple[Any, bytearray]]] = {}
        self._pieces: dict[int, list[bytearray]] = defaultdict(list)
        self._packed: tuple[Any, bytes] = (None, b"")
        self._active, self._computing = time.monotonic(), False

    def send(self, destination: int, message: Any) -> None:
        if destination == self.rank:
            return super().send(destination, message)
        last, content = self._packed
        if last is not message:  # a data set that goes to many ranks is held in memory once
            content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
            self._packed = (message, content) if getattr(message, "shared", False) else self._packed
        self._events.put(_Outgoing(destination, content))

    def flush(self) -> None:
        self._events.put(reached := threading.Event())
        reached.wait(_LONGEST_PAUSE["master"])

    def wait_for(self, envelopes: "queue.SimpleQueue[T]") -> T:
        self._computing = False
        self._events.put(None)  # polling starts afresh
        try:
            return envelopes.get()
        finally:
            self._computing = True

    def receive(self, timeout: float) -> Envelope | None:
        end, pause = time.monotonic() + timeout, 0.0
        while True:
            try:
                event = self._events.get(timeout=pause) if pause else self._events.get_nowait()
            except queue.Empty:
                if (arrived := self._poll()) is not None:
                    return Envelope(arrived[0], pickle.loads(arrived[1]))
                if time.monotonic() >= end:
                    return None
                pause = self._pause()
                continue
            self._active, pause = time.monotonic(), 0.0
            if isinstance(event, Envelope):
                return event
            if isinstance(event, threading.Event):
                event.set()
            elif event is not None:
                self._start_sending(event)

    def _pause(self) -> float:
        longest = self._longest_pause
        moving = {*self._arriving, *(one.destination for one in self._sending if one.long)}
        if moving - self.silent:  # a long message moves only while both ends are inside MPI
            longest = _LONGEST_PAUSE["master"] / 8
        elif self._computing and not self.awaited:  # every poll takes the core from the computing thread
            return longest
        return min(max((time.monotonic() - self._active) * _PAUSE_SHARE, _SHORTEST_PAUSE), longest)

    def unanswered(self, destination: int) -> bool:
        return self._unanswered_since(destination) < math.inf

    def _unanswered_since(self, destination: int) -> float:
        short = (one.began for one in self._sending if one.destination == destination and not one.long)
        return next(short, math.inf)

    def _start_sending(self, outgoing: _Outgoing) -> None:
        """A synchronous send completes once received, so `close` can tell that nothing is in flight."""
        destination, content, now = outgoing.destination, memoryview(outgoing.content), time.monotonic()
        # The link may be down, and a send over one that has long been down can crash the sender.
        if destination in self._held or self._unanswered_since(destination) < now - _OVERDUE:
            return self._held.setdefault(destination, []).append(outgoing)
        for start in range(0, len(content) + 1, PIECE):  # a short piece, even an empty one, ends the message
            piece = content[start : start + PIECE]
            request = self._world.Issend([piece, self._mpi.BYTE], destination, self._tag)
            self._sending.append(_Sending(request, destination, len(piece) > _EAGER, now))

    def _finish_sending(self) -> None:
        if self._sending and self._mpi.Request.Testsome([one.request for one in self._sending]):
            self._sending = [one for one in self._sending if one.request]
            for destination in [rank for rank in self._held if not self.unanswered(rank)]:
                for outgoing in self._held.pop(destination):
                    self._start_sending(outgoing)

    def _poll(self) -> tuple[int, bytes | bytearray] | None:
        self._finish_sending()
        while probed := self._probe() or self._probe():  # the first may only fetch a message
            source, piece = self._status.Get_source(), bytearray(self._status.Get_count(self._mpi.BYTE))
            self._arriving.setdefault(source, deque()).append((probed.Irecv([piece, self._mpi.BYTE]), piece))
            self.heard.add(source)
            self._active = time.monotonic()
        for source in list(self._arriving):
            if (content := self._next_from(source)) is not None:
                return source, content
        return None

    def _probe(self) -> Any:
        return self._world.Improbe(self._mpi.ANY_SOURCE, self._tag, self._status)

    def _next_from(self, source: int) -> bytes | bytearray | None:
        arriving, content = self._arriving.pop(source), None
        while content is None and arriving and arriving[0][0].Test():
            self._pieces[source].append(piece := arriving.popleft()[1])
            if len(piece) < PIECE:
                pieces = self._pieces.pop(source)
                content = piece if len(pieces) == 1 else b"".join(pieces)
        if arriving:
            self._arriving[source] = arriving  # last, so that sources take turns
        return content

    def close(self, patience: float) -> bool:
        while not self._events.empty():
            if isinstance(event := self._events.get(), _Outgoing) and event.destination not in self.silent:
                self._start_sending(event)
        self._active, barrier = time.monotonic(), None
        while patience > 0:
            before = time.monotonic()
            if self._poll() is None:
                time.sleep(self._pause())
            patience -= min(time.monotonic() - before, 1.0)  # a longer gap was this rank's own delay
            waiting = {one.destination for one in self._sending} - self.silent
            # No barrier can end while a rank is silent, so only the dismissals matter.
            if self.silent and (self.rank or not waiting):
                break
            if not waiting:
                barrier = self._world.Ibarrier() if barrier is None else barrier
                if barrier.Test() and not self._arriving:
                    return True
        if self.silent or not self.rank:  # else only rank 0 may have been slow, and it decides
            library.abandon(lead=not self.rank)
        self.silent |= {one.destination for one in self._sending}
        _unclosed.append(self)
        return False

    def abort(self) -> None:
        library.abort(1)


def connect() -> Transport:
    return MpiTransport(library.start()) if needs_mpi() else Transport()
