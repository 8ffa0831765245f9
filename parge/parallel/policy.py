"""Who computes what. It reads no clock and sends no message, so it can be simulated without MPI."""

import heapq
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parge.study.study import RunKey

ROUND_TRIP = 0.0007  # seconds for a share to reach a rank that polls, and for its answer to come back
SHORTEST_SHARE = 0.002  # seconds of evaluation that pay for that
SHORTEST_EPOCH = 0.02  # seconds between migrations that pay for a round trip through the master
SHORTEST_SLICE = 0.25
LARGEST_COMPUTING_MASTER = 32  # with more ranks than this, rank 0 only communicates
_HELPER_WORTH = 0.8  # of a rank: the owner's selection and breeding are not shared

Pair = tuple[int, int]  # case and method


class RunGroup(NamedTuple):
    """Runs that have not started, and should each take about as long."""

    pair: Pair
    cells: np.ndarray  # rows of [fold, seed]

    def key(self, position: int) -> RunKey:
        return RunKey(*self.pair, *self.cells[position].tolist())


class Divisibility(NamedTuple):
    """How the next stretch of a run can be divided."""

    islands: tuple[int, ...]  # those with work to do
    epoch_seconds: float  # for one island, up to its next migration
    batch_seconds: float  # for the evaluations of one step
    batch_items: int


@dataclass(frozen=True, eq=False)
class Assignment:
    rank: int
    seconds: float  # start no new run after this long
    new_runs: RunGroup | None = None  # or else
    key: RunKey | None = None  # one run that the master has the state of
    islands: tuple[int, ...] | None = None  # None for the whole run
    helpers: tuple[int, ...] = ()
    one_stage: bool = False  # the next stage may divide differently

    @property
    def limit(self) -> float:
        """Any run pauses after this long."""
        return 2 * self.seconds

    @property
    def first_key(self) -> RunKey:
        if self.new_runs:
            return self.new_runs.key(0)
        assert self.key
        return self.key

    @property
    def pair(self) -> Pair:
        return self.new_runs.pair if self.new_runs else self.first_key[:2]


def computing_ranks(size: int) -> list[int]:
    """In the order in which they get work. Rank 0 is last, since it has the master's work too."""
    return [*range(1, size), *([0] if size <= LARGEST_COMPUTING_MASTER else [])]


