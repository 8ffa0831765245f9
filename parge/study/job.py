"""The job file: what a user asks for, checked but not yet resolved."""

import dataclasses
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from parge.data.dataset import Task
from parge.data.load import source_for
from parge.data.source import Source
from parge.errors import InputError, unknown
from parge.methods.method import Method
from parge.methods.plugins import search_in
from parge.methods.resolve import keys_of, resolve
from parge.methods.table import DEFAULT_METHOD, METHODS
from parge.study.study import MOST_RUNS, StudyMethod, check_size

DEMO = Path(__file__).with_name("demo.toml")

_JOB_KEYS = {"name": str, "folds": int, "seeds": int, "methods": list, "datasets": list, "settings": dict}
_DATASET_KEYS = {
    "name": str,
    "path": str,
    "train": str,
    "test": str,
    "target": (str, int),
    "task": str,
    "drop": list,
}
_KINDS = {
    str: "text",
    int: "a whole number",
    list: "a list",
    dict: "a table",
    (str, int): "a name or a number",
}


@dataclass(frozen=True)
class Job:
    name: str
    folds: int
    seeds: int
    sources: tuple[Source, ...]
    methods: tuple[StudyMethod, ...]
    plugin_folders: tuple[str, ...]
    remarks: tuple[str, ...] = ()

    @property
    def default_folder(self) -> Path:
        return Path("parge-out", re.sub(r"[^\w.+-]+", "-", self.name).strip(".-")[:100] or "study")


def read_job(path: Path, overrides: Mapping[str, Any] | None = None) -> Job:
    """`overrides` replace the file's keys, except that their `settings` are added to its."""
    overrides = dict(overrides or {})
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_keys(table, _JOB_KEYS, "key")
        layers = table.get("settings", {}), overrides.pop("settings", {})
        return _job({"name": path.stem} | table | overrides, path.absolute().parent, layers)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: a job file must be saved as UTF-8") from error
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def job_from(table: Mapping[str, Any]) -> Job:
    """A job from the keys of a job file. Paths are relative to the working folder."""
    table = _plain(table)
    return _job(table, Path.cwd(), (table.get("settings", {}),))


