"""What a word on the command line names."""

import os
from pathlib import Path

from parge.cli.phrases import command
from parge.errors import InputError
from parge.problems.objectives.definition import is_named_objective
from parge.store.status import STUDY


def is_job_file(word: str) -> bool:
    return word.lower().endswith(".toml")


def is_objective(word: str) -> bool:
    return is_named_objective(word) and not os.path.exists(word)


def refuse_study_folder(word: str) -> None:
    if os.path.isfile(os.path.join(word, STUDY)):
        status, resume = (command(name, Path(word)) for name in ("status", "resume"))
        raise InputError(f"{word} is a study folder; see `{status}`, or go on with `{resume}`")
