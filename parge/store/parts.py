"""parts/*.h5: finished runs. A part never changes, but a new one may take its place."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from parge.errors import InputError
from parge.store import upgrade
from parge.store.definition import Definition
from parge.store.files import FORMAT_VERSION, Damaged, Foreign, set_aside, writing
from parge.store.hdf5 import created, get_json, opened, put_arrays, put_json, version_of
from parge.store.rescoring import rescored
from parge.study.results import ARRAYS, ROW, ResultBatch
from parge.study.study import RunKey, Study

FOLDER = "parts"
_PART_BYTES = 8 << 20


@dataclass(eq=False)
class _Part:
    path: Path
    table: np.ndarray  # of every run in the file, with the study's positions
    lengths: np.ndarray
    platforms: dict[str, str]
    counted: np.ndarray  # false for a run that is retired, or that an earlier part has too
    version: int = FORMAT_VERSION
    held: ResultBatch | None = None  # its runs, if they are not as the file has them


class Parts:
    """The table of every finished run. The runs' arrays stay on disk."""

    def __init__(
        self, study_folder: Path, owner: Definition, repair: Callable[[str], None] | None = None
    ) -> None:
        """Only the folder's writer may `repair`: set bad parts aside, and say so."""
        self.folder, self.study = study_folder / FOLDER, owner.study
        self._parts: list[_Part] = []
        numbered = [path for path in sorted(self.folder.glob("[0-9]*.*")) if path.stem.isdigit()]
        self._last = max((int(path.stem) for path in numbered), default=0)
        for path in (path for path in numbered if path.suffix == ".h5"):
            try:
                self._parts.append(_read(path, owner))
            except Damaged as error:
                if repair is None:
                    raise Damaged(
                        f"{error}; `parge resume` sets it aside, and repeats any runs that it lacks"
                    ) from error
                set_aside(path, error, "any runs that the study lacks will be repeated", repair)
        self._count_each_run_once()

    def _count_each_run_once(self) -> None:
        """A kill can leave both a part and the one that replaces it."""
        first = np.zeros(len(table := self.table()), bool)
        first[np.unique(run_numbers(table, self.study), return_index=True)[1]] = True
        for part in self._parts:
            count = part.counted.sum()
            part.counted[part.counted.copy()], first = first[:count], first[count:]

    def complete_scores(self) -> None:
        """Give runs of an older format the scores that they lack. Their files stay as they are."""
        old = [
            part
            for part in self._parts
            if part.version < FORMAT_VERSION and not part.held and part.counted.any()
        ]
        for part, batch in zip(old, rescored(map(_batch, old), self.folder.parent, self.study), strict=True):
            part.table, part.lengths, part.held = batch.table, batch.lengths, batch
            part.counted = np.ones(len(batch.table), bool)

    def add(self, results: ResultBatch) -> None:
        self._last += 1
        path = self.folder / f"{self._last:06}.h5"
        with created(path, "part") as file:
            file["table"], file["lengths"] = results.table, results.lengths
            put_json(file, "cases", [case.id for case in self.study.cases])
            put_json(file, "methods", [method.id for method in self.study.methods])
            put_json(file, "arrays", list(ARRAYS))  # the columns of `lengths`
            put_arrays(file, "values", results.values)
            put_json(file, "platforms", results.platforms)
        counted = np.ones(len(results.table), bool)
        self._parts.append(_Part(path, results.table, results.lengths, results.platforms, counted))

    def tidy(self) -> None:
        """Replace the parts that are of an older format, or hold runs that do not count."""
        self.complete_scores()
        untidy = [part for part in self._parts if part.version < FORMAT_VERSION or not part.counted.all()]
        for batch in in_larger_batches(_batch(part) for part in untidy if part.counted.any()):
            self.add(batch)
        for part in untidy:
            with writing(part.path):
                part.path.unlink()
        self._parts = [part for part in self._parts if part not in untidy]

    def table(self) -> np.ndarray:
        return np.concatenate([np.empty(0, ROW), *(part.table[part.counted] for part in self._parts)])

    def lengths(self) -> np.ndarray:
        empty = np.empty((0, len(ARRAYS)), np.int64)
        return np.concatenate([empty, *(part.lengths[part.counted] for part in self._parts)])

    @property
    def platforms(self) -> dict[str, str]:
        used = {
            tag.decode() for part in self._parts for tag in np.unique(part.table["platform"][part.counted])
        }
        known = {tag: text for part in self._parts for tag, text in part.platforms.items()}
        return {tag: known[tag] for tag in sorted(used)}

    def batches(self) -> Iterator[ResultBatch]:
        """The runs of `table`, one part at a time."""
        return (_batch(part) for part in list(self._parts) if part.counted.any())

    def reader(self) -> Callable[[str, int], np.ndarray]:
        """A function that reads one array of the run in a row of `table`."""
        parts = list(self._parts)
        firsts = np.cumsum([0, *(part.counted.sum() for part in parts)])

        @lru_cache(64)
        def spans(index: int, name: str) -> tuple[np.ndarray, np.ndarray]:
            part = parts[index]
            lengths = part.lengths[:, list(ARRAYS).index(name)]
            return lengths.cumsum()[part.counted], lengths[part.counted]

        @lru_cache(64)
        def values(index: int, name: str) -> h5py.Dataset | np.ndarray:
            if held := parts[index].held:
                return held.values[name]
            try:
                return h5py.File(parts[index].path, "r", locking=False)["values"][name]
            except FileNotFoundError as error:
                raise InputError(f"{self.folder.parent} was changed while it was read; try again") from error

        def read(name: str, row: int) -> np.ndarray:
            index = int(np.searchsorted(firsts, row, "right")) - 1
            end, length = (column[row - firsts[index]] for column in spans(index, name))
            dtype, shape = ARRAYS[name]
            return np.asarray(values(index, name)[end - length : end] if length else (), dtype).reshape(shape)

        return read


