"""parge submit."""

import dataclasses
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from parge import slurm
from parge.cli import FINISHED
from parge.cli.display import Log
from parge.cli.jobs import job_of, revision_of
from parge.cli.phrases import command
from parge.data.catalogue import paper
from parge.errors import InputError
from parge.parallel.master import Limits
from parge.parallel.mpi import library
from parge.store.files import replace
from parge.store.revise import revised_folder, study_after
from parge.study.job import Job
from parge.study.memory import memory_need
from parge.study.study import Study
from parge.text import counted

_MARGIN = 1.5  # the estimate is rough
_USUAL_DEFAULT = 1 << 30  # bytes for each core that few sites give less than


def submit(arguments: Namespace) -> int:
    job = job_of(arguments)
    folder = (arguments.out or job.default_folder).absolute()
    batch = _batch(arguments, job.default_folder.name, folder)
    if arguments.dry_run:
        study = _study_without_fetching(arguments, job, folder)
        sys.stdout.write(_with_memory(batch, study).script())
        return FINISHED
    slurm.require_sbatch()
    if batch.ranks > 1 and not (batch.modules or batch.setup):
        library.load()  # better to learn now than after a wait in the queue
    log, is_new = Log(), not folder.exists()
    revision = revision_of(arguments, job, log.say)
    if slurm.schedules_memory():
        batch = _with_memory(batch, study_after(folder, revision))
    if not is_new:  # a refusal can undo a new study, but not the extension of an old one
        slurm.check(batch)
    with revised_folder(folder, revision, log.say, log.warn) as stored:
        replace(folder / slurm.SCRIPT, batch.script().encode(errors="surrogateescape"))
    try:
        log.say(slurm.submit(batch, folder / slurm.SCRIPT))
    except InputError:
        if is_new:
            shutil.rmtree(folder)
        raise
    log.say(f"{counted(stored.study.planned, 'run')} on {counted(batch.ranks, 'rank')}, stored in {folder}")
    log.say(f"To follow it: {command('status', folder)}")
    return FINISHED


def _batch(arguments: Namespace, name: str, folder: Path) -> slurm.Batch:
    limits = Limits(arguments.threads, checkpoint_every=arguments.checkpoint_every)
    return slurm.Batch(
        arguments.ranks,
        arguments.time,
        name,
        folder,
        sys.executable,
        threads=limits.threads or 1,
        checkpoint_every=limits.checkpoint_every,
        warning=arguments.warning,
        requeues=arguments.requeues,
        launcher=arguments.launcher,
        plugin=arguments.plugin,
        modules=tuple(arguments.modules),
        setup=tuple(arguments.setup),
        options=tuple(arguments.sbatch_options),
    )


def _with_memory(batch: slurm.Batch, study: Study) -> slurm.Batch:
    """Rank 0 may be alone on its node, so every rank asks for as much as it needs."""
    need = int(_MARGIN * memory_need(study).each_rank())
    # What a user's code takes is unknown, and a request below the site's default could only starve it.
    if batch.memory_is_chosen or (study.has_foreign_code and need < _USUAL_DEFAULT * batch.threads):
        return batch
    return dataclasses.replace(batch, memory=need)


def _study_without_fetching(arguments: Namespace, job: Job, folder: Path) -> Study:
    local = tuple(source for source in job.sources if not source.name.startswith(paper.PREFIX))
    job = dataclasses.replace(job, sources=local)
    return study_after(folder, revision_of(arguments, job, lambda line: print(line, file=sys.stderr)))
