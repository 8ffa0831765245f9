"""parge run, demo and resume."""

from argparse import Namespace
from pathlib import Path

from parge.cli import FAILED, FINISHED, STOPPED, complain
from parge.cli.display import watching
from parge.cli.jobs import job_of, revision_of
from parge.cli.phrases import command, duration, failure_line, runs_done
from parge.cli.terminal import show
from parge.data.dataset import ALL_ROWS
from parge.errors import InputError
from parge.parallel.execute import execute_study
from parge.parallel.master import Limits
from parge.parallel.ranks import Ranks
from parge.report.terminal import summary_tables
from parge.store.definition import read_study
from parge.store.gather import TABLE
from parge.store.reading import read_results
from parge.store.status import read_failures
from parge.study.job import DEMO, Job, read_job
from parge.text import counted
from parge.user_code import needs_its_script

_FAILURES_SHOWN = 5


def run(arguments: Namespace, ranks: Ranks) -> int:
    job = job_of(arguments)
    return _execute(arguments, ranks, arguments.out or job.default_folder, job)


def demo(arguments: Namespace, ranks: Ranks) -> int:
    job = read_job(DEMO)
    return _execute(arguments, ranks, arguments.out or job.default_folder, job)


def resume(arguments: Namespace, ranks: Ranks) -> int:
    study = read_study(arguments.folder)
    code = [name for case in study.cases for name in case.own_code]
    code += [name for method in study.methods for name in method.own_code]
    if any(map(needs_its_script, code)):
        raise InputError(f"{arguments.folder} needs a function from the script that made it; run that again")
    return _execute(arguments, ranks, arguments.folder, None)


def _execute(arguments: Namespace, ranks: Ranks, folder: Path, job: Job | None) -> int:
    limits = Limits(arguments.threads, arguments.max_time, arguments.checkpoint_every)
    with watching() as observer:
        revision = revision_of(arguments, job, observer.say)
        status, parts = execute_study(ranks, folder, revision, limits, observer)
    done = runs_done(status)
    for failure in read_failures(folder, _FAILURES_SHOWN):
        complain(failure_line(failure))
    if status.finished + status.failed < status.planned:
        observer.say(f"Stopped by {ranks.stop.reason} with {done}. To go on: {command('resume', folder)}")
        return STOPPED
    study = parts.study
    if study.folds != ALL_ROWS:  # a fit has no test rows
        show(summary_tables(read_results(folder, parts)))
    observer.say(
        f"{done} in {duration(status.seconds)} on {counted(ranks.size, 'rank')}. Results: {folder / TABLE}"
    )
    if status.failed_evaluations:
        complain(f"warning: {counted(status.failed_evaluations, 'evaluation')} failed; the report says why")
    if status.failed:
        complain(f"{counted(status.failed, 'run')} failed; see `{command('status', folder)}`, then resume")
        return FAILED
    if study.folds == ALL_ROWS:
        observer.say(f"For the model: {command('export', folder)} --model model.h5")
        return FINISHED
    if study.planned == 1 and study.cases[0].is_objective and not study.cases[0].outputs:
        observer.say(f"For the best point: {command('export', folder)} --model best.csv")
    observer.say(f"For tables, tests and figures: {command('report', folder)}")
    return FINISHED