def _plain(value: Any) -> Any:
    """Paths, tuples and NumPy's types, as a job file would give them."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _job(table: Mapping[str, Any], base: Path, layers: tuple[Mapping[str, Any], ...]) -> Job:
    _check_keys(table, _JOB_KEYS, "key")
    folds, seeds = table.get("folds", 10), table.get("seeds", 1)
    entries = {"datasets": table.get("datasets", []), "methods": table.get("methods", [DEFAULT_METHOD])}
    for key, count in ("folds", folds), ("seeds", seeds):
        if not 1 <= count <= MOST_RUNS:
            raise InputError(f"{key!r} must be from 1 to {MOST_RUNS:,}, not {count:,}")
    for key, listed in entries.items():
        if not listed:
            raise InputError(f"{key!r} must list at least one")
    check_size(folds * seeds * len(entries["datasets"]) * len(entries["methods"]))

    sources = tuple(_source(entry, base) for entry in entries["datasets"])
    _check_distinct(
        [source.name for source in sources],
        "two data sets are named {!r}; give one another `name` in a job file",
    )
    methods, folders = methods_from(entries["methods"], layers, base)
    remarks = unused_settings(methods, {key for layer in layers for key in layer})
    return Job(table.get("name", sources[0].name), folds, seeds, sources, methods, folders, remarks)


def unused_settings(methods: tuple[StudyMethod, ...], keys: Iterable[str]) -> tuple[str, ...]:
    """A remark for each shared setting that no method has. It is no mistake: one list may serve many jobs."""
    used = {key for method in methods for key in keys_of(method.name, method.settings.get("trainer"))}
    labels = " or ".join(method.label for method in methods)
    return tuple(f"the setting {key!r} does not apply to {labels}" for key in sorted(set(keys) - used))


def methods_from(
    entries: list[Any], layers: tuple[Mapping[str, Any], ...], base: Path
) -> tuple[tuple[StudyMethod, ...], tuple[str, ...]]:
    """The methods under layers of shared settings, and the folders in which their plug-ins are sought."""
    tables = [{"name": entry} if isinstance(entry, str) else entry for entry in entries]
    for table in tables:
        if not isinstance(table, dict) or not isinstance(table.get("name"), str):
            raise InputError(f"a method is a name, or a table with a `name`, not {table!r}")
    trainers = {trainer for table in [*tables, *layers] if isinstance(trainer := table.get("trainer"), str)}
    plugins = [name for name in trainers | {table["name"] for table in tables} if ":" in name]
    folders = tuple(dict.fromkeys([str(base), str(Path.cwd())])) if plugins else ()
    search_in(folders)

    valid = {key for name in [*METHODS, *plugins] for key in keys_of(name)}
    for key in (key for layer in layers for key in layer if key not in valid):
        if key in _JOB_KEYS:
            option = f", or in the option --{key}" if _JOB_KEYS[key] is int else ""
            raise InputError(f"{key!r} belongs at the top of a job file{option}; it is not a setting")
        raise unknown("setting", key, valid)
    methods = tuple(_method(table, layers) for table in tables)
    _check_distinct(
        [method.label for method in methods], "two methods are labelled {!r}; give one another `label`"
    )
    return methods, folders


def _method(table: dict[str, Any], layers: tuple[Mapping[str, Any], ...]) -> StudyMethod:
    own = dict(table)
    name = own.pop("name")
    label = own.pop("label", f"{name}+{own['trainer']}" if "trainer" in own else name)
    if not isinstance(label, str):
        raise InputError(f"'label' must be text, not {label!r}")
    settings, given = resolve(name, layers, own)
    try:
        Method(name, settings)
    except InputError as error:
        raise InputError(f"{label}: {error}") from error
    return StudyMethod(label, name, settings, given)


def _source(entry: Any, base: Path) -> Source:
    table = {"path": entry} if isinstance(entry, str) else entry
    if not isinstance(table, dict):
        raise InputError(f"a data set is a name, a path or a table, not {entry!r}")
    _check_keys(table, _DATASET_KEYS, "data set key")
    if table.get("task", "regression") not in get_args(Task):
        raise unknown("task", table["task"], get_args(Task))
    target = str(table["target"]) if "target" in table else None
    reading = target, table.get("task"), tuple(map(str, table.get("drop", ())))
    if "train" in table or "test" in table:
        if "path" in table or not {"name", "train", "test"} <= table.keys():
            raise InputError(f"given splits need `name`, `train` and `test`, and no `path`: {entry!r}")
        return Source(table["name"], None, str(base / table["train"]), str(base / table["test"]), *reading)
    if not table.keys() & {"path", "name"}:
        raise InputError(f"a data set needs a `path` or a `name`: {entry!r}")
    source = source_for(table["path" if "path" in table else "name"], *reading, base)
    if source.path is None and "path" in table and table.get("name", source.name) != source.name:
        raise InputError(f"the named set {source.name!r} cannot be renamed")
    return dataclasses.replace(source, name=table["name"]) if {"path", "name"} <= table.keys() else source


def _check_keys(table: Mapping[str, Any], kinds: Mapping[str, Any], what: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            if kinds is _JOB_KEYS and any(key in keys_of(name) for name in METHODS):
                raise InputError(f"{key!r} is a setting, and belongs under [settings]")
            raise unknown(what, key, kinds)
        if not isinstance(value, kinds[key]) or isinstance(value, bool):
            raise InputError(f"{key!r} must be {_KINDS[kinds[key]]}, not {value!r}")


def _check_distinct(names: list[str], message: str) -> None:
    seen = set()
    for name in names:
        if not name.strip() or not name.isprintable():
            raise InputError(f"the name {name!r} is empty or has a character that cannot be printed")
        if name in seen:
            raise InputError(message.format(name))
        seen.add(name)
