"""Local search inside the box with L-BFGS-B: step 4 of the bounds paper."""

import contextlib
from dataclasses import dataclass

import numpy as np

from parge.methods.gradient.descent import LocalSearch
from parge.methods.settings.fields import MOST_STEPS, setting
from parge.methods.stage import Context, State
from parge.problems.case import CaseFacts, Setup
from parge.problems.counter import BudgetSpent
from parge.problems.problem import ProblemSize

_LOSS_TOLERANCE, _SLOPE_TOLERANCE = 1e7 * np.finfo(float).eps, 1e-5  # SciPy's defaults


@dataclass(frozen=True)
class Polish(LocalSearch):
    iterations: int = setting(200, 0, MOST_STEPS)

    stretches = False
    indivisible = True
    libraries = ("scipy.optimize",)
    left_out_under_noise = True

    def start(self, at: Context) -> State:
        from scipy.optimize import Bounds, minimize

        best, lowest = at.first_weights(), np.inf

        # A user's variables may be in any units. Powers of two even them out, and add no rounding.
        own = at.problem.bounds
        units = 1.0 if own is None else np.ldexp(1.0, np.frexp(own[1] - own[0])[1])

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best, lowest
            weights = point * units
            loss, gradient = at.problem.loss_and_gradient(weights)
            if loss < lowest:
                best, lowest = weights.clip(*at.box), loss
            # In a box, the first step is as long as the gradient, so that must not grow with the rows.
            return loss * at.problem.per_row, gradient * (at.problem.per_row * units)

        if not self.iterations:
            objective(best / units)
        else:
            # SciPy's tolerances are absolute for losses under 1, which small unscaled targets give.
            small = min(1.0, at.problem.typical_loss)
            tolerances = {"ftol": _LOSS_TOLERANCE * small, "gtol": _SLOPE_TOLERANCE * small}
            options = {"maxiter": self.iterations, "maxfun": MOST_STEPS, **tolerances}
            bounds = Bounds(*at.box.astype(np.float64) / units)
            with contextlib.suppress(BudgetSpent), np.errstate(all="ignore"):
                minimize(objective, best / units, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return {"weights": best}

    def seconds(self, size: ProblemSize) -> float:
        return super().seconds(size) + self.iterations * (4e-5 + size.variables * 2e-7)


@dataclass(frozen=True)
class Lbfgs(Polish):
    """The same search as a trainer in its own right, which may use a whole budget."""

    stretches = True
    left_out_under_noise = False

    def objection(self, case: CaseFacts, setup: Setup) -> str | None:
        return "its finite differences would measure nothing but the noise" if case.noisy else None
