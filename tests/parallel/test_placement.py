"""Where work runs never changes a result."""

import signal
import sys

import numpy as np
import pytest
from ranks import MPICH, OPEN_MPI, PARGE, each_library, finished, run, settings, status_of, wait_for
from studies import started_runs, stored

import parge
from parge.methods.registry import DEFAULT_METHOD
from parge.store.models import read_model
from parge.store.reading import read_run

# Few steps, but each long enough for the policy to divide it.
SIZES = settings(
    hidden=40, population=64, generations=4, estimate_generations=2, samples=2, polish_iterations=3
)
METHOD = ("--method", "ge-bounds", *SIZES, *settings(islands=3, migrate_every=2))
DEFAULT = ("--folds", 2, *settings(designs=19, hidden=16))
GE_PLUS = ("--folds", 2, "--method", "ge-plus", *settings(tune_iterations=8, refine_iterations=30))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60_000, 6))
    rows = np.column_stack([features, np.sin(features[:, 0]) + features[:, 1] * features[:, 2]])
    path = tmp_path_factory.mktemp("data") / "long.csv"
    np.savetxt(path, rows, "%.3f", ",", header="a,b,c,d,e,f,y", comments="")
    return path


@pytest.fixture(scope="module")
def serial(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    assert run(*PARGE, "run", data, *METHOD, "--folds", 2, "--out", folder).status == 0
    return folder


@pytest.fixture(scope="module")
def default_serial(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    assert run(*PARGE, "run", data, *DEFAULT, "--threads", 1, "--out", folder).status == 0
    assert stored(folder)["runs/method"] == [DEFAULT_METHOD.encode()] * 2
    return folder


def test_migration_matters_in_this_study(data, serial, tmp_path):
    run(*PARGE, "run", data, *METHOD, "--folds", 2, "--out", tmp_path, *settings(topology="none"))
    assert stored(tmp_path)["weights/values"] != stored(serial)["weights/values"]


@pytest.mark.parametrize(
    ("mpi", "ranks"),
    [(MPICH, 2), (MPICH, 3), (MPICH, 5), (MPICH, 16), (OPEN_MPI, 3), (OPEN_MPI, 16)],
    ids=lambda value: getattr(value, "name", value),
)
def test_any_rank_count_gives_the_serial_results(mpi, ranks, data, serial, tmp_path):
    reply = mpi.run(ranks, "run", data, *METHOD, "--folds", 2, "--out", tmp_path)
    assert (reply.status, reply.err) == (0, "")
    assert stored(tmp_path) == stored(serial)
    assert reply.out.count("2/2 runs finished in") == 1
    placement = status_of(tmp_path)["placement"]
    assert len({rank for counts in placement.values() for rank in counts}) > 1
    if ranks >= 5:
        assert len(placement["islands"]) > 2  # more ranks than runs
    if ranks == 16:
        assert placement["shares"].keys() - {"0"}


@pytest.mark.parametrize(
    ("mpi", "ranks"), [(MPICH, 2), (MPICH, 7), (OPEN_MPI, 5)], ids=["2", "7", "openmpi-5"]
)
def test_the_default_method_gives_its_serial_results(mpi, ranks, data, default_serial, tmp_path):
    assert mpi.run(ranks, "run", data, *DEFAULT, "--out", tmp_path).status == 0
    assert stored(tmp_path) == stored(default_serial)
    if ranks > 2:  # more ranks than runs, so that designs are spread
        assert len(status_of(tmp_path)["placement"]["islands"]) > 2


def test_helpers_share_the_generations_of_neat(data, tmp_path):
    study = data, "--method", "neat", "--folds", 2, *settings(population=2000, generations=30)
    for ranks in 1, 5:
        assert MPICH.run(ranks, "run", *study, "--out", tmp_path / str(ranks)).status == 0
    assert stored(tmp_path / "1") == stored(tmp_path / "5")
    assert status_of(tmp_path / "5")["placement"]["shares"]


def test_ge_plus_gives_its_serial_results(data, tmp_path):
    for ranks in 1, 5:
        assert MPICH.run(ranks, "run", data, *GE_PLUS, "--out", tmp_path / str(ranks)).status == 0
    assert stored(tmp_path / "5") == stored(tmp_path / "1")
    assert len(status_of(tmp_path / "5")["placement"]["islands"]) > 2


def test_the_default_method_gives_its_serial_results_across_stops(data, default_serial, tmp_path):
    options = "run", data, *DEFAULT, "--out", tmp_path
    with MPICH.start(3, *options, "--threads", 2, "--checkpoint-every", 0.01) as process:
        wait_for(lambda: (tmp_path / "checkpoint.h5").exists() and started_runs(tmp_path), process)
        process.send_signal(signal.SIGUSR1)
        assert finished(process).status in (0, 75)
    assert MPICH.run(2, *options).status == 0
    assert stored(tmp_path) == stored(default_serial)


def test_a_run_is_the_same_inside_a_larger_study(data, serial, tmp_path):
    larger = ("iris", data, "--method", "ga", *METHOD, "--folds", 2, "--seeds", 2)
    assert MPICH.run(3, "run", *larger, "--out", tmp_path).status == 0
    alone, among = (parge.load_results(folder).drop(columns="seconds") for folder in (serial, tmp_path))
    among = among.query("dataset == 'long' and method == 'ge-bounds' and seed == 1")
    assert among.to_csv(index=False) == alone.to_csv(index=False)
    models = [read_run(folder, "long", "ge-bounds", 2, 1)[0] for folder in (serial, tmp_path)]
    assert models[0].weights.tobytes() == models[1].weights.tobytes()


@pytest.mark.parametrize(
    "method",
    [
        METHOD,
        DEFAULT[2:],
        ("--method", "ga", *settings(hidden="[6,5]", activation="tanh", generations=2, polish_iterations=3)),
    ],
    ids=["ge-bounds", "auto", "deep"],
)
def test_fit_gives_the_serial_model(method, data, tmp_path):
    weights = set()
    for number, (mpi, ranks) in enumerate([(MPICH, 1), (MPICH, 5)]):
        assert mpi.run(ranks, "fit", data, *method, "--model", tmp_path / f"{number}.h5").status == 0
        weights.add(read_model(tmp_path / f"{number}.h5").weights.tobytes())
    assert len(weights) == 1


SCRIPT = """
import collections, sys
import parge
from parge.parallel.mpi import launcher
from parge.parallel import messages
from parge.parallel.mpi import transport

transport.PIECE = 1000
sent, send = collections.Counter(), transport.MpiTransport.send

def counting(transport, rank, message):
    if isinstance(message, messages.Data):
        sent[rank, message.index] += 1
    send(transport, rank, message)

transport.MpiTransport.send = counting
job = dict(datasets=["iris"], methods=["rank_trainers:Gated"], folds=2)
job["settings"] = dict(population=8, generations=300, islands=2, migrate_every=50)
results = parge.run(job, sys.argv[1], checkpoint_every=0.01)
assert (results is None) == (launcher.announced_rank() > 0)
if results is not None:
    assert len(results) == 2 and len(sent) > 1 and set(sent.values()) == {1}, sent
for _ in range(5):
    parge.resume(sys.argv[1])
try:
    parge.run({"datasets": ["typo.csv"]})
    sys.exit("every rank must get the error, or the next call would hang")
except parge.InputError:
    pass
"""


@each_library
def test_python_interface_with_messages_in_pieces_and_data_sent_once(mpi, expected, tmp_path):
    reply = mpi.run(3, tmp_path, program=(sys.executable, "-c", SCRIPT))
    assert (reply.status, reply.err) == (0, "")
    assert stored(tmp_path) == expected
