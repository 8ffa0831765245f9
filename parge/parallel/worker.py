"""The thread of a rank that computes. The rank's main thread stays free to communicate."""

import importlib
import queue
import socket
import threading
import traceback
from typing import Any

import numpy as np

from parge.parallel.cases import completed
from parge.parallel.hand_out import new_ticket
from parge.parallel.link import Link
from parge.parallel.messages import (
    MASTER,
    Answer,
    Begin,
    Compile,
    Compiled,
    Compute,
    Crash,
    Data,
    Fetch,
    Fetched,
    Lend,
    Loan,
    Ready,
    Recall,
    Returned,
    Share,
    Stop,
    Unfit,
    Withdraw,
)
from parge.parallel.mpi.transport import Envelope, Transport
from parge.parallel.signals import StopFlag
from parge.problems.evaluator import Evaluator
from parge.study.loaded_study import LoadedStudy


class _Dismissed(Exception):
    """The launch has ended while a case was on its way."""


class Worker:
    """It loads Numba with its first work, so that ranks which get none cost little."""

    def __init__(self, transport: Transport, stop: StopFlag) -> None:
        self.transport, self._link, self._stop = transport, Link(transport, stop), stop
        self._told_of_stop = False
        self._loaded: LoadedStudy | None = None
        self._inbox: queue.SimpleQueue[Envelope | None] = queue.SimpleQueue()
        self._fetched: queue.SimpleQueue[Fetched | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="parge-worker", daemon=True)
        self._thread.start()

    def deliver(self, envelope: Envelope) -> None:
        """Called on the main thread."""
        match envelope.message:
            case Stop():
                self._link.stopped = True
            case Withdraw(helper):
                self._link.withdraw((helper,))
            case Recall():
                self._link.recalled = True
                self._link.withdraw(self._link.helpers)
                self._inbox.put(envelope)
            case Ready(case):
                self._link.ready.add((envelope.source, case))
            case Loan(helpers):
                self._link.helpers += helpers
            case Compute(assignment):
                self._link.helpers = assignment.helpers
                self._inbox.put(envelope)
            case Answer() as answer:
                if hand_out := self._link.hand_out:
                    hand_out.receive(envelope.source, answer)
                self._link.answers.put(envelope)
            case Fetched():
                self._fetched.put(envelope.message)
            case Crash(error):
                raise error
            case _:
                self._inbox.put(envelope)
        self._link.serve_helpers()

    def attend(self) -> None:
        """Called on the main thread, between messages."""
        self._link.send_journal()
        self._link.send_progress()
        if self._stop.reason and not self._told_of_stop:  # one rank decides when to stop
            self.transport.send(MASTER, Stop(self._stop.reason))
            self._told_of_stop = True

    def dismiss(self) -> None:
        self._link.dismissed = True
        self._inbox.put(None)
        self._fetched.put(None)
        if self._loaded:
            self._loaded.close()
        self._thread.join(0.05)

    @property
    def loaded(self) -> LoadedStudy:
        assert self._loaded, "the master begins the study before it sends any work"
        return self._loaded

    def _work(self) -> None:
        try:
            while (envelope := self.transport.wait_for(self._inbox)) is not None:
                self._handle(envelope.source, envelope.message)
        except _Dismissed:
            pass
        except BaseException as error:
            self.transport.send(self.transport.rank, Crash(error))

    def _handle(self, source: int, message: Any) -> None:
        match message:
            case Compile(modules):
                import parge.methods.registry  # noqa: F401  (its kernels register themselves)
                from parge.network.kernels.compiled import compile_kernels

                for module in modules:
                    importlib.import_module(module)
                compile_kernels()
                self.transport.send(MASTER, Compiled())
            case Begin(study, threads, checkpoint_every):
                self._loaded, self._checkpoint_every = LoadedStudy(study, threads), checkpoint_every
            case Recall():
                self._link.recalled = False
                self.transport.send(MASTER, Returned())
            case Data(index):
                self.loaded.cases[index] = completed(message, self._fetch)
            case Compute(assignment) if message.crashed or self._is_fit(*assignment.pair):
                from parge.parallel.task import TaskRunner

                runner = TaskRunner(self._link, self.loaded, message, self._checkpoint_every)
                self.transport.send(MASTER, runner.work())
            case Lend() if self._is_fit(message.key.case):
                self._prepare(message)
            case Share():
                self.transport.send(source, self._answer(message))

    def _fetch(self, case: int, part: str, rows: slice) -> np.ndarray:
        self.transport.send(MASTER, Fetch(ticket := new_ticket(), case, part, rows))
        while (answer := self.transport.wait_for(self._fetched)) is not None:
            if answer.ticket == ticket:  # another may be for a process that this one replaces
                return answer.values
        raise _Dismissed

    def _is_fit(self, case: int, method: int | None = None) -> bool:
        """If not, the master is told. Rank 0 defines the study, so its own trouble fails the runs instead."""
        if self.transport.rank != MASTER and (cause := self.loaded.lack_of_code(case, method)):
            self.transport.send(MASTER, Unfit(cause))
            return False
        return True

    def _prepare(self, lend: Lend) -> None:
        try:
            self.loaded.prepared(lend.key)  # now, or the owner would wait for it in the first share
        except (Exception, SystemExit):
            return  # the owner works without this rank, and reports the error if it meets it too
        self.transport.send(lend.owner, Ready(lend.key.case))

    def _answer(self, share: Share) -> Answer:
        # Not that of its last task, which would pass the work on.
        evaluator = Evaluator(self.loaded.evaluator.threads)
        try:
            if self.loaded.study.cases[share.key.case].is_objective:
                evaluated = evaluator.evaluate_here(self.loaded.prepared(share.key), share.request)
                return Answer(share.ticket, evaluated if self._link.trusts(evaluated) else None)
            problem = self.loaded.prepared(share.key)
            return Answer(share.ticket, *evaluator.with_seconds(evaluator.evaluate, problem, share.request))
        except Exception:
            where = f"rank {self.transport.rank} on {socket.gethostname()}"
            return Answer(share.ticket, None, error=f"{where} failed on its share:\n{traceback.format_exc()}")
