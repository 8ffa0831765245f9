import errno
import json
import os
import resource
import shutil
import signal
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from studies import KEY, Steps, contents, loaded_for, stored

import parge
from parge.errors import InputError, StorageError
from parge.store import files, hdf5
from parge.store.cases import read_case
from parge.store.checkpoint import NEWEST, PREVIOUS, read_checkpoint, write_checkpoint
from parge.store.definition import Definition, read_definition, read_study, write_study
from parge.store.gather import gather
from parge.store.parts import Parts
from parge.store.reading import read_results, read_run
from parge.study.advance import advance
from parge.study.run import Run

SETTINGS = {"hidden": 2, "population": 8, "generations": 4, "samples": 3, "iterations": 5, "islands": 2}
JOB = {"folds": 3, "datasets": ["iris"], "methods": ["ge-bounds", "lbfgs"], "settings": SETTINGS}
SMALL = Definition(loaded_for("ge-bounds", SETTINGS).study)

pytestmark = pytest.mark.filterwarnings("ignore:the setting .* does not apply", "ignore:.* has lost")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    parge.run(JOB, folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved study")


def after_steps(steps):
    advance(run := Run(KEY), loaded_for("ge-bounds", SETTINGS), Steps(steps))
    return run


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-9] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "bit": flip_a_bit,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:2000]),
    "empty": lambda path: path.write_bytes(b""),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(damage, tmp_path):
    for steps in 3, 6:
        write_checkpoint(tmp_path, SMALL.study, [after_steps(steps)])
    warnings = []
    assert read_checkpoint(tmp_path, SMALL, warnings.append)[0].islands[0].generation == 5
    DAMAGE[damage](tmp_path / NEWEST)
    assert read_checkpoint(tmp_path, SMALL, warnings.append)[0].islands[0].generation == 2
    DAMAGE[damage](tmp_path / PREVIOUS)
    assert read_checkpoint(tmp_path, SMALL, warnings.append) == []
    assert ["is damaged" in line for line in warnings] == [True, True]


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_checkpoint(tmp_path, SMALL.study, [after_steps(3)])
    before = contents(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match=r"checkpoint\.h5: No space left"):
        write_checkpoint(tmp_path, SMALL.study, [after_steps(6)])
    assert contents(tmp_path) == before


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_runs_of_a_damaged_part_are_repeated(damage, folder, finished):
    DAMAGE[damage](folder / "parts/000001.h5")
    with pytest.raises(InputError, match="`parge resume` sets it aside, and repeats"):
        parge.load_results(folder)
    with pytest.warns(UserWarning, match="000001.damaged"):
        parge.resume(folder)
    assert stored(folder) == stored(finished)


def test_a_run_in_both_a_part_and_the_checkpoint_counts_once(folder, finished):
    write_checkpoint(folder, read_study(folder), [after_steps(3)])
    parge.resume(folder)
    assert stored(folder) == stored(finished)


def test_a_saved_run_goes_on_from_its_state(folder, finished):
    shutil.rmtree(folder / "parts")
    run = after_steps(50)
    run.seconds = 1000
    write_checkpoint(folder, read_study(folder), [run])
    assert (parge.resume(folder)["seconds"] > 1000).tolist() == [True] + 5 * [False]
    assert stored(folder) == stored(finished)


def test_derived_files_are_rebuilt_and_leftovers_removed(folder, finished):
    for name in "results.h5", "results.csv", "status.json":
        (folder / name).write_text("spoiled")
    (leftover := folder / f"parts/000002.h5{files.TEMPORARY}").write_text("half")
    parge.resume(folder)
    assert stored(folder) == stored(finished)
    assert (folder / "results.csv").read_text() == (finished / "results.csv").read_text()
    assert not leftover.exists()


def test_damaged_data_is_restored_by_the_job(folder, finished):
    shutil.rmtree(folder / "parts")
    flip_a_bit(next((folder / "data").iterdir()))
    with pytest.raises(InputError, match="stores 'iris' again"):
        parge.resume(folder)
    parge.run(JOB, folder)
    assert stored(folder) == stored(finished)


