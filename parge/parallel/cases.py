"""Getting a case to a rank. A table's large arrays travel once to each host, whose ranks share them."""

import secrets
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from parge.data.host_memory import LARGE, joined_once
from parge.parallel.messages import Data, Fetch
from parge.problems.case import Case
from parge.problems.table_case import TableCase


def published(index: int, case: Case) -> Data:
    """On rank 0, whose own large arrays move to where its neighbours find them."""
    if not isinstance(case, TableCase):
        return Data(index, case)
    large = {name: values for name, values in case.dataset.arrays.items() if values.nbytes >= LARGE}
    name, data = secrets.token_hex(16), case.dataset
    moved = {
        part: joined_once((name, part), values.shape, values.dtype, partial(_pieces_of, values))
        for part, values in large.items()
    }
    case.dataset, case.shared_as = data.with_arrays(moved), name
    hollow = data.with_arrays({part: values[:0].copy() for part, values in large.items()})
    return Data(index, TableCase(hollow, name), len(data.targets), tuple(large))


def _spans(rows: int, like: np.ndarray) -> Iterator[slice]:
    step = max(1, LARGE // like.itemsize // np.prod(like.shape[1:], dtype=int))
    return (slice(first, first + step) for first in range(0, rows, step))


def _pieces_of(values: np.ndarray) -> Iterator[np.ndarray]:
    return (values[rows] for rows in _spans(len(values), values))


def piece_of(case: Case, request: Fetch) -> np.ndarray:
    assert isinstance(case, TableCase)
    return case.dataset.arrays[request.part][request.rows]


def completed(message: Data, fetch: Callable[[int, str, slice], np.ndarray]) -> Case:
    """The first rank of a host to come here fetches what was left out."""
    case, rows = message.case, message.rows
    if not message.left_out:
        return case
    assert isinstance(case, TableCase)

    def whole(part: str, empty: np.ndarray) -> np.ndarray:
        def pieces() -> Iterator[np.ndarray]:
            return (fetch(message.index, part, span) for span in _spans(rows, empty))

        return joined_once((case.shared_as, part), (rows, *empty.shape[1:]), empty.dtype, pieces)

    arrays = {part: whole(part, case.dataset.arrays[part]) for part in message.left_out}
    return TableCase(case.dataset.with_arrays(arrays), case.shared_as)
