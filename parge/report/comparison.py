"""The tests that a task's results allow. Tables, figures and findings all read them here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from parge.report.friedman import Friedman, friedman_test
from parge.report.results import TaskResults
from parge.report.statistics import (
    ALPHA,
    CorrectedT,
    RankSums,
    SignedRanks,
    corrected_t_test,
    differences,
    holm,
    rank_sum_test,
    sets_needed,
    signed_rank_test,
)
from parge.text import counted

Test = SignedRanks | CorrectedT | RankSums


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    test: Test
    holm_p: float

    @property
    def better(self) -> str | None:
        """The method that is significantly better, if either is."""
        if not self.holm_p <= ALPHA:
            return None
        return self.first if self.test.lead < 0 else self.second


@dataclass(frozen=True, eq=False)
class Comparison:
    """Of results that are `comparable`."""

    results: TaskResults

    @property
    def sets(self) -> int:
        return len(self.results.paired_means)

    @cached_property
    def friedman(self) -> Friedman | None:
        return friedman_test(self.results.paired_losses)

    @cached_property
    def signed_ranks(self) -> list[Pair]:
        return self._across_sets(list(combinations(self.results.compared, 2)))

    @cached_property
    def all_pairs(self) -> list[Pair]:
        """By the test that suits the number of data sets."""
        if self.sets > 1:
            return self.signed_ranks
        return self._within_set(list(combinations(self.results.compared, 2)))

    @cached_property
    def against_control(self) -> list[Pair]:
        """Empty if there is no control, or it has no score."""
        control = self.results.options.control
        if control is None or control not in self.results.compared:
            return []
        pairs = [(control, other) for other in self.results.mean_ranks.index if other != control]
        return self._across_sets(pairs) if self.sets > 1 else self._within_set(pairs)

    @cached_property
    def fold_losses(self) -> pd.DataFrame:
        """Folds x methods on a single data set. Seeds repeat a fold's rows, so they are averaged."""
        means = self.results.paired_runs.groupby(["fold", "method"])["score"].mean().unstack()
        return self.results.measure.sign * means

    @cached_property
    def test_to_train(self) -> float:
        data, folds = self.results.study.dataset(self.results.paired_means.index[0]), self.fold_losses.index
        return sum(len(data.test_rows(f)) for f in folds) / sum(len(data.train_rows(f)) for f in folds)

    def too_few_sets(self, pairs: int) -> str:
        needed = sets_needed(pairs)
        if self.sets >= needed:
            return ""
        purpose = " for a test" * (self.sets < sets_needed())
        return (
            f"Too few {self.results.noun}s{purpose}: with {self.sets}, "
            f"no result of Wilcoxon's test can be significant at {ALPHA}. "
            f"For {counted(pairs, 'pair')} of methods that takes at least {needed}."
        )

    def _across_sets(self, pairs: Sequence[tuple[str, str]]) -> list[Pair]:
        losses = _by_method(self.results.paired_losses)
        gaps = (differences(losses[a], losses[b], self.results.measure.gap) for a, b in pairs)
        return _corrected(pairs, list(map(signed_rank_test, gaps)))

    def _within_set(self, pairs: Sequence[tuple[str, str]]) -> list[Pair]:
        if self.results.of_objectives:  # its runs share no rows, so they are independent
            scores = self.results.paired_runs.groupby("method")["score"]
            values = {method: runs.to_numpy() for method, runs in scores}
            return _corrected(pairs, [rank_sum_test(values[a], values[b]) for a, b in pairs])
        losses = _by_method(self.fold_losses)
        tests = [corrected_t_test(losses[a], losses[b], self.test_to_train) for a, b in pairs]
        return _corrected(pairs, tests)


def _by_method(losses: pd.DataFrame) -> dict[str, np.ndarray]:
    return dict(zip(losses.columns, losses.to_numpy().T, strict=True))


def _corrected(pairs: Sequence[tuple[str, str]], tests: Sequence[Test]) -> list[Pair]:
    adjusted = holm([test.p for test in tests])
    return [Pair(*pair, test, float(p)) for pair, test, p in zip(pairs, tests, adjusted, strict=True)]
