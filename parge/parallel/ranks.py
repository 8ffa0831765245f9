"""The ranks of one launch: rank 0 leads, and the others serve until it dismisses them."""

import os
import socket
import sys
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from parge.data.free_memory import free_memory
from parge.errors import InputError, StorageError, Unfinished
from parge.parallel.health.guard import Guard
from parge.parallel.health.heartbeat import Pulse, Watch, patience
from parge.parallel.messages import (
    MASTER,
    Beat,
    Begin,
    Compile,
    Compiled,
    Dismiss,
    Fetch,
    Hello,
    Journaled,
    Listening,
    Recall,
    Report,
    Returned,
    Silent,
    Stop,
    Unfit,
)
from parge.parallel.mpi.transport import Envelope, Transport, connect
from parge.parallel.progress import Progress
from parge.parallel.signals import TICK, StopFlag
from parge.parallel.worker import Worker
from parge.study.memory import Host

T = TypeVar("T")

_MOST_NAMED = 8
_MOST_ON_A_CORE = 8


def allowed_cores() -> frozenset[int]:
    return frozenset(
        os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    )


def default_threads(hellos: dict[int, Hello]) -> dict[int, int]:
    """Each rank's allowed cores, divided by the ranks that share them."""
    users = Counter((hello.host, core) for hello in hellos.values() for core in hello.cores)
    return {
        rank: max(1, len(hello.cores) // max(users[hello.host, core] for core in hello.cores))
        for rank, hello in hellos.items()
    }


def uncrowded(ranks: list[int], hellos: dict[int, Hello]) -> list[int]:
    """Without those far beyond a host's cores, which would only load libraries and slow the others."""
    places = {(hello.host, core) for hello in hellos.values() for core in hello.cores}
    cores = Counter(host for host, _ in places)
    taken: Counter[str] = Counter()
    kept = []
    for rank in ranks:
        if hello := hellos.get(rank):
            taken[hello.host] += 1
        if not hello or taken[hello.host] <= _MOST_ON_A_CORE * cores[hello.host]:
            kept.append(rank)
    return kept


class Ranks:
    def __init__(self, transport: Transport, stop: StopFlag) -> None:
        self.transport, self.stop, self.size = transport, stop, transport.size
        self.hellos: dict[int, Hello] = {}
        self._compiling = int(transport.size > 1)  # requests to rank 1; alone, there is nobody to wait for
        self._worker: Worker | Guard = Worker(transport, stop)
        self._news: deque[Envelope] = deque()
        self._recalled: set[int] = set()
        self._pulse: Pulse | None = None
        self._watch = Watch(self.size) if transport.rank == MASTER and self.size > 1 else None
        transport.send(MASTER, Hello(socket.gethostname(), allowed_cores(), free_memory()))
        if self._watch:
            for rank in range(self.size):
                transport.send(rank, self._watch.address)
        if transport.rank == 1:  # while rank 0 reads the data
            self._worker.deliver(Envelope(MASTER, Compile()))

    def name(self, rank: int) -> str:
        return f"rank {rank}" + (f" on {self.hellos[rank].host}" if rank in self.hellos else "")

    @property
    def compiled(self) -> bool:
        return not self._compiling or 1 in self.transport.silent

    def compile(self, libraries: Iterable[str]) -> None:
        """On rank 0: have any further kernels among these compiled, before the other ranks look for them."""
        if self.size > 1 and (modules := {name for name in libraries if name.startswith("parge.")}):
            self._compiling += 1
            self.transport.send(1, Compile(tuple(sorted(modules))))

    def receive(self) -> Envelope | None:
        """On rank 0: news of a task or of a rank, if any comes within a tick."""
        if not self._news:
            self._listen()
        return self._news.popleft() if self._news else None

    def _listen(self) -> None:
        self._worker.attend()
        envelope = self.transport.receive(TICK)
        if self._watch:
            self._watch.hear(self.transport.heard)
            self.transport.heard.clear()
        if envelope:
            self._sort(envelope)
        for rank, seconds in self._watch.newly_silent().items() if self._watch else ():
            self.transport.silent.add(rank)
            self._news.append(Envelope(rank, Silent(seconds)))

    def _sort(self, envelope: Envelope) -> None:
        source = envelope.source
        if source in self.transport.silent:
            self.transport.silent.remove(source)
            self._recalled.add(source)
            self.transport.send(source, Recall())
        match envelope.message:
            case Report() | Journaled() | Progress() if source in self._recalled:
                pass  # its task has gone to another rank
            case Report() | Journaled() | Progress() | Unfit() | Fetch():
                self._news.append(envelope)
            case Returned():
                self._recalled.discard(source)
                self._news.append(envelope)
            case Hello() as hello:
                self.hellos[source] = hello
            case Compiled():
                self._compiling -= 1
            case Stop(reason) if reason:
                self.stop.reason = self.stop.reason or reason
            case _:
                self._deliver(envelope)

    def _deliver(self, envelope: Envelope) -> None:
        match envelope.message:
            case Beat():
                pass
            case Listening() as master:
                self._pulse = Pulse(self.transport.rank, master)
            case Begin(guarded=True) if isinstance(self._worker, Worker):
                self._worker = Guard(self._worker, self.stop, envelope)
            case _:
                self._worker.deliver(envelope)

    def hosts(self) -> list[Host]:
        """Rank 0's first. It waits until every rank has said where it is, or has been given up."""
        while len(self.hellos.keys() | self.transport.silent) < self.size:
            self._listen()
        by_name: dict[str, list[int]] = {}
        for _, hello in sorted(self.hellos.items()):
            by_name.setdefault(hello.host, []).append(hello.free_memory)
        return [Host(name, len(free), min(free)) for name, free in by_name.items()]

    def serve(self) -> Dismiss:
        next_beat = 0.0
        while True:
            self._worker.attend()
            if envelope := self.transport.receive(TICK):
                if isinstance(envelope.message, Dismiss):
                    self.transport.silent |= envelope.message.silent
                    return envelope.message
                self._deliver(envelope)
            if self._pulse and time.monotonic() >= next_beat and not self.transport.unanswered(MASTER):
                self.transport.send(MASTER, Beat())
                next_beat = time.monotonic() + self._pulse.interval

    def dismiss(self, message: Dismiss) -> None:
        transport = self.transport
        if transport.rank == MASTER:
            for rank in range(1, self.size):
                transport.send(rank, replace(message, silent=frozenset(transport.silent)))
        self._worker.dismiss()
        in_order = transport.close(patience())
        if self._pulse:
            self._pulse.end()
        if self._watch:
            self._watch.close()
            if not in_order:
                who = ", ".join(map(self.name, sorted(transport.silent)[:_MOST_NAMED])) or "some rank"
                sys.stderr.write(
                    f"parge: there is no answer from {who}, so this launch will end with MPI_Abort. "
                    "What it has saved is whole\n"
                )


def together(stop: StopFlag, lead: Callable[[Ranks], T], *, for_all: bool = False) -> T | None:
    """Call on every rank. Rank 0 gets what `lead` returns, and the others too if it is `for_all`.

    All raise what it raises, so that a script never goes on to its next study without rank 0.
    """
    ranks, outcome, error = Ranks(connect(), stop), None, None
    try:
        if ranks.transport.rank == MASTER:
            outcome = lead(ranks)
        else:
            dismissal = ranks.serve()
            error, outcome = dismissal.error, dismissal.outcome
    except BaseException as raised:
        error = raised
        expected = isinstance(error, InputError | StorageError | Unfinished | KeyboardInterrupt)
        can_dismiss = expected and ranks.transport.rank == MASTER
        if ranks.size > 1 and not can_dismiss:  # the others would wait for ever
            where = f"rank {ranks.transport.rank} on {socket.gethostname()}"
            sys.stderr.write(f"parge: {where} failed, which ends all ranks:\n{traceback.format_exc()}")
            sys.stderr.flush()
            ranks.transport.abort()
    ranks.dismiss(Dismiss(error, outcome if for_all else None))
    if error:
        raise error
    return outcome