def test_an_extended_study_keeps_its_runs_and_equals_one_run_whole(folder, tmp_path):
    before = parge.load_results(folder)
    larger = JOB | {"seeds": 2, "datasets": ["wine", "iris"], "methods": ["pso", "lbfgs", "ge-bounds"]}
    after = parge.run(larger, folder)
    assert (len(after), len(after.merge(before))) == (36, len(before))  # even their seconds are kept
    parge.run(larger, tmp_path / "whole")
    assert stored(folder) == stored(tmp_path / "whole")
    assert len(parge.run(JOB, folder)) == 36


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"folds": 2}, "folds changed from 3 to 2"),
        ({"settings": SETTINGS | {"hidden": 3}}, "'ge-bounds' changed: hidden from 2 to 3"),
        ({"settings": {key: SETTINGS[key] for key in list(SETTINGS)[1:]}}, "hidden from 2 to 10"),
        ({"methods": [{"name": "ga", "label": "lbfgs"}]}, 'method from "lbfgs" to "ga"'),
        ({"datasets": [{"name": "iris", "drop": [1]}]}, "'iris' changed: features from 4 to 3"),
    ],
)
def test_a_changed_study_is_refused_untouched(change, message, folder):
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        parge.run(JOB | change, folder)
    assert contents(folder) == before


def test_one_changed_cell_is_refused_and_resume_needs_no_file(tmp_path):
    path = tmp_path / "t.csv"
    job = JOB | {"datasets": [path]}
    path.write_text("x,y\n1,1.5\n2,2.5\n3,3.5\n4,4.5\n")
    first = parge.run(job, tmp_path / "out")
    path.write_text("x,y\n1,1.5\n2,2.5\n3,3.5\n4,4.6\n")
    with pytest.raises(InputError, match="the data of 't' changed"):
        parge.run(job, tmp_path / "out")
    path.unlink()
    shutil.rmtree(tmp_path / "out/parts")
    assert parge.resume(tmp_path / "out")["test_error"].equals(first["test_error"])


def test_a_default_that_has_changed_keeps_its_stored_value(folder):
    study = read_study(folder)
    study.methods[0].settings["box_codons"] = 50
    write_study(folder, study)
    parge.run(JOB | {"seeds": 2}, folder)
    assert read_study(folder).methods[0].settings["box_codons"] == 50


def test_sets_with_equal_values_keep_their_own_column_names(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"{name},y\n1,1.5\n5,2.5\n3,3.5\n4,4.5\n")
    parge.run(JOB | {"datasets": [tmp_path / "a.csv", tmp_path / "b.csv"]}, tmp_path / "out")
    assert [read_run(tmp_path / "out", n, "lbfgs", 1, 1)[0].schema.columns[0].name for n in "ab"] == [
        "a",
        "b",
    ]


