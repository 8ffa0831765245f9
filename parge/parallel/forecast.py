"""How long runs will take: a guess from their sizes at first, then what was measured."""

from collections import Counter
from functools import cache

import numpy as np

from parge.methods.method import Method
from parge.parallel.policy import Divisibility, Pair, useful_ranks
from parge.problems.objectives.definition import BLOCK
from parge.problems.problem import ProblemSize
from parge.study.run import Run
from parge.study.study import Study

_RUN_OVERHEAD = 5e-4


class Forecast:
    def __init__(self, study: Study) -> None:
        self.study = study
        built = cache(
            lambda index, kind: Method(study.methods[index].recipe, study.methods[index].settings, kind)
        )
        self.methods = {
            (c, m): built(m, case.kind)
            for c, case in enumerate(study.cases)
            for m in range(len(study.methods))
        }
        self._sizes = {pair: study.problem_size(*pair) for pair in self.methods}
        self._guess = {pair: _RUN_OVERHEAD + sum(self.stage_seconds(pair)) for pair in self.methods}
        self._timed: dict[int, np.ndarray] = {}  # the seconds and the count of each objective's evaluations
        self._runs: Counter[Pair] = Counter()
        self._measured: dict[Pair, float] = {}
        # Measured and guessed seconds of each method's finished runs, which correct its other guesses.
        self._by_method = np.full((len(study.methods), 2), 1e-9)

    def stage_seconds(self, pair: Pair) -> list[float]:
        return [plan.islands * plan.seconds(self._sizes[pair]) for plan in self.methods[pair].plans]

    def size(self, pair: Pair) -> ProblemSize:
        return self._sizes[pair]

    def observe(self, pair: Pair, runs: int, seconds: float) -> None:
        self._runs[pair] += runs
        self._measured[pair] = self._measured.get(pair, 0.0) + seconds
        if not self.study.cases[pair[0]].is_objective:
            self._by_method[pair[1]] += seconds, runs * self._guess[pair]

    def observe_evaluations(self, case: int, count: int, seconds: float) -> None:
        """Nothing but measuring tells what an objective costs."""
        if count and self.study.cases[case].is_objective:
            timed = self._timed[case] = self._timed.get(case, 0) + np.array([seconds, count])
            for pair in ((case, method) for method in range(len(self.study.methods))):
                self._sizes[pair] = self._sizes[pair]._replace(loss_seconds=timed[0] / timed[1])
                self._guess[pair] = _RUN_OVERHEAD + sum(self.stage_seconds(pair))

    def most_ranks(self, pair: Pair) -> int:
        """That one island of an objective's run can keep busy in its widest stage; 1 on a table."""
        size = self._sizes[pair]
        if not self.study.cases[pair[0]].is_objective:
            return 1
        return max(
            useful_ranks(Divisibility((), 0, plan.stage.batch_seconds(size), plan.stage.width(size)))
            for plan in self.methods[pair].plans
        )

    def population(self, pair: Pair) -> int:
        """The calls of a function in one generation of its longest stage, on all islands."""
        plans, seconds = self.methods[pair].plans, self.stage_seconds(pair)
        plan = plans[seconds.index(max(seconds))]
        rows = BLOCK if self.study.cases[pair[0]].vectorized else 1
        return plan.islands * -(-plan.stage.width(self._sizes[pair]) // rows)

    def seconds(self, pair: Pair) -> float:
        if pair in self._measured:
            return max(self._measured[pair] / self._runs[pair], _RUN_OVERHEAD)
        measured, guessed = (1, 1) if self.study.cases[pair[0]].is_objective else self._by_method[pair[1]]
        return max(self._guess[pair] * measured / guessed, _RUN_OVERHEAD)

    def divisibility(self, run: Run) -> Divisibility:
        plan, size = self.methods[run.key[:2]].plans[run.stage], self._sizes[run.key[:2]]
        epoch = plan.seconds(size)
        if plan.migrate_every:
            epoch *= min(1, plan.migrate_every / max(1, plan.stage.steps))
        return Divisibility(
            tuple(run.waiting(plan)), epoch, plan.stage.batch_seconds(size), plan.stage.width(size)
        )
