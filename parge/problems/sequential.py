"""Losses for a compiled search that changes one weight at a time, and keeps what helps.

Such a search is a kernel that `Problem.search` calls with a source of losses, the most evaluations that it
may make, how many trials it may ask for at once, a 1 x n point, and its own arguments. Trials after one that
it keeps are void, and it does not count them. It leaves its best in the point, and returns its evaluations,
that point's loss, and anything else.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload

from parge.network.kernels.forward import SIZES
from parge.network.kernels.variants import summed, variant_terms

LOSS_SOURCE = f"Tuple((i8[::1], f4[:, :, ::1], {SIZES}, f8, f8))"


def trial_losses(source: Any, point: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of the point with each value in its place. When the search runs as Python, the source is a function."""
    return source(point, places, values)


@overload(trial_losses, inline="always")
def _compiled(source: Any, point: np.ndarray, places: np.ndarray, values: np.ndarray) -> Callable[..., Any]:
    def by_kernel(source: Any, point: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
        blocks, rows, sizes, decay, scale = source
        return summed(variant_terms(blocks, rows, sizes, decay, point[0], places, values), scale)

    return by_kernel
