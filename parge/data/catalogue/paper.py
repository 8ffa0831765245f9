"""The bounds paper's 40 data sets: their catalogue, and the local cache of their files."""

import csv
import logging
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from parge.data.dataset import Task
from parge.errors import InputError, StorageError, unknown

PREFIX = "paper/"
SPLITS = 10
ORIGIN = (
    "https://raw.githubusercontent.com/itsoulos/FcCon/"
    "2328ef25df93c064e4375615ca4dda14e038adda/datasets/tenfolding"
)

_CHECKSUMS = Path(__file__).with_name("paper_checksums.txt")
# `stem` starts the names of a set's files. The last columns are the test errors in Tables 3 and 4 of
# Tsoulos, Tzallas and Karvounis, Computers 12(11):226, 2023.
_SETS = Path(__file__).with_name("paper_sets.csv").read_text(encoding="utf-8").splitlines()
_CATALOGUE: dict[str, dict[str, Any]] = {row["name"]: row for row in csv.DictReader(_SETS)}
_METHODS = ("genetic", "adam", "rprop", "neat", "proposed")
NAMES = tuple(_CATALOGUE)


def _entry(name: str) -> dict:
    if name.removeprefix(PREFIX) not in _CATALOGUE:
        raise unknown("data set", PREFIX + name.removeprefix(PREFIX), (PREFIX + known for known in NAMES))
    return _CATALOGUE[name.removeprefix(PREFIX)]


def published() -> dict[str, dict[str, float]]:
    """The paper's test errors by set and by column of its tables: percent misclassified, or MSE."""
    return {name: {method: float(row[method]) for method in _METHODS} for name, row in _CATALOGUE.items()}


def credit(name: str) -> str:
    return "{credit}. Licence: {licence}.".format_map(_entry(name))


def task_of(name: str) -> Task:
    return _entry(name)["task"]


def file_patterns(name: str) -> tuple[str, str]:
    """The names of a set's training and test files, with {fold} for the split."""
    stem = _entry(name)["stem"]
    return f"{stem}_{{fold}}.train", f"{stem}_{{fold}}.test"


def fetch(
    origin: str | None = None, names: Iterable[str] = NAMES, progress: Callable[[str], None] | None = None
) -> Path:
    """Bring absent or damaged files into the cache from a URL or a directory, and return the cache.

    `progress` is called with each set's name once its files are in place.
    """
    import pooch

    origin = origin or ORIGIN
    remote = "://" in origin
    if not remote and not os.path.isdir(origin):
        raise InputError(f"{origin} is neither a URL nor a directory")
    folder = Path(os.environ.get("PARGE_DATA") or pooch.os_cache("parge")).expanduser().absolute()
    cache = pooch.create(path=folder, base_url=origin)
    cache.load_registry(_CHECKSUMS)
    pooch.get_logger().setLevel(logging.WARNING)  # it would print a line for each file
    download = pooch.HTTPDownloader(timeout=30) if remote else lambda old, new, _: shutil.copyfile(old, new)

    def downloader(url: str, output: str, owner: pooch.Pooch) -> None:
        try:
            download(url, output, owner)
        except OSError as error:
            if error.errno and error.filename != url:
                raise  # the cache's fault, not the origin's
            raise InputError(
                f"cannot fetch {url} ({_cause(error)}). Copy the files of the folder datasets/tenfolding of "
                "github.com/itsoulos/FcCon to this machine, then run `parge fetch --from DIR`"
            ) from error

    for name in names:
        patterns = file_patterns(name)
        for file in (pattern.format(fold=fold) for fold in range(1, SPLITS + 1) for pattern in patterns):
            try:
                cache.fetch(file, downloader=downloader)
            except InputError:
                raise
            except ValueError as error:
                raise InputError(
                    f"{file} from {origin} does not match its checksum; "
                    "give another copy with `parge fetch --from URL|DIR`"
                ) from error
            except OSError as error:
                raise StorageError(
                    f"cannot write to {folder} ({_cause(error)}); set PARGE_DATA to another folder"
                ) from error
        if progress:
            progress(name)
    return folder


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"HTTP status {response.status_code}"
    return error.strerror or type(error).__name__
