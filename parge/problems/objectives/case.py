"""An objective as a case."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from parge.data.dataset import Feature, Schema
from parge.data.preparation import Preparation
from parge.network.architecture import Network
from parge.network.models import LayeredModel, Predictor
from parge.problems.case import Case, CaseFacts, Found, Setup
from parge.problems.objectives import bbob, gym
from parge.problems.objectives.definition import BBOB, GYM, OBJECTIVE, Objective
from parge.problems.problem import ProblemSize
from parge.problems.scores import Scores
from parge.user_code import load

if TYPE_CHECKING:
    from parge.problems.objectives.problem import ObjectiveProblem

_FIRST_GUESS = 0.1  # seconds for an evaluation, until one has been timed: enough to be worth sharing


class ObjectiveCase(Case):
    settings = ("hidden", "activation")

    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    def facts(self, *, digest: bool = True) -> CaseFacts:
        objective = self.objective
        return CaseFacts(
            objective.name,
            OBJECTIVE,
            rows=0,
            features=len(objective.bounds[0]) if objective.bounds else 0,
            classes=0,
            inputs=objective.inputs,
            digest=_digest(objective) if digest else "",
            outputs=objective.outputs,
            function=objective.function,
            noisy=objective.noisy,
            vectorized=objective.vectorized,
            timeout=objective.timeout,
            folds=None if objective.function.startswith(BBOB) else 1,
        )

    @staticmethod
    def size(facts: CaseFacts, setup: Setup) -> ProblemSize:
        network = _network(facts, setup)
        return ProblemSize(network.size if network else facts.features, _FIRST_GUESS, by_differences=True)

    def problem(self, fold: int, setup: Setup) -> "ObjectiveProblem":
        from parge.problems.objectives.problem import ObjectiveProblem

        facts = self.facts(digest=False)
        return ObjectiveProblem(
            self.objective, self._function(fold), _network(facts, setup), self.size(facts, setup)
        )

    def _function(self, fold: int) -> Callable[..., Any]:
        name = self.objective.function
        if name.startswith(BBOB):
            return bbob.function(self.objective, instance=fold)
        return gym.function(self.objective) if name.startswith(GYM) else load(name)

    def score(self, fold: int, setup: Setup, found: Found) -> Scores:
        best, network = float(found["best_value"]), _network(self.facts(digest=False), setup)
        point, value = found["best_point"], best
        if self.objective.noisy:
            point, value = found["weights"], float(found["fresh_value"])
        units, failed = network.hidden if network else 0, float(found["failed"])
        return Scores(best, value, units, failed_evaluations=failed, arrays={"weights": point})

    def model(self, fold: int, setup: Setup, found: Found) -> Predictor:
        """Only a function of a network has one. Its inputs are taken as they are."""
        objective, settings = self.objective, setup.settings
        classes = tuple(map(str, range(objective.outputs))) if objective.choices else ()
        columns = tuple(Feature(f"x{index + 1}") for index in range(objective.inputs))
        schema = Schema(
            columns, "output", "classification" if classes else "regression", classes, named=False
        )
        # Fitted without scaling on any rows, it changes nothing. No input is out of range.
        rows = np.zeros((objective.outputs, objective.inputs))
        fitted = Preparation.fitted(schema, rows, np.arange(len(rows)), scale=False, clip=False)
        head = "softmax" if classes else "linear"
        model = LayeredModel.trained(
            schema, dataclasses.replace(fitted, seen=fitted.limits), {**settings, "head": head}, found
        )
        return dataclasses.replace(model, targets=1 if classes else objective.outputs)


def _digest(objective: Objective) -> str:
    # A change of these two need not change any value, so each has a check of its own.
    meaning = dataclasses.replace(objective, timeout=None, state="")
    return hashlib.sha256(json.dumps(dataclasses.asdict(meaning)).encode()).hexdigest()


def _network(facts: CaseFacts, setup: Setup) -> Network | None:
    if not facts.outputs:
        return None
    hidden, activation = setup.settings["hidden"], setup.settings["activation"]
    return Network(facts.inputs, hidden, 0, "linear", activation, facts.outputs)
