"""Copying runs from one study folder to another, which is how studies are merged and runs are set aside."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from parge.store.parts import Parts, in_larger_batches, run_numbers
from parge.study.results import ResultBatch
from parge.study.run import Run
from parge.study.study import RunKey, Study


class Positions(NamedTuple):
    """Where one study's cases and methods stand in another, or -1."""

    cases: np.ndarray
    methods: np.ndarray

    @classmethod
    def by_name(cls, source: Study, target: Study) -> "Positions":
        return cls(
            _positions([case.name for case in source.cases], [case.name for case in target.cases]),
            _positions([spec.label for spec in source.methods], [spec.label for spec in target.methods]),
        )

    @classmethod
    def by_id(cls, source: Study, target: Study) -> "Positions":
        return cls(
            _positions([case.id for case in source.cases], [case.id for case in target.cases]),
            _positions([spec.id for spec in source.methods], [spec.id for spec in target.methods]),
        )

    def has(self, case: np.ndarray | int, method: np.ndarray | int) -> np.ndarray:
        return (self.cases[case] >= 0) & (self.methods[method] >= 0)

    def runs(self, runs: list[Run]) -> list[Run]:
        return [dataclasses.replace(run, key=self._key(run.key)) for run in runs if self.has(*run.key[:2])]

    def _key(self, key: RunKey) -> RunKey:
        return key._replace(case=int(self.cases[key.case]), method=int(self.methods[key.method]))

    def hold(self, table: np.ndarray) -> np.ndarray:
        """Which runs of a table have a place."""
        return self.has(table["case"], table["method"])

    def batch(self, batch: ResultBatch) -> ResultBatch:
        batch = batch.only(self.hold(batch.table))
        table = batch.table.copy()
        table["case"], table["method"] = self.cases[table["case"]], self.methods[table["method"]]
        return dataclasses.replace(batch, table=table)


def _positions(names: list[str], among: list[str]) -> np.ndarray:
    return np.array([among.index(name) if name in among else -1 for name in names])


def copy_runs(batches: Iterator[ResultBatch], source: Study, target: Parts) -> int:
    """Add the runs that `target` lacks. Gives how many it had already, with other errors."""
    positions, differing, table = Positions.by_name(source, target.study), 0, target.table()
    known = run_numbers(table, target.study)
    for batch in in_larger_batches(map(positions.batch, batches)):
        numbers = run_numbers(batch.table, target.study)
        _, ours, theirs = np.intersect1d(known, numbers, assume_unique=True, return_indices=True)
        errors = table["train_error"][ours], batch.table["train_error"][theirs]
        differing += int(np.sum(~np.isclose(*errors, rtol=0, atol=0, equal_nan=True)))
        if len(theirs) < len(numbers):
            target.add(batch.only(~np.isin(numbers, known)))
    return differing
