"""How good predictions are, as `sklearn.metrics` defines it.

Its functions spend longer on checking their arguments than a quick run spends on training, so the formulas
stand here, and the tests hold them against it. NaN stands for a score that is not defined.
"""

import math
from typing import NamedTuple

import numpy as np

_SMALLEST = np.finfo(np.float64).eps


class Metric(NamedTuple):
    title: str
    task: str | None  # None for any
    higher_is_better: bool


METRICS = {
    "test_error": Metric("Test error", None, False),
    "balanced_accuracy": Metric("Balanced accuracy", "classification", True),
    "f1": Metric("Macro F1", "classification", True),
    "auc": Metric("AUC", "classification", True),
    "log_loss": Metric("Log loss", "classification", False),
    "rmse": Metric("RMSE", "regression", False),
    "mae": Metric("MAE", "regression", False),
    "r2": Metric("R\N{SUPERSCRIPT TWO}", "regression", True),
}


def error(task: str, targets: np.ndarray, predictions: np.ndarray) -> float:
    """Percent misclassified, or the mean squared error."""
    if not len(targets):
        return math.nan
    if task == "classification":
        return 100 * (int(np.count_nonzero(predictions != targets)) / len(targets))
    return float(np.mean((predictions - targets) ** 2))


def confusion(targets: np.ndarray, predictions: np.ndarray, classes: int) -> np.ndarray:
    """Rows are the true classes."""
    return np.bincount(targets * classes + predictions, minlength=classes**2).reshape(classes, classes)


def count_scores(matrix: np.ndarray) -> dict[str, float]:
    """Recall is averaged over the classes that occur, and F1 over those that occur or are predicted."""
    right, true, said = matrix.diagonal().tolist(), matrix.sum(1).tolist(), matrix.sum(0).tolist()
    recalls = [hits / rows for hits, rows in zip(right, true, strict=True) if rows]
    f1s = [2 * hits / sum(rows) for hits, *rows in zip(right, true, said, strict=True) if any(rows)]
    return {"balanced_accuracy": sum(recalls) / len(recalls), "f1": sum(f1s) / len(f1s)}


def auc(targets: np.ndarray, confidences: np.ndarray) -> float:
    """Each class against the rest, averaged. It is not defined if any class has no row."""
    if np.isnan(confidences).any():
        return math.nan
    areas, classes = [], confidences.shape[1]
    for index in [1] if classes == 2 else range(classes):
        own = targets == index
        positive, negative = confidences[own, index], np.sort(confidences[~own, index])
        if not len(positive) or not len(negative):
            return math.nan
        # Each pair in the right order counts twice, and each tie once.
        pairs = negative.searchsorted(positive, "left").sum() + negative.searchsorted(positive, "right").sum()
        areas.append(int(pairs) / (2 * len(positive) * len(negative)))
    return sum(areas) / len(areas)


def log_loss(targets: np.ndarray, probabilities: np.ndarray) -> float:
    given = probabilities[np.arange(len(targets)), targets]
    return -float(np.log(np.minimum(np.maximum(given, _SMALLEST), 1 - _SMALLEST)).sum()) / len(targets)


def value_scores(targets: np.ndarray, predictions: np.ndarray) -> dict[str, float]:
    count, residuals = len(targets), predictions - targets
    missed = float(np.square(residuals).sum())
    spread = float(np.square(targets - targets.sum() / count).sum())
    r2 = math.nan if count < 2 else 1 - missed / spread if spread else float(not missed)
    return {"rmse": math.sqrt(missed / count), "mae": float(np.abs(residuals).sum()) / count, "r2": r2}
