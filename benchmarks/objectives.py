"""Objectives: parge beside pycma and pygmo, its methods beside each other, and how busy it keeps ranks."""

import argparse
import importlib.util
import sys
import tempfile
import time
from pathlib import Path

import support

# isort: split
import numpy as np
import pandas as pd

import parge
from parge.problems.objectives import bbob

JOBS = Path(__file__).parents[1] / "jobs"
FUNCTIONS = [f"bbob/f{number}-d10" for number in range(1, 25)]
METHODS = ["cma-es", "l-shade", "snes", "ge-bounds", "ga", "gra", "pso", "de"]
INSTANCES, BUDGET = 3, 20_000
THRESHOLDS = {"gym/CartPole-v1": 475, "gym/Acrobot-v1": -100}


def pycma(function, variables, budget, seed):
    """With restarts that double the population."""
    import cma

    rng = np.random.default_rng(seed)
    options = {"bounds": [-5, 5], "maxfevals": budget, "seed": seed, "verbose": -9, "verb_log": 0}
    cma.fmin2(function, lambda: rng.uniform(-4, 4, variables), 2, options, restarts=9)


def pygmo(function, variables, budget, seed):
    import pygmo

    class Problem:
        def fitness(self, x):
            return [function(x)]

        def get_bounds(self):
            return [-5] * variables, [5] * variables

    algorithm = pygmo.de1220(gen=budget // 50 - 1, ftol=0, xtol=0, seed=seed)
    pygmo.algorithm(algorithm).evolve(pygmo.population(Problem(), 50, seed=seed))


def ours(method):
    def search(function, variables, budget, seed):
        parge.minimize(function, [(-5, 5)] * variables, method, budget, seed)

    return search


def searches():
    peers = {"pycma": ("cma", pycma), "pygmo de1220": ("pygmo", pygmo)}
    found = {name: search for name, (module, search) in peers.items() if importlib.util.find_spec(module)}
    return {method: ours(method) for method in METHODS[:2]} | found


def watched_run(search, name, instance, budget):
    """The best value within the budget, and the optimiser's own microseconds for each evaluation."""
    objective = bbob.described(name)
    function, values, inside = bbob.function(objective, instance), [], [0.0]

    def watched(x):
        began = time.thread_time()
        values.append(function(x))
        inside[0] += time.thread_time() - began
        return values[-1]

    began = time.process_time()
    search(watched, len(objective.bounds[0]), budget, instance)
    return min(values[:budget]), 1e6 * (time.process_time() - began - inside[0]) / len(values)


def peers():
    def row(name, search):
        watched_run(search, "bbob/f1-d2", 1, 200)  # loads its libraries
        small = np.array([watched_run(search, f, i + 1, BUDGET) for f in FUNCTIONS for i in range(INSTANCES)])
        large = np.array([watched_run(search, f"bbob/f{f}-d100", 1, BUDGET) for f in (2, 8, 10, 15)])
        return name, f"{bbob.targets_reached(small[:, 0]).mean():.1%}", small[:, 1].mean(), large[:, 1].mean()

    header = "", "Targets reached", "Own microseconds, 10 variables", "100 variables"
    support.print_table("BBOB", header, (row(*pair) for pair in searches().items()))


def study(objectives, budget, methods=METHODS, **job):
    settings = {"max_evaluations": budget} | job.pop("settings", {})
    with tempfile.TemporaryDirectory() as folder:
        return parge.run({"objectives": objectives, "methods": methods, "settings": settings} | job, folder)


def methods():
    sys.path.insert(0, str(JOBS))
    runs = study(FUNCTIONS, BUDGET, folds=INSTANCES)
    shares = pd.Series(bbob.targets_reached(runs["test_error"])).groupby(runs["method"]).mean()
    equation = {"name": "ode", "function": "ode:residual", "inputs": 1, "outputs": 1}
    runs = study([equation], BUDGET, seeds=5, settings={"hidden": 5})
    residuals = runs.groupby("method")["test_error"].median()
    runs = study(list(THRESHOLDS), 1000, seeds=3, settings={"hidden": 5})
    returns = -runs.groupby(["method", "dataset"])["test_error"].median()
    rows = (
        (m, f"{shares[m]:.1%}", residuals[m], *(returns[m, name] for name in THRESHOLDS)) for m in METHODS
    )
    support.print_table("At equal budgets", ("", "BBOB targets", "Residual", *THRESHOLDS), rows)


def controllers():
    with tempfile.TemporaryDirectory() as folder:
        runs = parge.run(JOBS / "controller.toml", folder)
    rows = (
        (
            name,
            int((-own["test_error"] >= THRESHOLDS[name]).sum()),
            (-own["test_error"]).round(1).tolist(),
            own["seconds"].max(),
        )
        for name, own in runs.groupby("dataset")
    )
    support.print_table("jobs/controller.toml", ("", "Seeds at the threshold", "Returns", "Longest, s"), rows)


_SLEEPER = """
import os, time
import numpy as np

def sleep(x):
    began = time.time()
    time.sleep(np.random.default_rng(x.view(np.uint64)).uniform(0.25, 0.75))
    with open(os.path.join(os.path.dirname(__file__), "naps"), "a") as naps:
        naps.write(f"{began} {time.time()} {os.getpid()}\\n")
    return float(x @ x)
"""


def busy(ranks=64):
    def row(name, seeds, population, generations):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "sleeper.py").write_text(_SLEEPER)
            (folder / "job.toml").write_text(
                'objectives = [{ function = "sleeper:sleep", variables = 10, bounds = [-5, 5] }]\n'
                f"seeds = {seeds}\n"
                f"[settings]\npopulation = {population}\nmax_evaluations = {population * generations}"
            )
            run = "run", folder / "job.toml", "--out", folder / "out"
            seconds = support.measured(*support.launcher(ranks), *support.PARGE, *run).seconds
            naps = np.loadtxt(folder / "naps")
        spans, loaded = naps[:, :2], max(naps[naps[:, 2] == pid, 0].min() for pid in set(naps[:, 2]))
        shares = (
            np.diff(spans.clip(min=loaded)).sum() / (spans.max() - loaded),
            np.diff(spans).sum() / seconds,
        )
        return name, len(naps), seconds, *(f"{share / ranks:.1%}" for share in shares)

    studies = ("One run, population 504", 1, 504, 8), ("252 runs, population 10", 252, 10, 4)
    header = "", "Evaluations", "Seconds", "Busy, once all have started", "Busy, whole command"
    support.print_table(f"{ranks} ranks", header, (row(*one) for one in studies))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, methods, controllers, busy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    support.print_platform()
    parts[parser.parse_args().part]()
