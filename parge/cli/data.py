"""parge inspect and fetch."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from parge.cli import FINISHED, reading_options
from parge.cli.inputs import is_job_file, is_objective, refuse_study_folder
from parge.data.catalogue import paper
from parge.errors import InputError

if TYPE_CHECKING:
    from parge.data.dataset import Dataset
    from parge.data.source import Source
    from parge.data.summary import DataSummary


def source_of(arguments: Namespace) -> "Source":
    from parge.data.entry import source_from

    word = arguments.data
    refuse_study_folder(word)
    if is_job_file(word) or is_objective(word):
        what = "a job file" if is_job_file(word) else "an objective"
        raise InputError(f"{word} is {what}, not a table; give it to `parge run` or `parge plan`")
    return source_from({"path": word, **reading_options.given(arguments)}, Path())


def read_data(arguments: Namespace) -> tuple["Dataset", "DataSummary"]:
    from parge.data.load import load

    return load(source_of(arguments), None)


def inspect(arguments: Namespace) -> int:
    from parge.store.models import looks_like_model

    if looks_like_model(path := Path(arguments.data)):
        from parge.cli.describe import facts_of, lines_of

        if options := reading_options.given(arguments):
            raise InputError(f"{path} is a model, to which --{min(options).replace('_', '-')} does not apply")
        facts = facts_of(path)
        print(json.dumps(facts) if arguments.json else "\n".join(lines_of(facts)))
        return FINISHED
    reading = read_data(arguments)[1]
    print(json.dumps(reading.summary()) if arguments.json else reading.line())
    return FINISHED


def fetch(arguments: Namespace) -> int:
    cache = paper.fetch(
        arguments.origin, progress=lambda name: print(f"{name}: {paper.credit(name)}", flush=True)
    )
    print(f"{len(paper.NAMES)} data sets are in {cache}")
    return FINISHED
