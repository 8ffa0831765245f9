"""The errors that reach users as one message, without a traceback."""

import difflib
import importlib
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any

_MOST_CHOICES = 16
_KINDS = {
    str: "text",
    int: "a whole number",
    bool: "true or false",
    (int, float): "a number",
    list: "a list",
    dict: "a table",
    (str, int): "a name or a number",
}


class InputError(ValueError):
    """A mistake in a job file, option, data file or study folder. The message names the cause."""


class Refusal(InputError):
    """A folder holds other work than was asked for.

    The remedy has the fields {redo}, {accept} and {out}, which scripts and commands spell differently.
    """

    def __init__(self, cause: str, remedy: str, name: str = "") -> None:
        super().__init__(cause, remedy, name)
        self.cause, self.remedy, self.name = cause, remedy, name  # `name` is what to redo

    def __str__(self) -> str:
        return self._spelled(f"--redo {shlex.quote(self.name)}", "--accept-changed-code", "--out")

    def for_script(self, redo: object) -> InputError:
        return InputError(self._spelled(f"redo={redo!r}", "accept_changed_code=True", "`out`"))

    def _spelled(self, redo: str, accept: str, out: str) -> str:
        return f"{self.cause}. {self.remedy.format(redo=redo, accept=accept, out=out)}"


class StorageError(Exception):
    """A file could not be written. What was saved before is whole."""


class Unfinished(RuntimeError):
    """A study was stopped, or some of its runs failed. What did finish is saved."""


def unknown(kind: str, given: str, valid: Iterable[str]) -> InputError:
    """The error for a name that is not one of `valid`, with one that is like it, or else all of a few."""
    names = list(valid)
    folded = {name.casefold(): name for name in names}
    if nearest := difflib.get_close_matches(given.casefold(), folded, n=1):
        return InputError(f"unknown {kind} {given!r}; the nearest is {folded[nearest[0]]!r}")
    choices = f"; the choices are {', '.join(map(repr, names))}" if 0 < len(names) <= _MOST_CHOICES else ""
    return InputError(f"unknown {kind} {given!r}{choices}")


def check_keys(table: Mapping[str, Any], kinds: Mapping[str, Any], what: str) -> None:
    """Refuse a key of a job's table that `kinds` lacks, or whose value has another type."""
    for key, value in table.items():
        if key not in kinds:
            raise unknown(what, key, kinds)
        if not isinstance(value, kinds[key]) or isinstance(value, bool) != (kinds[key] is bool):
            raise InputError(f"{key!r} must be {_KINDS[kinds[key]]}, not {value!r}")


def check_distinct(names: list[str], message: str) -> None:
    seen = set()
    for name in names:
        if not name.strip() or not name.isprintable():
            raise InputError(f"the name {name!r} is empty or has a character that cannot be printed")
        if name in seen:
            raise InputError(message.format(name))
        seen.add(name)


def extra(module: str, name: str, purpose: str) -> Any:
    """A library that only some users need, from parge's extra of that name."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"{purpose} needs {how_to_install(name, module)}") from error


def how_to_install(name: str, package: str) -> str:
    """By the extra's one package, since no index has parge itself."""
    return f"parge's `{name}` extra: {shlex.quote(sys.executable)} -m pip install {package}"


def require_supported_system() -> None:
    if sys.platform == "win32":
        raise InputError("parge needs fork, flock and POSIX signals, which Windows lacks; run it under WSL 2")
