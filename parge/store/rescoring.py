"""The scores that format 1 lacked, from a run's stored weights."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from parge.errors import InputError
from parge.problems.case import Case
from parge.store.cases import read_case
from parge.study.fingerprint import one_blas_thread
from parge.study.results import ResultBatch, RunResult, found_by
from parge.study.study import RunKey, Study


def rescored(batches: Iterable[ResultBatch], folder: Path, study: Study) -> Iterator[ResultBatch]:
    """The errors stay as they were stored. So does a whole batch whose data cannot be read."""
    case_at = lru_cache(4)(lambda index: read_case(folder, study.cases[index]))
    for batch in batches:
        try:
            with one_blas_thread():
                results = [_rescored(batch, *run, case_at, study) for run in batch.runs()]
        except InputError:
            yield batch
        else:
            yield ResultBatch.of(results)


def _rescored(
    batch: ResultBatch,
    row: np.void,
    arrays: dict[str, np.ndarray],
    case_at: Callable[[int], Case],
    study: Study,
) -> RunResult:
    key = RunKey(*(int(row[name]) for name in RunKey._fields))
    scores = case_at(key.case).score(key.fold, study.methods[key.method].setup, found_by(row, arrays.get))
    scores = dataclasses.replace(scores, train_error=row["train_error"], test_error=row["test_error"])
    platform = batch.platforms[row["platform"].decode()]
    return RunResult(key, scores, row["evaluations"], row["seconds"], platform, arrays | scores.arrays)
