"""A large table travels once to a host, is prepared once for each open fold, and gives the same results."""

import sys

import numpy as np
import pytest
from ranks import MPICH, PARGE, run, settings
from studies import stored

STUDY = (
    *("--folds", 2, "--seeds", 2, "--method", "ge-plus", "--method", "gra", "--method", "auto"),
    *settings(islands=2, generations=4, tune_iterations=1, refine_iterations=3, global_stalls=1, designs=1),
)
# The ranks that are named first cannot share memory, as if each had a host of its own.
SCRIPT = """
import os, sys
from parge.parallel import master
from parge.parallel.mpi.launcher import announced_rank
from parge.cli import main

if str(announced_rank()) in sys.argv[1]:
    del os.memfd_create
piece_of = master.piece_of

def telling(case, request):
    print("fetched", request.part, request.rows.start, flush=True)
    return piece_of(case, request)

master.piece_of = telling
main(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    features = np.random.default_rng(0).normal(size=(110_000, 9))
    path = tmp_path_factory.mktemp("data") / "large.csv"
    rows = np.column_stack([features, features[:, 0] * features[:, 1] > 0])
    np.savetxt(path, rows, "%.3g", ",", header="a,b,c,d,e,f,g,h,i,y", comments="")
    return path


@pytest.fixture(scope="module")
def serial(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    assert run(*PARGE, "run", data, *STUDY, "--threads", 1, "--out", folder).status == 0
    return stored(folder)


@pytest.mark.parametrize(("apart", "copies"), [("none", 0), ("0", 1), ("0 1 2", 3)])
def test_it_is_sent_once_to_each_host(apart, copies, data, serial, tmp_path):
    reply = MPICH.run(
        4, apart, "run", data, *STUDY, "--out", tmp_path, program=(sys.executable, "-c", SCRIPT)
    )
    assert (reply.status, reply.err) == (0, "")
    assert reply.out.count("fetched features 0\n") == copies
    assert stored(tmp_path) == serial
