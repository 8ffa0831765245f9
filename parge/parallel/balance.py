"""Sizing the shares of a generation, so that an owner and its helpers finish together."""

import numpy as np

from parge.parallel.policy import ROUND_TRIP

_PACE = 0.25  # of the correction that one generation calls for
_LEAST, _MOST = 0.25, 4.0  # of an even share


class Balance:
    """Items differ in cost and cores in speed, but much as they did in the last generation."""

    def __init__(self) -> None:
        self._parts: dict[tuple[str, int], np.ndarray] = {}

    def parts(self, operation: str, count: int) -> list[float]:
        """The owner's is first."""
        return self._parts.setdefault((operation, count), np.ones(count)).tolist()

    def learn(self, operation: str, own: float, helpers: list[float]) -> None:
        """From the seconds that each took."""
        seconds = np.array(
            [max(own, ROUND_TRIP), *(one + ROUND_TRIP for one in helpers)]
        )  # a clock may say 0
        parts = self._parts[operation, len(seconds)]
        parts *= (seconds.mean() / seconds) ** _PACE
        parts[:] = (parts / parts.mean()).clip(_LEAST, _MOST)
