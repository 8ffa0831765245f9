"""LIBSVM's format: on each line a label, then index:value for each feature that is not zero."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from parge.data import limits
from parge.data.dataset import Schema
from parge.data.readers.records import Text
from parge.data.readers.table import RawTable
from parge.data.readers.typed import table_of
from parge.errors import InputError

_LABEL = rb"[-+.,\deE]+"
# A value such as 05 would be the minutes of a time.
_START = re.compile(
    rb"(?:[ \t]*(?:#.*|%b[ \t]*)?\n)*+[ \t]*%b(?:[ \t]+(?:qid|\d+):(?!0\d)[^\s:,]+)++[ \t]*(?:#|\n|\Z)"
    % (_LABEL, _LABEL)
)
_FIRST_WORD = re.compile(rb"^[ \t]*([^\s#]+)", re.MULTILINE)
_BYTES_PER_CELL = 32  # the dense array, the frame, the table and the features


def is_libsvm(text: Text) -> bool:
    return bool(_START.match(text[:1_000_000]))


def read_libsvm(origin: str, text: Text, expected: Schema | None) -> RawTable:
    from sklearn.datasets import load_svmlight_file

    try:
        sparse, labels, queries = load_svmlight_file(io.BytesIO(text), zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{origin} starts as a LIBSVM file, but is not one throughout: {error}") from error
    limits.require_table(len(labels), sparse.shape[1], _BYTES_PER_CELL, origin)
    first = int(0 not in sparse.indices)
    frame = pd.DataFrame(sparse[:, first:].toarray()).rename(columns=lambda index: f"feature {index + first}")
    if expected:  # a feature that this file never mentions is zero throughout
        known = [column.name for column in expected.columns if re.fullmatch(r"feature \d+", column.name)]
        frame = frame.reindex(columns=frame.columns.union(known, sort=False), fill_value=0.0)
    frame.insert(0, "label", np.char.decode(_FIRST_WORD.findall(text)).astype(object))
    if len(queries) == len(labels):
        frame.insert(1, "qid", queries)
    table = table_of(origin, frame, only_features=True)
    group = 1 if "qid" in frame else None
    return replace(table, declared=replace(table.declared, target=0, group=group))
