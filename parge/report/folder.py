"""Replacing an earlier report in a folder that may hold a user's files too."""

from collections.abc import Mapping
from pathlib import Path

from parge.errors import StorageError

MANIFEST = ".parge-report"


def replace_report(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, and delete those that the earlier report listed as its own and this one lacks."""
    manifest = folder / MANIFEST
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = manifest.read_text("utf-8", errors="replace").splitlines() if manifest.exists() else []
        for path in folder.iterdir():
            if path.name in earlier and path.name not in files:
                path.unlink()
        # The list goes first, so that a report cut short leaves no file that the next one does not know.
        manifest.write_text("".join(f"{name}\n" for name in files), "utf-8")
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise StorageError(f"cannot write the report in {folder}: {error}") from error
