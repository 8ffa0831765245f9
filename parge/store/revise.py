"""Opening a study folder for a command that may create the study, extend it or correct it."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from parge.errors import Refusal
from parge.problems.case import Case
from parge.store.definition import read_study
from parge.store.folder import StudyFolder, holds_study
from parge.store.outdated import reconciled, reconciled_case, with_timeout
from parge.study import changes
from parge.study.method_entries import completed, planned_for_cases, resolved_again
from parge.study.study import Study, new_id
from parge.user_code import search_in


@dataclass(frozen=True)
class Revision:
    """What a command asks of a study before it runs. With nothing, the study goes on as it is."""

    wanted: Study | None = None
    cases: list[Case] = field(default_factory=list)  # those of `wanted`
    redo: tuple[str, ...] = ()  # labels, or names of cases
    accept_changed_code: bool = False


def study_after(folder: Path, revision: Revision) -> Study:
    """Nothing is written."""
    wanted = revision.wanted
    study = _revised(folder, wanted if wanted and not holds_study(folder) else read_study(folder), revision)
    return planned_for_cases(study)


def plugin_folders(study: Study, folder: Path) -> tuple[str, ...]:
    """A study that has been moved finds its trainers in the working folder, or in its own."""
    return (*study.plugin_folders, str(Path.cwd()), str(folder.absolute())) if study.plugin_folders else ()


@contextlib.contextmanager
def revised_folder(
    path: Path, revision: Revision, say: Callable[[str], None], warn: Callable[[str], None]
) -> Iterator[StudyFolder]:
    wanted, accept = revision.wanted, revision.accept_changed_code
    study_after(path, revision)  # refuses before any write
    with StudyFolder(path, warn, wanted) as folder:
        # Again under the lock: the last writer may have changed the study meanwhile.
        study = planned_for_cases(_revised(path, folder.study, revision))
        methods = tuple(reconciled(method, study, folder, accept, warn) for method in study.methods)
        asked = {case.name: case for case in wanted.cases} if wanted else {}
        timed = (with_timeout(c, asked.get(c.name, c).timeout, study, folder, accept) for c in study.cases)
        cases = tuple(reconciled_case(case, study, folder, accept) for case in timed)
        loaded = dict(zip(asked, revision.cases, strict=True))
        folder.commit(replace(study, methods=methods, cases=cases), loaded, say)
        yield folder


def _revised(folder: Path, stored: Study, revision: Revision) -> Study:
    wanted = revision.wanted or stored
    both = replace(stored, plugin_folders=wanted.plugin_folders + stored.plugin_folders)
    search_in(plugin_folders(both, folder))
    names = set(revision.redo) - {method.label for method in wanted.methods}
    cases = [replace(case, id=new_id(), accepted=[]) for case in wanted.cases if case.name in names]
    again = [
        changes.method_labelled(label, wanted)
        for label in revision.redo
        if label not in {case.name for case in cases}
    ]
    study = changes.redone(stored, again if revision.wanted else list(map(resolved_again, again)), cases)
    study = replace(study, methods=tuple(map(completed, study.methods)))
    try:
        return changes.extended(study, revision.wanted) if revision.wanted else study
    except changes.Conflict as error:
        raise _refusal(folder, error) from error


def _refusal(folder: Path, conflict: changes.Conflict) -> Refusal:
    cause = f"{folder} holds a different study: {conflict}"
    if conflict.label:
        return Refusal(cause, "Undo that, add {redo} to run it again, or use another {out}", conflict.label)
    if conflict.case is not None:
        cause += f". `parge resume {shlex.quote(str(folder))}` goes on with what is stored"
        return Refusal(cause, "To start afresh, add {redo} or use another {out}", conflict.case)
    return Refusal(cause, "Undo that, or use another {out}")
