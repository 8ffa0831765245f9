"""Between a rank's two threads."""

import queue
import threading
import time

from parge.parallel.balance import Balance
from parge.parallel.hand_out import HandOut
from parge.parallel.messages import MASTER, Answer, Journaled
from parge.parallel.mpi.transport import Envelope, Transport
from parge.parallel.progress import progress_of
from parge.parallel.signals import StopFlag
from parge.problems.evaluator import Evaluated
from parge.problems.problem import Problem
from parge.study.run import Run

_SIGNAL_DELAY = 0.05  # seconds that the main thread may take to note a signal


class Link:
    """What the computing thread has of the main thread, which receives for it and sends its journal on."""

    def __init__(self, transport: Transport, stop: StopFlag) -> None:
        self.transport, self._stop = transport, stop
        self.stopped = self.recalled = self.dismissed = False
        self.answers: queue.SimpleQueue[Envelope] = queue.SimpleQueue()
        self.helpers: tuple[int, ...] = ()  # of the current task
        self.ready: set[tuple[int, int]] = set()  # helpers and the cases that they can work on
        self.hand_out: HandOut | None = None
        self.balance = Balance()  # it outlasts a task
        self._lock = threading.Lock()
        self._run: Run | None = None
        self._problem: Problem | None = None
        # Seconds between words on a long task. They keep the master's load flat as ranks are added.
        self._progress_every = max(1.0, transport.size / 100)

    @property
    def stopping(self) -> bool:
        return self.stopped or self.recalled or self.dismissed

    def trusts(self, evaluated: Evaluated) -> bool:
        """Not after a signal: a launcher sends it to the function's child processes too."""
        if evaluated.failure and evaluated.seconds > _SIGNAL_DELAY / 10:
            time.sleep(_SIGNAL_DELAY)
        return not self.dismissed and not (self._stop.reason or "").startswith("SIG")

    def ready_helpers(self, case: int) -> list[int]:
        return [rank for rank in self.helpers if (rank, case) in self.ready]

    def serve_helpers(self) -> None:
        if hand_out := self.hand_out:
            if self.stopping:
                hand_out.cancel()
            hand_out.offer(self.ready_helpers(hand_out.key.case))

    def withdraw(self, helpers: tuple[int, ...]) -> None:
        self.helpers = tuple(rank for rank in self.helpers if rank not in helpers)
        for rank in helpers:
            if hand_out := self.hand_out:
                hand_out.take_back(rank)
            self.answers.put(Envelope(rank, Answer(0, None)))  # wakes the computing thread

    def follow(self, run: Run, problem: Problem, every: float) -> None:
        """From now on, send this run's progress, and what is added to its journal."""
        with self._lock:
            self._run, self._problem, self._every, self._sent = run, problem, every, len(run.journal)
            self._sent_at = self._told_at = time.monotonic()

    def unfollow(self) -> None:
        with self._lock:
            self._run = self._problem = None

    def send_progress(self) -> None:
        with self._lock:
            if self._run and self._problem and time.monotonic() >= self._told_at + self._progress_every:
                self._told_at = time.monotonic()
                progress = progress_of(self._run, self._problem.counter)
                if self._problem.always_journaled:  # the counter waits for the end of a generation
                    evaluations = max(progress.evaluations, len(self._run.journal))
                    progress = progress._replace(evaluations=evaluations)
                self.transport.send(MASTER, progress)

    def send_journal(self, *, now: bool = False) -> None:
        with self._lock:
            if not self._run or len(journal := self._run.journal) == self._sent:
                return
            if now or self.stopping or time.monotonic() >= self._sent_at + self._every:
                records = journal.records(self._sent)
                self._sent, self._sent_at = self._sent + len(records), time.monotonic()
                self.transport.send(MASTER, Journaled(self._run.key, records, dict(journal.failures)))
