"""One task on one rank: advancing its runs for a time slice, with any ranks that were lent to it."""

import copy
import time
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from parge.parallel.hand_out import HandOut, new_ticket
from parge.parallel.link import Link
from parge.parallel.messages import Compute, Report, Share
from parge.parallel.policy import SHORTEST_SHARE
from parge.problems.evaluator import Computable, Evaluated, Evaluator, Request
from parge.study.advance import Interrupted, PauseRule, advance
from parge.study.loaded_study import LoadedStudy
from parge.study.results import ResultBatch
from parge.study.run import Run

_LONGEST_UNSENT = 1.0  # seconds that news of an objective's evaluations may wait


class TaskRunner(Evaluator, PauseRule):
    def __init__(self, link: Link, loaded: LoadedStudy, task: Compute, checkpoint_every: float) -> None:
        super().__init__(loaded.evaluator.threads)
        self._link, self._loaded, self._task, self._assignment = link, loaded, task, task.assignment
        self.one_stage = task.assignment.one_stage
        self._report = Report()
        # A table's journal has whole gradients, so only a step that outlasts a checkpoint sends it.
        slow = loaded.study.cases[task.assignment.pair[0]].is_objective
        self._journal_every = min(task.assignment.seconds, _LONGEST_UNSENT) if slow else checkpoint_every
        self._began: float | None = None
        self._interruptible = False

    def work(self) -> Report:
        loaded, report, results = self._loaded, self._report, []
        loaded.evaluator = self
        for run in self._runs():
            self._key, before = run.key, run.seconds
            report.started += 1
            if crash := self._task.crashed.get(run.key):
                report.failures[run.key] = crash
                continue
            self._link.transport.announce(run.key)
            place = _place_of(run)
            try:
                loaded.warm_up(run.key)
                self._link.follow(run, loaded.problem(run.key), self._journal_every)
                result = advance(run, loaded, self, self._assignment.islands)
            except (Exception, SystemExit):
                report.failures[run.key] = loaded.study.failure(run.key, self._link.transport.rank)
                continue
            finally:
                report.seconds += run.seconds - before
                if run.torn:
                    self._link.send_journal(now=True)
                self._link.unfollow()
            if result is None:
                report.advanced = not run.torn and _place_of(run) != place
                run.trim_journal()
                report.torn, report.unfinished = (run.key, None) if run.torn else (None, run)
                break
            results.append(result)
        report.finished = ResultBatch.of(results) if results else None
        return report

    def _runs(self) -> Iterator[Run]:
        group, run = self._assignment.new_runs, self._task.run
        if run is not None:
            # On rank 0 this is the master's own state, which it may be saving.
            yield run if self._link.transport.rank else copy.deepcopy(run)
        elif group is not None:
            for position in range(len(group.cells)):
                if self._link.stopping or self._elapsed() > self._assignment.seconds:
                    return
                yield Run(group.key(position))

    def _elapsed(self) -> float:
        return 0.0 if self._began is None else time.monotonic() - self._began

    def pause(self, ahead: float = 0.0) -> bool:
        if self._link.stopping:
            return True
        if self._began is None:  # a task always takes one step, and its clock leaves out loading
            self._began = time.monotonic()
            return False
        return time.monotonic() - self._began + ahead > self._assignment.limit

    def interruptible(self, allowed: bool) -> None:
        self._interruptible = allowed

    def check(self) -> None:
        if self._interruptible and self._link.stopping:
            raise Interrupted

    def width(self, seconds: float) -> int:
        return 1 + len(self._link.helpers) if seconds > SHORTEST_SHARE else 1

    def hand_out(
        self, problem: Computable, requests: list[Request], answered: Callable[[Request, Evaluated], None]
    ) -> None:
        link = self._link
        if len(requests) == 1:
            return super().hand_out(problem, requests, answered)
        work = HandOut(link.transport, self._key, requests, answered)
        try:
            request, link.hand_out, link.transport.awaited = work.take(), work, True
            while request or work.open:  # a piece comes back if its helper is withdrawn
                link.serve_helpers()
                if request:
                    work.record(request, self.evaluate_here(problem, request))
                elif work.in_flight:
                    link.transport.wait_for(link.answers)
                request = None if link.stopping else work.take()
        finally:
            work.cancel()
            link.hand_out, link.transport.awaited = None, False
        self.helped_seconds += work.helped_seconds
        self._report.shares = dict(Counter(self._report.shares) + Counter(work.shares))
        if work.error:
            raise RuntimeError(work.error)
        if work.unanswered:
            raise Interrupted

    def evaluate_here(self, problem: Computable, request: Request) -> Evaluated:
        evaluated = super().evaluate_here(problem, request)
        if not self._link.trusts(evaluated):
            raise Interrupted
        return evaluated

    def evaluate(self, problem: Computable, request: Request) -> np.ndarray:
        if not self._assignment.helpers:
            return super().evaluate(problem, request)
        transport, balance, ticket = self._link.transport, self._link.balance, new_ticket()
        helpers = self._link.ready_helpers(self._key.case)
        if not (helpers := helpers[: request.share_count(1 + len(helpers), SHORTEST_SHARE / 2) - 1]):
            return super().evaluate(problem, request)
        own, *others = request.shares(balance.parts(request.operation, 1 + len(helpers)))
        for rank, share in zip(helpers, others, strict=True):
            transport.send(rank, Share(ticket, self._key, share))
            self._report.shares[rank] = self._report.shares.get(rank, 0) + 1
        transport.flush()
        values, seconds = self.with_seconds(super().evaluate, problem, own)
        answers: dict[int, tuple[np.ndarray, float]] = {}
        while any(rank not in answers and rank in self._link.helpers for rank in helpers):
            source, answer = transport.wait_for(self._link.answers)
            if answer.ticket == ticket:  # others are late, or left over from a run that failed
                if answer.error:
                    raise RuntimeError(answer.error)
                answers[source] = answer.values, answer.seconds
        if len(answers) == len(helpers):
            balance.learn(request.operation, seconds, [answers[rank][1] for rank in helpers])
        for rank, share in zip(helpers, others, strict=True):
            if rank not in answers:  # it was withdrawn
                answers[rank] = super().evaluate(problem, share), 0.0
        return self.gathered(values, (answers[rank] for rank in helpers))


def _place_of(run: Run) -> tuple[object, ...]:
    """It changes with any step that is worth saving."""
    steps = sum(1 + island.generation + island.counter.evaluations for island in run.islands.values())
    return run.stage, steps, len(run.journal)
