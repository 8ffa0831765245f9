"""Tells the columns that identify rows, or groups of rows, from features."""

import re
from enum import Enum

import numpy as np

from parge.data import limits
from parge.data.columns import headings
from parge.data.columns.headings import Meaning
from parge.data.columns.kinds import TypedColumn
from parge.data.columns.likeness import (
    ALIKE,
    CLOSE,
    SAME,
    SAMPLE_ROWS,
    Likeness,
    contrast,
    pairs_by_value,
    ranks,
    sorted_by_class,
    successive,
)
from parge.data.readers.text_column import TextColumn

_MOSTLY_DISTINCT = 0.9  # real identifiers repeat now and then
_FEW_CELLS = 5
_FEW_GROUPS = 3
MANY_GROUPS = 10
_SHORT_SERIES = 30  # a design may step through this many levels, one row each
_CODE = re.compile(r"[^\W\d]+[-_ #.]?\d+|(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d_-]{6,}")


class Verdict(Enum):
    """The values are what the reading says of a column."""

    FEATURE = ""
    ROWS = "identifies rows"
    COUNTER = "counts rows"
    MANY = "has too many different values"
    GROUPS = "identifies groups of rows"
    MAYBE_COUNTER = (
        "counts up and the target follows it, so it is either a measurement (give it to --keep) "
        "or the numbering of sorted rows (give it to --drop)"
    )
    MAYBE_GROUPS = (
        "is either a category (give it to --keep) "
        "or names subjects whose rows must stay in one fold (give it to --group)"
    )


def judge(column: TypedColumn, likeness: Likeness, named: bool) -> Verdict:
    """`named` is true of a table with a header."""
    first = column.place == 0
    if isinstance(column.cells, TextColumn):
        return _judge_text(column, column.cells.values, likeness)
    head = column.cells[:SAMPLE_ROWS]
    if column.layout or column.meaning is Meaning.FEATURE or (np.abs(head - np.round(head)) > 0).any():
        return Verdict.FEATURE
    values = column.cells[~np.isnan(column.cells)]
    if column.meaning.identifies:
        distinct = mostly_distinct(column.counts, _FEW_GROUPS)
        return Verdict.ROWS if distinct else _judge_repeats(column, likeness)
    span = np.ptp(values) + 1
    # Measurements in so narrow a range would repeat.
    dense = span / 2 <= len(values) <= span and len(column.counts) == len(values) > 2
    index = first and named and headings.names_an_index(column.heading)
    if index and len(values) > _SHORT_SERIES and np.mean(np.diff(values) == 1) > _MOSTLY_DISTINCT:
        return Verdict.COUNTER  # it starts again where tables were joined
    if column.meaning is Meaning.NUMBERING or (index and not column.heading):
        serial = dense or values.min() >= 1000 or (np.diff(values) > 0).all() or not column.heading
        if serial and mostly_distinct(column.counts, _FEW_GROUPS):
            return Verdict.ROWS
    elif dense and len(values) == len(column.cells):
        return _judge_counter(values, likeness, not column.heading and first)
    elif first and not named and _are_record_numbers(values) and mostly_distinct(column.counts):
        return Verdict.ROWS
    elif _rise_unevenly(values) and sorted_by_class(likeness.target, slice(None)):
        return Verdict.MAYBE_COUNTER
    if column.meaning is Meaning.NUMBERING and headings.names_a_unit(column.heading):
        return _judge_repeats(column, likeness)
    if MANY_GROUPS <= span <= len(values) / 2 and _numbers_subjects(column, head - values.min(), likeness):
        return Verdict.GROUPS
    return Verdict.FEATURE


def mostly_distinct(counts: np.ndarray, fewest: int = _FEW_CELLS) -> bool:
    return len(counts) >= fewest and len(counts) > _MOSTLY_DISTINCT * counts.sum()


