"""What the text of one cell means."""

import re
import unicodedata
from datetime import datetime, time, timedelta

_FORMULA_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "<null>", "NULL", "null", *_FORMULA_ERRORS})

_NUMBER = re.compile(r"[+-]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)", re.IGNORECASE)
_MARK_OF_EITHER_KIND = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_WORD_JOINERS = str.maketrans("_-", "  ")


def tidy(cell: str) -> str:
    """`cell` without the differences that a reader cannot see: padding, and how accents are stored."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def text_of(value: object) -> str:
    """A cell of a format that has types, as a text file would hold it."""
    if isinstance(value, float):
        return str(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return str(value.date())
    return "" if value is None else tidy(str(value))


def loose(cell: str) -> str | float:
    """What spellings of one value share, whatever their letter case, word joiners or number format."""
    value = number(cell)
    if value is not None:
        return value
    return unicodedata.normalize("NFKC", cell).casefold().rstrip(".").translate(_WORD_JOINERS)


def number(cell: str) -> float | None:
    """The value of `cell`, with a decimal point or comma, or None if it is no number."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def is_word(cell: str) -> bool:
    return cell not in MISSING and number(cell) is None


def may_group_thousands(cell: str) -> bool:
    """True for 1,234 and 1.234, each near 1 to some writers and over a thousand to others."""
    return bool(_MARK_OF_EITHER_KIND.fullmatch(cell))
