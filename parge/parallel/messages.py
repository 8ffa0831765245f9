"""Everything that ranks say to each other."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parge.parallel.policy import Assignment
from parge.problems.case import Case
from parge.problems.evaluator import Request
from parge.study.results import ResultBatch
from parge.study.run import Run
from parge.study.study import Failure, RunKey, Study

MASTER = 0


@dataclass
class Hello:
    host: str
    cores: frozenset[int]
    free_memory: int = 0


@dataclass
class Listening:
    """Where the master hears from the ranks' witnesses."""

    host: str
    port: int
    token: bytes
    patience: float


@dataclass
class Beat:
    """A sign of life."""


@dataclass
class Silent:
    """The master's note to itself that a rank has been given up."""

    seconds: float


@dataclass
class Unfit:
    """This rank cannot work on the study."""

    cause: str


@dataclass
class Recall:
    """To a rank that was given up and has spoken again: drop your task, and say when that is done."""


@dataclass
class Returned:
    pass


@dataclass
class Withdraw:
    """To an owner: wait no longer for this helper."""

    helper: int


@dataclass
class Compile:
    """One rank fills the cache of compiled kernels, so that the others need only load it."""

    modules: tuple[str, ...] = ()  # with further kernels


@dataclass
class Compiled:
    pass


@dataclass
class Begin:
    study: Study
    threads: int
    checkpoint_every: float
    guarded: bool  # whether to compute in a process whose crash the rank survives


@dataclass
class Data:
    index: int
    case: Case
    rows: int = 0
    left_out: tuple[str, ...] = ()  # a table's large arrays, which are empty in `case`

    shared = True


@dataclass
class Fetch:
    """To the master: send some rows of an array that was left out."""

    ticket: int
    case: int
    part: str
    rows: slice


@dataclass
class Fetched:
    ticket: int
    values: np.ndarray


@dataclass
class Compute:
    assignment: Assignment
    run: Run | None  # None for a bundle of new runs
    crashed: dict[RunKey, Failure] = field(default_factory=dict)  # runs that ended an earlier try of it


@dataclass
class Report:
    started: int = 0  # runs of the assignment; the rest go back
    finished: ResultBatch | None = None
    unfinished: Run | None = None
    torn: RunKey | None = None  # a run that was stopped inside a step, of which only the journal was sent
    failures: dict[RunKey, Failure] = field(default_factory=dict)
    advanced: bool = False  # whether `unfinished` has got any further
    seconds: float = 0.0  # of computing in this task
    shares: dict[int, int] = field(default_factory=dict)  # how many each helper evaluated


@dataclass
class Journaled:
    """News of a run's journal, while its task goes on."""

    key: RunKey
    records: np.ndarray
    failures: dict[int, tuple[int, str]]


@dataclass
class Loan:
    """Further helpers for the owner's current task."""

    helpers: tuple[int, ...]


@dataclass
class Lend:
    """Get ready to evaluate shares of a run for its owner."""

    owner: int
    key: RunKey


@dataclass
class Ready:
    case: int


@dataclass
class Share:
    ticket: int
    key: RunKey
    request: Request


@dataclass
class Answer:
    ticket: int
    values: Any  # None if the share failed, or was dropped for a stop
    seconds: float = 0.0
    error: str = ""


@dataclass
class Stop:
    """To a worker: report at the next step. To the master: a worker got a signal."""

    reason: str = ""


@dataclass
class Crash:
    error: BaseException


@dataclass
class Dismiss:
    error: BaseException | None = None  # what ended the launch, for every rank to raise
    outcome: Any = None
    silent: frozenset[int] = frozenset()  # ranks that nobody may wait for