def _judge_text(column: TypedColumn, values: list[str], likeness: Likeness) -> Verdict:
    counts, named = column.counts, column.meaning.identifies
    if mostly_distinct(counts, _FEW_GROUPS if named else _FEW_CELLS):
        return Verdict.ROWS
    coded = all(_CODE.fullmatch(value) or value.isdecimal() for value in values)
    verdict = Verdict.FEATURE
    if named or (column.meaning is Meaning.NUMBERING and coded and headings.names_a_unit(column.heading)):
        verdict = _judge_repeats(column, likeness, coded or max(map(len, values)) <= 2)
    elif len(counts) >= MANY_GROUPS and column.meaning is not Meaning.FEATURE:
        same = pairs_by_value(column.codes)[0]
        target, measurements = likeness.of_target(same), likeness.of_measurements(same, column)
        if coded and (measurements < CLOSE or max(target, measurements) < ALIKE):
            verdict = Verdict.GROUPS
        # Many levels of a factor may fix a numeric target, but they seldom fix a class.
        elif target < SAME and isinstance(likeness.target, TextColumn) and (coded or measurements < CLOSE):
            verdict = Verdict.MAYBE_GROUPS
    lonely = len(counts) > _SHORT_SERIES and 2 * np.count_nonzero(counts == 1) > counts.sum()
    if verdict is not Verdict.GROUPS and (lonely or len(counts) > limits.MAX_CATEGORIES):
        return Verdict.MANY
    return verdict


def _judge_repeats(column: TypedColumn, likeness: Likeness, coded: bool = True) -> Verdict:
    """A heading suggests subjects, but `subject` may hold "maths", and `region_id` is a category."""
    groups, subject = len(column.counts), column.meaning is Meaning.SUBJECT
    if groups < (_FEW_GROUPS if subject else MANY_GROUPS):
        return Verdict.FEATURE
    if subject and (coded or groups >= MANY_GROUPS):
        return Verdict.GROUPS
    same = pairs_by_value(column.codes)[0]
    alike = likeness.of_measurements(same, column) < ALIKE or likeness.of_target(same) < SAME
    if subject:
        return Verdict.MAYBE_GROUPS if alike else Verdict.FEATURE
    small = column.meaning is Meaning.IDENTIFIER and groups > max(_SHORT_SERIES, np.sqrt(len(column.codes)))
    return Verdict.GROUPS if alike or small else Verdict.FEATURE


def _judge_counter(values: np.ndarray, likeness: Likeness, bare_first: bool) -> Verdict:
    """Distinct whole numbers with few gaps, under a heading that says nothing."""
    count, short = len(values), len(values) <= _SHORT_SERIES
    from_one = bare_first and values[0] in (0, 1) and (np.diff(values) > 0).all() and count >= _FEW_CELLS
    if (values.min() >= 1700 and values.max() <= 2100) or (short and not from_one):
        return Verdict.FEATURE  # years, or the levels of a design
    if from_one and not short:
        return Verdict.COUNTER
    rows, target = np.argsort(values), likeness.target
    if not short and sorted_by_class(target, rows):
        return Verdict.COUNTER
    if isinstance(target, TextColumn):
        outcomes = target.codes
    else:
        target = outcomes = ranks(target)
    with np.errstate(invalid="ignore", divide="ignore"):
        trend = np.nan_to_num(abs(np.corrcoef(values, outcomes)[0, 1]))
    follows = max(trend, 1 - contrast(target, successive(rows))) > min(3.5 / np.sqrt(count), 0.6)
    return Verdict.MAYBE_COUNTER if follows else Verdict.COUNTER


def _rise_unevenly(values: np.ndarray) -> bool:
    """As long serial numbers with gaps do, but also a measurement by which the rows were sorted."""
    steps = np.diff(values[:SAMPLE_ROWS])
    return bool(len(steps) >= _SHORT_SERIES and values[0] >= 1000 and 0 < steps.min() < steps.max())


def _are_record_numbers(values: np.ndarray) -> bool:
    """Long numbers that were mostly issued in order, or that all have one length."""
    head = values[:SAMPLE_ROWS]
    if len(head) <= _SHORT_SERIES or head.min() < 1000 or np.median(head) < 1e5:
        return False
    texts = np.char.mod("%d", head)
    rising = max(np.mean(head[1:] >= head[:-1]), np.mean(texts[1:] >= texts[:-1]))
    return bool(rising > 0.75 or len(str(int(head.min()))) == len(str(int(head.max()))) > 6)


def _numbers_subjects(column: TypedColumn, values: np.ndarray, likeness: Likeness) -> bool:
    """Rows with one number are near copies, while the next number is a stranger. No quantity behaves so."""
    same, neighbours = pairs_by_value(values)
    return (
        len(neighbours[0]) + 1 >= MANY_GROUPS
        and likeness.of_target(same) < ALIKE
        and likeness.of_measurements(same, column) < CLOSE
        and likeness.of_measurements(neighbours, column) > ALIKE
        and 4 * column.counts.max() < len(column.codes)
    )
