"""What the stages of `auto` share: an island trains one network, a stretch at a time."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from parge.methods.designs.folds import fold_count
from parge.methods.settings.fields import setting
from parge.methods.settings.groups import MOST_LAYERS, MOST_UNITS
from parge.methods.stage import Context, Stage, State
from parge.network.activations import ACTIVATIONS
from parge.network.architecture import widths_of
from parge.network.codings import room_for_coded
from parge.network.design import Design, designs_in, table_of
from parge.problems.problem import ProblemSize

if TYPE_CHECKING:  # its kernels are compiled only for a study that needs them
    from parge.problems.designs import DesignProblem

_TRIAL_ROWS = 3000  # more rows than this make no training longer, unless its design is lengthened
_FEWER_PASSES_FROM = 5000  # rows
_STRETCH = 1 << 31  # multiply-adds between chances to pause
_CODED_GROWTH = 20  # at most, of all the codings over the plain inputs
_SECONDS_A_STEP = 1e-5, 1e-7  # roughly: the least, and more for each input

Task = tuple[Design, int | None]  # with its inner fold, or None for all rows


def lengthened(design: Design, rows: int) -> Design:
    """With the training that this many rows call for. More steps can be shorter, and leave less noise."""
    factor = max(1.0, _usual_steps(rows) / _usual_steps(_TRIAL_ROWS))
    return design._replace(length=design.length * factor, rate=design.rate / math.sqrt(factor))


def _usual_steps(rows: int) -> float:
    return 200 + 0.4 * rows * min(1, _FEWER_PASSES_FROM / max(1, rows)) ** (1 / 3)


def _sides(problem: "DesignProblem", fold: int | None) -> tuple[np.ndarray, np.ndarray]:
    return problem.sides(fold, fold_count(len(problem.rows)))


@dataclass(frozen=True)
class Training(Stage):
    """A finished island has its network's `weights`, and their `residuals` on the rows held out."""

    designs: int = setting(32, 1, 10_000, shared=True)
    # A value for one of these holds for every design.
    hidden: int | list[int] | None = setting(None, 1, MOST_UNITS, kind=int, several=MOST_LAYERS, shared=True)
    activation: str | None = setting(None, choices=tuple(ACTIVATIONS), kind=str, shared=True)
    decay: float | None = setting(None, 0, 1e12, kind=float, shared=True)

    length = "designs"
    stretches = False
    bounded = False
    needs_table = True
    independent = True
    libraries = ("parge.problems.designs",)

    @property
    def most_survivors(self) -> int:
        return min(self.designs, round(3 * math.sqrt(self.designs)))

    @property
    def most_picked(self) -> int:
        return min(self.designs, round(2 * math.sqrt(self.designs)))

    def task(self, at: "Context[DesignProblem]") -> Task | None:
        """None for a spare island."""
        raise NotImplementedError

    def in_full(self, rows: int) -> bool:
        """Whether its designs are lengthened, for the guess of its time."""
        return False

    def start(self, at: "Context[DesignProblem]") -> State:
        if (task := self.task(at)) is None:
            return {}
        design, fold = self._constrained(task[0]), task[1]
        rows = len(_sides(at.problem, fold)[0])
        total = design.length * _usual_steps(min(rows, _TRIAL_ROWS)) * math.sqrt(128 / design.batch)
        total = int(min(total, at.allowance * len(at.problem.rows) / min(design.batch, rows)))
        progress = np.array([-1 if fold is None else fold, 0, total])
        state = {
            "design": table_of([design]),
            "progress": progress,
            "adam": at.problem.untrained(design, at.rng),
        }
        return self.step(state, at)

    def step(self, state: State, at: "Context[DesignProblem]") -> State:
        problem, design = at.problem, designs_in(state["design"])[0]
        fold, done, total = state["progress"].tolist()
        padding, (training, scored) = problem.padding(design), _sides(problem, None if fold < 0 else fold)
        steps = range(done, min(total, done + max(1, _STRETCH // (3 * design.batch * padding.size))))
        problem.train(design, state["adam"], training, steps, total, at.seed())
        state["progress"][1] = steps.stop
        if steps.stop == total:
            adam = state.pop("adam")
            # Half precision shortens messages, checkpoints and results. What is scored is what is kept.
            with np.errstate(over="ignore"):
                state["weights"] = adam[padding.places].astype(np.float16)
            state["residuals"] = problem.residuals(design, padding.spread(state["weights"]), scored)
        return state

    def _constrained(self, design: Design) -> Design:
        if self.hidden is not None:
            design = design._replace(hidden=widths_of(self.hidden))
        if self.decay is not None:
            design = design._replace(decay=self.decay, tempered=False)
        return design._replace(activation=self.activation or design.activation)

    def finished(self, state: State) -> bool:
        return "adam" not in state

    def midway(self, state: State) -> bool:
        return "adam" in state

    def needs(self, state: State, last: int) -> int:
        return 0  # `start` has fitted the training to the budget

    @property
    def steps(self) -> int:
        return 1

    def lasting(self, steps: int) -> Self:
        return self

    @property
    def nominal(self) -> int:
        return 400  # passes over a small table; a large one gets fewer

    def batch_seconds(self, size: ProblemSize) -> float:
        return 0.0  # other ranks cannot help with one network

    def seconds(self, size: ProblemSize) -> float:
        least, per_input = _SECONDS_A_STEP
        rows = size.rows if self.in_full(size.rows) else min(size.rows, _TRIAL_ROWS)
        return _usual_steps(rows) * (least + per_input * size.inputs)

    def bytes_per_weight(self, islands: int) -> int:
        return 16 + islands // 4

    def copied_bytes(self, size: ProblemSize) -> int:
        return min(room_for_coded(size.inputs, size.bytes), _CODED_GROWTH * size.bytes)
