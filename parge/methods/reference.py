"""The one stage of a reference method. It draws the seed, and the case fits the estimator as it scores."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from parge.errors import unknown
from parge.methods.settings.fields import setting
from parge.methods.stage import Context, Stage, State
from parge.problems.case import CaseFacts, Setup
from parge.problems.problem import ProblemSize
from parge.problems.reference import BUILT_IN, new_estimator


@dataclass(frozen=True)
class Reference(Stage):
    estimator: str = setting("", qualified=True)  # a built-in name, or an import path
    params: dict[str, Any] | None = setting(None, kind=dict)

    stretches = False
    bounded = False
    indivisible = True
    libraries = ("sklearn.ensemble", "sklearn.linear_model")

    def start(self, at: Context) -> State:
        return {"random_state": np.array(at.rng.integers(2**31))}

    def finish(self, states: list[State], at: Context) -> State:
        return states[0]

    def objection(self, case: CaseFacts, setup: Setup) -> str | None:
        from sklearn.utils import get_tags

        if case.task not in BUILT_IN["linear"]:
            return "it needs a table"
        try:
            estimator = new_estimator(self.estimator, case.task, self.params)
            if hasattr(estimator, "_parameter_constraints"):  # or a bad value would fail every run in turn
                estimator._validate_params()
        except (TypeError, ValueError) as error:
            names = new_estimator(self.estimator, case.task, None).get_params() if self.params else {}
            strange = [name for name in self.params or () if name not in names]
            return str(unknown("parameter", strange[0], names) if strange else error)
        wanted = "classifier" if case.classes else "regressor"
        if get_tags(estimator).estimator_type != wanted:
            return f"it is not a {wanted}"
        if case.classes and setup.settings["class_weight"] != "none" and not _takes_weights(estimator):
            return 'its fit takes no sample_weight; give this method class_weight = "none"'
        return None

    @property
    def steps(self) -> int:
        return 0

    def batch_seconds(self, size: ProblemSize) -> float:
        return 0.0  # other ranks cannot help

    def seconds(self, size: ProblemSize) -> float:
        return 0.05 + size.rows * size.inputs * 1e-5


def _takes_weights(estimator: Any) -> bool:
    parameters = inspect.signature(estimator.fit).parameters.values()
    return any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in parameters)
