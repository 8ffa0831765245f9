"""Objectives and optimisers that ranks can import."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def _watched():
    """Under `ranks.Gate`, note the call, and crawl while the gate is shut."""
    if gate := os.environ.get("GATE"):
        with open(Path(gate, "steps"), "a") as steps:
            steps.write(f"{os.getpid()}\n")
        if Path(gate, "shut").exists():
            time.sleep(0.1)
    time.sleep(float(os.environ.get("NAP", 0)))


def bowl(x):
    _watched()
    return float(np.sum((x - np.arange(len(x)) / 2) ** 2)) - 3


def around(x, centre=0):
    return float(np.sum((x - centre) ** 2))


def bowls(rows):
    return np.sum((rows - np.arange(rows.shape[1]) / 2) ** 2, axis=1) - 3


def noisy_bowl(x, rng):
    return bowl(x) + rng.normal()


def far_bowl(x):
    assert x.dtype == np.float64 and ((x >= 1000) & (x <= 1001)).all()
    return float(np.sum((x - 1000.3) ** 2))


def fragile(x):
    if x[0] > 3:
        raise ValueError("too far right")
    if x[0] < -4:
        sys.exit(0)
    return np.nan if x[1] > 4 else bowl(x)


def broken(x):
    raise ValueError("no licence")


def crashes(x):
    os._exit(3)


def _note(child):
    with open(os.environ["CHILDREN"], "a") as children:
        children.write(f"{child.pid}\n")
    return child


def hangs(x):
    _note(subprocess.Popen(["sleep", "600"], start_new_session=True)).wait()


def hangs_or_crashes(x):
    if x[0] > 3:
        hangs(x)
    if x[0] < -3:
        _note(subprocess.Popen(["sleep", "600"], start_new_session=True))
        os.kill(os.getpid(), signal.SIGKILL)
    return bowl(x)


def two_lines(network):
    x = np.linspace(0, 1, 5)[:, None]
    return np.mean((network(x) - np.hstack([x, 1 - x])) ** 2)


def pycma(problem, rng):
    import cma

    low, high = problem.bounds
    options = {"bounds": [low, high], "seed": int(rng.integers(1, 2**31)), "verbose": -9, "popsize": 16}
    search = cma.CMAEvolutionStrategy(rng.uniform(low, high), 2, options)
    while not search.stop():
        points = search.ask()
        search.tell(points, problem(points).tolist())


def greedy(problem, rng):
    while True:
        problem(rng.uniform(*(2 * problem.bounds), (7, problem.bounds.shape[1])))


def one_by_one(problem, rng):
    while True:
        problem(rng.uniform(*problem.bounds))


def unseeded(problem, rng):
    greedy(problem, np.random.default_rng())
