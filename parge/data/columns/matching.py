"""Finds columns in a table: those that the user names, and those of a known schema."""

from collections.abc import Sequence

from parge.data.dataset import Schema
from parge.data.readers import cells
from parge.data.readers.table import RawTable
from parge.data.readers.text_column import matches
from parge.data.summary import first_few
from parge.errors import InputError, unknown


def find_column(table: RawTable, wanted: str) -> int:
    """`wanted` is a name, or else a number from 1."""
    width = table.used_width()
    names = [table.name(column) for column in range(width)]
    found = matches([cells.tidy(wanted)], names)[0]
    if found:
        return _only(table, wanted, found)
    if wanted.isdecimal() and 1 <= int(wanted) <= width:
        return int(wanted) - 1
    if wanted.lstrip("-").isdecimal() or not table.named:
        header = "" if table.named else " and it has no header"
        raise InputError(f"{table.origin} has no column {wanted!r}: its columns are 1 to {width}{header}")
    raise InputError(f"{table.origin}: {unknown('column', wanted, names)}")


def require_distinct_names(table: RawTable, columns: Sequence[int]) -> None:
    names = [table.name(column) for column in columns]
    for name, found in zip(names, matches(names, names), strict=True):
        _only(table, name, [columns[place] for place in found])


def locate(table: RawTable, schema: Schema, others: Sequence[str] = ()) -> list[int]:
    """Where `table` has the schema's features, followed by `others` of its header."""
    wanted = [*(column.name for column in schema.columns), *others]
    if not (schema.named and table.named):
        return _by_position(table, schema, wanted)
    names = [table.name(column) for column in range(len(table.headings))]
    found = matches(wanted, names)
    # A column that bears one known name exactly cannot stand in for another that differs in case.
    known = {*schema.header, *wanted}
    found = [
        [place for place in places if names[place] == name or names[place] not in known]
        for name, places in zip(wanted, found, strict=True)
    ]
    if absent := [name for name, places in zip(wanted, found, strict=True) if not places]:
        columns = "columns" if len(absent) > 1 else "column"
        raise InputError(f"{table.origin} lacks the {columns} {_some(absent)}; it has {_some(names)}")
    return [_only(table, name, places) for name, places in zip(wanted, found, strict=True)]


def _by_position(table: RawTable, schema: Schema, wanted: list[str]) -> list[int]:
    features = [column.name for column in schema.columns]
    header = list(schema.header) or [*features, schema.target]
    left_out = set(header) - {*features, schema.target}
    absences: list[set[str]] = [set(), left_out, {schema.target}, left_out | {schema.target}]
    layouts = [[name for name in header if name not in absent] for absent in absences]
    layouts = [layout for layout in layouts if set(wanted) <= set(layout)]

    def places_for(width: int) -> set[tuple[int, ...]]:
        return {tuple(map(layout.index, wanted)) for layout in layouts if len(layout) == width}

    def misfits(places: tuple[int, ...]) -> int:
        pairs = zip(schema.columns, places, strict=False)
        return sum(
            table.holds_words(place) == (column.categories is None and not column.dates)
            for column, place in pairs
        )

    options = sorted(places_for(len(table.headings)) or places_for(table.used_width()), key=misfits)
    if not options:
        widths = " or ".join(map(str, sorted({len(layout) for layout in layouts})))
        raise InputError(
            f"{table.origin} has {table.used_width()} columns, "
            f"but {widths} are needed to match them by position"
        )
    if len(options) > 1 and misfits(options[0]) == misfits(options[1]):
        raise InputError(
            f"{table.origin} may lack either the target or {_some(sorted(left_out))}; "
            f"give all {len(header)} columns, or only the {len(features)} features"
        )
    return list(options[0])


def _only(table: RawTable, name: str, places: list[int]) -> int:
    if len(places) > 1:
        raise InputError(
            f"{table.origin}: columns {places[0] + 1} and {places[1] + 1} have the duplicate name {name!r}; "
            "rename one"
        )
    return places[0]


def _some(names: list[str]) -> str:
    return ", ".join(first_few(list(map(repr, names))))
