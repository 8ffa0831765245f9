"""parge fit."""

import dataclasses
import math
from argparse import Namespace
from pathlib import Path

from parge.cli import FAILED, STOPPED, complain
from parge.cli.data import read_data
from parge.cli.display import watching
from parge.cli.export import save_model
from parge.cli.jobs import settings_of
from parge.cli.phrases import failure_cause
from parge.data.dataset import ALL_ROWS
from parge.errors import InputError, Refusal
from parge.methods.registry import DEFAULT_METHOD
from parge.network.models import Model
from parge.parallel.master import Limits
from parge.parallel.ranks import Ranks
from parge.parallel.single_run import execute_single
from parge.problems.table_case import TableCase
from parge.store.definition import read_study
from parge.store.folder import holds_study
from parge.store.models import check_destination
from parge.store.revise import Revision
from parge.study.assemble import single_run
from parge.study.remarks import unused_settings
from parge.study.results import found_by
from parge.study.seeds import check_seed
from parge.study.study import Failure, RunKey, Study


def fit(arguments: Namespace, ranks: Ranks) -> int:
    method, *others = arguments.methods or [DEFAULT_METHOD]
    if others:
        raise InputError("`fit` trains one --method; `parge run` compares several")
    check_destination(arguments.model)
    if not arguments.out and (arguments.redo or arguments.max_time < math.inf):
        option = "--redo" if arguments.redo else "--max-time"
        raise InputError(f"{option} needs --out, the folder from which the fit will go on")
    key = RunKey(0, 0, ALL_ROWS, check_seed(arguments.seed))
    limits = Limits(arguments.threads, arguments.max_time, arguments.checkpoint_every)
    case, reading = _read(arguments)
    settings = settings_of(arguments)
    study = single_run(case, method, settings, key.seed, stored=bool(arguments.out))
    study = dataclasses.replace(study, name=case.dataset.name)
    if arguments.out:
        _refuse_another_fit(arguments.out, study)
    redone = (*arguments.redo, study.cases[0].name) if arguments.redo else ()  # its data may have changed too
    revision = Revision(study, [case], redone, arguments.accept_changed_code)
    check_destination(arguments.model, study.methods[0].recipe.model)
    with watching() as observer:
        observer.say(reading)
        for remark in unused_settings(study.methods, settings):
            observer.say(f"Note: {remark}")
        try:
            outcome = execute_single(ranks, arguments.out, revision, limits, observer)
        except Refusal as refusal:  # its case has no name to give
            raise Refusal(refusal.cause, refusal.remedy, study.methods[0].label) from None
    if outcome is None:
        rest = "The same command goes on" if arguments.out else "Only a fit with --out can resume"
        complain(f"stopped by {ranks.stop.reason}; no model was written. {rest}")
        return STOPPED
    if isinstance(outcome, Failure):
        complain(f"training failed {failure_cause(vars(outcome))}")
        return FAILED
    row = outcome.table[0]
    error = f"{row['train_error']:.4g}{'% misclassified' if case.dataset.schema.classes else ' MSE'}"
    print(f"{study.methods[0].label}: {row['hidden']} hidden units, {error} on the training rows")
    model = case.model(ALL_ROWS, study.methods[0].setup, found_by(row, outcome.values.get))
    assert isinstance(model, Model)
    return save_model(arguments.model, model, study.origin(key) | {"dataset": case.dataset.name})


def _read(arguments: Namespace) -> tuple[TableCase, str]:
    """Only the case may hold the rows, or they would stay in memory beside the copy that ranks share."""
    dataset, reading = read_data(arguments)
    return TableCase(dataset), reading.line()


def _refuse_another_fit(folder: Path, wanted: Study) -> None:
    """A study would take it in, and then train every method with every seed."""
    if holds_study(folder) and (stored := read_study(folder)).folds == ALL_ROWS:
        label = stored.methods[0].label
        if (label, stored.seeds) != (wanted.methods[0].label, wanted.seeds):
            raise InputError(f"{folder} holds a fit of {label} with seed {stored.seeds}; use another --out")
