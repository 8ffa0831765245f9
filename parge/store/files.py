"""Writing files so that a kill or a full disk leaves the old one whole."""

import contextlib
import errno
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from parge.errors import InputError, StorageError

FORMAT_VERSION = 1
TEMPORARY = ".parge-tmp"


class Damaged(InputError):
    """A file is not as parge wrote it."""


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than this parge reads "
            f"({FORMAT_VERSION}): upgrade parge"
        )


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"cannot write {path}: {error.strerror}. What was saved before is whole"
        ) from error


def replace(
    path: Path, content: bytes | memoryview, *, previous: Path | None = None, sync: bool = True
) -> None:
    """With `previous`, the file that is replaced moves there, once the new one is safely on disk."""
    temporary = path.with_name(path.name + TEMPORARY)
    with writing(path):
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                if sync:
                    os.fsync(file.fileno())
            if previous and path.exists():
                path.replace(previous)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
        if sync:
            sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def write_json(path: Path, content: dict[str, Any], *, sync: bool = True) -> None:
    replace(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1).encode(), sync=sync)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_json(path: Path) -> dict[str, Any]:
    raw = read_bytes(path)
    try:
        content = json.loads(raw)
        version = int(content.pop("format_version"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Damaged(f"{path} is damaged") from error
    check_version(path, version)
    return content
