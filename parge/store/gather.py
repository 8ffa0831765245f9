"""results.h5 and results.csv: every finished run, in an order that does not depend on who computed it."""

import contextlib
import csv
import io
import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import h5py
import numpy as np

from parge.network.models import EnsembleModel
from parge.problems.scores import COLUMNS
from parge.store.files import replacing, writing
from parge.store.hdf5 import created, put_json
from parge.store.parts import Parts
from parge.study.results import ARRAYS
from parge.study.study import Study
from parge.study.sweeps import value_text
from parge.text import spreadsheet_text

TABLE, ARCHIVE = "results.csv", "results.h5"
_PACKING = {"shuffle": True, "compression": "gzip", "compression_opts": 1}  # half precision is mostly zeros
_LINES_AT_ONCE = 10_000
_SWEPT = "swept_"  # before a swept setting whose name another column has
CSV_COLUMNS = (
    "dataset",
    "method",
    "fold",
    "seed",
    "task",
    "train_error",
    "test_error",
    "evaluations",
    "seconds",
)
SCORE_COLUMNS = tuple(name for name in COLUMNS if name not in (*CSV_COLUMNS, "hidden"))


def sorted_columns(study: Study, table: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The order by data set, label, fold and seed, and the columns in that order with names spelt out."""
    names = np.array([case.name for case in study.cases], object)
    tasks = np.array([case.task for case in study.cases], object)
    labels = np.array([method.label for method in study.methods], object)
    name_places, label_places = names.argsort().argsort(), labels.argsort().argsort()
    order = np.lexsort(
        [table["seed"], table["fold"], label_places[table["method"]], name_places[table["case"]]]
    )
    table = table[order]
    words = {
        "dataset": names[table["case"]],
        "method": labels[table["method"]],
        "task": tasks[table["case"]],
    }
    columns = {
        name: words[name] if name in words else table[name]
        for name in (*CSV_COLUMNS, "hidden", *SCORE_COLUMNS)
    }
    if not any(case.is_objective for case in study.cases):
        del columns["failed_evaluations"]
    for key in dict.fromkeys(key for method in study.methods for key in method.swept):
        columns[f"{_SWEPT}{key}" if key in columns else key] = _swept(study, key)[table["method"]]
    return order, columns


def _swept(study: Study, key: str) -> np.ndarray:
    """Each method's value in a sweep: numbers with NaN for none, or else text."""
    values = [method.swept.get(key) for method in study.methods]
    if all(type(value) in (int, float) or value is None for value in values):
        return np.array(values, float)
    return np.array(["" if value is None else value_text(value) for value in values], object)


def keep_orphans(folder: Path, parts: Parts, warn: Callable[[str], None]) -> None:
    """If parts have been lost, the gathered files hold the last copy of their runs."""
    gathered = 0
    with contextlib.suppress(OSError, KeyError), h5py.File(folder / ARCHIVE, "r", locking=False) as file:
        gathered = len(file["runs/seed"])
    if gathered > len(parts.table()):
        with writing(folder):
            kept = Path(tempfile.mkdtemp(prefix="earlier-results-", dir=folder))
            for name in TABLE, ARCHIVE:
                if (folder / name).exists():
                    (folder / name).replace(kept / name)
        warn(f"{parts.folder} has lost finished runs, which will be repeated; the old results are in {kept}")


def gather(folder: Path, study: Study, parts: Parts) -> None:
    table = parts.table()
    order, columns = sorted_columns(study, table)
    with replacing(folder / TABLE) as stream:
        stream.writelines(_csv(columns))
    with created(folder / ARCHIVE, "results") as file:
        put_json(file, "study", _without_ids(study.as_json()))
        put_json(file, "platforms", parts.platforms)
        for name, values in (columns | {"platform": table["platform"][order]}).items():
            file.create_dataset(
                f"runs/{name.replace('/', '_')}",
                data=values,
                dtype=h5py.string_dtype() if values.dtype == object else None,
            )
        _copy_arrays(file, parts, order)


def _without_ids(saved: dict) -> dict:
    """They tie the folder's files together, and would make equal results look different."""
    for entry in *saved["datasets"], *saved["methods"]:
        del entry["id"]
    del saved["retired"]
    return saved


def _csv(columns: dict[str, np.ndarray]) -> Iterator[bytes]:
    names = [name for name in columns if name != "hidden"]
    yield _lines([[spreadsheet_text(name.replace(f"{_SWEPT}hidden", "hidden")) for name in names]])
    for first in range(0, len(columns["seed"]), _LINES_AT_ONCE):
        rows = slice(first, first + _LINES_AT_ONCE)
        yield _lines(
            zip(*(_cells(columns[name][rows], name not in CSV_COLUMNS) for name in names), strict=True)
        )


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _cells(values: np.ndarray, optional: bool) -> list:
    cells = values.tolist()
    if values.dtype == object:
        safe = {word: spreadsheet_text(word) for word in set(cells)}
        return [safe[word] for word in cells]
    if not optional:
        return cells
    return [
        "" if cell != cell else int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
        for cell in cells
    ]


def _copy_arrays(file: h5py.File, parts: Parts, order: np.ndarray) -> None:
    """Reads one part at a time. Runs that stay neighbours are copied together."""
    lengths, places = parts.lengths(), order.argsort()
    offsets = np.concatenate([np.zeros((1, len(ARRAYS)), np.int64), lengths[order].cumsum(axis=0)])
    targets, ensembles = {}, any(spec.recipe.model == EnsembleModel.kind for spec in parts.study.methods)
    for column, (name, (dtype, _)) in enumerate(ARRAYS.items()):
        file[f"{name}/offsets"] = offsets[:, column]
        packing = _PACKING if name == "weights" and ensembles and offsets[-1, column] else {}
        targets[name] = file.create_dataset(f"{name}/values", (offsets[-1, column],), dtype, **packing)
    first = 0
    for batch in parts.batches():
        own = places[first : first + len(batch.table)]
        first += len(own)
        breaks = np.array([0, *(np.flatnonzero(np.diff(own) != 1) + 1), len(own)])
        for column, name in enumerate(ARRAYS):
            sources = np.concatenate([[0], batch.lengths[:, column].cumsum()])[breaks].tolist()
            starts = offsets[own[breaks[:-1]], column].tolist()
            for at, (start, end) in zip(starts, itertools.pairwise(sources), strict=True):
                if start < end:
                    targets[name][at : at + end - start] = batch.values[name][start:end].astype(
                        ARRAYS[name][0], copy=False
                    )
