"""Kingma and Ba's Adam, on the full batch."""

from dataclasses import dataclass

import numpy as np

from parge.methods.gradient.descent import Descent
from parge.methods.settings.fields import MOST_STEPS, setting
from parge.methods.stage import Context, State
from parge.network.kernels.compiled import kernel

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


@dataclass(frozen=True)
class Adam(Descent):
    iterations: int = setting(200, 0, MOST_STEPS)
    learning_rate: float = setting(0.1, 0, 1000)

    def move(self, state: State, at: Context) -> None:
        step = at.generation + 1
        update(state["position"], state["gradient"], state["memory"], at.box, self.learning_rate, step)


@kernel("(f8[::1], f8[::1], f8[:, ::1], f4[:, ::1], f8, i8)")
def update(
    position: np.ndarray, gradient: np.ndarray, moments: np.ndarray, box: np.ndarray, rate: float, t: int
) -> None:
    first_bias, second_bias = 1 - BETA_1**t, 1 - BETA_2**t
    for i in range(len(position)):
        moments[0, i] = BETA_1 * moments[0, i] + (1 - BETA_1) * gradient[i]
        moments[1, i] = BETA_2 * moments[1, i] + (1 - BETA_2) * gradient[i] ** 2
        step = rate * (moments[0, i] / first_bias) / (np.sqrt(moments[1, i] / second_bias) + EPSILON)
        position[i] = min(max(position[i] - step, box[0, i]), box[1, i])
