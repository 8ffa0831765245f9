"""Weka's ARFF, and KEEL's dialect of it. The rows are rewritten as CSV, line for line."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from parge.data import limits
from parge.data.readers import cells
from parge.data.readers.parser import RowParser
from parge.data.readers.records import Text
from parge.data.readers.table import Declared, RawTable
from parge.data.readers.text_column import TextColumn, matches
from parge.errors import InputError

_START = re.compile(rb"(?:\s*+%.*\n)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_DATA = re.compile(rb"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(\{{|[a-zA-Z]*)(.*)")
_QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})|%.*")
_CELL = re.compile(rf"\s*({_QUOTED}|[^,]*)\s*,")
_SPACED_CELL = re.compile(rf"{_QUOTED}|[^\s,]+")
_SPARSE_CELL = re.compile(rf"\s*(\S+)\s+({_QUOTED}|[^,]*)\s*,")
_PLAIN_CELL = r""" *+(?:'(?!\?')[^'"\\]*+' *+|[^,'"%{]*+)"""  # as in CSV, but for the kind of quotes
_WEIGHT = re.compile(r"(?<=\S)[\s,]*\{\s*([-+.\deE]+)\s*\}$")
_NUMERIC = ("numeric", "real", "integer")
_MISSING = frozenset({"", "?", "<null>"})  # the last is KEEL's
# Java's letters for the parts of a date. Years of two digits, and months as names, depend on their count.
_JAVA = {"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "E": "%a", "EEEE": "%A"}
_JAVA |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z"}


class _Attribute(NamedTuple):
    name: str
    kind: str
    values: list[str]  # of a nominal one; of a date, its pattern if it has one


def is_arff(text: Text) -> bool:
    return bool(_START.match(text))


def read_arff(origin: str, text: Text) -> RawTable:
    data = _DATA.search(text)
    if not data:
        raise InputError(f"{origin} has no @data line")
    head, start = text[: data.end()], data.end()
    first_line = head.rstrip(b"\n").count(b"\n") + 2
    attributes, declared = _declarations(origin, head.decode().split("\n"))
    weights: dict[int, float] = {}
    if text.find(b",", start) < 0 or any(text.find(mark, start) >= 0 for mark in (b"'", b'"', b"%", b"{")):
        rows, weights = _as_csv(origin, text[start:].decode().split("\n"), first_line, attributes)
        text = head + "\n".join(rows).encode()
    names = tuple(attribute.name for attribute in attributes)
    table = RowParser(origin, text, first_line, ",", names, declared=declared).table()
    listed = [place for place, attribute in enumerate(attributes) if attribute.values]
    checked = {place: _as_declared(table, place, attributes[place]) for place in listed}
    table = replace(table, words=table.words | checked)
    if not weights:
        return table
    by_row = np.array([weights.get(line, 1.0) for line in table.lines.tolist()])
    return replace(
        table, weights=by_row, notes=("rows count by their weights in training, but once in errors",)
    )


def _declarations(origin: str, lines: list[str]) -> tuple[list[_Attribute], Declared]:
    attributes: list[_Attribute] = []
    listed: dict[str, list[int]] = {}
    for line, text in enumerate(lines, 1):
        keyword, _, rest = cells.tidy(_uncommented(text)).partition(" ")
        keyword = keyword.lower()
        if keyword == "@attribute":
            found = _ATTRIBUTE.match(rest)
            kind = found[2].lower() if found else ""
            if not found or kind not in (*_NUMERIC, "{", "string", "date"):
                raise InputError(f"{origin}, line {line}: cannot read the attribute {rest!r}")
            values = _cells(found[3].removesuffix("}")) if kind == "{" else []
            if kind == "date" and found[3]:
                values = [_unquote(found[3])]
            attributes.append(_Attribute(_unquote(found[1]), kind, values))
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            named = {attribute.name: place for place, attribute in enumerate(attributes)}
            wanted = list(filter(None, _cells(rest)))
            if absent := [name for name in wanted if name not in named]:
                raise InputError(f"{origin}, line {line}: {absent[0]!r} is not an attribute")
            listed[keyword.removesuffix("s")] = [named[name] for name in wanted]
    if not attributes:
        raise InputError(f"{origin} has no @attribute lines")
    places = frozenset(range(len(attributes)))
    outputs = listed.get("@output", [])
    target = outputs[-1] if outputs else None
    unused = places - set(listed.get("@input") or places - set(outputs)) - {target}
    numeric = frozenset(place for place in places if attributes[place].kind in _NUMERIC)
    nominal = frozenset(place for place in places if attributes[place].kind == "{")
    return attributes, Declared(numeric, nominal, unused, target, missing=_MISSING)


def _as_csv(
    origin: str, lines: list[str], first_line: int, attributes: list[_Attribute]
) -> tuple[list[str], dict[int, float]]:
    """A row for each line, and the instance weights by line."""
    limits.require_table(len(lines), len(attributes), 8, origin)
    plain = re.compile(rf"(?:{_PLAIN_CELL},){{{len(attributes) - 1}}}{_PLAIN_CELL}")
    zeros = [_csv_cell((one.values or ["?"])[0]) if one.kind == "{" else "0" for one in attributes]
    rows, weights = [], {}
    for number, line in enumerate(lines, first_line):
        if plain.fullmatch(line):
            rows.append(line.replace("'", '"'))
            continue
        text, where = _uncommented(line), f"{origin}, line {number}"
        if text.rfind("{") > 0 and (found := _WEIGHT.search(text)):
            text, weights[number] = text[: found.start()], cells.number(found[1]) or 0.0
            if not 0 < weights[number] < np.inf:
                raise InputError(
                    f"{where}: the weight {found[1]} must be above 0; correct it or delete the row"
                )
        row = _sparse_row(text, zeros, where) if text.startswith("{") else _dense_row(text, len(zeros))
        rows.append(",".join(row))
    return rows, weights


def _sparse_row(text: str, zeros: list[str], where: str) -> list[str]:
    """`zeros` are the cells that it leaves out."""
    row = list(zeros)
    for index, value in _SPARSE_CELL.findall(text[1:].removesuffix("}") + ","):
        if not index.isdecimal() or int(index) >= len(row):
            raise InputError(f"{where}: {index!r} is not an attribute's index, from 0 to {len(row) - 1}")
        row[int(index)] = _csv_cell(_unquote(value)) if "'" in value or '"' in value else value
    return row


def _dense_row(text: str, width: int) -> list[str]:
    row = _cells(text) if text else []
    if 0 < len(row) < width == len(spaced := _SPACED_CELL.findall(text)):
        row = list(map(_unquote, spaced))
    return list(map(_csv_cell, row))


def _csv_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _uncommented(line: str) -> str:
    return (_QUOTED_OR_COMMENT.sub(r"\1", line) if "%" in line else line).strip()


def _cells(text: str) -> list[str]:
    return [_unquote(cell) for cell in _CELL.findall(text + ",")]


def _unquote(text: str) -> str:
    text = text.strip()
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0] or text[1:-1] == "?":
        return cells.tidy(text)  # a quoted ? is a value, so it keeps its quotes
    return cells.tidy(re.sub(r"\\(.)", lambda found: " " if found[1] in "nrt" else found[1], text[1:-1]))


def _as_declared(table: RawTable, place: int, attribute: _Attribute) -> TextColumn:
    """Nominal values as the header spells them, and dates in ISO form."""
    words = table.as_words([place])[place]
    if attribute.kind == "date":
        spelled = _iso_dates(table.origin, words.values, attribute.values[0])
    else:
        allowed = attribute.values
        if len(allowed) == 1:  # spaces may separate the values too
            allowed = [*allowed, *allowed[0].split()]
        spelled = [allowed[found[0]] if found else None for found in matches(words.values, allowed)]
    if None in spelled:
        raise table.fault(words.first_row(spelled.index(None)), place, "does not fit its @attribute line")
    return words.respelled(spelled)


def _iso_dates(origin: str, values: list[str], pattern: str) -> list[str | None]:
    layout = re.sub(r"'([^']*)'|([A-Za-z])\2*", _as_strptime, pattern)
    try:
        dates = pd.to_datetime(values, format=layout, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"{origin}: cannot use the date pattern {pattern!r}") from error
    return [None if pd.isna(date) else date.isoformat() for date in dates]


def _as_strptime(found: re.Match[str]) -> str:
    return found[1] if found[1] is not None else _JAVA.get(found[0]) or _JAVA.get(found[2], found[0])
