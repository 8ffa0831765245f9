"""parge remove and merge."""

from argparse import Namespace
from pathlib import Path

from parge.cli import FINISHED
from parge.cli.display import Log
from parge.cli.phrases import command, runs_done
from parge.errors import InputError
from parge.store import editing
from parge.store.status import Status


def remove(arguments: Namespace) -> int:
    if not arguments.methods and not arguments.datasets:
        raise InputError("say what to remove, with --method or --dataset")
    log = Log()
    status = editing.remove(arguments.folder, arguments.methods, arguments.datasets, log.say, log.warn)
    return _summary(arguments.folder, status, log)


def merge(arguments: Namespace) -> int:
    log = Log()
    return _summary(arguments.out, editing.merge(arguments.folders, arguments.out, log.say, log.warn), log)


def _summary(folder: Path, status: Status, log: Log) -> int:
    rest = f". For the rest: {command('resume', folder)}" if status.finished < status.planned else ""
    log.say(f"{folder}: {runs_done(status)}{rest}")
    return FINISHED
