"""Time every method, objective, reader, estimator and command to completion, on one core.

Run: python benchmarks/suite.py [--parts PART...] [--sizes SIZE...]
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from support import (
    PARGE,
    Size,
    loaded_study,
    made_up,
    measured,
    pin_to_one_core,
    print_platform,
    print_table,
    write_rows,
)

# isort: split
import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file

from parge import PargeClassifier, PargeRegressor, minimize
from parge.data.load import load, source_for
from parge.methods.registry import METHODS
from parge.study.advance import PauseRule, advance
from parge.study.loaded_study import LoadedStudy
from parge.study.run import Run
from parge.study.study import RunKey

SIZES = {
    "small": Size(100, 2, 2),
    "classes": Size(2000, 16, 26),
    "wide": Size(1000, 500, 2),
    "long": Size(100_000, 10, 2),
    "huge": Size(1_000_000, 10, 5),
}
KEY = RunKey(0, 0, 0, 1)
BRIEF = ["--method", "lbfgs", "--set", "iterations=10"]  # leaves what surrounds the training
FOR_OBJECTIVES, EVALUATIONS = ("cma-es", "l-shade", "snes", "ge-bounds", "ga", "gra", "pso", "de"), 20_000
MOST_WORKBOOK_CELLS = 1_000_000  # a larger one takes too long to write
REPEAT_WITHIN = 1.0  # seconds; a longer item is timed once
REPEATS = 3

Timer = Callable[[], float]
Items = Iterator[tuple[str, Timer]]


def call(work: Callable[..., object], *arguments: object) -> Timer:
    def timer() -> float:
        began = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - began

    return timer


def command(*words: object, fresh: Path | None = None, copy_of: Path | None = None) -> Timer:
    """Each time, the folder `fresh` is first removed, or made a copy of another."""

    def timer() -> float:
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        if copy_of:
            shutil.copytree(copy_of, fresh)
        return measured(*PARGE, *words).seconds

    return timer


def methods(data: Path, size: Size) -> Items:
    def run(loaded: LoadedStudy) -> None:
        loaded.forget_problems()
        advance(Run(KEY), loaded, PauseRule())

    for method in METHODS:
        loaded = loaded_study(data, size, method)
        loaded.warm_up(KEY)
        yield f"a run of `{method}`", call(run, loaded)


def objectives(data: Path, size: Size) -> Items:
    """As many variables as the table has features, and a function that costs next to nothing."""
    bounds = [(-5, 5)] * size.features
    for method in FOR_OBJECTIVES if size.rows < 10_000 else ():
        yield f"`minimize`, `{method}`", call(minimize, bumpy, bounds, method, EVALUATIONS)


def bumpy(x: np.ndarray) -> float:
    return float(x @ x + np.sin(5 * x).sum())


def readers(data: Path, size: Size) -> Items:
    columns = "".join(f"@attribute x{i} numeric\n" for i in range(size.features + 1))
    files = {
        "CSV": data,
        "gzipped CSV": write_rows(data.with_suffix(".csv.gz"), size),
        "ARFF": write_rows(data.with_suffix(".arff"), size, f"@relation made-up\n{columns}@data"),
        "the authors' format": write_rows(data.with_suffix(".data"), size, f"{size[1]}\n{size[0]}", " "),
    }
    files["LIBSVM"], files["Parquet"] = data.with_suffix(".libsvm"), data.with_suffix(".parquet")
    dump_svmlight_file(*(part.round(4) for part in made_up(size)), str(files["LIBSVM"]), zero_based=False)
    pd.read_csv(data).to_parquet(files["Parquet"])
    if size.rows * size.features <= MOST_WORKBOOK_CELLS:
        files["xlsx"] = data.with_suffix(".xlsx")
        pd.read_csv(data).to_excel(files["xlsx"], index=False)
    for name, path in files.items():
        yield f"reading {name}", call(load, source_for(str(path)), 2)


def estimators(data: Path, size: Size) -> Items:
    for kind, classes in (PargeClassifier, size.classes), (PargeRegressor, 0):
        features, targets = made_up(size._replace(classes=classes))
        estimator = kind(n_jobs=1)
        yield f"`{kind.__name__}.fit`", call(estimator.fit, features, targets)
        yield f"`{kind.__name__}.predict`", call(estimator.predict, features)


def commands(data: Path, size: Size) -> Items:
    model, out, stopped, finished, other = (
        data.with_name(name) for name in ("model.h5", "study", "stopped", "finished", "other")
    )
    run = ["run", data, *BRIEF, "--method", "rprop", "--folds", 2, "--out"]
    for words in [*run, stopped, "--max-time", 0], [*run, other, "--first-seed", 2]:
        measured(*PARGE, *words)
    yield "`inspect`", command("inspect", data)
    yield "`fit`, 10 iterations", command("fit", data, *BRIEF, "--model", model)
    yield "`predict`", command("predict", model, data)
    yield "`run`, 4 runs of 10 iterations", command(*run, finished, fresh=finished)
    yield "`resume` of the same", command("resume", out, fresh=out, copy_of=stopped)
    yield "`plan`", command("plan", *run[1:-1], "--ranks", 64)
    yield (
        "`submit --dry-run`",
        command("submit", *run[1:], out, "--ranks", 64, "--time", "1:00:00", "--dry-run", fresh=out),
    )
    yield "`status`", command("status", finished)
    yield "`report`", command("report", finished)
    yield "`export`", command("export", finished, "--method", "rprop", "--model", model)
    yield "`merge`", command("merge", finished, other, "--out", out, fresh=out)
    yield "`remove`", command("remove", out, "--method", "rprop", fresh=out, copy_of=finished)


def start(data: Path, size: Size) -> Items:
    out, nothing = data.with_name("study"), ["--method", "pso", "--set", "generations=0", "--folds", 2]
    yield "`--help`", command("--help")
    yield "start-up: a study with no work", command("run", data, *nothing, "--out", out, fresh=out)


def best(timer: Timer) -> float:
    """The first call may also load libraries."""
    first = timer()
    return min([first, *(timer() for _ in range(REPEATS - 1 if first < REPEAT_WITHIN else 0))])


def main() -> None:
    parts = {part.__name__: part for part in (start, methods, objectives, readers, estimators, commands)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments = parser.parse_args()
    pin_to_one_core()
    print_platform()
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    for name in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            data = write_rows(Path(scratch, "data.csv"), SIZES[name])
            for part in arguments.parts:
                for item, timer in (
                    parts[part](data, SIZES[name]) if part != "start" or name == "small" else ()
                ):
                    seconds[item][name] = best(timer)
                    print(f"{name}: {item}: {seconds[item][name]:.3g} s", file=sys.stderr)
    rows = ([item, *(times.get(name, "") for name in arguments.sizes)] for item, times in seconds.items())
    print_table(
        "Seconds. Only commands include start-up.",
        ["", *(str(SIZES[name]) for name in arguments.sizes)],
        rows,
    )


if __name__ == "__main__":
    main()
