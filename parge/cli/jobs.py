"""From a command's arguments to a job."""

import re
import tomllib
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from parge.cli import reading_options
from parge.cli.inputs import is_job_file, is_objective, refuse_study_folder
from parge.errors import InputError
from parge.store.revise import Revision
from parge.study.assemble import assemble
from parge.study.job import Job, job_from, read_job


def settings_of(arguments: Namespace) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    islands = [] if arguments.islands is None else [f"islands={arguments.islands}"]
    for assignment in arguments.settings + islands:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {assignment!r}")
        value = _value(text)
        if key in settings and settings[key] != value:
            raise InputError(
                f"the setting {key!r} takes one value, but was given both {settings[key]} and {value}"
            )
        settings[key] = value
    return settings


def _value(text: str) -> Any:
    """As in a job file, except that text needs no quotes, and True and .5 pass."""
    try:
        return tomllib.loads(f"value = {text.lower() if text in ('True', 'False') else text}")["value"]
    except ValueError:  # not TOML, or more digits than Python will read
        return float(text) if re.fullmatch(r"\.\d+|\d+\.", text) else text


def job_of(arguments: Namespace) -> Job:
    chosen = {
        key: value
        for key in ("methods", "folds", "seeds", "first_seed")
        if (value := getattr(arguments, key)) is not None
    }
    chosen["settings"] = settings_of(arguments)
    reading = reading_options.given(arguments)
    for word in arguments.inputs:
        refuse_study_folder(word)
    if not any(map(is_job_file, arguments.inputs)):
        objectives = list(filter(is_objective, arguments.inputs))
        datasets = [{"path": word, **reading} for word in arguments.inputs if word not in objectives]
        return job_from(chosen | {"datasets": datasets, "objectives": objectives})
    if len(arguments.inputs) > 1:
        raise InputError("give one job file, or else data sets")
    if reading:
        option = next(iter(reading)).replace("_", "-")
        raise InputError(f"--{option} is for data sets on the command line; a job file sets it for each")
    return read_job(Path(arguments.inputs[0]), chosen)


def revision_of(arguments: Namespace, job: Job | None, say: Callable[[str], None]) -> Revision:
    wanted, cases = assemble(job, say) if job else (None, [])
    return Revision(wanted, cases, tuple(arguments.redo), arguments.accept_changed_code)
