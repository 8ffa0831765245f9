"""Studies that the released code began, beside what that code makes of them on this very machine."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ranks import run
from studies import command, contents, killed_at_every_write, started_runs, stored

import parge
from parge.store.definition import read_study
from parge.study.study import REVISION

RELEASE = "1de912b"
SIZES = {
    "hidden": 3,
    "population": 8,
    "samples": 3,
    "islands": 2,
    "migrate_every": 2,
    "keep_populations": True,
}
LENGTHS = {"generations": 6, "estimate_generations": 6, "iterations": 12, "tune_iterations": 5}
METHODS = ["ge-bounds", "ga", "gra", "pso", "de", "adam", "rprop", "lbfgs"]
COMPOSED = [
    {"name": "ge-bounds", "trainer": "gra"},
    {"name": "ge-plus", "label": "fixed decay", "decay": 0.1, "without": ["box"]},
]
FIXED = [
    {"name": "ge-plus", "label": "small budget", "max_evaluations": 600},
    {"name": "ge-plus", "label": "one champion", "average": False},
    {"name": "lbfgs", "label": "unscaled", "scale": False},
    {"name": "neat", "label": "neat"},
    {"name": "climb:Greedy", "label": "greedy", "max_evaluations": 200},
]
PLUGINS = """
import parge

class Climb(parge.PopulationStage):
    def step(self, state, at):
        moved = state["members"] + at.rng.standard_normal(state["members"].shape, "f4")
        return self.keep_better(state, moved.clip(*at.box), at)

class Greedy(Climb):
    def step(self, state, at):
        return super().step(super().step(super().step(state, at), at), at)
"""
STUDY = {"folds": 2, "seeds": 6, "datasets": ["iris", {"path": "plots.csv", "target": "sun"}]}
JOBS = {
    "free": STUDY | {"methods": ["ge-plus", *METHODS, *COMPOSED], "settings": SIZES | LENGTHS},
    "budget": STUDY | {"methods": METHODS, "settings": SIZES | {"max_evaluations": 2500}},
    "plug-in": STUDY | {"methods": ["climb:Climb"], "settings": SIZES | {"max_evaluations": 500}},
    "fixed": STUDY | {"methods": [*FIXED, "de"], "settings": SIZES | LENGTHS},
    "neat": STUDY | {"methods": ["neat", "de"], "settings": {"population": 8, "generations": 6}},
}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder, here = tmp_path_factory.mktemp("released"), Path(__file__).parent
    archive = subprocess.run(["git", "archive", RELEASE, "parge"], cwd=here.parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip("the released code is not in this checkout's history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    shutil.copy(here / "v1" / "plots.csv", folder)
    (folder / "climb.py").write_text(PLUGINS)
    (folder / "jobs.json").write_text(json.dumps(JOBS))
    script = shutil.copy(here / "released_studies.py", folder)
    reply = run(sys.executable, script, "jobs.json", cwd=folder)
    assert reply.status == 0, reply.err
    return folder


def as_released(folder, like):
    """What format 1 stored too, apart from the version of parge."""
    now = stored(folder)
    return {name: now[name] for name in like if name != "runs/platform"} | {
        "runs/platform": like["runs/platform"]
    }


@pytest.mark.parametrize("name", ["free", "budget", "plug-in"])
def test_a_study_stopped_in_every_stage_finishes_as_it_would_have(name, released, tmp_path):
    folder, expected = (
        shutil.copytree(released / f"{name}-stopped", tmp_path / "s"),
        stored(released / f"{name}-whole"),
    )
    reply = command("resume", folder)
    assert reply.status == 0, reply.err
    assert ("--redo" in reply.err) == (name == "plug-in")
    assert as_released(folder, expected) == expected


def test_reading_an_old_study_changes_none_of_its_files(released, tmp_path):
    folder = released / "fixed-stopped"
    before = contents(folder)
    assert len(parge.load_results(folder)) == 2 * 2 * 6
    assert command("status", folder).status == 0
    choice = "--dataset", "plots", "--method", "neat"
    assert command("export", folder, *choice, "--model", tmp_path / "m.h5").status == 0
    assert contents(folder) == before


def test_a_method_that_a_fix_changes_keeps_its_runs_and_is_offered_a_redo(released, tmp_path, monkeypatch):
    folder, redo = shutil.copytree(released / "fixed-stopped", tmp_path / "s"), []
    before, runs = contents(folder), parge.load_results(folder)
    for method in FIXED:
        reply = command("resume", folder, *redo)
        assert reply.status == 2 and f"--redo {shlex.quote(method['label'])}" in reply.err
        assert contents(folder) == before
        redo += "--redo", method["label"]
    assert command("resume", folder, *redo).status == 0
    assert len(parge.load_results(folder / "set-aside/1").merge(runs)) == len(FIXED) * 2 * 2
    assert len(parge.load_results(folder).merge(runs)) >= 2 * 2  # those of `de`
    monkeypatch.chdir(released)
    new = parge.run(JOBS["fixed"] | {"methods": FIXED}, tmp_path / "new").drop(columns="seconds")
    assert len(parge.load_results(folder).merge(new)) == len(new)


def test_the_finished_runs_of_the_old_neat_stay(released, tmp_path):
    folder = shutil.copytree(released / "neat-whole", tmp_path / "s")
    runs, reply = parge.load_results(folder), command("resume", folder)
    assert reply.status == 0 and "neat-python" in reply.err and "--redo neat" in reply.err
    assert parge.load_results(folder).equals(runs)
    assert [method.revision for method in read_study(folder).methods] == [1, REVISION]


@pytest.mark.parametrize("name", ["free-stopped", "budget-whole"])
def test_a_kill_during_the_upgrade_loses_nothing(name, released, tmp_path):
    expected = parge.load_results(released / name)
    for folder in killed_at_every_write(released / name, tmp_path, "resume", "--max-time", 0):
        assert parge.load_results(folder).equals(expected)
        assert len(started_runs(folder)) == len(started_runs(released / name))
