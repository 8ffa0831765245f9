"""Writing files so that a kill or a full disk leaves the old one whole."""

import contextlib
import errno
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from parge.errors import InputError, StorageError

FORMAT_VERSION = 2
TEMPORARY = ".parge-tmp"


class Damaged(InputError):
    """A file is not as parge wrote it."""


class Foreign(Damaged):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} belongs to another study (`parge merge` joins studies)")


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


def replace(path: Path, content: bytes, *, sync: bool = True) -> None:
    with replacing(path, sync=sync) as file:
        file.write(content)


@contextlib.contextmanager
def replacing(path: Path, *, previous: Path | None = None, sync: bool = True) -> Iterator[BinaryIO]:
    """With `previous`, the file that is replaced moves there, once the new one is safely on disk."""
    temporary = path.with_name(path.name + TEMPORARY)
    with writing(path):
        try:
            with temporary.open("w+b") as file:
                yield file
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


def set_aside(path: Path, error: Damaged, consequence: str, warn: Callable[[str], None]) -> None:
    foreign = isinstance(error, Foreign)
    with writing(path):
        kept = path.replace(path.with_suffix(".foreign" if foreign else ".damaged"))
    warn(f"{error if foreign else f'{path} is damaged'}, and is now {kept.name}; {consequence}")


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def write_json(path: Path, content: dict[str, Any], *, sync: bool = True, sealed: bool = False) -> None:
    content = {"format_version": FORMAT_VERSION, **content}
    content |= {"checksum": _checksum(content)} if sealed else {}
    replace(path, json.dumps(content, indent=1).encode(), sync=sync)


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, so that it survives new line ends or indentation."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_bytes(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()


def read_json(path: Path, *, sealed: bool = False) -> tuple[dict[str, Any], int]:
    """The content, and its format version."""
    raw = read_bytes(path)
    try:
        content = json.loads(raw)
        version, checksum = int(content["format_version"]), content.pop("checksum", None)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Damaged(f"{path} is damaged") from error
    check_version(path, version)
    if (checksum or (sealed and version > 1)) and checksum != _checksum(content):
        raise Damaged(f"{path} is damaged or has been edited, as it does not match its checksum")
    del content["format_version"]
    return content, version
