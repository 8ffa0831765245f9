"""From a job and its data to a study."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from parge.data.dataset import ALL_ROWS
from parge.errors import InputError
from parge.problems.case import Case
from parge.problems.objectives.case import ObjectiveCase
from parge.problems.objectives.definition import Objective
from parge.problems.reference import ESTIMATOR
from parge.problems.table_case import TableCase
from parge.study.job import Job
from parge.study.method_entries import methods_from
from parge.study.seeds import Seeds
from parge.study.study import Study, StudyCase
from parge.user_code import current_code, digests


def assemble(job: Job, say: Callable[[str], None] = lambda _: None) -> tuple[Study, list[Case]]:
    cases: list[Case] = []
    for source in job.sources:
        from parge.data.load import load  # it loads pandas, which an objective does not need

        dataset, summary = load(source, job.folds)
        say(summary.line())
        cases.append(TableCase(dataset))
    for objective in job.objectives:
        say(_description(objective))
        cases.append(ObjectiveCase(objective))
    for remark in job.remarks:
        say(f"Note: {remark}")
    plain = (StudyCase(**vars(case.facts())) for case in cases)
    entries = tuple(replace(entry, code=digests(current_code(entry.own_code))) for entry in plain)
    return Study(job.name, job.folds, job.seeds, entries, job.methods, job.plugin_folders), cases


def _description(objective: Objective) -> str:
    if objective.bounds:
        count = len(objective.bounds[0])
        what = f"a function of {count:,} variable{'s' * (count > 1)}"
    else:
        what = f"a function of a network from {objective.inputs:,} to {objective.outputs:,}"
    return f"{objective.name}: {what}{', noisy' * objective.noisy}"


def single_run(
    case: Case, method: str, settings: Mapping[str, Any], seed: int, *, stored: bool = False
) -> Study:
    """The study behind `fit`. Its case has no name, so that renaming a file does not change the model."""
    methods, folders = methods_from([method], (settings,), Path.cwd())
    if methods[0].recipe.model == ESTIMATOR:
        raise InputError(f"{method} is a reference, which gives scores in a study but no model")
    entry = replace(StudyCase(**vars(case.facts(digest=stored))), name="")
    return Study("fit", ALL_ROWS, Seeds.counting(1, seed), (entry,), methods, folders)
