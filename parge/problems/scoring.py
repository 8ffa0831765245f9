"""A trained model's scores on one fold, and the baseline's."""

from typing import Any

import numpy as np

from parge.data.dataset import Dataset, Selection
from parge.network.models import Predictions, Predictor
from parge.problems import metrics
from parge.problems.scores import Scores

_SCATTER_POINTS = 100


class FoldScorer:
    """It holds what the runs of one fold share."""

    def __init__(self, data: Dataset, fold: int) -> None:
        self._task, self._rows = data.schema.task, data.test_rows(fold)
        training = data.train_rows(fold)
        self._training = Selection(data.features, training), data.targets[training]
        self._features, self._targets = Selection(data.features, self._rows), data.targets[self._rows]
        self._baseline = _constant(self._training[1], len(data.schema.classes), len(self._rows))
        self._baseline_error = metrics.error(self._task, self._targets, self._baseline.values)

    def baseline_scores(self) -> dict[str, float]:
        return _assessed(self._targets, self._baseline)[0]

    def scores(self, model: Predictor, keep_predictions: bool = False) -> Scores:
        features, targets = self._training
        train_error = metrics.error(self._task, targets, model.predict(features))
        if not len(self._rows):
            return Scores(train_error, hidden=model.units)
        predictions = model.predictions(self._features)
        found: dict[str, Any]
        found, arrays = _assessed(self._targets, predictions)
        if keep_predictions:
            arrays |= {"test_rows": self._rows, "predictions": predictions.values}
            arrays |= (
                {} if predictions.probabilities is None else {"probabilities": predictions.probabilities}
            )
        return Scores(
            train_error, hidden=model.units, baseline_error=self._baseline_error, arrays=arrays, **found
        )


def test_scores(model: Predictor, features: np.ndarray, targets: np.ndarray) -> dict[str, float]:
    """Every one of `metrics.METRICS` that applies."""
    return _assessed(targets, model.predictions(features))[0]


def _constant(targets: np.ndarray, classes: int, rows: int) -> Predictions:
    """Always the commonest class, with the classes' shares as probabilities; or else the mean."""
    if not classes:
        return Predictions(np.full(rows, targets.mean()))
    shares = np.bincount(targets.astype(np.intp), minlength=classes) / len(targets)
    probabilities = np.broadcast_to(shares, (rows, classes))
    return Predictions(np.full(rows, shares.argmax()), probabilities, probabilities)


def _assessed(targets: np.ndarray, predicted: Predictions) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The scores, and the arrays from which the report draws."""
    values = predicted.values
    if predicted.confidences is None:
        scores = {"test_error": metrics.error("regression", targets, values)} | metrics.value_scores(
            targets, values
        )
        some = slice(None, None, -(-len(targets) // _SCATTER_POINTS))
        return scores, {"scatter": np.array([targets[some], values[some]]).T}
    targets = targets.astype(np.intp)
    matrix = metrics.confusion(targets, values, predicted.confidences.shape[1])
    scores = {"test_error": metrics.error("classification", targets, values)} | metrics.count_scores(matrix)
    scores["auc"] = (
        np.nan if np.isnan(predicted.confidences).any() else metrics.auc(targets, predicted.confidences)
    )
    probabilities = predicted.probabilities
    scores["log_loss"] = np.nan if probabilities is None else metrics.log_loss(targets, probabilities)
    cells = matrix.nonzero()
    return scores, {"confusion": np.array([*cells, matrix[cells]]).T}
