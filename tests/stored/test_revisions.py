"""Studies of revision 2, whose NEAT was neat-python's."""

from dataclasses import replace

import numpy as np
import pytest
from studies import command, contents

import parge
from parge.problems.counter import EvaluationCounter
from parge.store.checkpoint import write_checkpoint
from parge.store.definition import read_study, write_study
from parge.study.run import Island, Run
from parge.study.study import REVISION, RunKey

# Revision 1 had a fault in the second method.
METHODS = ["neat", {"name": "ge-plus", "average": False, "islands": 2}]
JOB = {"datasets": ["iris"], "folds": 2, "methods": METHODS, "settings": {"population": 8, "generations": 3}}


def old_study(folder, *, with_runs):
    """Its second seed has not begun."""
    if with_runs:
        parge.run(JOB, folder)
    with pytest.raises(parge.Unfinished):
        parge.run(JOB | {"seeds": 2}, folder, max_time=0)
    study = read_study(folder)
    write_study(
        folder, replace(study, methods=tuple(replace(method, revision=2) for method in study.methods))
    )
    return folder


def results(folder):
    return parge.load_results(folder).drop(columns="seconds")


def test_a_study_with_no_runs_of_neat_goes_on(tmp_path):
    reply = command("resume", old_study(tmp_path, with_runs=False))
    assert (reply.status, reply.err) == (0, "")
    assert [method.revision for method in read_study(tmp_path).methods] == [REVISION] * 2


def test_only_neat_is_refused_and_its_half_done_run_starts_again(tmp_path):
    folder = old_study(tmp_path / "old", with_runs=True)
    state = {
        "links": np.zeros((1, 3)),
        "loss": np.array(1.0),
        "genes": np.zeros((40, 5)),
        "words": np.zeros(625),
    }
    island = Island(state, np.random.default_rng(0).bit_generator.state, EvaluationCounter(16), generation=1)
    write_checkpoint(folder, read_study(folder), [Run(RunKey(0, 0, 1, 2), islands={0: island})])
    before, reply = contents(folder), command("resume", folder)
    assert reply.status == 2 and "neat-python" in reply.err and "--redo neat" in reply.err
    assert contents(folder) == before

    assert command("resume", folder, "--accept-changed-code").status == 0
    assert [len(method.accepted) for method in read_study(folder).methods] == [1, 0]
    parge.run(JOB | {"seeds": 2}, tmp_path / "new")
    assert results(folder).equals(results(tmp_path / "new"))
