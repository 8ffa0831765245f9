"""Redoing, pruning and merging give the study that could have been made directly."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import KEY, Steps, command, contents, killed_at_every_write, loaded_for, started_runs, stored

import parge
from parge.store.checkpoint import write_checkpoint
from parge.store.copying import copy_runs
from parge.store.definition import read_definition, read_study
from parge.store.parts import Parts
from parge.study.advance import advance
from parge.study.run import Run
from parge.study.seeds import Seeds

SETTINGS = {"hidden": 2, "population": 8, "generations": 4, "iterations": 5}
JOB = {
    "folds": 3,
    "seeds": 2,
    "datasets": ["iris", "xor4"],
    "methods": ["ga", "pso", "adam"],
    "settings": SETTINGS,
}
WIDER = JOB | {"methods": ["ga", {"name": "pso", "hidden": 3}, "adam"]}

pytestmark = pytest.mark.filterwarnings("ignore:the setting .* does not apply", "ignore:The old runs")


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    folders = {}

    def made(job):
        if (key := json.dumps(job)) not in folders:
            parge.run(job, folders.setdefault(key, tmp_path_factory.mktemp("direct")))
        return folders[key]

    return made


@pytest.fixture
def folder(direct, tmp_path):
    return shutil.copytree(direct(JOB), tmp_path / "a study")


def all_runs(folder):
    """With their times, which a repeat would not share."""
    folders = [folder, *folder.glob("set-aside/[0-9]*")]
    return {
        tuple(map(str, run)) for one in folders for run in parge.load_results(one).itertuples(index=False)
    }


def test_a_redo_runs_one_method_as_the_job_now_says(folder, direct):
    before = parge.load_results(folder)
    with pytest.raises(parge.InputError, match="redo='pso'"):
        parge.run(WIDER, folder)
    with pytest.warns(UserWarning, match=r"12 finished.*set-aside/1"):
        after = parge.run(WIDER, folder, redo="pso")
    assert stored(folder) == stored(direct(WIDER))
    assert set(after.merge(before)["method"]) == {"ga", "adam"}
    assert stored(folder / "set-aside/1") == stored(direct(JOB | {"methods": ["pso"]}))
    parge.run(JOB, folder, redo=["pso"])
    assert stored(folder) == stored(direct(JOB))
    assert stored(folder / "set-aside/2") == stored(direct(WIDER | {"methods": WIDER["methods"][1:2]}))


@pytest.mark.parametrize(
    ("words", "rest"),
    [
        ("--method ga", {"methods": ["pso", "adam"]}),
        ("--dataset iris", {"datasets": ["xor4"]}),
        ("--method ga --method adam --dataset xor4", {"methods": ["pso"], "datasets": ["iris"]}),
    ],
)
def test_a_pruned_study_and_the_way_back(words, rest, folder, direct):
    status, out, _ = command("remove", folder, *words.split())
    assert status == 0 and str(folder / "set-aside/1") in out
    assert stored(folder) == stored(direct(JOB | rest))
    assert command("status", folder).out == command("status", direct(JOB | rest)).out
    assert len(list((folder / "data").iterdir())) == len((JOB | rest)["datasets"])
    assert command("merge", folder / "set-aside/1", "--out", folder).status == 0
    assert all_runs(folder) == all_runs(direct(JOB)) and stored(folder) == stored(direct(JOB))


def test_started_runs_follow_their_methods(direct, tmp_path):
    folder = tmp_path / "s"
    with pytest.raises(parge.Unfinished):
        parge.run(JOB, folder, max_time=0)
    runs = []
    for position, name in enumerate(["ga", "pso"]):
        advance(run := Run(KEY), loaded_for(name, SETTINGS), Steps(2))
        run.key, run.seconds = KEY._replace(method=position), 1000
        runs.append(run)
    write_checkpoint(folder, read_study(folder), runs)
    command("remove", folder, "--method", "ga")
    assert [len(started_runs(one)) for one in (folder, folder / "set-aside/1")] == [1, 1]
    command("merge", folder, folder / "set-aside/1", "--out", tmp_path / "both")
    assert (parge.resume(tmp_path / "both")["seconds"] > 1000).sum() == 2
    assert stored(tmp_path / "both") == stored(direct(JOB))


@pytest.mark.parametrize(
    "halves",
    [
        [{"seeds": 1, "first_seed": 2}, {"seeds": 1}],
        [{"methods": ["adam", "pso"]}, {"methods": ["pso", "ga"]}],
        [{"datasets": ["xor4"]}, {"datasets": ["iris"]}],
    ],
    ids=["seeds", "methods", "data sets"],
)
def test_a_merged_study(halves, direct, tmp_path):
    sources = [direct(JOB | half) for half in halves]
    before = [contents(source) for source in sources]
    for _ in range(2):
        assert command("merge", *sources, "--out", tmp_path)[::2] == (0, "")
        assert stored(tmp_path) == stored(direct(JOB))
    assert [contents(source) for source in sources] == before


def test_a_merge_counts_the_runs_that_differ_and_an_undefined_error_equals_itself(folder):
    parts = Parts(folder, read_definition(folder))
    batches = list(parts.batches())
    batches[0].table["train_error"][:2] = np.nan
    assert copy_runs(iter(batches), parts.study, parts) == 0
    assert copy_runs(iter(batches), parts.study, Parts(folder, read_definition(folder))) == 2


def test_a_merge_joins_small_parts(direct, tmp_path):
    for seeds in 1, 2:
        parge.run(JOB | {"seeds": seeds}, tmp_path / "in")
    assert command("merge", tmp_path / "in", direct(JOB), "--out", tmp_path / "out").status == 0
    assert len(list(tmp_path.glob("in/parts/*"))) > len(list(tmp_path.glob("out/parts/*"))) == 1
    assert stored(tmp_path / "out") == stored(direct(JOB))


def test_a_merge_with_gaps_says_so_and_resumes(direct, tmp_path):
    sources = direct(JOB | {"seeds": 1}), direct(JOB | {"seeds": 1, "first_seed": 2, "methods": ["pso"]})
    assert (
        "24/36 runs finished. For the rest: parge resume" in command("merge", *sources, "--out", tmp_path).out
    )
    parge.resume(tmp_path)
    assert stored(tmp_path) == stored(direct(JOB))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (WIDER, "hidden from 2 to 3"),
        (JOB | {"folds": 2}, "folds changed"),
        (JOB | {"datasets": [{"name": "iris", "drop": [1]}]}, "the data of 'iris' changed"),
    ],
)
def test_a_name_that_means_two_things_is_not_merged(change, message, direct, tmp_path):
    status, _, err = command("merge", direct(JOB), direct(change), "--out", tmp_path / "new")
    assert status == 2 and message in err and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("remove", "say what to remove"),
        ("remove --method adan", "the nearest is 'adam'"),
        ("remove --dataset iris --dataset xor4", "would leave no data set"),
        ("resume --redo svm", "the choices are 'ga', 'pso', 'adam'"),
    ],
)
def test_a_mistake_changes_nothing(words, message, folder):
    before, (name, *options) = contents(folder), words.split()
    status, _, err = command(name, folder, *options)
    assert status == 2 and message in err and contents(folder) == before


def test_a_kill_during_a_removal_loses_nothing(folder, direct, tmp_path):
    words, expected = ("--method", "ga", "--dataset", "iris"), all_runs(folder)
    for killed in killed_at_every_write(folder, tmp_path, "remove", *words):
        assert all_runs(killed) == expected
        assert command("remove", killed, *words).status in (0, 2)  # it may have taken effect
        assert command("resume", killed)[::2] == (0, "")
        assert stored(killed) == stored(direct(JOB | {"methods": ["pso", "adam"], "datasets": ["xor4"]}))


def test_a_kill_during_a_redo_loses_nothing(folder, direct, tmp_path):
    expected = all_runs(folder)
    for killed in killed_at_every_write(folder, tmp_path, "resume", "--redo", "pso"):
        assert all_runs(killed) >= expected
        assert command("resume", killed)[::2] == (0, "")
        assert stored(killed) == stored(direct(JOB))


def test_a_kill_during_a_merge_is_mended_by_repeating_it(direct, tmp_path):
    sources = [direct(JOB | {"seeds": 1, "first_seed": seed}) for seed in (1, 2)]
    (tmp_path / "empty").mkdir()
    for killed in killed_at_every_write(tmp_path / "empty", tmp_path, "merge", *sources, "--out", "{}"):
        assert command("merge", *sources, "--out", killed).status == 0
        assert all_runs(killed) == all_runs(sources[0]) | all_runs(sources[1])
        assert stored(killed) == stored(direct(JOB))


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(0, 30)), min_size=1, max_size=6))
def test_seeds_unite_as_sets_do(ranges):
    union = Seeds.counting(*ranges[0])
    for count, first in ranges:
        union |= Seeds.counting(count, first)
    expected = sorted({seed for count, first in ranges for seed in range(first, first + count)})
    assert union.numbers().tolist() == expected and len(union) == len(expected)


def test_an_edited_definition_is_refused_and_its_copy_restores_it(folder):
    path = folder / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text())))  # another layout is no edit
    assert command("resume", folder).status == 0
    path.write_text(path.read_text().replace('"bound": 4.0', '"bound": 1.0'))
    for name in "resume", "report", "status":
        status, _, err = command(name, folder)
        assert status == 2 and "has been edited" in err and "study.copy.json" in err
    shutil.copy(folder / "study.copy.json", path)
    assert command("resume", folder).status == 0


def test_files_from_another_study_never_count(folder, direct):
    other = direct(JOB | {"methods": ["adam"], "seeds": 3})
    shutil.copy(other / "parts/000001.h5", folder / "parts/000007.h5")
    shutil.copy(folder / "parts/000001.h5", folder / "parts/000008.h5")
    with pytest.raises(parge.InputError, match="belongs to another study"):
        parge.load_results(folder)
    assert "is now 000007.foreign" in command("resume", folder).err
    assert stored(folder) == stored(direct(JOB))
