"""Finds the column whose repeated values mark rows that belong together."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from parge.data.columns.encoding import Cells
from parge.data.columns.headings import Meaning
from parge.data.columns.identifiers import MANY_GROUPS, Verdict
from parge.data.columns.kinds import TypedColumn
from parge.data.columns.likeness import ALIKE, CLOSE, SAME, Likeness, pairs_by_value
from parge.data.readers.text_column import TextColumn
from parge.errors import InputError

_TAKE = re.compile(r"[-_. ]\d{1,3}$")


@dataclass(frozen=True, eq=False)
class Grouping:
    column: TypedColumn
    by_stem: bool = False  # S01_1 and S01_2 are two takes of S01

    def labels(self, cells: Cells) -> Cells:
        if self.by_stem and isinstance(cells, TextColumn):
            return cells.respelled(_TAKE.sub("", name) for name in cells.values)
        return cells

    @cached_property
    def groups(self) -> TypedColumn:
        return replace(self.column, cells=self.labels(self.column.cells))

    def holds(self, inner: "Grouping") -> bool:
        """As patients hold their visits."""
        pairs = np.c_[self.groups.codes, inner.groups.codes][inner.groups.codes >= 0]
        return self is inner or len(np.unique(pairs, axis=0)) == len(inner.groups.counts)


def find_group(origin: str, verdicts: dict[TypedColumn, Verdict], likeness: Likeness) -> Grouping | None:
    found = list(filter(None, (_grouping(*pair, likeness) for pair in verdicts.items())))
    # A name that happens to repeat yields to an identifier that does so throughout.
    found = [one for one in found if verdicts[one.column] is Verdict.GROUPS] or found
    subjects = [one for one in found if one.column.meaning is Meaning.SUBJECT]
    for candidates in found, subjects:
        widest = min(candidates, key=lambda one: len(one.groups.counts), default=None)
        if widest and all(map(widest.holds, candidates)):
            return widest
    if any(verdicts[one.column] is Verdict.GROUPS for one in found):
        names = " and ".join(repr(one.column.name) for one in subjects or found)
        raise InputError(f"{origin}: {names} each identify groups of rows; choose one with --group")
    return min(found, key=lambda one: len(one.groups.counts), default=None)


def _grouping(column: TypedColumn, verdict: Verdict, likeness: Likeness) -> Grouping | None:
    if verdict not in (Verdict.ROWS, Verdict.MANY):
        return Grouping(column) if verdict is Verdict.GROUPS else None
    if column.counts.max() > 1:
        certain = column.meaning.identifies or isinstance(column.cells, np.ndarray)
        alike = certain or likeness.of_measurements(pairs_by_value(column.codes)[0], column) < CLOSE
        return Grouping(column) if alike else None  # namesakes are no group
    if isinstance(column.cells, TextColumn) and all(map(_TAKE.search, column.cells.values)):
        takes = Grouping(column, by_stem=True)
        if MANY_GROUPS <= len(takes.groups.counts) <= len(column.codes) / 2:
            same = pairs_by_value(takes.groups.codes)[0]
            if likeness.of_target(same) < SAME or likeness.of_measurements(same, column) < ALIKE:
                return takes
    return None
