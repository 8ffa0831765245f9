"""parge status."""

from argparse import Namespace

from parge.cli import FINISHED
from parge.cli.phrases import command, failure_line, run_line, time_left
from parge.store.lock import writer_is_alive
from parge.store.status import FAILURES, Status, read_failures, read_status, require_study
from parge.text import counted

_FAILURES_SHOWN = 20


def status(arguments: Namespace) -> int:
    folder = arguments.folder
    require_study(folder)
    running, now = writer_is_alive(folder), read_status(folder)
    finished = now.finished if running else now.saved
    left = now.planned - finished - now.failed
    print(f"{now.name}: {_state(now, running)}")
    print(f"{finished}/{now.planned} runs finished, {now.failed} failed, {left} left")
    if now.failed_evaluations:
        print(f"{counted(now.failed_evaluations, 'evaluation')} failed; the report says why")
    if left and now.ranks:
        print(time_left(now) + ("" if running else f" on {counted(now.ranks, 'rank')}"))
    for run in now.runs:
        print(run_line(run))
    for rank in now.set_aside if running else ():
        print(f"set aside: {rank}")
    if now.stalled:
        print(f"The last time limit was too short for one step of {run_line(now.stalled)}")
    failures = read_failures(folder, _FAILURES_SHOWN) if now.failed else []
    for failure in failures:
        print(failure_line(failure))
    if failures:
        print(f"The first traceback follows, and all are in {folder / FAILURES}.\n{failures[0]['traceback']}")
    if not running and finished < now.planned:
        print(f"Unless it is queued, go on with: {command('resume', folder)}")
    return FINISHED


def _state(now: Status, running: bool) -> str:
    if running:
        return f"running on {counted(now.ranks, 'rank')}" if now.ranks else "starting"
    if now.saved == now.planned:
        return "finished"
    return "stopped" if now.ranks or now.saved else "not started yet"
