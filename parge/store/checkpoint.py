"""checkpoint.h5: the states of unfinished runs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from parge.problems.counter import EvaluationCounter
from parge.problems.journal import Journal
from parge.store import upgrade
from parge.store.definition import Definition
from parge.store.files import Damaged, Foreign, set_aside
from parge.store.hdf5 import created, get_arrays, get_json, opened, put_arrays, put_json, version_of
from parge.study.run import Island, Run
from parge.study.study import RunKey, Study

NEWEST, PREVIOUS = "checkpoint.h5", "checkpoint.previous.h5"
_ISLAND_FIELDS = ("random", "generation", "done", "cut", "last_cost")


def write_checkpoint(folder: Path, study: Study, runs: Iterable[Run]) -> None:
    with created(folder / NEWEST, "checkpoint", previous=folder / PREVIOUS) as file:
        holder = file.create_group("runs")
        for run in runs:
            group, method = holder.create_group("-".join(map(str, run.key))), study.methods[run.key.method]
            counters = run.key._asdict() | {
                "case": study.cases[run.key.case].id,
                "method": method.id,
                "stage": method.recipe.stage_names[run.stage],
                "migrations": run.migrations,
                "seconds": run.seconds,
                "spent": run.spent,
                "counter": _counter_json(run.counter),
                "platforms": sorted(run.platforms),
            }
            put_json(group, "counters", counters)
            put_arrays(group, "given", run.given)
            if len(run.journal):
                group["journal"] = run.journal.records()
                put_json(group["journal"], "failures", list(run.journal.failures.items()))
            for index, island in run.islands.items():
                if island.counter.leaders is not None:
                    group[f"leaders/{index}"] = island.counter.leaders
            islands = group.create_group("islands")
            for index, island in run.islands.items():
                put_arrays(islands, str(index), island.state)
                counters = {name: getattr(island, name) for name in _ISLAND_FIELDS}
                put_json(
                    islands[str(index)], "counters", counters | {"counter": _counter_json(island.counter)}
                )
            # One array for each island, since an HDF5 object costs more than its numbers do.
            put_arrays(
                group,
                "best",
                {
                    str(index): points
                    for index, island in run.islands.items()
                    if len(points := _points(island.counter))
                },
            )


def read_checkpoint(folder: Path, owner: Definition, repair: Callable[[str], None] | None) -> list[Run]:
    """The newest that is whole. Any state leads to the same result, so an older one only costs time.

    Only the folder's writer may `repair`: set a bad file aside, and say so.
    """
    for path in folder / NEWEST, folder / PREVIOUS:
        if path.exists():
            try:
                return _read(path, owner)
            except Damaged as error:
                if repair:
                    set_aside(path, error, "going back to an earlier state", repair)
    return []


def _read(path: Path, owner: Definition) -> list[Run]:
    study, runs = owner.study, []
    with opened(path, "checkpoint") as file:
        old = version_of(file) == 1
        for group in file["runs"].values():
            try:
                if old and owner.version > 1:
                    raise LookupError
                saved = get_json(group, "counters")
                saved = upgrade.run(saved, study) if old else saved
                if saved["case"] not in study.retired and saved["method"] not in study.retired:
                    runs.append(upgrade.resumable(_run(group, saved, study, old), study))
            except (LookupError, ValueError) as error:
                raise Foreign(path) from error
    return runs


def _run(group: h5py.Group, saved: dict[str, Any], study: Study, old: bool) -> Run:
    case = [case.id for case in study.cases].index(saved["case"])
    method = [method.id for method in study.methods].index(saved["method"])
    return Run(
        RunKey(case, method, saved["fold"], saved["seed"]),
        stage=study.methods[method].recipe.stage_names.index(saved["stage"]),
        migrations=saved["migrations"],
        islands={int(index): _island(group, index, old) for index in group["islands"]},
        given=get_arrays(group["given"]),
        counter=_counter(saved["counter"]),
        spent=saved["spent"],
        journal=_journal(group),
        seconds=saved["seconds"],
        platforms=set(saved["platforms"]),
    )


def _journal(run: h5py.Group) -> Journal:
    journal = Journal()
    if "journal" in run:
        journal.extend(
            run["journal"][()], {lane: tuple(one) for lane, one in get_json(run["journal"], "failures")}
        )
    return journal


def _island(run: h5py.Group, index: str, old: bool) -> Island:
    group = run["islands"][index]
    saved = get_json(group, "counters")
    saved = upgrade.island(saved) if old else saved
    counter = _counter(saved["counter"])
    points = list(run["best"][index][()]) if f"best/{index}" in run else []
    marks = saved["counter"].get("milestones", [])
    counter.leaders = run["leaders"][index][()] if f"leaders/{index}" in run else None
    counter.worst = saved["counter"].get("worst", -np.inf)
    counter.failed, counter.failure = saved["counter"].get("failed", 0), saved["counter"].get("failure", "")
    counter.milestones = dict(zip(marks, points, strict=False))
    counter.best_point = points[-1] if len(points) > len(marks) else None
    return Island(get_arrays(group), counter=counter, **{name: saved[name] for name in _ISLAND_FIELDS})


def _points(counter: EvaluationCounter) -> np.ndarray:
    """Its milestones, and then its best."""
    return np.array(
        [*counter.milestones.values(), *([] if counter.best_point is None else [counter.best_point])]
    )


def _counter_json(counter: EvaluationCounter) -> dict[str, Any]:
    return {
        "evaluations": counter.evaluations,
        "best": counter.best,
        "points": counter.points,
        "milestones": list(counter.milestones),
        "failed": counter.failed,
        "worst": counter.worst,
        "failure": counter.failure,
    }


def _counter(saved: dict[str, Any]) -> EvaluationCounter:
    return EvaluationCounter(saved["evaluations"], saved["best"], [tuple(point) for point in saved["points"]])
