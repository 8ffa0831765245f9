"""Dividing a problem's work among threads. `parallel.task` extends that to other ranks."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

_SHORTEST_THREAD_SHARE = 1.5e-4  # seconds; waking a thread takes a good part of this

Kernel = Callable[..., Any]


class Request(NamedTuple):
    """Work on items that are independent of each other, so that it can be cut up anywhere."""

    operation: str
    items: np.ndarray
    arguments: tuple[Any, ...]
    seconds: float  # a rough estimate

    def share_count(self, most: int, shortest: float) -> int:
        return max(1, min(most, len(self.items), int(self.seconds / shortest)))

    def shares(self, parts: Sequence[float]) -> list["Request"]:
        """In proportion to `parts`, with at least an item each."""
        if len(parts) == 1:
            return [self]
        items, spare = len(self.items), (len(self.items) - len(parts)) / sum(parts)
        ends = [count + round(spare * part) for count, part in enumerate(accumulate(parts, initial=0.0))]
        return [
            self._replace(items=self.items[first:end], seconds=self.seconds * (end - first) / items)
            for first, end in pairwise(ends)
        ]


class Evaluated(NamedTuple):
    """The answer to a request whose items may fail, and may take their time outside this process."""

    values: np.ndarray  # NaN for a failure
    seconds: float  # of wall time
    failure: str = ""  # the first one's cause


class Computable(Protocol):
    def kernel(self, request: Request) -> tuple[Kernel, tuple[Any, ...]]:
        """The function that answers any of the request's items, and what it takes after them."""


@cache
def thread_pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="parge")


os.register_at_fork(after_in_child=thread_pool.cache_clear)  # a child has none of the threads


def timed(work: Kernel, *arguments: Any) -> tuple[Any, float]:
    began = time.thread_time()
    return work(*arguments), time.thread_time() - began


class Evaluator:
    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.helped_seconds = 0.0  # that other threads and ranks have spent for this one

    def evaluate(self, problem: Computable, request: Request) -> np.ndarray:
        kernel, arguments = problem.kernel(request)
        if self.threads == 1:
            return kernel(request.items, *arguments)
        own, *others = request.shares([1.0] * request.share_count(self.threads, _SHORTEST_THREAD_SHARE))
        pending = [
            thread_pool(self.threads - 1).submit(timed, kernel, share.items, *arguments) for share in others
        ]
        return self.gathered(kernel(own.items, *arguments), (share.result() for share in pending))

    def with_seconds(self, work: Kernel, *arguments: Any) -> tuple[Any, float]:
        """Those of this thread, and of any that help it."""
        helped = self.helped_seconds
        values, seconds = timed(work, *arguments)
        return values, seconds + self.helped_seconds - helped

    def width(self, seconds: float) -> int:
        """Among how many it would divide work that is handed out and takes this long."""
        return 1

    def hand_out(
        self, problem: Computable, requests: list[Request], answered: Callable[[Request, Evaluated], None]
    ) -> None:
        """Each answer is passed on as it comes. No threads: a user's function may not bear them."""
        for request in requests:
            answered(request, self.evaluate_here(problem, request))
            self.check()

    def evaluate_here(self, problem: Computable, request: Request) -> Evaluated:
        kernel, arguments = problem.kernel(request)
        evaluated, computing = timed(kernel, request.items, *arguments)
        self.helped_seconds += max(0.0, evaluated.seconds - computing)  # the function slept, or ran a program
        return evaluated

    def gathered(self, own: np.ndarray, others: Iterable[tuple[np.ndarray, float]]) -> np.ndarray:
        """Join the answers to a request's shares, and note the time that helpers spent on theirs."""
        answers = [own]
        for answer, seconds in others:
            answers.append(answer)
            self.helped_seconds += seconds
        return np.concatenate(answers) if len(answers) > 1 else own

    def check(self) -> None:
        """Called with every evaluation, so that a subclass can end a long step by raising."""
