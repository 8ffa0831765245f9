"""Decides what each column is for, from one table of training rows and the user's overrides."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parge.data import limits
from parge.data.columns import remarks
from parge.data.columns import target as targets
from parge.data.columns.encoding import Cells
from parge.data.columns.groups import Grouping, find_group
from parge.data.columns.headings import Meaning
from parge.data.columns.identifiers import Verdict, judge
from parge.data.columns.kinds import TypedColumn, typed
from parge.data.columns.likeness import Likeness
from parge.data.columns.matching import find_column, require_distinct_names
from parge.data.columns.order import find_order, require_times
from parge.data.dataset import Schema
from parge.data.readers.table import RawTable
from parge.data.source import NO_COLUMN, Source
from parge.errors import InputError


@dataclass(frozen=True)
class ColumnRoles:
    """How to read every table of a source. The cells are those of the first, in the rows with a target."""

    schema: Schema  # with that table's categories, and no classes yet
    features: list[Cells]
    target: Cells
    group: Grouping | None
    order: TypedColumn | None
    table: RawTable  # those rows
    task_reason: str
    left_out: dict[str, str]
    notes: tuple[str, ...]


class _Named(NamedTuple):
    """The places of the columns that the user names."""

    dropped: set[int]
    kept: set[int]
    categorical: set[int]
    group: set[int]
    order: set[int]


@np.errstate(over="ignore")  # of differences between numbers near the largest
def assign_roles(whole: RawTable, source: Source) -> ColumnRoles:
    named, everything = _named(whole, source), range(whole.used_width())
    require_distinct_names(whole, [place for place in everything if place not in named.dropped])
    place = targets.find_target(whole, source.target, named.dropped, named.group | named.order)
    table = targets.with_target(whole, place)
    targets.refuse_total_row(table, place)
    given = source.task or ("classification" if place in named.categorical else None)
    task, task_reason = targets.choose_task(table, place, given)
    target = targets.target_cells(table, place, task)
    targets.require_plausible(whole, place, target, source.target is None and whole.declared.target is None)

    columns, reasons = _typed_columns(table, (other for other in everything if other != place), named)
    settled = set(columns) if table.declared.only_features else named.kept | named.group
    undecided = [column for column in columns.values() if column.place not in settled]
    likeness = Likeness(target, [column for column in columns.values() if column.may_measure])
    verdicts = {column: judge(column, likeness, table.named) for column in undecided}
    verdicts |= {columns[other]: Verdict.GROUPS for other in named.group - named.kept}
    used = [column for column in columns.values() if column.place not in reasons]
    _spare_the_only_column(used, verdicts, named.group)

    group = Grouping(columns[min(named.group)]) if named.group else None
    if source.group is None and not group:
        group = find_group(table.origin, verdicts, likeness)
    order = require_times(table, columns[min(named.order)]) if named.order else None
    if source.order_by is None:
        order = find_order(undecided, target, bool(group))
    for column in used:
        verdict = verdicts.get(column, Verdict.FEATURE)
        if reason := _settled(table, column, verdict, bool(group or source.group), bool(order)).value:
            reasons[column.place] = reason
    features = [column for column in used if column.place not in reasons]
    left_out = {table.name(other): reason for other, reason in sorted(reasons.items())}
    _require_usable(table, place, features, left_out)

    notes = [*table.notes, *remarks.about(table, features, TypedColumn(place, table.name(place), "", target))]
    if not table.named and source.path and source.target is None:
        notes.insert(0, "no header, so the last column is the target (--target chooses another)")
    if not order and source.order_by is None:
        notes += remarks.unordered([column for column in features if column.place not in settled])
    described, header = tuple(column.feature for column in features), tuple(map(table.name, everything))
    schema = Schema(described, table.name(place), task, header=header, named=table.named)
    cells = [column.cells for column in features]
    return ColumnRoles(schema, cells, target, group, order, table, task_reason, left_out, tuple(notes))


def _named(table: RawTable, source: Source) -> _Named:
    def places(*names: str | None) -> set[int]:
        return {find_column(table, name) for name in names if name is not None}

    dropped, kept, categorical = (places(*names) for names in (source.drop, source.keep, source.categorical))
    group, order = (set() if name == NO_COLUMN else places(name) for name in (source.group, source.order_by))
    if source.group is None and table.declared.group is not None:
        group = {table.declared.group} - kept
    kept |= categorical - group
    if both := kept & dropped:
        raise InputError(f"{table.origin}: {table.name(min(both))!r} cannot be both used and dropped")
    return _Named(dropped, kept, categorical, group, order)


def _typed_columns(
    table: RawTable, places: Iterable[int], named: _Named
) -> tuple[dict[int, TypedColumn], dict[int, str]]:
    """The columns, and why some are no features. Those may still set the folds."""
    reasons = dict.fromkeys(table.declared.unused - named.kept, "not an input")
    reasons |= dict.fromkeys(named.dropped, "dropped")
    columns = {}
    for place in places:
        needed = place in named.group | named.order
        if not table.present(place).any():
            if needed:
                raise InputError(f"{table.origin}: {table.name(place)!r} is empty, so cannot set the folds")
            reasons.setdefault(place, "empty")
            continue
        as_text = place in named.categorical or (place in named.group - named.kept and place in table.words)
        try:
            columns[place] = typed(table, place, as_text)
        except InputError:
            if needed or place not in reasons:
                raise
    return columns, reasons


def _spare_the_only_column(
    used: list[TypedColumn], verdicts: dict[TypedColumn, Verdict], groups: set[int]
) -> None:
    """With nothing else to learn from, a doubtful column is the feature. One headed "id" is not doubtful."""
    if any(verdicts.get(column, Verdict.FEATURE) is Verdict.FEATURE for column in used):
        return
    doubtful = []
    for column in used:
        measures = column.may_measure or (len(used) == 1 and column.meaning is Meaning.NUMBERING)
        repeats = verdicts[column] in (Verdict.GROUPS, Verdict.MAYBE_GROUPS)
        if measures and (repeats or isinstance(column.cells, np.ndarray)) and column.place not in groups:
            doubtful.append(column)
    if doubtful:
        verdicts[doubtful[-1]] = Verdict.FEATURE


def _settled(table: RawTable, column: TypedColumn, verdict: Verdict, grouped: bool, ordered: bool) -> Verdict:
    """A doubt that the rest of the table leaves open is for the user."""
    if verdict is Verdict.MAYBE_COUNTER and ordered:
        return Verdict.COUNTER  # of the steps of the series
    if verdict is Verdict.MAYBE_GROUPS and grouped:
        return Verdict.FEATURE
    if verdict in (Verdict.MAYBE_COUNTER, Verdict.MAYBE_GROUPS):
        raise InputError(f"{table.origin}: {column.name!r} {verdict.value}")
    return verdict


def _require_usable(
    table: RawTable, target: int, features: list[TypedColumn], left_out: dict[str, str]
) -> None:
    if not features:
        why = "".join(f"; {name!r} is left out ({reason})" for name, reason in left_out.items())
        why += "; --keep uses such a column" * bool(set(left_out.values()) - {"dropped", "empty"})
        raise InputError(f"{table.origin} has no feature beside the target {table.name(target)!r}{why}")
    for column in features:
        if not isinstance(column.cells, np.ndarray):
            owner = f"{table.origin}: column {column.name!r}"
            limits.require_at_most(limits.MAX_CATEGORIES, len(column.counts), "categories", owner)
