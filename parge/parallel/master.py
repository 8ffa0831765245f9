"""The master: it owns the runs' states, hands out tasks and saves. It never computes on this thread."""

import math
import time
from collections import Counter
from dataclasses import dataclass
from typing import Protocol

from parge.errors import InputError
from parge.parallel.cases import piece_of, published
from parge.parallel.forecast import Forecast
from parge.parallel.messages import (
    Begin,
    Compute,
    Data,
    Fetch,
    Fetched,
    Journaled,
    Lend,
    Loan,
    Report,
    Returned,
    Silent,
    Stop,
    Unfit,
)
from parge.parallel.notices import Notices
from parge.parallel.observer import Observer
from parge.parallel.policy import Assignment, Divisibility, Pair, Policy, RunGroup, computing_ranks
from parge.parallel.progress import Progress, oldest_runs
from parge.parallel.ranks import Ranks, default_threads, uncrowded
from parge.parallel.roster import Roster
from parge.problems.case import Case
from parge.problems.journal import SECONDS
from parge.store.status import Status
from parge.study.migration import migrate
from parge.study.results import ResultBatch
from parge.study.run import Run
from parge.study.study import Failure, RunKey, Study

MOST_THREADS = 1024
_GRACE = 3.0  # seconds that a stop waits for steps in progress; a longer step is repeated on resume
_FIRST_GRACE = 0.1  # a launcher may follow TERM with KILL within a quarter of a second
_NOTE_EVERY = 1.0
_TIME_LIMITS = ("--max-time", "SIGUSR1")


@dataclass(frozen=True)
class Limits:
    threads: int | None = None
    max_time: float = math.inf
    checkpoint_every: float = 30.0

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= MOST_THREADS:
            raise InputError(f"--threads must be from 1 to {MOST_THREADS:,}, not {self.threads}")
        for option, seconds in ("--max-time", self.max_time), ("--checkpoint-every", self.checkpoint_every):
            if not seconds >= 0:
                raise InputError(f"{option} must be a number of seconds, not {seconds}")


class Storage(Protocol):
    """Where the master puts what comes back."""

    def save(self, unfinished: list[Run], finished: list[ResultBatch]) -> None: ...
    def fail(self, failures: list[Failure]) -> None: ...
    def note(self, status: Status) -> None: ...


@dataclass(frozen=True)
class Work:
    study: Study
    cases: dict[int, Case]  # those that have runs left
    groups: list[RunGroup]
    unfinished: list[Run]
    platforms: tuple[str, ...] = ()  # of the runs that have finished
    failed_evaluations: int = 0  # in those
    guarded: bool = False  # whether some run may crash its process


