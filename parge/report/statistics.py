"""Averages, ranks and tests across data sets."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

ALPHA = 0.05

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


def geometric_mean(values: ArrayLike) -> float:
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.exp(np.mean(np.log(values))))


def ranks(errors: pd.DataFrame, ties: str = "average") -> pd.DataFrame:
    """The rank of each column in its row, 1 for the lowest error."""
    return errors.map(lambda error: float(f"{error:.{_TIE_DIGITS}e}")).rank(axis=1, method=ties)


def differences(first: ArrayLike, second: ArrayLike, *, log_ratio: bool) -> np.ndarray:
    """first - second, or the log of their ratio. Two zeros tie, and so do two infinities."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        gaps = np.log(first) - np.log(second) if log_ratio else np.subtract(first, second, dtype=float)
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


def _wilcoxon(gaps: np.ndarray) -> tuple[float, float]:
    from scipy.stats import rankdata, wilcoxon  # slow to import, and small studies never get here

    sizes = rankdata(np.abs(gaps))
    if len(gaps) > _MOST_ENUMERATED or len(set(sizes)) == len(sizes):
        result = wilcoxon(gaps)
        return float(result.statistic), float(result.pvalue)
    # With tied ranks SciPy tries every pattern of signs too, but takes up to a second over it.
    smaller = min(sizes[gaps > 0].sum(), sizes[gaps < 0].sum())
    patterns = (np.arange(2 ** len(sizes))[:, None] >> np.arange(len(sizes))) & 1
    return float(smaller), min(1.0, 2 * float(np.mean(patterns @ sizes <= smaller)))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjusted p-values, in the order given."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)
