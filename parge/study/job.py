"""The job file: what a user asks for, checked but not yet resolved."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parge.data.source import Source
from parge.errors import InputError, check_distinct, check_keys
from parge.methods.registry import DEFAULT_FOR_OBJECTIVES, DEFAULT_METHOD, METHODS
from parge.methods.settings.resolve import keys_of
from parge.problems.objectives.definition import Objective
from parge.study.method_entries import methods_from, own_folders
from parge.study.objective_entries import objective_from
from parge.study.remarks import remarks_on
from parge.study.seeds import Seeds
from parge.study.study import MOST_RUNS, StudyMethod, check_size
from parge.user_code import search_in

DEMO = Path(__file__).with_name("demo.toml")

_JOB_KEYS = {
    "name": str,
    "folds": int,
    "seeds": int,
    "first_seed": int,
    "methods": list,
    "datasets": list,
    "objectives": list,
    "settings": dict,
}


@dataclass(frozen=True)
class Job:
    name: str
    folds: int
    seeds: Seeds
    sources: tuple[Source, ...]
    methods: tuple[StudyMethod, ...]
    plugin_folders: tuple[str, ...]
    remarks: tuple[str, ...] = ()
    objectives: tuple[Objective, ...] = ()

    @property
    def default_folder(self) -> Path:
        return Path("parge-out", re.sub(r"[^\w.+-]+", "-", self.name).strip(".-")[:100] or "study")


def read_job(path: Path, overrides: Mapping[str, Any] | None = None) -> Job:
    """`overrides` replace the file's keys, except that their `settings` are added to its."""
    overrides = dict(overrides or {})
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_job_keys(table)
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
    _check_job_keys(table)
    folds, seeds = table.get("folds", 10), table.get("seeds", 1)
    datasets, functions = table.get("datasets", []), table.get("objectives", [])
    entries = table.get("methods", [DEFAULT_FOR_OBJECTIVES if functions else DEFAULT_METHOD])
    for key, count in ("folds", folds), ("seeds", seeds):
        if not 1 <= count <= MOST_RUNS:
            raise InputError(f"{key!r} must be from 1 to {MOST_RUNS:,}, not {count:,}")
    if not entries:
        raise InputError("'methods' must list at least one")
    if not datasets + functions:
        raise InputError("'datasets' must list at least one, or else 'objectives'")
    check_size(folds * seeds * len(datasets) * len(entries))

    sources = tuple(_source(entry, base) for entry in datasets)
    has_code = any(isinstance(entry, dict) and "function" in entry for entry in functions)
    search_in(own_folders(base))
    objectives = tuple(map(objective_from, functions))
    names = [*(source.name for source in sources), *(objective.name for objective in objectives)]
    check_distinct(names, "two data sets are named {!r}; give one another `name` in a job file")
    shared_keys = [key for layer in layers for key in layer]
    _check_settings_keys(shared_keys)
    methods, folders = methods_from(entries, layers, base, has_code, for_tables=bool(sources))
    name, numbers = table.get("name", names[0]), Seeds.counting(seeds, table.get("first_seed", 1))
    return Job(name, folds, numbers, sources, methods, folders, remarks_on(methods, shared_keys), objectives)


def _source(entry: Any, base: Path) -> Source:
    from parge.data.entry import source_from  # it loads pandas, which an objective does not need

    return source_from(entry, base)


def _check_settings_keys(keys: list[str]) -> None:
    for key in keys:
        if key in _JOB_KEYS:
            option = f", or in the option --{key.replace('_', '-')}" if _JOB_KEYS[key] is int else ""
            raise InputError(f"{key!r} belongs at the top of a job file{option}; it is not a setting")


def _check_job_keys(table: Mapping[str, Any]) -> None:
    for key in table.keys() - _JOB_KEYS.keys():
        if any(key in keys_of(name) for name in METHODS):
            raise InputError(f"{key!r} is a setting, and belongs under [settings]")
    check_keys(table, _JOB_KEYS, "key")
