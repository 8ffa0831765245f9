"""Choosing the weight decay by cross-validation inside the training rows."""

from dataclasses import dataclass

import numpy as np

from parge.methods.gradient.quasi_newton import minimise
from parge.methods.gradient.relevance import RELEVANCE, reweighted
from parge.methods.settings.fields import MOST_STEPS, setting
from parge.methods.stage import Context, Stage, State
from parge.problems.problem import GRADIENT_WORK, ProblemSize
from parge.problems.supervised import SupervisedProblem

DECAYS = 10.0 ** np.arange(0.5, -4.1, -0.5)
# What the best decay for one briefly trained network is multiplied by, to suit an average of converged ones.
_FOR_CLASSES, _FOR_VALUES = 1.4, 0.7
_PATIENCE = 3  # weaker decays that may fail to do better before a fold gives up


@dataclass(frozen=True)
class TuneDecay(Stage):
    """An island is an inner fold. It tries ever weaker decays, each from the weights of the last."""

    folds: int = setting(4, 2, 100, qualified=True)
    iterations: int = setting(60, 0, MOST_STEPS, qualified=True)  # for each decay
    relevance: float = setting(RELEVANCE, 0, 2)

    chooses = "decay"
    needs_table = True
    length = "iterations"
    stretches = False
    indivisible = True
    work = GRADIENT_WORK

    def start(self, at: Context[SupervisedProblem]) -> State:
        folds = min(self.folds, len(at.problem.rows))
        if folds < 2:  # nothing can be held out, and one row is fitted under any decay
            return {"losses": np.zeros(len(DECAYS))}
        fitting = at.problem.inner_fold(at.island % folds, folds, held_out=False)
        checking = at.problem.inner_fold(at.island % folds, folds, held_out=True)
        weights, losses = np.zeros(at.problem.variables), np.full(len(DECAYS), np.inf)
        each = int(min(self.iterations + 1, max(1, at.allowance / len(DECAYS) - 1)))
        for index, decay in enumerate(DECAYS):
            if at.allowance < each + 1 or index > losses.argmin() + _PATIENCE:
                losses[index:] = losses[index - 1]
                break
            objective = reweighted(fitting.with_decay(decay), weights, self.relevance)
            # Strong decay makes units alike, and only a nudge can part them again.
            weights = minimise(objective, weights + 0.5 * at.problem.small_point(at.rng), each)[0]
            losses[index] = checking.squared_error(weights)
        return {"losses": losses}

    def finish(self, states: list[State], at: Context[SupervisedProblem]) -> State:
        best = DECAYS[np.sum([state["losses"] for state in states], axis=0).argmin()]
        return {"decay": np.array(best * (_FOR_CLASSES if at.problem.network.head.classes else _FOR_VALUES))}

    def island_count(self, islands: int) -> int:
        return self.folds

    @property
    def batch(self) -> int:
        return 2  # one loss to fit and one to check

    @property
    def nominal(self) -> int:
        return len(DECAYS) * (self.iterations + 2)

    def batch_seconds(self, size: ProblemSize) -> float:
        return self.work * size.loss_seconds

    def copied_bytes(self, size: ProblemSize) -> int:
        return size.bytes * (self.folds - 1) // self.folds
