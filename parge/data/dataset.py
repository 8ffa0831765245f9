"""A data set as plain arrays. Workers load this module, so it needs NumPy alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal

import numpy as np

Task = Literal["classification", "regression"]

ALL_ROWS = 0  # the fold that trains on every row and tests on none


@dataclass(frozen=True)
class Feature:
    name: str
    categories: tuple[str, ...] | None = None  # sorted; None for a numeric column
    dates: str | None = None  # how the file wrote a date (in days since 1970) or a time (in hours)


@dataclass(frozen=True)
class Schema:
    """What the columns of a data set mean. It is stored as JSON in studies and models."""

    columns: tuple[Feature, ...]  # the features
    target: str
    task: Task
    classes: tuple[str, ...] = ()  # labels as written, in sorted order (by value if all are numbers)
    header: tuple[str, ...] = ()  # every column of the file in order, with the target and those left out
    named: bool = True  # False if the file gave no names, so that columns are matched by position


class Role(IntEnum):
    """How a row relates to the fold that it is marked with."""

    HELD_OUT = 0  # tests its fold and trains all others, as far as groups and order allow
    TRAIN = 1  # trains its fold only (given splits)
    TEST = 2  # tests its fold only (given splits)


@dataclass(frozen=True, eq=False)
class Selection:
    """Some rows of a matrix that may fill much of the memory. They are copied only as they are asked for."""

    matrix: "Matrix"
    rows: np.ndarray
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | np.ndarray) -> np.ndarray:
        return self.convert(self.matrix[self.rows[chosen]])


Matrix = np.ndarray | Selection


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    schema: Schema
    features: np.ndarray  # float64, rows x columns; a category is its index; NaN where missing or unseen
    targets: np.ndarray  # float64; a class is its index in `schema.classes`
    folds: np.ndarray  # int32 for each row, from 1; ALL_ROWS if no fold tests it
    roles: np.ndarray  # int8 for each row, a Role
    groups: np.ndarray | None = None  # int64 for each row; a group is never on both sides of a fold
    order: np.ndarray | None = None  # float64 for each row; a fold trains on rows before its test rows
    weights: np.ndarray | None = None  # float64 for each row, above 0: how much it counts in training

    @property
    def arrays(self) -> dict[str, Any]:
        """Those that it has, by name."""
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}

    def with_arrays(self, arrays: dict[str, Any]) -> "Dataset":
        return replace(self, **arrays)

    def take(self, rows: np.ndarray) -> "Dataset":
        return self.with_arrays({name: values[rows] for name, values in self.arrays.items()})

    def train_rows(self, fold: int) -> np.ndarray:
        if fold == ALL_ROWS:
            return np.arange(len(self.targets))
        own = self.folds == fold
        if (self.roles == Role.HELD_OUT).all():
            return np.flatnonzero(may_train(own, self.groups, self.order))
        return np.flatnonzero(own & (self.roles == Role.TRAIN))

    def test_rows(self, fold: int) -> np.ndarray:
        return np.flatnonzero((self.folds == fold) & (self.roles != Role.TRAIN) & (fold != ALL_ROWS))


def may_train(tested: np.ndarray, groups: np.ndarray | None, order: np.ndarray | None) -> np.ndarray:
    """Marks the rows that a fold may train on, given those that it tests."""
    if order is None:
        return ~tested
    earlier = order < order[tested].min(initial=np.inf)
    return earlier if groups is None else earlier & ~np.isin(groups, groups[tested])