class Policy:
    def __init__(
        self,
        ranks: list[int],
        pending: Iterable[RunGroup],
        seconds: Callable[[Pair], float],
        divisibility: Callable[[RunKey], Divisibility],
        checkpoint_every: float,
    ) -> None:
        self._seconds, self._divisibility, self._ranks = seconds, divisibility, len(ranks)
        # A stack, so that a run tends to stay on the rank that has prepared its data.
        self._idle = ranks[::-1]
        self._pending = deque(
            sorted(
                (group for group in pending if len(group.cells)),
                key=lambda group: -seconds(group.pair),
            )
        )
        self._first_guess = {group.pair: seconds(group.pair) for group in self._pending}
        self._new = sum(len(group.cells) for group in self._pending)
        self._new_seconds = sum(len(group.cells) * seconds(group.pair) for group in self._pending)
        self._started: deque[RunKey] = deque()
        self._running: dict[int, Assignment] = {}
        self._helpers: dict[int, list[int]] = {}  # by owner, with those that joined its task later
        self._pieces: dict[RunKey, int] = {}
        self._dividing: set[RunKey] = set()
        # Long enough to keep the master's load flat as ranks are added, short enough for fresh checkpoints.
        self._longest = min(max(1.0, len(ranks) / 100), checkpoint_every / 4)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def waiting(self) -> int:
        return self._new + len(self._started)

    def offer(self, key: RunKey) -> None:
        """A started run can go on."""
        self._started.append(key)

    def add(self, rank: int) -> None:
        self._idle.insert(0, rank)
        self._ranks += 1

    def remove(self, rank: int) -> int | None:
        """Give no more work to a rank that owns no task. Gives the owner that it was helping, if any."""
        owner = next((owner for owner, helpers in self._helpers.items() if rank in helpers), None)
        (self._idle if owner is None else self._helpers[owner]).remove(rank)
        self._ranks -= 1
        return owner

    def release(self, assignment: Assignment, started: int) -> bool:
        """A task has ended, after starting some of its runs. Says whether its run has no other task out."""
        del self._running[assignment.rank]
        self._idle += [*self._helpers.pop(assignment.rank)[::-1], assignment.rank]
        if assignment.new_runs and started < len(assignment.new_runs.cells):
            self._pending.appendleft(RunGroup(assignment.new_runs.pair, assignment.new_runs.cells[started:]))
            self._count(self._pending[0], 1)
        if assignment.key is not None:
            self._pieces[assignment.key] -= 1
            if self._pieces[assignment.key]:
                return False
            del self._pieces[assignment.key]
            self._dividing.discard(assignment.key)
        return True

    def assign(self) -> list[Assignment]:
        """Started runs go before new ones, so that few are open at once."""
        assignments: list[Assignment] = []
        while self._idle and self.waiting:
            # Slices shrink towards the end, so that ranks finish together and idle ones are soon lent.
            seconds = min(self._longest, max(SHORTEST_SLICE, self._new_seconds / (4 * self._ranks)))
            if self._started:
                assignments += self._divide(self._started[0], seconds)
                self._started.popleft()
            elif self.waiting < len(self._idle):
                assignments += self._divide(self._pending[0].key(0), seconds)
                self._take(1)
            else:
                fitting = int(seconds / self._seconds(self._pending[0].pair))
                group = self._take(max(1, min(fitting, self._new // (2 * self._ranks) or 1)))
                assignments.append(Assignment(self._idle.pop(), seconds, group))
        self._running |= {assignment.rank: assignment for assignment in assignments}
        self._helpers |= {assignment.rank: list(assignment.helpers) for assignment in assignments}
        return assignments

    def lend(self, useful: Callable[[Assignment], int]) -> list[tuple[Assignment, int]]:
        """Idle ranks join tasks under way, the smallest first, up to the number `useful` to each."""
        loans: list[tuple[Assignment, int]] = []
        if not self._idle:
            return loans
        most = {rank: useful(task) for rank, task in self._running.items()}
        sizes = [(1 + len(helpers), rank) for rank, helpers in self._helpers.items()]
        heapq.heapify(open_tasks := [(size, rank) for size, rank in sizes if size < most[rank]])
        while self._idle and open_tasks:
            size, rank = heapq.heappop(open_tasks)
            self._helpers[rank].append(helper := self._idle.pop())
            loans.append((self._running[rank], helper))
            if size + 1 < most[rank]:
                heapq.heappush(open_tasks, (size + 1, rank))
        return loans

    def _take(self, count: int) -> RunGroup:
        pair, cells = self._pending.popleft()
        if count < len(cells):
            self._pending.appendleft(RunGroup(pair, cells[count:]))
        return self._count(RunGroup(pair, cells[:count]), -1)

    def _count(self, group: RunGroup, sign: int) -> RunGroup:
        self._new += sign * len(group.cells)
        self._new_seconds += sign * len(group.cells) * self._first_guess[group.pair]
        return group

    def _divide(self, key: RunKey, seconds: float) -> list[Assignment]:
        """Give one run its fair part of the idle ranks, as far as it can use them."""
        offered = min(
            -(-len(self._idle) // self.waiting), -(-self._ranks // (self.waiting + len(self._dividing)))
        )
        if len(self._idle) <= self.waiting:
            self._pieces[key] = 1
            return [Assignment(self._idle.pop(), seconds, key=key)]
        parts = self._divisibility(key)
        groups, width = _best_division(parts, offered)
        self._pieces[key] = groups
        if groups * width > 1:
            self._dividing.add(key)
        assignments = []
        for first in range(groups):
            rank, *helpers = (self._idle.pop() for _ in range(width))
            islands = parts.islands[first::groups] if groups > 1 else None
            assignments.append(Assignment(rank, seconds, None, key, islands, tuple(helpers), one_stage=True))
        return assignments


def useful_ranks(parts: Divisibility) -> int:
    return max(1, min(parts.batch_items, int(parts.batch_seconds / SHORTEST_SHARE)))


def _best_division(parts: Divisibility, ranks: int) -> tuple[int, int]:
    """Groups of islands, and ranks for each group."""
    count = max(1, len(parts.islands))

    def duration(groups: int, width: int) -> float:
        work = -(-count // groups) * parts.epoch_seconds / (1 + (width - 1) * _HELPER_WORTH)
        return work + (SHORTEST_EPOCH / 2 if groups > 1 else 0)

    options = [
        (groups, min(ranks // groups, useful_ranks(parts))) for groups in range(1, min(count, ranks) + 1)
    ]
    return min(options, key=lambda option: duration(*option))
