"""Objectives on real ranks, and across stops and kills."""

import json
import os
import signal
import sys

import psutil
import pytest
from ranks import MPICH, PARGE, finished, run, status_of, wait_for
from studies import started_runs, stored

import parge

BOUNDS = "variables = 3, bounds = [-5, 5]"
MIXED = f"""
methods = [
  {{ name = "cma-es", population = 16 }},
  {{ name = "ge-bounds", islands = 2, migrate_every = 1 }},
  {{ name = "functions:pycma", label = "pycma" }},
]
objectives = [
  {{ name = "plain", function = "functions:bowl", {BOUNDS} }},
  {{ name = "noisy", function = "functions:noisy_bowl", {BOUNDS} }},
]
[settings]
max_evaluations = 150
"""


def job_file(folder, text):
    (folder / "job.toml").write_text(text)
    return folder / "job.toml"


def one_run(folder, function="bowl", method='"cma-es"', population=40, evaluations=80, more=""):
    objective = f'{{ name = "f", function = "functions:{function}", {BOUNDS}{more} }}'
    settings = f"[settings]\nmax_evaluations = {evaluations}\npopulation = {population}"
    return job_file(folder, f"methods = [{method}]\nobjectives = [{objective}]\n{settings}")


def kill_all(process):
    for member in [*psutil.Process(process.pid).children(recursive=True), process]:
        member.kill()
    finished(process)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serial")
    reply = run(*PARGE, "run", job_file(folder, MIXED), "--out", folder / "out")
    assert reply.status == 0, reply
    return stored(folder / "out")


@pytest.mark.parametrize("ranks", [2, 5, 16])
def test_results_are_the_serial_ones_on_any_ranks(ranks, serial, tmp_path):
    reply = MPICH.run(ranks, "run", job_file(tmp_path, MIXED), "--out", tmp_path / "out", env={"NAP": 0.005})
    assert reply.status == 0, reply
    assert stored(tmp_path / "out") == serial
    if ranks == 16:
        assert status_of(tmp_path / "out")["placement"]["shares"]


def test_results_are_the_serial_ones_across_kills(serial, gate, tmp_path):
    words = "run", job_file(tmp_path, MIXED), "--out", tmp_path / "out", "--checkpoint-every", 0.1
    for ranks in 7, 3, 1:  # the first has every run under way
        with MPICH.start(ranks, *words, env=gate.environment) as process:
            goal = len(gate.steps()) + 20 * ranks
            wait_for(lambda goal=goal: len(gate.steps()) > goal, process)
            kill_all(process)
        assert started_runs(tmp_path / "out")
    assert MPICH.run(2, *words).status == 0
    assert stored(tmp_path / "out") == serial


@pytest.mark.parametrize(("ranks", "method"), [(1, '"cma-es"'), (3, '"cma-es"'), (3, '"functions:pycma"')])
def test_a_stop_loses_only_the_evaluations_in_flight(ranks, method, gate, tmp_path):
    words = "run", one_run(tmp_path, method=method), "--out", tmp_path / "out"
    with MPICH.start(ranks, *words, env=gate.environment) as process:
        wait_for(lambda: len(gate.steps()) >= 10, process)
        process.send_signal(signal.SIGUSR1)
        assert finished(process).status == 75
    gate.open()
    assert MPICH.run(1, *words, env=gate.environment).status == 0
    assert 80 <= len(gate.steps()) <= 80 + ranks


def test_an_optimiser_that_ignores_its_generator_is_told_so(gate, tmp_path):
    words = "run", one_run(tmp_path, method='"functions:unseeded"'), "--out", tmp_path / "out"
    with MPICH.start(1, *words, env=gate.environment) as process:
        gate.wait_for_steps(process)
        process.send_signal(signal.SIGTERM)
        assert finished(process).status == 75
    reply = MPICH.run(1, *words)
    assert reply.status == 1 and "from `rng`" in reply.err


def test_a_hang_or_a_crash_costs_one_evaluation_and_leaves_no_process(tmp_path):
    job = one_run(tmp_path, "hangs_or_crashes", '"functions:greedy"', evaluations=7, more=", timeout = 1")
    results = []
    for ranks in 1, 3:
        out, children = tmp_path / str(ranks), tmp_path / f"{ranks}.txt"
        assert MPICH.run(ranks, "run", job, "--out", out, env={"CHILDREN": children}).status == 0
        hung = children.read_text().split()
        (row,) = parge.load_results(out).itertuples()
        assert 1 < len(hung) == row.failed_evaluations <= row.evaluations == 7
        assert all(map(is_gone, hung))
        results.append(stored(out))
    assert results[0] == results[1]


@pytest.mark.parametrize(("more", "ending"), [(", timeout = 500", signal.SIGKILL), ("", signal.SIGTERM)])
def test_a_rank_that_ends_takes_its_functions_program_along(more, ending, tmp_path):
    job, children = one_run(tmp_path, "hangs", more=more), tmp_path / "pids"
    children.touch()
    with MPICH.start(1, "run", job, "--out", tmp_path / "out", env={"CHILDREN": children}) as process:
        wait_for(children.read_text, process)
        os.kill(process.pid, ending)
        wait_for(lambda: is_gone(children.read_text()))


def test_a_population_too_small_for_the_ranks_is_pointed_out(tmp_path):
    reply = MPICH.run(6, "run", one_run(tmp_path, population=4), "--out", tmp_path / "out")
    assert reply.status == 0 and "too small for 6 computing ranks: at most 4" in reply.err


@pytest.mark.parametrize(
    ("ranks", "search", "warnings"), [(2, "one_by_one", 1), (1, "one_by_one", 0), (2, "greedy", 0)]
)
def test_an_optimiser_that_leaves_ranks_idle_is_pointed_out(ranks, search, warnings, tmp_path):
    job = one_run(tmp_path, method=f'"functions:{search}"', evaluations=150)
    reply = MPICH.run(ranks, "run", job, "--out", tmp_path / "out", env={"NAP": 0.01})
    assert (reply.status, reply.err.count("one point at a time")) == (0, warnings)


SCRIPT = """
import json, os, sys, time
import parge

CENTRE = 2.0

def f(x):
    time.sleep(0.002)
    return sum((x - CENTRE) ** 2)

result = parge.minimize(f, [(-5, 5)] * 2, max_evaluations=300, seed=3, out=sys.argv[1])
os.write(1, (json.dumps([result.x.tolist(), result.fun, result.nfev]) + "\\n").encode())
"""


def test_minimize_gives_every_rank_the_serial_result(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    program = sys.executable, tmp_path / "script.py"
    alone, together = (MPICH.run(ranks, tmp_path / str(ranks), program=program) for ranks in (1, 3))
    assert (together.status, together.out) == (0, alone.out * 3), together
    assert json.loads(alone.out)[0] == pytest.approx([2, 2], abs=1e-2)
