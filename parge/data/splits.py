"""Cross-validation folds: shuffled, by group, or forward in time."""

import numpy as np

from parge.data.dataset import ALL_ROWS, Dataset, Role
from parge.errors import InputError

Random = np.random.RandomState | np.random.Generator


def unsplit(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The `folds` and `roles` of a data set that is not split."""
    return np.full(rows, ALL_ROWS, dtype=np.int32), np.full(rows, Role.HELD_OUT, dtype=np.int8)


def group_numbers(codes: np.ndarray) -> np.ndarray:
    """A row with no group, which has the code -1, is a group of its own."""
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes).astype(np.int64)


def known_times(times: np.ndarray) -> np.ndarray:
    """In a file that is in order, a row with no time takes that of the last row that has one."""
    known = np.flatnonzero(~np.isnan(times))
    return times[known[np.maximum(np.searchsorted(known, np.arange(len(times)), "right") - 1, 0)]]


def assign_folds(dataset: Dataset, count: int) -> np.ndarray:
    """The fold that tests each row."""
    name, targets, groups, order = dataset.name, dataset.targets, dataset.groups, dataset.order
    classes = dataset.schema.task == "classification"
    if count < 2:
        raise InputError(f"{name}: cross-validation needs at least 2 folds, not {count}")
    if count > len(targets):
        raise InputError(f"{name} has {len(targets):,} rows, too few for {count:,} folds")
    if groups is None and order is None:
        return _shuffled_folds(targets, classes, count)
    folds = constrained_folds(targets, classes, groups, order, count, np.random.RandomState(0))
    if (possible := int(folds.max())) < count:
        things, option = ("groups", "--keep") if order is None else ("different times", "--order-by none")
        fewer = f"--folds {possible}, or " if possible > 1 else ""
        raise InputError(
            f"{name} has too few {things} for {count} folds; give {fewer}{option} to shuffle the rows"
        )
    return folds


def constrained_folds(
    targets: np.ndarray,
    classes: bool,
    groups: np.ndarray | None,
    order: np.ndarray | None,
    count: int,
    rng: Random,
) -> np.ndarray:
    """For rows with groups, an order or both. There are fewer than `count` folds if no more can be made."""
    if order is None:
        return _group_folds(targets, np.unique(np.asarray(groups), return_inverse=True)[1], count, rng)
    folds = _forward_folds(targets, classes, order, count)
    return folds if groups is None else _part_groups(folds, groups, order)


def _shuffled_folds(targets: np.ndarray, classes: bool, count: int) -> np.ndarray:
    """The folds of scikit-learn's StratifiedKFold or KFold with seed 0, without its second of importing."""
    rng, dealt = np.random.RandomState(0), np.arange(len(targets), dtype=np.int32) % count + 1
    folds = np.empty_like(dealt)
    if not classes or (sizes := np.bincount(labels := targets.astype(np.int16))).max() < count:
        folds[rng.permutation(len(dealt))] = np.sort(dealt)
        return folds
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
    for rows in sorted(filter(len, members), key=lambda rows: rows[0]):
        folds[rows], dealt = rng.permutation(np.sort(dealt[: len(rows)])), dealt[len(rows) :]
    return folds


def _group_folds(targets: np.ndarray, groups: np.ndarray, count: int, rng: Random) -> np.ndarray:
    """Groups are dealt out in the order of their mean targets, and then of their sizes, to even out both."""
    sizes = np.bincount(groups)
    dealt = np.lexsort([rng.permutation(len(sizes)), sizes, np.bincount(groups, targets) / sizes])
    return (dealt.argsort() % count + 1).astype(np.int32)[groups]


def _forward_folds(targets: np.ndarray, classes: bool, order: np.ndarray, count: int) -> np.ndarray:
    """The times are cut into one span more than there are folds, and the first span only trains."""
    times, ticks = np.unique(order, return_inverse=True)
    start = -(-len(times) // (count + 1))
    if classes and len(others := ticks[targets != targets[ticks.argmin()]]):
        start = max(start, int(others.min()) + 1)  # nothing can be learnt before a second class appears
    left = max(len(times) - start, 1)
    return np.where(ticks < start, ALL_ROWS, (ticks - start) * min(count, left) // left + 1).astype(np.int32)


def _part_groups(spans: np.ndarray, groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A fold tests the new groups of its span, and a share of the old ones, whose past it must do without."""
    folds, count, made = np.zeros_like(spans), int(spans.max()), 0
    for span in range(1, count + 1):
        rows = spans == span
        past = np.unique(groups[order < order[rows].min()])
        old = np.intersect1d(groups[rows], past)
        step = max(2, min(count, len(old)))
        spared = old if len(past) == 1 else np.delete(old, slice(span % min(step, len(old) or 1), None, step))
        if (tested := rows & ~np.isin(groups, spared)).any():
            folds[tested] = made = made + 1
    return folds


def require_two_classes(dataset: Dataset) -> None:
    schema = dataset.schema
    if schema.task != "classification":
        return
    for fold in range(int(dataset.folds.max()) + 1):
        targets = dataset.targets[dataset.train_rows(fold)]
        if targets.min() == targets.max():
            rows = "" if fold == ALL_ROWS else f" in the training rows of fold {fold}"
            raise InputError(
                f"{dataset.name}: the target {schema.target!r} has only one class{rows}, "
                f"{schema.classes[int(targets[0])]!r}; classification needs at least two"
            )
