"""A scikit-learn estimator as a reference: fitted on the rows that a network would get, and never stored."""

import importlib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from parge.data.dataset import Matrix
from parge.network.models import Predictions, Predictor

ESTIMATOR = "estimator"  # the kind of model in a reference's recipe

# For each task, the class and the parameters that differ from its defaults.
BUILT_IN: dict[str, dict[str, tuple[str, dict[str, Any]]]] = {
    "linear": {
        "classification": ("sklearn.linear_model:LogisticRegression", {"max_iter": 1000}),
        "regression": ("sklearn.linear_model:Ridge", {}),
    },
    "forest": {
        "classification": ("sklearn.ensemble:RandomForestClassifier", {}),
        "regression": ("sklearn.ensemble:RandomForestRegressor", {}),
    },
    "boosting": {
        "classification": ("sklearn.ensemble:HistGradientBoostingClassifier", {}),
        "regression": ("sklearn.ensemble:HistGradientBoostingRegressor", {}),
    },
}


def new_estimator(name: str, task: str, params: Mapping[str, Any] | None) -> Any:
    path, defaults = BUILT_IN[name][task] if name in BUILT_IN else (name, {})
    module, _, attribute = path.partition(":")
    return getattr(importlib.import_module(module), attribute)(**defaults | dict(params or {}))


@dataclass(frozen=True, eq=False)
class ReferenceModel(Predictor):
    estimator: Any

    @property
    def units(self) -> int:
        return 0

    def predictions(self, features: Matrix) -> Predictions:
        estimator, inputs = self.estimator, self.preparation.inputs(features)
        values = self._values(inputs)
        if not self.schema.classes:
            return Predictions(values)
        if hasattr(estimator, "predict_proba"):
            probabilities = self._by_class(estimator.predict_proba(inputs))
            return Predictions(values, probabilities, probabilities)
        # Margins of one class against another say nothing of one against the rest.
        pairwise = getattr(estimator, "decision_function_shape", "") == "ovo" and len(estimator.classes_) > 2
        if pairwise or not hasattr(estimator, "decision_function"):
            return Predictions(values, np.full((len(values), len(self.schema.classes)), np.nan))
        margins = estimator.decision_function(inputs)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return Predictions(values, self._by_class(margins, absent=-np.inf))

    def predict(self, features: Matrix) -> np.ndarray:
        return self._values(self.preparation.inputs(features))

    def _values(self, inputs: np.ndarray) -> np.ndarray:
        outputs, classes = np.ravel(self.estimator.predict(inputs)), self.preparation.classes
        return classes[outputs.astype(np.intp)] if len(classes) else self.preparation.in_target_units(outputs)


def fitted(
    estimator: Any, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, seed: int
) -> Any:
    from threadpoolctl import threadpool_limits

    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    # Sums on several threads depend on their number. Warnings would come once for every run.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        return estimator.fit(inputs, targets, **({} if weights is None else {"sample_weight": weights}))
