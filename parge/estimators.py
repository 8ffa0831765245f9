"""The scikit-learn interface. It trains what `parge fit` trains, in the calling thread."""

import numbers
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from parge.data import limits
from parge.data.columns.target import number_classes
from parge.data.dataset import Dataset, Task
from parge.data.frames import dataset_from_frame, features_from_frame
from parge.data.readers import cells
from parge.data.readers.text_column import TextColumn
from parge.data.splits import group_numbers, unsplit
from parge.data.summary import cells_by_column
from parge.errors import InputError
from parge.methods.registry import DEFAULT_METHOD
from parge.study.fingerprint import one_blas_thread
from parge.study.fitting import fit_in_this_thread
from parge.study.seeds import MOST_SEED, check_seed

_COMMON_SETTINGS = (
    "designs",
    "hidden",
    "activation",
    "head",
    "population",
    "generations",
    "islands",
    "max_evaluations",
    "trainer",
)
_NUMBERS_IN_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal")
_MOST_NUMERALS = 10  # more in a text column suggest measurements, made text by a stray word

Features: TypeAlias = np.ndarray | pd.DataFrame


# scikit-learn reads the parameters from the signature of `__init__`, which a dataclass writes for each class.
@dataclass(eq=False, repr=False)
class _Estimator(BaseEstimator):
    """A setting left at None has the method's default. `settings` takes any other, as in a job file."""

    method: str = DEFAULT_METHOD
    _: KW_ONLY
    designs: int | None = None
    hidden: int | Sequence[int] | None = None
    activation: str | None = None
    head: str | None = None
    population: int | None = None
    generations: int | None = None
    islands: int | None = None
    max_evaluations: int | None = None
    trainer: str | None = None
    settings: Mapping[str, Any] | None = None
    random_state: int | np.random.RandomState | None = 1
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Features, np.ndarray]:
        if hasattr(self, "model_"):
            del self.model_  # a failed fit must not leave an old model under new columns
        features = _checked_frame(X) if isinstance(X, pd.DataFrame) else self._checked_array(X)
        validate_data(self, X, y, skip_check_array=True)
        targets = np.asarray(y)
        if targets.dtype.kind == "U" and isinstance(y, list):  # NumPy would spell out its numbers and NaNs
            targets = np.array(y, object)
        targets = column_or_1d(targets, warn=True)
        check_consistent_length(features, targets)
        if (missing := pd.isna(targets)).any():
            raise InputError(f"y is missing (NaN) at position {missing.argmax()}; leave such rows out")
        return features, targets

    def _checked_array(self, X: ArrayLike) -> np.ndarray:
        return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", estimator=self, input_name="X")

    def _train(self, dataset: Dataset) -> Self:
        def warn(remark: str) -> None:
            warnings.warn(remark, stacklevel=5)

        threads = effective_n_jobs(self.n_jobs)
        self.model_, self.settings_, result = fit_in_this_thread(
            dataset, self.method, self._settings(), self._seed(), threads, warn
        )
        self.train_error_, self.evaluations_ = result.scores.train_error, result.evaluations
        self.curve_ = result.arrays["curve"]
        return self

    def _settings(self) -> dict[str, Any]:
        if not isinstance(self.settings, Mapping | None):
            raise InputError(f"settings must be a dict, not {self.settings!r}")
        common = {key: value for key in _COMMON_SETTINGS if (value := getattr(self, key)) is not None}
        return {**(self.settings or {}), **common}

    def _seed(self) -> int:
        if isinstance(self.random_state, numbers.Integral):
            return check_seed(int(self.random_state))
        return int(check_random_state(self.random_state).randint(MOST_SEED))

    def _features(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        schema = self.model_.schema
        has_text = any(column.categories is not None or column.dates for column in schema.columns)
        if isinstance(X, pd.DataFrame) or has_text:
            frame = _checked_frame(pd.DataFrame(X))
            validate_data(self, frame, reset=False, skip_check_array=True)
            features, unseen = features_from_frame(frame, schema)
            if unseen.any():
                where = cells_by_column(unseen, schema)
                warnings.warn(f"categories that are new to the model count as missing: {where}", stacklevel=4)
            return features
        features = self._checked_array(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return features

    def _predictions(self, X: ArrayLike, probabilities: bool = False) -> np.ndarray:
        features = self._features(X)
        with one_blas_thread():
            return self.model_.probabilities(features) if probabilities else self.model_.predict(features)


@dataclass(eq=False, repr=False, kw_only=True)
class PargeClassifier(ClassifierMixin, _Estimator):
    """A small neural network for classification, trained by any of parge's methods."""

    class_weight: Mapping[Any, float] | str | None = None

    def _settings(self) -> dict[str, Any]:
        by_name = not isinstance(self.class_weight, Mapping | None)
        return super()._settings() | ({"class_weight": self.class_weight} if by_name else {})

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows of one of `groups` stay on one side of the folds by which a method tunes itself."""
        features, labels = self._training_rows(X, y)
        if labels.dtype.kind == "f":  # fractions suggest that a regressor was meant
            check_classification_targets(check_array(labels, ensure_2d=False, input_name="y"))
        codes, classes = pd.factorize(labels, sort=True)
        weights = _checked_weights(sample_weight, len(labels))
        if isinstance(self.class_weight, Mapping):
            by_class = compute_sample_weight(dict(self.class_weight), labels)
            weights = by_class if weights is None else by_class * weights
            weights = _checked_weights(weights, len(labels), "class_weight")
        if len(present := np.unique(codes if weights is None else codes[weights > 0])) < 2:
            only = str(classes[present[0]])
            raise InputError(f"y has only one class, {only!r}; classification needs at least two")
        self.classes_ = classes.astype(labels.dtype)
        # The network numbers its classes as it would for a file, where "10" follows "9".
        texts = TextColumn([str(label) for label in classes], np.arange(len(classes)))
        self._class_order = np.argsort(number_classes([texts])[1][0], kind="stable")
        names = tuple(texts.values[index] for index in self._class_order)
        indices = self._class_order.argsort()[codes]
        return self._train(_dataset(features, indices, weights, groups, "classification", names))

    def predict(self, X: ArrayLike) -> np.ndarray:
        predictions = self._predictions(X)
        return self.classes_[self._class_order][predictions]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A column for each of `classes_`. Only the softmax head is trained to calibrate them."""
        return self._predictions(X, probabilities=True)[:, self._class_order.argsort()]


class PargeRegressor(RegressorMixin, _Estimator):
    """A small neural network for regression, trained by any of parge's methods."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows of one of `groups` stay on one side of the folds by which a method tunes itself."""
        features, targets = self._training_rows(X, y)
        targets = check_array(targets, dtype=np.float64, ensure_2d=False, input_name="y")
        weights = _checked_weights(sample_weight, len(targets))
        return self._train(_dataset(features, targets, weights, groups, "regression"))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._predictions(X)


def _checked_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Numbers that are held as objects become numbers, since they would otherwise pass for categories."""
    if frame.empty:
        raise InputError(f"X has {frame.shape[0]} rows and {frame.shape[1]} columns, and needs one of each")
    checked = frame.copy(deep=False)
    for position, (name, column) in enumerate(frame.items()):
        if column.dtype.kind == "c":
            raise InputError(f"column {name!r} is of type {column.dtype}; turn it into real numbers or text")
        if column.dtype == object and pd.api.types.infer_dtype(column) in _NUMBERS_IN_OBJECTS:
            checked.isetitem(position, column.to_numpy(np.float64, na_value=np.nan))
    return checked


def _checked_weights(given: ArrayLike | None, rows: int, name: str = "sample_weight") -> np.ndarray | None:
    if given is None:
        return None
    each = np.full(rows, given) if np.isscalar(given) else given
    weights = check_array(each, dtype=np.float64, ensure_2d=False, input_name=name)
    if weights.shape != (rows,):
        raise InputError(
            f"{name} must have one number for each of the {rows:,} rows, not the shape {weights.shape}"
        )
    if weights.min() < 0 or not weights.any():
        raise InputError(f"{name} must have no negative weights, and cannot be zero for all rows")
    return weights / weights.max()


def _dataset(
    features: Features,
    targets: np.ndarray,
    weights: np.ndarray | None,
    groups: ArrayLike | None,
    task: Task,
    classes: tuple[str, ...] = (),
) -> Dataset:
    dataset = replace(_unweighted(features, targets, task, classes, groups is not None), weights=weights)
    if groups is not None:
        codes = pd.factorize(column_or_1d(np.asarray(groups, object)))[0]
        if len(codes) != len(targets):
            raise InputError(f"groups has {len(codes):,} values for {len(targets):,} rows")
        dataset = replace(dataset, groups=group_numbers(codes))
    # A row of no weight must not shape the scaling or the inner folds either.
    return dataset if weights is None or weights.all() else dataset.take(weights > 0)


def _unweighted(
    features: Features, targets: np.ndarray, task: Task, classes: tuple[str, ...], grouped: bool
) -> Dataset:
    if isinstance(features, pd.DataFrame):
        dataset = dataset_from_frame(features, targets, task, classes, grouped)
        for column, dtype in zip(dataset.schema.columns, features.dtypes, strict=True):
            numerals = sum(cells.number(text) is not None for text in column.categories or ())
            if numerals > _MOST_NUMERALS and not isinstance(dtype, pd.CategoricalDtype):
                warnings.warn(
                    f"column {column.name!r} is text, so its {numerals:,} numbers count as categories; "
                    "convert it with pandas.to_numeric, or give it the type 'category'",
                    stacklevel=4,
                )
        return dataset
    # An array is already a feature matrix, so one row gives the schema and nothing is copied.
    limits.require_at_most(limits.MAX_ROWS, len(features), "rows", "the data")
    schema = dataset_from_frame(pd.DataFrame(features[:1]), targets[:1], task, classes).schema
    return Dataset("", schema, features, np.asarray(targets, np.float64), *unsplit(len(features)))
