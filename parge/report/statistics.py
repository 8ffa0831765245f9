"""Averages, ranks, and tests of two methods. All take losses, of which less is better."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

ALPHA = 0.05

Gap = Literal["difference", "log ratio", "relative"]

# Means that differ only by the rounding of their sums are ties.
_TIE_DIGITS = 10
_MOST_ENUMERATED = 13  # as in SciPy


@dataclass(frozen=True)
class SignedRanks:
    """A Wilcoxon test of the differences first - second, in which lower is better."""

    wins: int
    ties: int
    losses: int
    statistic: float = math.nan
    p: float = math.nan
    lead: float = 0  # negative if the ranks favour the first, which the wins alone need not


@dataclass(frozen=True)
class CorrectedT:
    """A corrected resampled t-test of the differences first - second."""

    mean: float
    margin: float = math.nan  # half the width of the mean's confidence interval
    statistic: float = math.nan
    p: float = math.nan

    @property
    def lead(self) -> float:
        return self.mean


@dataclass(frozen=True)
class RankSums:
    """A Mann-Whitney test of two sets of independent runs."""

    wins: float  # the share of all pairs of runs in which the first is lower; a tie counts half
    p: float

    @property
    def lead(self) -> float:
        return 0.5 - self.wins


def geometric_mean(values: ArrayLike) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.exp(np.mean(np.log(values))))


def ranks(losses: pd.DataFrame, ties: str = "average") -> pd.DataFrame:
    """The rank of each column in its row, 1 for the lowest loss."""
    return losses.map(lambda loss: float(f"{loss:.{_TIE_DIGITS}e}")).rank(axis=1, method=ties)


def beats(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Where the first loss is lower by more than rounding."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return (first < second) & ~np.isclose(first, second, rtol=10.0**-_TIE_DIGITS, atol=0)


def differences(first: ArrayLike, second: ArrayLike, gap: Gap) -> np.ndarray:
    """A relative one is divided by the sum of the two sizes. Two zeros tie, and so do two infinities."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if gap == "log ratio":
            first, second = np.log(first), np.log(second)
        gaps = np.subtract(first, second, dtype=float)
        if gap == "relative":
            gaps = np.where(np.isinf(gaps), np.sign(gaps), gaps / (np.abs(first) + np.abs(second)))
        return np.nan_to_num(np.round(gaps, _TIE_DIGITS))


def sets_needed(comparisons: int = 1) -> int:
    """The fewest data sets on which winning every one is significant after Holm's correction."""
    return math.ceil(math.log2(2 * comparisons / ALPHA))


def signed_rank_test(gaps: np.ndarray) -> SignedRanks:
    """Two-sided, with zero differences dropped. No test is made where no outcome could be significant."""
    wins, ties, losses = (int(np.sum(np.sign(gaps) == sign)) for sign in (-1, 0, 1))
    if len(gaps) < sets_needed():
        return SignedRanks(wins, ties, losses)
    if wins + losses < 2:
        return SignedRanks(wins, ties, losses, statistic=0.0, p=1.0)
    return SignedRanks(wins, ties, losses, *_wilcoxon(gaps[gaps != 0]))


def _wilcoxon(gaps: np.ndarray) -> tuple[float, float, float]:
    from scipy.stats import rankdata, wilcoxon  # slow to import, and small studies never get here

    sizes = rankdata(np.abs(gaps))
    lead = float(np.sign(gaps) @ sizes)
    if len(gaps) > _MOST_ENUMERATED or len(set(sizes)) == len(sizes):
        result = wilcoxon(gaps)
        return float(result.statistic), float(result.pvalue), lead
    # With tied ranks SciPy tries every pattern of signs too, but takes up to a second over it.
    smaller = min(sizes[gaps > 0].sum(), sizes[gaps < 0].sum())
    patterns = (np.arange(2 ** len(sizes))[:, None] >> np.arange(len(sizes))) & 1
    return float(smaller), min(1.0, 2 * float(np.mean(patterns @ sizes <= smaller))), lead


def corrected_t_test(first: np.ndarray, second: np.ndarray, test_to_train: float) -> CorrectedT:
    """Nadeau and Bengio's two-sided test, from a loss for each fold and the ratio of test to training rows.

    Folds share training rows, so the variance of the mean is s^2 (1/n + test_to_train), not s^2 / n.
    """
    from scipy.stats import t

    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(beats(first, second) | beats(second, first), first - second, 0)
        folds, mean = len(gaps), float(gaps.mean())
        deviation = float(gaps.std(ddof=1)) if folds > 1 else math.nan
    if not (np.isfinite([first, second]).all() and math.isfinite(deviation)):
        return CorrectedT(mean)
    if not gaps.any():
        return CorrectedT(mean, statistic=0.0, p=1.0)
    if deviation <= abs(mean) * 10.0**-_TIE_DIGITS:  # an infinite t would claim certainty
        return CorrectedT(mean)
    error = deviation * math.sqrt(1 / folds + test_to_train)
    margin = float(t.isf(ALPHA / 2, folds - 1)) * error
    return CorrectedT(mean, margin, mean / error, 2 * float(t.sf(abs(mean / error), folds - 1)))


def rank_sum_test(first: np.ndarray, second: np.ndarray) -> RankSums:
    """Two-sided. No test is made where no outcome could be significant."""
    from scipy.stats import mannwhitneyu

    result = mannwhitneyu(second, first)
    possible = 2 / math.comb(len(first) + len(second), len(first)) <= ALPHA
    p = float(np.nan_to_num(result.pvalue, nan=1.0)) if possible else math.nan
    return RankSums(float(result.statistic) / (len(first) * len(second)), p)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjusted p-values, in the order given. A test not made (NaN) still counts."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)
