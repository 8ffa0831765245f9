"""Finding users' own modules, and telling when they have changed."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import inspect
import pkgutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any, NamedTuple

from parge.errors import InputError

_searched: list[str] = []  # the folders that parge has put on the path
_loaded: dict[str, "SourceFile"] = {}  # each module as it was when this process last looked
_given: dict[str, Any] = {}  # what a script passed as objects, which may have no name to import


class SourceFile(NamedTuple):
    path: Path
    digest: str


def search_in(folders: Iterable[str]) -> None:
    """Last on the path, so that a user's file never hides a library. An earlier study's folders leave it."""
    sys.path[:] = [folder for folder in sys.path if folder not in _searched]
    _searched[:] = [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
    sys.path += _searched
    importlib.invalidate_caches()


def load(reference: str) -> Any:
    if reference in _given:
        return _given[reference]
    module, _, name = reference.partition(":")
    try:
        return getattr(importlib.import_module(module), name)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {reference!r}: {type(error).__name__}: {error}") from error


def reference_to(thing: Any, role: str) -> str:
    """`module:name` for an object in this process. Every rank must make the same call."""
    named = _unwrapped(thing)
    name = getattr(named, "__qualname__", named.__name__)
    name = name.replace("<lambda>", f"<{role}>")  # one call may pass several
    if named is not thing:  # the bare name would import another function, or a class
        name = f"<{name}>"
    reference = f"{getattr(named, '__module__', None) or 'builtins'}:{name}"
    _given[reference] = thing
    return reference


def needs_its_script(reference: str) -> bool:
    """Whether it stands for an object that no other program can import."""
    module, _, name = reference.partition(":")
    return module == "__main__" or not name.isidentifier()


def _unwrapped(thing: Any) -> Any:
    while isinstance(thing, functools.partial):
        thing = thing.func
    return thing if hasattr(thing, "__name__") else type(thing)


def _what_its_file_lacks(reference: str, has_file: bool) -> bytes:
    """A given function's text, if no file or name leads to it, and the plain values bound to it."""
    thing, parts = _given.get(reference), []
    if thing is not None and (not has_file or "<" in reference):
        with contextlib.suppress(OSError, TypeError):
            parts.append(inspect.getsource(_unwrapped(thing)))
    if isinstance(thing, functools.partial):
        parts += [
            repr(value)
            for value in (*thing.args, *thing.keywords.values())
            if isinstance(value, int | float | str)
        ]
    return "\n".join(parts).encode()


def current_code(references: Iterable[str]) -> dict[str, SourceFile]:
    """By name: the modules of some `module:name`, and those that they import from outside the installed ones.

    If one has changed under a long-lived process, such as a notebook, the next import reads them all again.
    """
    references = list(references)
    files = _modules_behind({reference.partition(":")[0] for reference in references})
    changed = any(_loaded.get(name, file) != file for name, file in files.items())
    if changed and not _given.keys() & references:
        _unload(files)
    _loaded.update(files)
    for reference in references:
        if text := _what_its_file_lacks(reference, reference.partition(":")[0] in files):
            files[reference] = SourceFile(Path(reference), hashlib.sha256(text).hexdigest())
    return dict(sorted(files.items()))


def _modules_behind(roots: set[str]) -> dict[str, SourceFile]:
    files: dict[str, SourceFile] = {}
    waiting, seen = [name for root in roots for name in _with_parents(root)], set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        if (path := _path_of(name)) and (name in roots or not _is_installed(name, path)):
            source = path.read_bytes()
            files[name] = SourceFile(path, hashlib.sha256(source).hexdigest())
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting += [one for imported in _imports(source, package) for one in _with_parents(imported)]
    return files


def _unload(files: dict[str, SourceFile]) -> None:
    for name in files.keys() - {"__main__"}:
        sys.modules.pop(name, None)
        # Python would trust its compiled copy of a file that kept its size within the same second.
        Path(importlib.util.cache_from_source(files[name].path)).unlink(missing_ok=True)


def digests(files: dict[str, SourceFile]) -> dict[str, str]:
    return {name: file.digest for name, file in files.items()}


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _path_of(name: str) -> Path | None:
    if name == "__main__":
        origin = getattr(sys.modules[name], "__file__", None)
    else:
        origin = spec.origin if (spec := _spec(name)) and spec.has_location else None
    return Path(origin) if origin and Path(origin).is_file() else None


def _spec(name: str) -> ModuleSpec | None:
    """Where an import would find it. `importlib.util.find_spec` would run its parents' code."""
    if parent := name.rpartition(".")[0]:
        folders = getattr(_spec(parent), "submodule_search_locations", None) or ()
        found = (finder.find_spec(name) for finder in map(pkgutil.get_importer, folders) if finder)
    else:
        found = (finder.find_spec(name, None) for finder in sys.meta_path)
    return next(filter(None, found), None)


def _is_installed(name: str, path: Path) -> bool:
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    return path.is_relative_to(sysconfig.get_path("stdlib")) or name.split(".")[0] == "parge"


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Wherever they stand, since one inside a function may not have run yet."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or a mistake that loading will report
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                base = package.rsplit(".", level - 1)[0] if level else ""
                yield from (".".join(filter(None, [base, module, alias.name])) for alias in names)
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]) if name.strip(".") == name:
                if name and ast.unparse(function).endswith(("import_module", "__import__")):
                    yield name
