"""set-aside/N: the runs that a redo or a removal took out of a study, as a study folder of their own."""

import dataclasses
import itertools
import shutil
from pathlib import Path

import numpy as np

from parge.store import cases, checkpoint, gather
from parge.store.copying import Positions, copy_runs
from parge.store.definition import Definition, write_study
from parge.store.files import TEMPORARY, read_bytes, replace, sync_folder, writing
from parge.store.parts import Parts
from parge.store.status import Status, write_status
from parge.study.run import Run
from parge.study.study import Study

FOLDER = "set-aside"


def set_runs_aside(
    folder: Path, parts: Parts, unfinished: list[Run], after: Study
) -> tuple[Path, int] | None:
    """Copy the runs that `after` has no place for, if any. Gives where, and how many of them are finished."""
    before = parts.study
    stay = Positions.by_id(before, after)
    started = [run for run in unfinished if not stay.has(*run.key[:2])]
    finished = int(np.sum(~stay.hold(parts.table())))
    if not finished and not started:
        return None
    old = dataclasses.replace(
        before,
        cases=_affected(before.cases, stay.cases, stay.methods),
        methods=_affected(before.methods, stay.methods, stay.cases),
        retired=(),
    )
    draft = folder / FOLDER / f"draft{TEMPORARY}"
    with writing(draft):
        shutil.rmtree(draft, ignore_errors=True)  # a kill may have left it
        copies = Parts(draft, Definition(old))
        for inner in copies.folder, draft / cases.FOLDER:
            inner.mkdir(parents=True)
    for case in old.cases:
        if (path := cases.case_path(folder, case)).exists():
            replace(cases.case_path(draft, case), read_bytes(path))
    leaving = (batch.only(~stay.hold(batch.table)) for batch in parts.batches())
    copy_runs(leaving, before, copies)
    checkpoint.write_checkpoint(draft, old, Positions.by_id(before, old).runs(started))
    write_study(draft, old)
    write_status(draft, Status(old.title, old.planned, finished, finished))
    gather.gather(draft, old, copies)
    place = next(path for n in itertools.count(1) if not (path := draft.with_name(str(n))).exists())
    with writing(place):
        draft.rename(place)
        sync_folder(place.parent)
        sync_folder(folder)
    return place, finished


def _affected(entries: tuple, places: np.ndarray, crossed: np.ndarray) -> tuple:
    """Those that leave. All lose runs if one of the other kind leaves."""
    return tuple(
        entry for entry, place in zip(entries, places, strict=True) if place < 0 or (crossed < 0).any()
    )
