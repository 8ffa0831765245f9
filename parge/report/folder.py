"""Replacing an earlier report in a folder that may hold a user's files and edits too."""

import hashlib
import itertools
from collections.abc import Callable, Mapping
from pathlib import Path

from parge.errors import StorageError
from parge.report.wording import listed

MANIFEST, DIGESTS = ".parge-report", ".parge-digests"  # a line for each file, in the same order


def replace_report(folder: Path, files: Mapping[str, bytes], say: Callable[[str], None]) -> None:
    """Write `files` in place of the earlier report's. What a user wrote under those names is moved aside."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = dict(itertools.zip_longest(_lines(folder / MANIFEST), _lines(folder / DIGESTS)))
        in_the_way = sorted(path for path in folder.iterdir() if path.name in earlier or path.name in files)
        if edited := [path for path in in_the_way if not _is_ours(path, earlier)]:
            place = _set_aside(edited, folder)
            say(f"Your edits are kept in {place}: {listed([path.name for path in edited], 5)}")
        for path in in_the_way:
            path.unlink(missing_ok=True)
        # The lists go first, so that a report cut short leaves no file that the next one does not know.
        (folder / MANIFEST).write_text("".join(f"{name}\n" for name in files))
        (folder / DIGESTS).write_text("".join(f"{_digest(content)}\n" for content in files.values()))
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise StorageError(f"cannot write the report in {folder}: {error}") from error


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", errors="replace").splitlines() if path.exists() else []


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_ours(path: Path, earlier: Mapping[str, str | None]) -> bool:
    """Without a digest, its name has to do."""
    return path.name in earlier and earlier[path.name] in (None, _digest(path.read_bytes()))


def _set_aside(paths: list[Path], folder: Path) -> Path:
    place = next(path for n in itertools.count(1) if not (path := folder / f"edited-{n}").exists())
    place.mkdir()
    for path in paths:
        path.rename(place / path.name)
    return place