def in_larger_batches(batches: Iterator[ResultBatch]) -> Iterator[ResultBatch]:
    """A long study has thousands of small parts. Weights in half precision would lose it beside others."""
    for _, alike in itertools.groupby(batches, lambda batch: batch.values["weights"].dtype):
        waiting, size = [], 0
        for batch in alike:
            waiting.append(batch)
            size += sum(values.nbytes for values in batch.values.values())
            if size >= _PART_BYTES:
                yield ResultBatch.joined(waiting)
                waiting, size = [], 0
        if waiting:
            yield ResultBatch.joined(waiting)


def run_numbers(table: np.ndarray, study: Study) -> np.ndarray:
    """A whole number for each run, which no other run of the study has."""
    sizes = len(study.cases), len(study.methods), study.folds + 1, study.seeds.ranges[-1][1] + 1
    return np.ravel_multi_index([table[name] for name in RunKey._fields], sizes)


def _read(path: Path, owner: Definition) -> _Part:
    study = owner.study
    ours = {"case": [case.id for case in study.cases], "method": [method.id for method in study.methods]}
    with opened(path, "part") as file:
        version, saved, platforms = version_of(file), file["table"][()], get_json(file, "platforms")
        saved_lengths = dict(zip(get_json(file, "arrays"), file["lengths"][()].T, strict=True))
        if version > 1:
            theirs = {"case": get_json(file, "cases"), "method": get_json(file, "methods")}
        elif owner.version == 1:
            saved, theirs = upgrade.table(saved), ours
        else:
            raise Foreign(path)
    table, counted = np.zeros(len(saved), ROW), np.ones(len(saved), bool)
    for name in ROW.names or ():
        table[name] = saved[name] if name in saved.dtype.names else np.nan
    for name, ids in theirs.items():
        for position in np.unique(saved[name]):
            rows, owner_id = saved[name] == position, ids[position] if position < len(ids) else None
            if owner_id in study.retired:
                counted[rows] = False
            elif owner_id in ours[name]:
                table[name][rows] = ours[name].index(owner_id)
            else:
                raise Foreign(path)
    if not np.isin(table["seed"], study.seeds.numbers()).all():
        raise Foreign(path)
    lengths = np.column_stack([saved_lengths.get(name, np.zeros(len(table), np.int64)) for name in ARRAYS])
    return _Part(path, table, lengths, platforms, counted, version)


def _batch(part: _Part) -> ResultBatch:
    if part.held:
        return part.held
    with opened(part.path, "part") as file:
        held = file["values"]
        values = {
            name: held[name][()] if name in held else np.empty(0, kind) for name, (kind, _) in ARRAYS.items()
        }
    return ResultBatch(part.table, part.lengths, values, part.platforms).only(part.counted)
