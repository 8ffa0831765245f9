"""Dates as days since 1970, and times of day or durations as hours."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from parge.data.readers.text_column import TextColumn

ISO, CLOCK = "ISO8601", "clock"
# Other layouts give the order of a date's parts, whatever separates them.
_LAYOUTS: tuple[str, ...] = (CLOCK, ISO, "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%m %Y")
_LAYOUTS += ("%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b", "%b %y", "%G W%V %u")
_TIME = r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([AaPp])\.?[Mm]\.?)?"
_CLOCK = re.compile(rf"(-?){_TIME}")
_DATE_AND_TIME = re.compile(rf"(.*?)(?:,?[ T]{_TIME}(?: ?(?:Z|UTC|GMT))?)?")
_ISO_START = re.compile(r"(1[6-9]|2[01])\d\d(-\d\d(-\d\d|$)|\d{4}T)")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", re.IGNORECASE)
_MONTH = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t?ember|t|ober)?",
    re.IGNORECASE,
)
_NO_DATE = re.compile(r"\d\.\d+\.\d\d|\d+\.\d\.\d\d|\d+[.,]\d+")  # versions, and numbers
_MAY_BE_DATE = re.compile(r"\d\D.*\d|\d{4}|^[A-Za-z]{3}-\d\d$")
_SAMPLE = 30
_FEW_VALUES = 10


class DateError(ValueError):
    """The index of a value, and what is wrong with it."""


def read(words: TextColumn, known: str | None) -> tuple[np.ndarray, str] | None:
    """Each row's number, and the layout. With none `known`, these may prove to be no dates or times."""
    layout, values = known, _parsed(words.values, known) if known else np.empty(0)
    # Another file may write its dates in another way, if that leaves no doubt.
    if not known or (known != CLOCK and len(values) and np.isnan(values).all()):
        layout, values = _guess(words.values, _LAYOUTS[bool(known) :]) or (known, values)
    if np.isnan(values).any():
        thing = "time" if layout == CLOCK else "date"
        stray = int(np.argmax(np.isnan(values)))
        raise DateError(stray, f"is not a {thing} like the rest; correct or empty it")
    return (words.by_row(values), layout) if layout else None


def _guess(values: list[str], layouts: Sequence[str]) -> tuple[str, np.ndarray] | None:
    sample = values[:_SAMPLE]
    if 2 * sum(bool(_MAY_BE_DATE.search(value)) for value in sample) <= len(sample):
        return None
    fitting = [layout for layout in layouts if 2 * np.isnan(_parsed(sample, layout)).sum() < len(sample)]
    if ISO in fitting:
        fitting = [ISO]
    if "." in sample[0][:3]:  # with points, the day comes first everywhere
        fitting = [layout for layout in fitting if not layout.startswith("%m %d")]
    if fitting == ["%b %y"] and _rises(values, "%b %d") and not _rises(values, "%b %y"):
        fitting = ["%b %d"]  # the days of one year
    readings = sorted(((layout, _parsed(values, layout)) for layout in fitting), key=_failures)
    # Among a few values, one that fits no layout suggests codes. Among many it is a slip, to be reported.
    if not readings or _failures(readings[0]) > (len(values) // 5 if len(values) > _FEW_VALUES else 0):
        return None
    tied = len(readings) > 1 and _failures(readings[0]) == _failures(readings[1])
    if tied and (differ := np.abs(readings[0][1] - readings[1][1]) > 0).any():
        reason = "is an ambiguous date, since the day or the month may come first; write year-month-day"
        raise DateError(int(np.argmax(differ)), reason)
    return readings[0]


def _rises(values: list[str], layout: str) -> bool:
    return bool((np.diff(_parsed(values, layout)) > 0).all())


def _failures(reading: tuple[str, np.ndarray]) -> int:
    return int(np.isnan(reading[1]).sum())


def days(dates: pd.Series | pd.DatetimeIndex) -> np.ndarray:
    """A date with no time zone counts as UTC."""
    since = pd.DatetimeIndex(pd.to_datetime(dates, utc=True)).as_unit("us").tz_localize(None).to_numpy()
    return (since - np.datetime64("1970")) / np.timedelta64(1, "D")


def _parsed(values: Sequence[str], layout: str) -> np.ndarray:
    """NaN where a value does not fit."""
    if layout == CLOCK:
        return np.array([_clock_hours(value) for value in values])
    if layout == ISO:
        texts = [value.removesuffix(" UTC") if _ISO_START.match(value) else None for value in values]
        return days(pd.to_datetime(texts, format=ISO, errors="coerce", utc=True))
    parts = [found.groups() for found in map(_DATE_AND_TIME.fullmatch, values) if found]
    dates = TextColumn.of(np.array([part[0] for part in parts], object), _plain)
    found = days(pd.to_datetime(dates.values, format=layout, errors="coerce"))
    found[np.abs(found) > 365.25 * 370] = np.nan  # such years are parts of codes
    return dates.by_row(found) + np.array([_hours(*part[1:]) for part in parts]) / 24


def _plain(date: str) -> str | None:
    if _NO_DATE.fullmatch(date):
        return None
    date = re.sub(r"^(\d{4})[- ]?Q([1-4])$", lambda found: f"{found[1]}-{3 * int(found[2]) - 2}-1", date)
    date = re.sub(r"^(\d{4})-?(W\d\d)$", r"\1-\2-1", date)
    date = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date)
    date = _MONTH.sub(r" \1 ", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", date)))
    return re.sub(r"[-/., ]+", " ", date).strip()


def _clock_hours(value: str) -> float:
    time = _CLOCK.fullmatch(value)
    return _hours(*time.groups()[1:]) * (-1 if time[1] else 1) if time else np.nan


def _hours(hours: str | None, minutes: str | None, seconds: str | None, half: str | None) -> float:
    whole = int(hours or 0) % 12 + 12 * (half in "Pp") if half else int(hours or 0)
    return whole + int(minutes or 0) / 60 + float(seconds or 0) / 3600
