"""parge fit."""

import dataclasses
import math
from argparse import Namespace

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
from parge.store.models import check_destination
from parge.store.revise import Revision
from parge.study.assemble import single_run
from parge.study.remarks import unused_settings
from parge.study.results import found_by
from parge.study.seeds import check_seed
from parge.study.study import Failure, RunKey


def fit(arguments: Namespace, ranks: Ranks) -> int:
    method, *others = arguments.methods or [DEFAULT_METHOD]
    if others:
        raise InputError("`fit` trains one --method; `parge run` compares several")
    check_destination(arguments.model)
    if arguments.max_time < math.inf and not arguments.out:
        raise InputError("--max-time needs --out, the folder from which the fit will go on")
    key = RunKey(0, 0, ALL_ROWS, check_seed(arguments.seed))
    limits = Limits(arguments.threads, arguments.max_time, arguments.checkpoint_every)
    dataset, reading = read_data(arguments)
    case, settings = TableCase(dataset), settings_of(arguments)
    study = single_run(case, method, settings, key.seed, stored=bool(arguments.out))
    study = dataclasses.replace(study, name=dataset.name)
    redone = (*arguments.redo, study.cases[0].name) if arguments.redo else ()  # its data may have changed too
    revision = Revision(study, [case], redone, arguments.accept_changed_code)
    check_destination(arguments.model, study.methods[0].recipe.model)
    with watching() as observer:
        observer.say(reading.line())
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
    error = f"{row['train_error']:.4g}{'% misclassified' if dataset.schema.classes else ' MSE'}"
    print(f"{study.methods[0].label}: {row['hidden']} hidden units, {error} on the training rows")
    model = case.model(ALL_ROWS, study.methods[0].setup, found_by(row, outcome.values.get))
    assert isinstance(model, Model)
    return save_model(arguments.model, model, study.origin(key) | {"dataset": dataset.name})
