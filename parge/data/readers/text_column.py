"""A column of text, held so that work is done once for each distinct value."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from parge.data.readers import cells

Spelling = Callable[..., str | None]  # gives the text of a cell, or None if the cell is missing


@dataclass(frozen=True, eq=False)
class TextColumn:
    values: list[str]  # distinct, in order of appearance
    codes: np.ndarray  # each row's index in `values`; -1 where missing

    @classmethod
    def of(cls, column: ArrayLike, spell: Spelling | None = None) -> "TextColumn":
        codes, raw = pd.factorize(column)
        found = cls(raw.tolist(), codes)
        return found.respelled(map(spell, found.values)) if spell else found

    @classmethod
    def joined(cls, parts: Sequence["TextColumn"], spell: Spelling) -> "TextColumn":
        starts = accumulate((len(part.values) for part in parts), initial=0)
        codes = [
            np.where(part.codes < 0, -1, part.codes + start)
            for part, start in zip(parts, starts, strict=False)
        ]
        values = [value for part in parts for value in part.values]
        return cls(values, np.concatenate(codes)).respelled(map(spell, values))

    def respelled(self, spellings: Iterable[str | None]) -> "TextColumn":
        """With another text for each of `values`."""
        merged, values = pd.factorize(np.array(list(spellings), dtype=object))
        return TextColumn(values.tolist(), np.append(merged, -1)[self.codes])

    def take(self, rows: np.ndarray) -> "TextColumn":
        return TextColumn.of(self.texts()[rows])

    def texts(self) -> np.ndarray:
        return np.array([*self.values, None], dtype=object)[self.codes]

    def by_row(self, by_value: Iterable[float]) -> np.ndarray:
        return np.array([*by_value, np.nan], dtype=np.float64)[self.codes]

    def first_row(self, value: int) -> int:
        return int(np.argmax(self.codes == value))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    @cached_property
    def numbers(self) -> np.ndarray:
        """The number that each value spells; NaN for a word."""
        return np.array([cells.number(value) for value in self.values], dtype=np.float64)

    @cached_property
    def has_words(self) -> bool:
        return any(cells.number(value) is None for value in self.values)

    def encode(self, categories: Sequence[str]) -> np.ndarray:
        """Each row's index in `categories`; NaN where missing or unseen."""
        found = (index[0] if len(index) == 1 else np.nan for index in matches(self.values, categories))
        return self.by_row(found)


def matches(wanted: Iterable[str], known: Sequence[str]) -> list[list[int]]:
    """For each wanted text, where `known` has it: exactly, or else in another spelling."""
    exact, similar = _places(known), _places(map(cells.loose, known))
    return [exact.get(text) or similar.get(cells.loose(text), []) for text in wanted]


def lookalikes(values: Sequence[str]) -> list[str]:
    """The first few of `values` that are spellings of one value, if there are any."""
    groups = _places(map(cells.loose, values)).values()
    return next(([values[index] for index in group[:3]] for group in groups if len(group) > 1), [])


def _places(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    places: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return places
