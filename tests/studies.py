"""Small studies that run in this process, and plug-in trainers for them."""

import contextlib
import io
import os
import shutil
import sys
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from unittest import mock

import h5py
import numpy as np

import parge
from parge import cli
from parge.data.load import load
from parge.methods.settings.resolve import keys_of
from parge.network.architecture import Network
from parge.parallel.signals import stopping_on_signals
from parge.problems.supervised import SupervisedProblem
from parge.problems.table_case import TableCase
from parge.problems.training_rows import TrainingRows
from parge.store.checkpoint import read_checkpoint, write_checkpoint
from parge.store.definition import Definition, read_definition
from parge.study.advance import PauseRule, advance
from parge.study.fingerprint import one_blas_thread
from parge.study.job import job_from
from parge.study.loaded_study import LoadedStudy
from parge.study.run import Run
from parge.study.study import RunKey, Study, StudyCase

KEY = RunKey(0, 0, 1, 1)

# The head, and the number of classes (0 for regression).
HEADS = [("scalar", 0), ("scalar", 3), ("one-hot", 3), ("softmax", 2), ("softmax", 7), ("linear", 0)]


@dataclass(frozen=True)
class Shake(parge.PopulationStage):
    """Every member tries a random move."""

    reach: float = parge.setting(0.05, 0, 1)

    def step(self, state, at):
        moves = at.rng.normal(0, self.reach, state["members"].shape) * (at.box[1] - at.box[0])
        return self.keep_better(state, (state["members"] + moves).astype(np.float32).clip(*at.box), at)


@dataclass(frozen=True)
class Wander(parge.PopulationStage):
    """Not elitist: every generation is drawn afresh."""

    def step(self, state, at):
        members = at.rng.uniform(*at.box, state["members"].shape)
        return {"members": members, "fitness": at.problem.losses(members)}


@dataclass(frozen=True)
class Hop(parge.Stage):
    """One network, which moves to the best of some neighbours even if that is worse."""

    generations: int = 50

    def start(self, at):
        return self.step({"weights": at.first_weights()}, at)

    def step(self, state, at):
        near = (state["weights"] + at.rng.normal(0, 0.1, (10, at.box.shape[1]))).clip(*at.box)
        return {"weights": near[at.problem.losses(near).argmin()]}


@dataclass(frozen=True)
class Fragile(Shake):
    def step(self, state, at):
        if os.environ.get("FRAGILE_BREAKS"):
            raise RuntimeError("the trainer broke")
        return super().step(state, at)


def problem_of(head="scalar", classes=0, *, rows=40, inputs=3, hidden=4, threads=1, seed=0):
    rng = np.random.default_rng(seed)
    targets = rng.integers(classes, size=rows).astype(float) if classes else rng.normal(size=rows)
    network = Network(inputs, hidden, classes, head)
    problem = SupervisedProblem(TrainingRows(rng.normal(size=(rows, inputs)), targets, network))
    problem.evaluator.threads = threads
    return problem


def training_of(data, fold):
    rows = data.train_rows(fold)
    return data.features[rows], data.targets[rows]


def lengths(name, steps, trainer=None):
    """Settings that give every stage of a method this many steps."""
    return {key: steps for key in keys_of(name, trainer) if key.endswith(("generations", "iterations"))}


@cache
def _loaded(source, folds):
    return load(source, folds)[0]


def loaded_for(method, settings=None, data="iris", threads=1):
    """`method` is a name or a table, and `data` a job's entry or a Dataset."""
    entry = data if isinstance(data, str | dict) else "iris"
    job = job_from({"folds": 3, "datasets": [entry], "methods": [method], "settings": settings or {}})
    dataset = _loaded(job.sources[0], job.folds) if entry is data else data
    case = TableCase(dataset)
    study = Study("test", job.folds, job.seeds, (StudyCase(**vars(case.facts())),), job.methods)
    loaded = LoadedStudy(study, threads)
    loaded.cases[0] = case
    return loaded


def fresh(loaded):
    """The same study with nothing cached, as on another rank or after a restart."""
    other = LoadedStudy(loaded.study, loaded.evaluator.threads)
    other.cases = dict(loaded.cases)
    return other


def started_runs(folder, repair=None):
    return read_checkpoint(folder, read_definition(folder), repair)


def finish(loaded, key=KEY):
    with one_blas_thread():
        return advance(Run(key), loaded, PauseRule())


class Steps(PauseRule):
    """Pauses after a number of steps."""

    def __init__(self, allowed):
        self.allowed, self.taken = allowed, 0

    def pause(self, ahead=0.0):
        if self.taken == self.allowed:
            return True
        self.taken += 1
        return False


def finish_through_checkpoints(loaded, folder, steps=1):
    """Restart from a checkpoint file after every few steps. Gives the result and the steps taken."""
    run, taken = Run(KEY), 0
    with one_blas_thread(), mock.patch("os.fsync"):
        while True:
            result = advance(run, fresh(loaded), rule := Steps(steps))
            taken += rule.taken
            if result:
                return result, taken
            write_checkpoint(folder, loaded.study, [run])
            (run,) = read_checkpoint(folder, Definition(loaded.study), print)


def outcome(result):
    """Everything about a result that must repeat, which is all but its time."""
    row = result.key, result.scores, result.evaluations
    return repr(row), {name: (values.shape, values.tobytes()) for name, values in result.arrays.items()}


def stored(folder):
    """Everything in results.h5 that must repeat."""
    with h5py.File(folder / "results.h5") as file:
        tables = {f"{group}/{name}": file[group][name][()] for group in file for name in file[group]}
    for name, values in tables.items():  # an empty cell equals another
        tables[name] = [None if value != value else value for value in values.tolist()]
    del tables["runs/seconds"]
    return tables


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Reply(NamedTuple):
    status: int
    out: str
    err: str


def command(*words):
    """Run the command line, and give back the signal handlers and environment that it takes."""
    out, err = io.StringIO(), io.StringIO()
    with (
        stopping_on_signals(),
        one_blas_thread(),
        mock.patch.dict(os.environ),
        mock.patch.object(cli, "_exit", sys.exit),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            cli.main([str(word) for word in words])
        except SystemExit as leaving:
            status = leaving.code
    return Reply(status, out.getvalue(), err.getvalue())


def killed_at_every_write(folder, scratch, name, *options):
    """Run a command on a copy of a folder. Gives what a kill before each rename or deletion would leave."""
    work, snapshots = shutil.copytree(folder, scratch / "work"), []

    def after_a_snapshot(operation):
        def watched(path, *others, **more):
            if os.path.exists(path) and str(work) in str(path) and "heartbeat" not in str(path):
                ignored = shutil.ignore_patterns("heartbeat")  # a killed writer's does not hold anyone up
                snapshots.append(shutil.copytree(work, scratch / str(len(snapshots)), ignore=ignored))
            return operation(path, *others, **more)

        return watched

    operations = {name: after_a_snapshot(getattr(os, name)) for name in ("replace", "rename", "unlink")}
    with mock.patch.multiple(os, **operations):
        words = options if "{}" in options else ("{}", *options)
        reply = command(name, *(work if word == "{}" else word for word in words))
    assert reply.status in (0, 75) and len(snapshots) > 3, reply
    return [*snapshots, work]
