"""Cross-validation folds, which depend on the targets and the fold count alone."""

import warnings

import numpy as np

from parge.data.dataset import ALL_ROWS, Dataset, Role, Task
from parge.errors import InputError


def unsplit(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The `folds` and `roles` of a data set that is not split."""
    return np.full(rows, ALL_ROWS, dtype=np.int32), np.full(rows, Role.HELD_OUT, dtype=np.int8)


def assign_folds(name: str, targets: np.ndarray, task: Task, count: int) -> np.ndarray:
    """The fold that tests each row."""
    if count < 2:
        raise InputError(f"{name}: cross-validation needs at least 2 folds, not {count}")
    if count > len(targets):
        raise InputError(f"{name} has {len(targets):,} rows, too few for {count:,} folds")
    from sklearn.model_selection import KFold, StratifiedKFold

    # scikit-learn stratifies only if some class can reach every fold.
    stratify = task == "classification" and np.bincount(targets.astype(np.intp)).max() >= count
    splitter = (StratifiedKFold if stratify else KFold)(count, shuffle=True, random_state=0)
    folds = np.empty(len(targets), dtype=np.int32)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about rare classes
        for fold, (_, test) in enumerate(splitter.split(targets, targets), 1):
            folds[test] = fold
    return folds


def require_two_classes(dataset: Dataset) -> None:
    schema = dataset.schema
    if schema.task != "classification":
        return
    for fold in sorted({ALL_ROWS, *np.unique(dataset.folds).tolist()}):
        targets = dataset.targets[dataset.train_rows(fold)]
        if targets.min() == targets.max():
            rows = "" if fold == ALL_ROWS else f" in the training rows of fold {fold}"
            raise InputError(
                f"{dataset.name}: the target {schema.target!r} has only one class{rows}, "
                f"{schema.classes[int(targets[0])]!r}; classification needs at least two"
            )