class Master:
    def __init__(
        self,
        ranks: Ranks,
        work: Work,
        forecast: Forecast,
        storage: Storage,
        limits: Limits,
        observer: Observer,
    ) -> None:
        self._ranks, self._storage, self._limits, self._observer = ranks, storage, limits, observer
        self._study, self._forecast = work.study, forecast
        self._cases = work.cases
        self._data = {index: published(index, case) for index, case in work.cases.items() if ranks.size > 1}
        self._runs = {run.key: run for run in work.unfinished}
        working = computing_ranks(ranks.size)
        if not work.study.has_foreign_code:  # which may sleep, or wait for another program
            working = uncrowded(working, ranks.hellos)
        self._policy = Policy(
            working,
            work.groups,
            forecast.seconds,
            self._divisibility,
            limits.checkpoint_every,
        )
        self._roster, self._guarded = Roster(ranks, working, self._policy, observer), work.guarded
        self._stages = {pair: [plan.name for plan in one.plans] for pair, one in forecast.methods.items()}
        self._progress: dict[int, Progress] = {}  # of tasks that have been out for a while, by rank
        self._advanced = False
        self._left: Counter[Pair] = Counter({group.pair: len(group.cells) for group in work.groups})
        for key in self._runs:
            self._policy.offer(key)
            self._left[key[:2]] += 1
        finished = work.study.planned - self._left.total()
        self._status = Status(work.study.title, work.study.planned, finished, finished, ranks=ranks.size)
        self._assignments: dict[int, Assignment] = {}
        self._held: dict[int, set[int]] = {}  # the cases that each rank has been sent
        self._introduced: set[tuple[int, int, int]] = set()
        self._unsaved: list[ResultBatch] = []
        self._changed = True
        self._notices = Notices(forecast, observer)
        self._notices.platforms([*work.platforms, *(one for run in work.unfinished for one in run.platforms)])
        self._computed, self._computing_since = 0.0, math.inf
        self._has_objectives = any(case.is_objective for case in work.study.cases)
        self._status.failed_evaluations = work.failed_evaluations

    def run(self) -> Status:
        ranks, stop = self._ranks, self._ranks.stop
        ranks.compile(name for method in self._forecast.methods.values() for name in method.libraries)
        ranks.hosts()
        self._threads = default_threads(ranks.hellos)
        self._cores = len({(hello.host, core) for hello in ranks.hellos.values() for core in hello.cores})
        self._notices.idle_ranks(len(self._roster.working), +self._left)
        next_save, next_note = time.monotonic() + self._limits.checkpoint_every, 0.0
        while self._policy.waiting or self._policy.busy:
            now = time.monotonic()
            if now - stop.began >= self._limits.max_time:
                stop.reason = stop.reason or "--max-time"
            if stop.reason:
                self._wind_down()
                break
            if ranks.compiled:
                self._computing_since = min(self._computing_since, now)
                for assignment in self._policy.assign():
                    self._send(assignment)
                if self._has_objectives:
                    self._lend()
            if now >= next_save:
                self._save()
                # However short the interval, saving leaves time to compute.
                next_save = max(now + self._limits.checkpoint_every, 2 * time.monotonic() - now)
                next_note = 0.0
            if now >= next_note:
                self._note()
                next_note = now + _NOTE_EVERY
            self._receive()
        self._save()
        self._note()
        return self._status

    def _wind_down(self) -> None:
        self._save()  # first, since a send over a broken link can crash this process
        for rank in self._assignments:
            self._ranks.transport.send(rank, Stop())
        began, under_way = time.monotonic(), list(self._progress.values())
        for grace in _FIRST_GRACE, _GRACE:
            while self._policy.busy and time.monotonic() < began + grace:
                self._receive()
            self._save()
        if under_way and not self._advanced and self._ranks.stop.reason in _TIME_LIMITS:
            self._status.stalled = oldest_runs(self._study, self._stages, {}, under_way)[0]

    def _divisibility(self, key: RunKey) -> Divisibility:
        return self._forecast.divisibility(self._runs.get(key) or Run(key))

    def _send(self, assignment: Assignment) -> None:
        transport, key, run = self._ranks.transport, assignment.key, None
        for rank in assignment.rank, *assignment.helpers:
            self._equip(rank, assignment.pair[0])
        if key is not None:
            for helper in assignment.helpers:
                self._introduce(helper, assignment.rank, key)
            run = self._runs.setdefault(key, Run(key))
            run = run if assignment.islands is None else run.part(assignment.islands)
        self._assignments[assignment.rank] = assignment
        self._count("runs" if assignment.islands is None else "islands", assignment.rank, 1)
        transport.send(assignment.rank, Compute(assignment, run))

    def _lend(self) -> None:
        """A generation of slow evaluations outlasts any slice, so idle ranks must join it as it goes."""
        for task, helper in self._policy.lend(lambda task: self._forecast.most_ranks(task.pair)):
            key = task.first_key
            self._equip(helper, key.case)
            self._introduce(helper, task.rank, key)
            self._ranks.transport.send(task.rank, Loan((helper,)))

    def _introduce(self, helper: int, owner: int, key: RunKey) -> None:
        if (introduction := (helper, owner, key.case)) not in self._introduced:
            self._introduced.add(introduction)
            self._ranks.transport.send(helper, Lend(owner, key))

    def _equip(self, rank: int, case: int) -> None:
        if rank not in self._held:
            self._held[rank] = set()
            threads = self._limits.threads or self._threads.get(rank, 1)  # it may have been silent at first
            begin = Begin(self._study, threads, self._limits.checkpoint_every, self._guarded)
            self._ranks.transport.send(rank, begin)
        if case not in self._held[rank]:
            self._held[rank].add(case)
            self._ranks.transport.send(rank, self._data[case] if rank else Data(case, self._cases[case]))

    def _count(self, kind: str, rank: int, tasks: int) -> None:
        counts = self._status.placement.setdefault(kind, {})
        counts[str(rank)] = counts.get(str(rank), 0) + tasks

    def _receive(self) -> None:
        if (envelope := self._ranks.receive()) is None:
            return
        rank, message = envelope
        match message:
            case Silent() | Unfit():
                self._take_back_task(rank)
                self._roster.set_aside(rank, message)
            case Returned():
                self._roster.take_back(rank)
            case Fetch():
                piece = piece_of(self._cases[message.case], message)
                self._ranks.transport.send(rank, Fetched(message.ticket, piece))
            case _ if rank not in self._assignments:
                pass  # its task has been taken back
            case Progress():
                self._progress[rank] = message
            case Journaled():
                self._take_news(message, self._assignments[rank])
            case Report():
                self._take_report(rank, message)

    def _take_back_task(self, rank: int) -> None:
        """Its runs go on from what the master has of them, which includes their journals."""
        self._progress.pop(rank, None)
        if (task := self._assignments.pop(rank, None)) is None:
            return
        keys = list(map(task.new_runs.key, range(len(task.new_runs.cells)))) if task.new_runs else []
        while keys and keys[-1] not in self._runs:
            keys.pop()
        for key in keys:
            self._runs.setdefault(key, Run(key))
            self._policy.offer(key)
        if self._policy.release(task, len(keys)) and task.key in self._runs:
            self._policy.offer(task.key)

    def _take_report(self, rank: int, report: Report) -> None:
        assignment = self._assignments.pop(rank)
        self._progress.pop(rank, None)
        last_piece = self._policy.release(assignment, report.started)
        self._changed = True
        self._advanced |= bool(report.advanced or report.finished or report.failures)
        self._computed += report.seconds
        for helper, shares in report.shares.items():
            self._count("shares", helper, shares)
        if report.finished:
            self._finish(report.finished)
        # Several islands of one run may fail.
        self._fail(
            {key: why for key, why in report.failures.items() if assignment.new_runs or key in self._runs}
        )

        key, run = report.torn or assignment.key, report.unfinished
        if report.torn:
            if assignment.new_runs:
                self._runs.setdefault(report.torn, Run(report.torn))
        elif key is not None and assignment.islands is not None:
            if run and key in self._runs:
                self._merge(run)
        elif run:
            key = run.key
            self._runs[key] = run
        elif key is not None:
            self._runs.pop(key, None)
        if run:
            self._notices.platforms(run.platforms)
        if last_piece and key in self._runs:
            self._policy.offer(key)

    def _take_news(self, news: Journaled, task: Assignment) -> None:
        seconds = float(news.records[:, SECONDS].sum())
        self._forecast.observe_evaluations(news.key.case, len(news.records), seconds)
        if task.new_runs or news.key in self._runs:  # unless another of its islands has failed
            self._runs.setdefault(news.key, Run(news.key)).journal.extend(news.records, news.failures)
            self._changed = self._advanced = True
        for _, cause in news.failures.values():
            self._notices.failed_evaluation(news.key, cause)

    def _merge(self, part: Run) -> None:
        run, method = self._runs[part.key], self._forecast.methods[part.key[:2]]
        run.merge(part)
        try:
            if run.migration_is_due(method.plans[run.stage]):
                migrate(run, method)
        except (Exception, SystemExit):  # a user's trainer may have its own rules for migrants
            self._fail({run.key: self._study.failure(run.key, self._ranks.transport.rank)})

    def _finish(self, results: ResultBatch) -> None:
        pair = int(results.table["case"][0]), int(results.table["method"][0])
        self._unsaved.append(results)
        self._left[pair] -= len(results.table)
        self._status.finished += len(results.table)
        self._forecast.observe(pair, len(results.table), seconds := float(results.table["seconds"].sum()))
        self._notices.platforms(results.platforms.values())
        if self._study.cases[pair[0]].is_objective:
            self._forecast.observe_evaluations(pair[0], int(results.table["evaluations"].sum()), seconds)
            for row, arrays in results.runs():
                key = RunKey(*pair, int(row["fold"]), int(row["seed"]))
                self._status.failed_evaluations += int(row["failed_evaluations"])
                if "first_failure" in arrays:
                    self._notices.failed_evaluation(key, arrays["first_failure"].tobytes().decode())
        if self._runs:  # a bundle's runs come to be there through their journals
            for fold, seed in results.table[["fold", "seed"]].tolist():
                self._runs.pop(RunKey(*pair, fold, seed), None)

    def _fail(self, failures: dict[RunKey, Failure]) -> None:
        for key in failures:
            self._runs.pop(key, None)
            self._left[key[:2]] -= 1
        if failures:
            self._status.failed += len(failures)
            self._storage.fail(list(failures.values()))

    def _save(self) -> None:
        if self._changed:
            self._storage.save(list(self._runs.values()), self._unsaved)
            self._unsaved, self._changed, self._status.saved = [], False, self._status.finished

    def _note(self) -> None:
        status, now = self._status, time.monotonic()
        status.seconds, status.unfinished = now - self._ranks.stop.began, len(self._runs)
        status.runs = oldest_runs(self._study, self._stages, self._runs, self._progress.values())
        status.set_aside = self._roster.aside
        if self._computed:
            work = sum(count * self._forecast.seconds(pair) for pair, count in self._left.items())
            work -= sum(
                min(run.seconds, 0.9 * self._forecast.seconds(key[:2])) for key, run in self._runs.items()
            )
            # Early on, most of the time went into loading, which will not recur.
            slowest = min(self._cores, len(self._assignments)) / 4
            rate = max(self._computed / (now - self._computing_since), slowest)
            status.remaining_seconds = max(0.0, work) / rate
        self._storage.note(status)
        self._observer.progress(status)
