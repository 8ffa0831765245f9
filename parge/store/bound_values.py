"""A script's function may keep its code and yet be another, through a closure, a global or its `self`."""

import contextlib
import hashlib
import math
import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import cloudpickle
import numpy as np

from parge.errors import Refusal
from parge.problems.objectives.case import ObjectiveCase
from parge.store.cases import read_case
from parge.store.checkpoint import read_checkpoint
from parge.store.definition import Definition, read_definition
from parge.store.folder import holds_study
from parge.store.parts import Parts
from parge.store.revise import Revision
from parge.user_code import load

_left_behind: dict[Path, str] = {}  # a function may change its own state, as by counting its calls


@contextlib.contextmanager
def same_function(folder: Path, revision: Revision, warn: Callable[[str], None]) -> Iterator[Revision]:
    """Refuse a function that differs from the folder's. A change of its state alone costs one evaluation."""
    (case,) = revision.cases
    assert isinstance(case, ObjectiveCase)
    function, place = load(case.objective.function), folder.resolve()
    case = ObjectiveCase(replace(case.objective, state=_state(function)))
    trusted = revision.redo or revision.accept_changed_code or _left_behind.get(place) == case.objective.state
    if not trusted and holds_study(folder):
        _compare(folder, case, warn)
    try:
        yield replace(revision, cases=[case])
    finally:
        _left_behind[place] = _state(function)


def _state(function: object) -> str:
    try:
        return hashlib.sha256(cloudpickle.dumps(function)).hexdigest()
    except Exception:  # it holds something like an open file
        return secrets.token_hex()


def _compare(folder: Path, case: ObjectiveCase, warn: Callable[[str], None]) -> None:
    definition, facts = read_definition(folder), case.facts()
    for index, entry in enumerate(definition.study.cases):
        stored = read_case(folder, entry) if entry.digest == facts.digest else None
        if not isinstance(stored, ObjectiveCase) or stored.objective.state == case.objective.state:
            continue
        if facts.noisy or not (known := next(_known_values(folder, definition, index), None)):
            warn(f"the function may read other values than it did for {folder}. If so, pass redo=True")
            continue
        with contextlib.closing(case.problem(1, definition.study.methods[0].setup)) as problem:
            value = float(problem.losses(known[0][None])[0])
        if not math.isclose(value, known[1], rel_tol=1e-9):
            raise Refusal(
                f"{folder} holds the runs of another function: its best point had the value {known[1]!r}, "
                f"and now has {value!r}",
                "Use another {out} or {redo}, or {accept} if the function is the same",
                entry.name,
            )


def _known_values(folder: Path, definition: Definition, case: int) -> Iterator[tuple[np.ndarray, float]]:
    for batch in Parts(folder, definition).batches():
        for row, arrays in batch.only(batch.table["case"] == case).runs():
            yield arrays["weights"], float(row["train_error"])
    for run in read_checkpoint(folder, definition, None):
        if run.key.case == case:
            counters = (island.counter for island in run.islands.values())
            yield from ((one.best_point, one.best) for one in counters if one.best_point is not None)
            if "best_point" in run.given:
                yield run.given["best_point"], float(run.given["best_value"])
