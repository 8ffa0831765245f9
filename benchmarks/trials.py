"""Fitting parge's estimators and their peers on one split of a table, on one thread."""

import importlib
import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import parge

# The module, the start of its classes' names, and what differs from their defaults.
PEERS = {
    "CatBoost": ("catboost", "CatBoost", {"thread_count": 1, "verbose": False, "allow_writing_files": False}),
    "Extra trees": ("sklearn.ensemble", "ExtraTrees", {"n_estimators": 300, "random_state": 0}),
    "Boosting": ("sklearn.ensemble", "HistGradientBoosting", {"random_state": 0}),
}


class Trial(NamedTuple):
    test_error: float
    seconds: float  # of CPU, for the fit


class Split(NamedTuple):
    name: str
    task: str
    table: pd.DataFrame  # with the target last
    tested: np.ndarray

    def of_parge(self, method: str = "auto", **settings: Any) -> Trial:
        estimator = getattr(parge, f"Parge{self._kind}")(method, settings=settings, n_jobs=1)
        return self._trial(estimator, self.table.iloc[:, :-1])

    def of_peer(self, name: str) -> Trial:
        """Text columns are one-hot coded for it."""
        module, family, options = PEERS[name]
        estimator = getattr(importlib.import_module(module), family + self._kind)(**options)
        return self._trial(estimator, pd.get_dummies(self.table.iloc[:, :-1], dtype=float).to_numpy(float))

    @property
    def _kind(self) -> str:
        return "Classifier" if self.task == "classification" else "Regressor"

    def _trial(self, estimator: Any, features: Any) -> Trial:
        targets, began = self.table.iloc[:, -1], time.process_time()
        estimator.fit(features[~self.tested], targets[~self.tested])
        seconds = time.process_time() - began
        said, wanted = np.ravel(estimator.predict(features[self.tested])), targets[self.tested].to_numpy()
        misses = 100 * (said != wanted) if self.task == "classification" else (said - wanted) ** 2
        return Trial(misses.mean(), seconds)


def errors_of(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean test error, with a row for each task and set, and a column for each method."""
    return runs.pivot_table("test_error", ["task", "dataset"], "method", sort=False)


def summary(runs: pd.DataFrame, reference: pd.Series) -> pd.DataFrame:
    """For each method, over the sets. `reference` has an error for each set."""
    errors = errors_of(runs)
    ratios = errors.loc["regression"].div(reference, axis=0)
    return pd.DataFrame(
        {
            "Classification, mean %": errors.loc["classification"].mean().map("{:.2f}".format),
            "Regression, geometric mean of the ratios of MSE": np.exp(np.log(ratios).mean()),
            "Their median": ratios.median(),
            "CPU seconds a fit": runs.groupby("method").seconds.mean(),
        }
    ).loc[errors.columns]
