"""A study folder, as its one writer sees it."""

import contextlib
import dataclasses
import glob
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from parge.errors import InputError, Refusal
from parge.problems.case import Case
from parge.store import cases, checkpoint, gather, parts
from parge.store.aside import set_runs_aside
from parge.store.definition import Definition, read_definition, write_study
from parge.store.files import FORMAT_VERSION, TEMPORARY, sync_folder, writing
from parge.store.lock import Lock
from parge.store.status import FAILURES, STATUS, STUDY, Status, append_failures, count_failures, write_status
from parge.study.results import ResultBatch
from parge.study.run import Run
from parge.study.study import Failure, Study, StudyCase, StudyMethod

_OUR_NAMES = (checkpoint.NEWEST, checkpoint.PREVIOUS, gather.TABLE, gather.ARCHIVE, STATUS, FAILURES)


def holds_study(folder: Path) -> bool:
    """False if a study may be created there. Other people's files are refused."""
    if os.path.exists(folder / STUDY):  # unlike Path.exists, it does not raise for a forbidden folder
        return True
    for pattern in *_OUR_NAMES, f"{parts.FOLDER}/*":
        if found := glob.glob(pattern, root_dir=folder):
            raise Refusal(
                f"{folder} is not a study folder, and a study would overwrite {folder / found[0]}",
                "Use another {out}",
            )
    return False


class StudyFolder:
    def __init__(self, path: Path, warn: Callable[[str], None], new: Study | None = None) -> None:
        """Lock and read the study in `path`. If there is none, `new` stands for it until `commit`."""
        self.path, self._warn = path, warn
        self._loaded: dict[str, Case] = {}
        try:
            for folder in self._folders:
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot use {path} as the study folder: {error.strerror}") from error
        self._lock = Lock(path, warn)
        try:
            self._read(Definition(new) if new and not holds_study(path) else read_definition(path))
            gather.keep_orphans(path, self.parts, warn)
        except BaseException:
            self._lock.release()
            raise

    @property
    def _folders(self) -> tuple[Path, ...]:
        return self.path, self.path / parts.FOLDER, self.path / cases.FOLDER

    def _read(self, definition: Definition) -> None:
        self.study, self._version = definition
        self.parts = parts.Parts(self.path, definition, repair=self._warn)
        self.unfinished = checkpoint.read_checkpoint(self.path, definition, self._warn)

    def commit(self, study: Study, loaded: Mapping[str, Case], say: Callable[[str], None]) -> None:
        """Make `study` the folder's. `loaded` has cases to store, by name: at least those that are new.

        A kill before study.json is replaced leaves the old study, and one after it the new.
        """
        before, self._loaded = self.study, dict(loaded)
        with writing(self.path):
            for leftover in (path for folder in self._folders for path in folder.glob(f"*{TEMPORARY}")):
                leftover.unlink()
        if self._version < FORMAT_VERSION:  # only an old study.json gives meaning to old parts
            self.parts.tidy()
            checkpoint.write_checkpoint(self.path, before, self.unfinished)
        if retiring := before.ids - study.ids:
            self._retire(study, say)
        for entry in study.cases:
            if entry.name in loaded:
                cases.write_case(self.path, entry, loaded[entry.name])
        write_study(self.path, dataclasses.replace(study, retired=tuple(sorted({*study.retired, *retiring}))))
        with contextlib.suppress(OSError):  # the parent may not be ours to read
            sync_folder(self.path.absolute().parent)
        if retiring:  # positions have moved
            self._read(read_definition(self.path))
            checkpoint.write_checkpoint(self.path, self.study, self.unfinished)
            cases.delete_others(self.path, before.cases, study.cases)
        else:
            self.study = self.parts.study = study
            self._version = FORMAT_VERSION
        self.parts.tidy()
        self.note_saved()

    def _retire(self, study: Study, say: Callable[[str], None]) -> None:
        if kept := set_runs_aside(self.path, self.parts, self.unfinished, study):
            say(f"The old runs ({kept[1]:,} finished) are now a study of their own, in {kept[0]}")
        with writing(self.path):
            for name in gather.TABLE, gather.ARCHIVE, FAILURES:  # they would show runs that the study lacks
                (self.path / name).unlink(missing_ok=True)

    def runs_of(self, method: StudyMethod) -> tuple[np.ndarray, list[Run]]:
        """Its finished runs, as rows of the table, and its started ones."""
        own, table = np.array([other.id == method.id for other in self.study.methods]), self.parts.table()
        return table[own[table["method"]]], [run for run in self.unfinished if own[run.key.method]]

    def keeps_runs_on(self, case: StudyCase, after: Study, *, with_failures: bool = False) -> bool:
        """Whether any finished or started run on it is to stay in the study."""
        table, started = self.parts.table(), self.unfinished
        if with_failures:
            table = table[table["failed_evaluations"] > 0]
            started = [run for run in started if run.has_failures]
        pairs = {
            *zip(table["case"].tolist(), table["method"].tolist(), strict=True),
            *(run.key[:2] for run in started),
        }
        return any(
            self.study.cases[own].id == case.id and self.study.methods[method].id in after.ids
            for own, method in pairs
        )

    def note_saved(self) -> Status:
        study, finished = self.study, len(table := self.parts.table())
        status = Status(study.title, study.planned, finished, finished, failed=count_failures(self.path))
        status.failed_evaluations = int(np.nansum(table["failed_evaluations"]))
        self.note(status)
        return status

    def case(self, index: int) -> Case:
        entry = self.study.cases[index]
        return self._loaded.get(entry.name) or cases.read_case(self.path, entry)

    def save(self, unfinished: list[Run], finished: list[ResultBatch]) -> None:
        """The part is on disk before the checkpoint that drops its runs."""
        self._lock.check()
        if finished:
            self.parts.add(ResultBatch.joined(finished))
        checkpoint.write_checkpoint(self.path, self.study, unfinished)

    def forget_failures(self) -> None:
        """They are about to be tried again."""
        with writing(self.path / FAILURES):
            (self.path / FAILURES).unlink(missing_ok=True)

    def fail(self, failures: list[Failure]) -> None:
        append_failures(self.path, [dataclasses.asdict(failure) for failure in failures])

    def note(self, status: Status) -> None:
        write_status(self.path, status)

    def gather(self) -> None:
        self._lock.check()
        gather.gather(self.path, self.study, self.parts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._lock.release()
