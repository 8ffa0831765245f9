"""Permutation importance: how much worse a model scores once one input is shuffled among its test rows."""

import hashlib
import json
import math
from itertools import product

import numpy as np
import pandas as pd

from parge.data.dataset import Dataset
from parge.network.models import Predictor
from parge.problems.scoring import score_each
from parge.report.measure import Measure
from parge.report.results import TaskResults

_MOST_SHUFFLES = 5
_ENOUGH_ROWS = 20_000  # shuffled in all: chance falls with their number, however many shuffles they are in
_BATCH_CELLS = 1 << 20


def importances(results: TaskResults) -> dict[str, pd.DataFrame]:
    """For each data set, inputs x (method, "mean" or "sd" over folds), the most important input first."""
    columns: dict[str, dict[tuple[str, str], pd.Series]] = {}
    for (name, method), runs in results.cells(results.first_seeds):
        data = results.study.dataset(name)
        folds = pd.DataFrame(
            [
                _worsening(results.study.model(row), data, fold, results.measure)
                for row, fold in runs["fold"].items()
            ],
            columns=[feature.name for feature in data.schema.columns],
        )
        columns.setdefault(name, {}).update({(method, "mean"): folds.mean(), (method, "sd"): folds.std()})
    return {name: _sorted(pd.DataFrame(found)) for name, found in columns.items()}


def _sorted(frame: pd.DataFrame) -> pd.DataFrame:
    overall = frame.xs("mean", axis=1, level=1).mean(axis=1).to_numpy()
    return frame.iloc[np.argsort(-overall, kind="stable")]


def _worsening(model: Predictor, data: Dataset, fold: int, measure: Measure) -> np.ndarray:
    """For each of the table's own columns, so that a category's one-hot inputs move together."""
    rows = data.test_rows(fold)
    features, targets = data.features[rows], data.targets[rows]
    if len(rows) < 2:  # a zero would say that no input matters
        return np.full(features.shape[1], np.nan)

    # Every method and column gets the same shuffles, whatever else is reported.
    seed = hashlib.sha256(json.dumps([data.name, int(fold), "importance"]).encode()).digest()
    random = np.random.default_rng(int.from_bytes(seed))
    shuffles = min(_MOST_SHUFFLES, math.ceil(_ENOUGH_ROWS / len(rows)))
    trials = list(product(range(features.shape[1]), [random.permutation(len(rows)) for _ in range(shuffles)]))
    (intact,) = score_each(measure.metric, model, features[None], targets)
    scores, size = [], math.ceil(_BATCH_CELLS / features.size)
    for start in range(0, len(trials), size):
        batch = trials[start : start + size]
        copies = np.tile(features, (len(batch), 1, 1))
        for copy, (column, order) in zip(copies, batch, strict=True):
            copy[:, column] = features[order, column]
        scores += score_each(measure.metric, model, copies, targets)
    worsening = measure.sign * np.reshape([score - intact for score in scores], (-1, shuffles)).mean(axis=1)
    return np.where(np.isfinite(worsening), worsening + 0.0, np.nan)  # adding zero turns -0 into 0


def description(results: TaskResults) -> str:
    return (
        f"The worsening of {results.measure.name}{results.measure.units} when one input is shuffled "
        f"among a fold's test rows, over up to {_MOST_SHUFFLES} shuffles and one seed of each fold."
    )
