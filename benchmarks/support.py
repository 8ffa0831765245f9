"""What the benchmarks share: one thread, made-up data, timing and tables. Import it before NumPy."""

import contextlib
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    from parge.study.loaded_study import LoadedStudy

os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1"))
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["JAX_CPU_ENABLE_ASYNC_DISPATCH"] = "false"  # on one core, a second thread only costs time
for override in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":  # OpenBLAS is to pick its best kernel
    os.environ.pop(override, None)

PARGE = [sys.executable, "-m", "parge"]

# A small process stands between, because a child's peak memory starts from its parent's.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
print(f"\\n{time.perf_counter() - began} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024}")
sys.exit(status)
"""


class Size(NamedTuple):
    rows: int
    features: int
    classes: int = 2  # 0 for regression

    def __str__(self) -> str:
        return f"{self.rows:,} x {self.features}, " + (
            f"{self.classes} classes" if self.classes else "values"
        )


class Outcome(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process
    output: str


def pin_to_one_core() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def made_up(size: Size) -> "tuple[np.ndarray, np.ndarray]":
    """Features, and targets that a small network gives them, with some noise."""
    import numpy as np

    rng = np.random.default_rng(size)
    features = rng.normal(size=(size.rows, size.features))
    hidden = np.tanh(features @ rng.normal(size=(size.features, 4)) / np.sqrt(size.features))
    values = hidden @ rng.normal(size=4) + rng.normal(0, 0.1, size.rows)
    return features, values.argsort().argsort() * size.classes // size.rows if size.classes else values


def write_rows(path: Path, size: Size, header: str | None = None, delimiter: str = ",") -> Path:
    import numpy as np

    header = header or ",".join([*(f"x{i}" for i in range(size.features)), "y"])
    np.savetxt(path, np.column_stack(made_up(size)), "%.5g", delimiter, header=header, comments="")
    return path


def loaded_study(path: Path, size: Size, method: str, **settings: Any) -> "LoadedStudy":
    """Ready for a run on all the rows of a file."""
    from parge.data.load import load, source_for
    from parge.problems.table_case import TableCase
    from parge.study.assemble import single_run
    from parge.study.loaded_study import LoadedStudy

    task = "classification" if size.classes else "regression"
    dataset, _ = load(source_for(str(path), task=task), None)
    case = TableCase(dataset)
    loaded = LoadedStudy(single_run(case, method, settings, seed=1))
    loaded.cases[0] = case
    return loaded


def launcher(ranks: int) -> list[str]:
    beside = Path(sys.executable).with_name("mpirun")
    return [str(beside) if beside.exists() else "mpirun", "-n", str(ranks)] if ranks > 1 else []


def measured(*words: object) -> Outcome:
    command = [str(word) for word in words]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.run([sys.executable, "-c", _MEASURE, *command], **pipes)
    if process.returncode not in (0, 75):
        sys.exit(f"`{' '.join(command)}` ended with status {process.returncode}")
    *lines, figures = process.stdout.splitlines()
    return Outcome(*map(float, figures.split()), "\n".join(lines))


def print_platform() -> None:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = names[0].partition(": ")[2] if names else platform.machine()
    versions = [f"Python {platform.python_version()}"]
    for library in "parge", "numpy", "scipy", "numba", "h5py", "mpi4py", "mpich", "jax", "evosax":
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions.append(f"{library} {metadata.version(library)}")
    print(f"{processor}, {len(os.sched_getaffinity(0))} of {os.cpu_count()} cores; {', '.join(versions)}")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows appear as they are measured."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.3g}" if value < 100 else f"{value:,.0f}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