def test_other_peoples_files_are_never_overwritten(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        parge.run(JOB, tmp_path)
    assert contents(tmp_path) == {tmp_path / "results.csv": b"mine"}


@pytest.mark.parametrize("name", ["study.json", NEWEST, "parts/000001.h5"])
def test_a_newer_format_is_refused_and_not_taken_for_damage(name, folder):
    path, newer = folder / name, files.FORMAT_VERSION + 1
    if path.suffix == ".json":
        path.write_text(json.dumps({"format_version": newer}))
    else:
        with h5py.File(path, "r+") as file:
            file.attrs["format_version"] = newer
    with pytest.raises(InputError, match=f"format version {newer}.*upgrade parge"):
        parge.resume(folder)
    assert path.exists()


def test_a_sealed_file_of_a_newer_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(hdf5, "FORMAT_VERSION", files.FORMAT_VERSION + 1)
    write_checkpoint(tmp_path, SMALL.study, [])
    with pytest.raises(InputError, match="upgrade parge"):
        read_checkpoint(tmp_path, SMALL, print)


def test_every_hdf5_file_names_its_format(finished):
    kinds = set()
    for path in finished.rglob("*.h5"):
        with h5py.File(path) as file:
            assert file.attrs["format_version"] == files.FORMAT_VERSION
            kinds.add(file.attrs["format"])
    assert kinds == {"parge checkpoint", "parge data", "parge part", "parge results"}


def test_the_table_is_sorted_and_has_full_precision(finished):
    table = pd.read_csv(finished / "results.csv")
    assert ",".join(table) == (
        "dataset,method,fold,seed,task,train_error,test_error,evaluations,seconds,"
        "baseline_error,balanced_accuracy,f1,auc,log_loss,rmse,mae,r2"
    )
    assert table.equals(table.sort_values(list(table)[:4]))
    pd.testing.assert_frame_equal(
        table, parge.load_results(finished)[list(table)], check_dtype=False, check_exact=True
    )


def test_errors_recomputed_from_the_stored_weights_equal_the_reported_ones(tmp_path):
    datasets = ["wine", {"name": "iris", "target": 1, "drop": ["class"]}]
    parge.run(JOB | {"datasets": datasets, "methods": ["lbfgs"]}, tmp_path)
    runs = parge.run(JOB | {"datasets": datasets, "seeds": 2}, tmp_path)  # so that two parts interleave
    data = {facts.name: read_case(tmp_path, facts).dataset for facts in read_study(tmp_path).cases}
    findings = read_results(tmp_path)
    with h5py.File(tmp_path / "results.h5") as file:
        all_weights = np.split(file["weights/values"][()], file["weights/offsets"][1:-1])
    for run, weights in zip(runs.itertuples(), all_weights, strict=True):
        assert (findings.array("weights", run.Index) == weights).all()
        x, y, test = (
            data[run.dataset].features,
            data[run.dataset].targets,
            data[run.dataset].folds == run.fold,
        )
        x, units = (x - x[~test].mean(axis=0)) / x[~test].std(axis=0), weights.reshape(2, -1)
        outputs = 1 / (1 + np.exp(-x @ units[:, 1:-1].T - units[:, -1])) @ units[:, 0]  # eq. 2
        if run.task == "classification":
            errors = 100 * (outputs.round().clip(0, 2) != y)
        else:
            errors = (y[~test].mean() + y[~test].std() * outputs - y) ** 2
        assert (run.train_error, run.test_error) == pytest.approx((errors[~test].mean(), errors[test].mean()))


def test_results_whose_parts_are_lost_are_kept_aside(folder):
    before = (folder / "results.csv").read_bytes()
    shutil.rmtree(folder / "parts")
    with pytest.warns(UserWarning, match="the old results are in"), pytest.raises(parge.Unfinished):
        parge.resume(folder, max_time=0)
    assert [path.read_bytes() for path in folder.glob("earlier-results-*/results.csv")] == [before]


def test_a_disk_that_fills_at_any_point_of_gathering_leaves_the_old_results(folder):
    before, limits = contents(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    parts = Parts(folder, read_definition(folder))
    for room in range(1000, (folder / "results.h5").stat().st_size, 2500):
        with pytest.raises(StorageError, match=r"cannot write .*results"):
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
                gather(folder, parts.study, parts)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert contents(folder) == before


def test_gathering_holds_one_part_at_a_time(folder):
    parts = Parts(folder, read_definition(folder))
    batch = next(parts.batches())
    one = batch.only(np.arange(len(batch.table)) == 0)
    weights = np.zeros(1 << 17)
    one.values["weights"], one.lengths[0, 0] = weights, len(weights)
    for _ in range(30):
        parts.add(one)
    tracemalloc.start()
    gather(folder, parts.study, parts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * weights.nbytes < (folder / "results.h5").stat().st_size / 4


def test_an_interrupt_waits_for_the_library_and_writes_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), hdf5.created(tmp_path / "file.h5", "part") as file:
        signal.raise_signal(signal.SIGINT)
        file["reached"] = reached = 1
    assert reached and not list(tmp_path.iterdir())
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
