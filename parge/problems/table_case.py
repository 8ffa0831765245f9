"""A data set as a case: each fold's training rows make a problem, and its test rows score the result."""

import hashlib
import json
import math
from typing import TYPE_CHECKING

import numpy as np

from parge.data.dataset import Dataset, Matrix, Selection
from parge.data.preparation import Preparation, numbers_with_gaps
from parge.network.architecture import Network
from parge.network.codings import MOST_RAMPS, PIECES
from parge.network.models import MODELS, EnsembleModel, Predictor
from parge.problems.case import Case, CaseFacts, Found, Setup
from parge.problems.problem import ProblemSize
from parge.problems.reference import ESTIMATOR, ReferenceModel, fitted, new_estimator
from parge.problems.scores import Scores
from parge.problems.scoring import FoldScorer

_MOST_CELLS_KEPT = 100_000  # a copy of more would cost memory, and save no time worth having
_USUAL_LAYERS, _USUAL_MEMBERS = (32, 32), 4  # of an ensemble; the second is times the root of `designs`

if TYPE_CHECKING:
    from parge.problems.supervised import SupervisedProblem
    from parge.problems.training_rows import TrainingRows

_PREPARING = ("scale", "clip", "clip_margin", "clip_outliers", "mark_missing")  # for `Preparation.fitted`


class TableCase(Case):
    settings = (*_PREPARING, "class_weight", "hidden", "activation", "head", "decay")

    def __init__(self, dataset: Dataset, shared_as: str = "") -> None:
        """Ranks that have it under one name share its prepared rows, if they share a host."""
        self.dataset, self.shared_as = dataset, shared_as
        self._prepared: tuple[object, Preparation] | None = None
        self._scoring: tuple[int, FoldScorer] | None = None

    def facts(self, *, digest: bool = True) -> CaseFacts:
        data = self.dataset
        schema, fold = data.schema, int(data.folds.min())
        training = len(data.train_rows(fold))
        coded = sum(1 if column.categories is None else len(column.categories) for column in schema.columns)
        return CaseFacts(
            data.name,
            schema.task,
            rows=training + len(data.test_rows(fold)),
            features=len(schema.columns),
            classes=len(schema.classes),
            inputs=coded + len(numbers_with_gaps(schema, data.features)),
            training_rows=training,
            digest=self._digest() if digest else "",
        )

    def _digest(self) -> str:
        data, schema = self.dataset, self.dataset.schema
        categories = [column.categories for column in schema.columns]
        digest = hashlib.sha256(json.dumps([schema.task, schema.classes, categories]).encode())
        for values in data.arrays.values():
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    @staticmethod
    def size(facts: CaseFacts, setup: Setup) -> ProblemSize:
        network, rows = _network(facts.inputs, facts.classes, setup), facts.training_rows
        held = 8 * rows * (facts.inputs + 1 + network.outputs)
        if setup.model == EnsembleModel.kind:
            coded = facts.inputs + min(MOST_RAMPS, PIECES * facts.features)
            member = Network(coded, setup.settings["hidden"] or _USUAL_LAYERS, facts.classes, "softmax")
            weights = member.size * round(_USUAL_MEMBERS * math.sqrt(setup.settings["designs"]))
            return ProblemSize(weights, member.seconds(rows), facts.inputs, rows, held)
        return ProblemSize(network.size, network.seconds(rows), facts.inputs, rows, held)

    def problem(self, fold: int, setup: Setup) -> "SupervisedProblem":
        # Imported here, so that a rank with no work, or an export, does not load Numba.
        from parge.problems.supervised import SupervisedProblem

        rows = self._training_rows(fold, setup)
        if setup.model == EnsembleModel.kind:
            from parge.problems.designs import DesignProblem

            return DesignProblem(rows)
        return SupervisedProblem(rows, setup.settings.get("decay") or 0.0)

    def _training_rows(self, fold: int, setup: Setup) -> "TrainingRows":
        from parge.problems.training_rows import TrainingRows

        data, settings, chosen = self.dataset, setup.settings, self.dataset.train_rows(fold)
        preparation, targets = self._preparation(fold, setup), data.targets[chosen]
        network = _network(len(preparation.column), len(preparation.classes), setup)
        weights, groups, order = (
            None if values is None else values[chosen] for values in (data.weights, data.groups, data.order)
        )
        if settings["class_weight"] == "balanced" and data.schema.classes:
            weights = _balanced(targets.astype(np.intp), weights)
        inputs: Matrix = Selection(data.features, chosen, preparation.inputs)
        if len(chosen) * network.inputs <= _MOST_CELLS_KEPT:
            inputs = inputs[:]
        choices = *(settings[name] for name in (*_PREPARING, "class_weight")), network.head.name
        name = (self.shared_as, fold, *choices) if self.shared_as else ()
        return TrainingRows(inputs, preparation.targets(targets), network, weights, groups, order, name)

    def _preparation(self, fold: int, setup: Setup) -> Preparation:
        data, options = self.dataset, {name: setup.settings[name] for name in _PREPARING}
        if self._prepared is None or self._prepared[0] != (fold, options):
            made = Preparation.fitted(
                data.schema, data.features, data.targets, data.train_rows(fold), **options
            )
            self._prepared = (fold, options), made
        return self._prepared[1]

    def model(self, fold: int, setup: Setup, found: Found) -> Predictor:
        schema, preparation = self.dataset.schema, self._preparation(fold, setup)
        if setup.model != ESTIMATOR:
            return MODELS[setup.model].trained(schema, preparation, setup.settings, found)
        rows, settings = self._training_rows(fold, setup), setup.settings
        estimator = new_estimator(settings["train_estimator"], schema.task, settings["train_params"])
        targets = rows.targets.astype(np.intp) if schema.classes else rows.targets
        seed = int(found["random_state"].item())
        weights = rows.row_weights if (rows.row_weights != 1).any() else None  # some estimators take none
        return ReferenceModel(schema, preparation, fitted(estimator, rows.inputs, targets, weights, seed))

    def score(self, fold: int, setup: Setup, found: Found) -> Scores:
        model = self.model(fold, setup, found)
        scores = self._scorer(fold).scores(model, setup.settings.get("keep_predictions", False))
        if "errors" in found:
            # A problem knows only the prepared target.
            spread = (
                1.0 if model.schema.classes else float(np.nan_to_num(model.preparation.target[1], posinf=0))
            )
            scores.arrays["error_curve"] = found["errors"] * (1, spread**2)
        return scores

    def _scorer(self, fold: int) -> FoldScorer:
        if self.dataset.features.size > _MOST_CELLS_KEPT:
            return FoldScorer(self.dataset, fold)
        if self._scoring is None or self._scoring[0] != fold:
            self._scoring = fold, FoldScorer(self.dataset, fold)
        return self._scoring[1]

    def thinned(self, factor: int) -> "TableCase":
        kept = np.random.default_rng(0).random(len(self.dataset.targets)) * factor < 1
        return TableCase(self.dataset.take(kept))


def _balanced(classes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Weights under which each class counts as much as any other."""
    return (1.0 if weights is None else weights) / np.bincount(classes, weights)[classes]


def _network(inputs: int, classes: int, setup: Setup) -> Network:
    """A method that builds networks of its own gets one for its head, and for guesses of time and memory."""
    settings = setup.settings
    if setup.model == EnsembleModel.kind:
        return Network(inputs, 10, classes, "softmax")
    shape = settings.get("hidden", 10), classes, settings.get("head", "scalar")
    return Network(inputs, *shape, settings.get("activation", "logistic"))
