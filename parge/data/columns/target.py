"""Finds the target column, chooses the task from it, and numbers its classes."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from parge.data import limits
from parge.data.columns.encoding import Cells
from parge.data.columns.headings import Meaning, meaning_of
from parge.data.columns.identifiers import mostly_distinct
from parge.data.columns.kinds import is_text
from parge.data.columns.matching import find_column
from parge.data.dataset import Task
from parge.data.readers import cells
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import TextColumn
from parge.errors import InputError

_ADVICE = ", or give --task classification if these are labels"
_CLASS_HEADING = re.compile(r"class|label|category|species|digit|cluster", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)
_MEAN = re.compile(r"(average|avg|mean)[.:]?", re.IGNORECASE)
_FEW_CODES = 10
_MOST_CODES = 30


def find_target(table: RawTable, wanted: str | None, dropped: set[int], for_folds: set[int]) -> int:
    if not table.declared.has_target:
        raise InputError(f"{table.origin} has only the features that it declares, and no target")
    free = set(range(table.used_width())) - dropped - for_folds
    if not free:
        raise InputError(f"{table.origin} has no column left to use")
    target = table.declared.target if wanted is None else find_column(table, wanted)
    if target is not None and target not in free:
        use = "be dropped" if target in dropped else "set the folds" if target in for_folds else "be empty"
        raise InputError(f"{table.origin}: {table.name(target)!r} is the target, so it cannot {use}")
    return max(free) if target is None else target


def with_target(table: RawTable, target: int) -> RawTable:
    present = table.present(target)
    if not present.any():
        raise InputError(
            f"{table.origin}: no row has a value for the target {table.name(target)!r}; check --target"
        )
    return table if present.all() else table.take(np.flatnonzero(present))


def refuse_total_row(table: RawTable, target: int) -> None:
    """A spreadsheet's closing row of sums or means would otherwise be trained on."""
    last, values = len(table.lines) - 1, table.numbers[:, target]
    for column, words in table.words.items():
        code = words.codes[last]
        label = words.values[code] if column != target and code >= 0 and words.counts[code] == 1 else ""
        # "average" may be a grade as well.
        if _TOTAL.fullmatch(label) or (
            _MEAN.fullmatch(label) and np.isclose(values[-1], values.mean(), 0.01)
        ):
            raise table.fault(last, column, "marks a row of totals or means, not of data; delete that row")


def choose_task(table: RawTable, column: int, given: Task | None) -> tuple[Task, str]:
    """The task, and why."""
    if given:
        return given, "as given"
    if column in table.declared.nominal:
        return "classification", "the file declares the target nominal"
    if column in table.declared.numeric:
        return "regression", "the file declares the target numeric"
    if is_text(table, column, _ADVICE):
        return "classification", "the target is text"
    values, counts = np.unique(table.as_numbers(column, _ADVICE), return_counts=True)
    distinct = len(values)
    repeated = 2 * distinct <= counts.sum()
    if distinct <= 2 or (distinct == 3 and repeated):
        return "classification", f"the target has only {distinct} values"
    if (values != np.round(values)).any():
        return "regression", f"the target has {distinct:,} values, with fractions"
    span = f"the target has {distinct:,} whole numbers from {values[0]:.15g} to {values[-1]:.15g}"
    if repeated and _CLASS_HEADING.fullmatch(table.headings[column]):
        return "classification", f"{span}, and is named like a class"
    if repeated and _are_codes(values, counts):
        return "classification", f"{span}, which look like class codes"
    if repeated and distinct <= _MOST_CODES:
        return "regression", f"{span}, which look like a scale; --task classification overrides"
    return "regression", span


def _are_codes(values: np.ndarray, counts: np.ndarray) -> bool:
    """Codes count up from 0 or 1. Many of them must also be evenly used, which counts and ages are not."""
    if values[0] not in (0, 1):
        return False
    if len(values) <= _FEW_CODES:
        return bool(values[-1] <= 2 * len(values))
    unbroken = values[-1] - values[0] + 1 == len(values)
    return bool(len(values) <= _MOST_CODES and unbroken and 4 * counts.min() >= counts.mean())


def target_cells(table: RawTable, column: int, task: Task) -> Cells:
    """Values, or labels. Of whole numbers, only the first of each value is looked up as written."""
    if task == "regression":
        return table.as_numbers(column, _ADVICE)
    if column in table.words:
        labels = table.words[column]
    else:
        codes, values = pd.factorize(table.as_numbers(column))
        if (values != np.round(values)).any():
            labels = table.as_words([column])[column]
        else:
            first_rows = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(values)))
            labels = TextColumn(list(map(cells.tidy, table.written(column, first_rows))), codes)
    owner, advice = f"{table.origin}: the target {table.name(column)!r}", "; check --target and --task"
    limits.require_at_most(limits.MAX_CLASSES, len(labels.values), "classes", owner, advice)
    return labels


def require_plausible(whole: RawTable, column: int, target: Cells, guessed: bool) -> None:
    """The last column of a table is often a name, a number or a comment."""
    name, rows = whole.name(column), int(whole.present(column).sum())
    subject = f"{whole.origin}: the {'last column' if guessed else 'target'} {name!r}"
    advice = "choose the target with --target"
    counts = target.counts if isinstance(target, TextColumn) else np.empty(0)
    if len(counts) > _FEW_CODES and (mostly_distinct(counts) or (guessed and 2 * len(counts) > rows)):
        labels = f"{len(counts):,} different labels in {rows:,} rows"
        raise InputError(f"{subject} has {labels}, so they are not classes; {advice}, or check --task")
    if not guessed:
        return
    if 2 * rows < (total := len(whole.lines)):
        raise InputError(f"{subject} is empty in {total - rows:,} of {total:,} rows; {advice}")
    meaning = meaning_of(whole.headings[column])
    if isinstance(target, TextColumn):
        identifies = meaning is Meaning.SUBJECT and len(counts) > _FEW_CODES
    elif meaning is Meaning.NUMBERING:
        identifies = rows > 2 and (np.diff(target) == 1).all()
    else:
        identifies = meaning.identifies and (target == np.round(target)).all()
    if identifies:
        raise InputError(f"{subject} looks like an identifier; {advice}")


def number_classes(parts: Sequence[TextColumn]) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """The classes in their first spellings, and each part's rows as indices. A new label moves no other."""
    # 1 and 1.0 are one class. But a file that keeps writing both 1.1 and 1.10 means two.
    spelled = [
        Counter(value for value in part.numbers[part.counts > 1] if math.isfinite(value) and value % 1)
        for part in parts
    ]
    twins = {value for counts in spelled for value, count in counts.items() if count > 1}

    def identity(label: str) -> tuple[float, str]:
        value = cells.number(label)
        return (math.inf, label) if value is None else (value, label if value in twins else "")

    first = {identity(label): label for part in reversed(parts) for label in reversed(part.values)}
    index = {key: place for place, key in enumerate(sorted(first))}
    indices = [part.by_row(index[identity(label)] for label in part.values) for part in parts]
    return tuple(first[key] for key in index), indices
