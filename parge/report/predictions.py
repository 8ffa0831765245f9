"""What the methods predicted for the test rows, gathered over their paired runs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from parge.report.results import TaskResults

MOST_POINTS = 400
_MOST_PANELS = 18


@dataclass(frozen=True, eq=False)
class TaskPredictions:
    """Each mapping is by data set and method, in the job's order."""

    results: TaskResults

    @cached_property
    def confusions(self) -> dict[tuple[str, str], np.ndarray]:
        """Rows of true class, predicted class and count, summed over folds and seeds."""
        if self.results.task != "classification":
            return {}
        confusions = {}
        for cell, entries in self._gathered("confusion", self.results.errors.paired_runs):
            entries = entries.astype(np.int64)
            size = entries[:, :2].max() + 1
            pairs, places = np.unique(entries[:, 0] * size + entries[:, 1], return_inverse=True)
            counts = np.bincount(places, entries[:, 2]).astype(np.int64)
            confusions[cell] = np.column_stack([*np.divmod(pairs, size), counts])
        return confusions

    @cached_property
    def scatters(self) -> dict[tuple[str, str], np.ndarray]:
        """Rows of true and predicted value, evenly thinned, from one seed of each fold."""
        if self.results.task != "regression":
            return {}
        return {
            cell: points[np.linspace(0, len(points) - 1, min(len(points), MOST_POINTS)).round().astype(int)]
            for cell, points in self._gathered("scatter", self.results.errors.first_seeds)
        }

    def classes(self, dataset: str) -> tuple[str, ...]:
        return self.results.study.dataset(dataset).schema.classes

    def featured(self, cells: Collection[tuple[str, str]]) -> tuple[list[tuple[str, str]], str]:
        """The cells that a figure has room for, and a sentence on any choice."""
        if len(cells) <= _MOST_PANELS or len({dataset for dataset, _ in cells}) == 1:
            return list(cells), ""
        results, method = self.results, self.results.by_interest[0]
        why = "the control" if method == results.options.control else "first in mean rank"
        choice = f"Only {method}, {why}, is drawn. The CSV file has all, and so has a report on one data set."
        return [cell for cell in cells if cell[1] == method], choice * (len(results.errors.compared) > 1)

    def _gathered(self, name: str, runs: pd.DataFrame) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
        for cell, rows in self.results.cells(runs):
            arrays = [array for row in rows.index if (array := self.results.study.array(name, row)).size]
            if arrays:
                yield cell, np.concatenate(arrays)
