"""The thread of a rank that computes. The rank's main thread stays free to communicate."""

import queue
import socket
import threading
import traceback
from typing import Any

from parge.parallel.messages import (
    MASTER,
    Answer,
    Begin,
    Compile,
    Compiled,
    Crash,
    Data,
    Lend,
    Ready,
    Share,
    Stop,
    Task,
)
from parge.parallel.transport import Letter, Post


class Worker:
    """It loads Numba with its first work, so that ranks which get none cost little."""

    def __init__(self, post: Post) -> None:
        self.post = post
        self.stopping = False
        self.answers: queue.SimpleQueue[Letter] = queue.SimpleQueue()
        self.ready: set[tuple[int, int]] = set()  # helpers and the data sets that they can work on
        self._inbox: queue.SimpleQueue[Letter | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="parge-worker", daemon=True)
        self._thread.start()

    def deliver(self, letter: Letter) -> None:
        """Called on the main thread."""
        match letter.message:
            case Stop():
                self.stopping = True
            case Ready(dataset):
                self.ready.add((letter.source, dataset))
            case Answer():
                self.answers.put(letter)
            case Crash(error):
                raise error
            case _:
                self._inbox.put(letter)

    def dismiss(self) -> None:
        self.stopping = True
        self._inbox.put(None)
        self._thread.join(0.05)

    def _work(self) -> None:
        try:
            while (letter := self.post.wait_for(self._inbox)) is not None:
                self._handle(letter.source, letter.message)
        except BaseException as error:
            self.post.send(self.post.rank, Crash(error))

    def _handle(self, source: int, message: Any) -> None:
        match message:
            case Compile():
                import parge.methods.table  # noqa: F401  (its kernels register themselves)
                from parge.network.compiled import compile_kernels

                compile_kernels()
                self.post.send(MASTER, Compiled())
            case Begin(study, threads):
                from parge.study.workbench import Workbench

                self.bench: Workbench = Workbench(study, threads)
            case Data(index, dataset):
                self.bench.datasets[index] = dataset
            case Task():
                from parge.parallel.shift import Shift

                self.post.send(MASTER, Shift(self, message).work())
            case Lend():
                self._prepare(message)
            case Share():
                self.post.send(source, self._answer(message))

    def _prepare(self, lend: Lend) -> None:
        from parge.network.compiled import compile_kernels

        try:
            compile_kernels()  # now, or the owner would wait for it in the first share
            self.bench.fold(lend.key)
        except Exception:
            return  # the owner works without this rank, and reports the error if it meets it too
        self.post.send(lend.owner, Ready(lend.key.dataset))

    def _answer(self, share: Share) -> Answer:
        from parge.network.rows import timed

        try:
            rows = self.bench.fold(share.key)[1]
            before = rows.helped_seconds
            values, seconds = timed(rows.evaluate, share.request)
            return Answer(share.ticket, values, seconds + rows.helped_seconds - before)
        except Exception:
            where = f"rank {self.post.rank} on {socket.gethostname()}"
            return Answer(share.ticket, None, error=f"{where} failed on its share:\n{traceback.format_exc()}")
