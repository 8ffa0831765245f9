"""Axes with a few plain tick labels. Typesetting powers of ten would take longer than all the rest."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

# Beyond these, matplotlib's own arithmetic on the limits overflows.
DRAWABLE = 1e-100, 1e100

_MOST_TICKS = 5


def fit_scale(axis: Axis, values: np.ndarray, *, log_from: float = math.inf) -> None:
    """A log scale if `values` are positive and span a factor of `log_from`, and a linear one if not."""
    if values.size and values.min() >= DRAWABLE[0] and values.max() / values.min() >= log_from:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        axis.set_ticks(_log_ticks(values.min(), values.max()))
        axis.set_ticks([], minor=True)
    else:
        axis.set_major_locator(MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_text(value)))


def _log_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [step * 10.0**power for power in powers for step in steps]
        ticks = [tick for tick in ticks if low / 1.1 <= tick <= high * 1.1]
        if len(ticks) <= _MOST_TICKS:
            break
    return ticks[:: math.ceil(len(ticks) / _MOST_TICKS) or 1]


def _tick_text(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
