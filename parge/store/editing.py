"""Pruning a study, and merging studies. Neither needs a job, ranks or a user's code."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from parge.errors import InputError
from parge.store.cases import read_case
from parge.store.checkpoint import read_checkpoint
from parge.store.copying import Positions, copy_runs
from parge.store.definition import read_definition, read_study
from parge.store.folder import StudyFolder, holds_study
from parge.store.parts import Parts
from parge.store.status import Status
from parge.study import changes
from parge.study.study import Study

Say = Callable[[str], None]


def remove(path: Path, labels: Collection[str], names: Collection[str], say: Say, warn: Say) -> Status:
    changes.pruned(read_study(path), labels, names)  # refuses before any write
    with StudyFolder(path, warn) as folder:
        folder.commit(changes.pruned(folder.study, labels, names), {}, say)
        folder.gather()
        return folder.note_saved()


def merge(sources: Sequence[Path], out: Path, say: Say, warn: Say) -> Status:
    """The sources are only read. A study that is in `out` already is kept, so a merge can be repeated."""
    definitions = {source: read_definition(source) for source in sources}
    studies = {source: definition.study for source, definition in definitions.items()}
    union = _union(({out: read_study(out)} if holds_study(out) else {}) | studies)
    others = [source for source in studies if not (out.exists() and source.samefile(out))]
    started = {source: read_checkpoint(source, definitions[source], None) for source in others}
    finished = {source: Parts(source, definitions[source]) for source in others}
    homes = {case.name: (source, case) for source in others for case in studies[source].cases}
    data = {name: read_case(*home) for name, home in homes.items()}
    with StudyFolder(out, warn, union) as folder:
        folder.commit(_union({out: folder.study} | {source: studies[source] for source in others}), data, say)
        runs = {run.key: run for run in folder.unfinished}
        for source in others:
            if differing := copy_runs(finished[source].batches(), studies[source], folder.parts):
                warn(f"{differing:,} runs of {source} differ from those already merged, which are kept")
            for run in Positions.by_name(studies[source], folder.study).runs(started[source]):
                runs.setdefault(run.key, run)
        folder.save(list(runs.values()), [])
        folder.gather()
        return folder.note_saved()


def _union(studies: dict[Path, Study]) -> Study:
    (first, union), *others = studies.items()
    earlier = [str(first)]
    for folder, study in others:
        try:
            union = changes.merged(union, study)
        except changes.Conflict as error:
            raise InputError(f"{folder} cannot be merged with {' and '.join(earlier)}: {error}") from error
        earlier.append(str(folder))
    return union
