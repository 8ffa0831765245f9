"""How parge scales with ranks, threads and runs.

Run: python benchmarks/scaling.py ranks|idle|master [--scale 1] [--repeats 1]
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from support import PARGE, Outcome, Size, launcher, measured, print_platform, print_table, write_rows

# isort: split
import psutil

Rows = Iterator[list[object]]

TIMED_MASTER = [sys.executable, Path(__file__).with_name("timed_master.py")]
BOUNDS = ["--method", "ge-bounds"]
CHEAPEST = ["--method", "pso", "--set", "population=4", "--set", "generations=0", "--set", "hidden=1"]


def run_study(ranks: int, *study: object, threads: int = 1) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        return measured(*launcher(ranks), *PARGE, "run", *study, "--threads", threads, "--out", out)


def single_run(folder: Path, rows: int) -> Path:
    """A job with one given split."""
    folder.mkdir(exist_ok=True)
    for name, count in ("train", rows), ("test", 100):
        write_rows(folder / f"{name}.csv", Size(count, 10))
    job = folder / "single.toml"
    job.write_text('folds = 1\ndatasets = [{ name = "long", train = "train.csv", test = "test.csv" }]\n')
    return job


def planned(ranks: int, *study: object) -> float:
    wall = re.search("wall time(.*)", measured(*PARGE, "plan", *study, "--ranks", ranks).output)[1]
    units = {"h": 3600, "min": 60, "s": 1}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+) (\w+)", wall))


def ranks(folder: Path, scale: float, repeats: int) -> Rows:
    """Study | 1 rank, s | Speed-up on 2 ranks | On 2 threads | Errors of `plan` for 1 and 2 ranks"""
    sets = [write_rows(folder / f"set{rows}.csv", Size(rows, 13, 3)) for rows in (200, 600)]
    seeds, rows = max(1, round(20 * scale)), round(100_000 * scale)
    job = single_run(folder, rows)
    longest = single_run(folder / "longest", 10 * rows)
    studies = {
        f"{40 * seeds} runs": [*sets, *BOUNDS, "--method", "ga", "--seeds", seeds],
        **{
            f"One run, {rows:,} rows, seed {seed}": [job, *BOUNDS, "--first-seed", seed] for seed in (1, 2, 3)
        },
        f"One run of `neat`, {rows:,} rows": [job, "--method", "neat", "--set", "generations=800"],
        f"One run of `gra`, {10 * rows:,} rows": [longest, "--method", "gra", "--set", "generations=40"],
    }
    for name, study in studies.items():
        layouts = (1, 1), (2, 1), (1, 2)
        turns = [
            [run_study(count, *study, threads=each).seconds for count, each in layouts]
            for _ in range(repeats)
        ]
        alone, on_ranks, on_threads = (min(column) for column in zip(*turns, strict=True))
        errors = (f"{planned(count, *study) / real - 1:+.0%}" for count, real in ((1, alone), (2, on_ranks)))
        yield [name, alone, alone / on_ranks, alone / on_threads, ", ".join(errors)]


def idle(folder: Path, scale: float, repeats: int) -> Rows:
    """Ranks | Idle ranks | Cores that the idle ranks use together | Cores that rank 0 uses"""
    count, out = max(4, round(64 * scale)), folder / "study"
    # Two runs that cannot be divided, and that outlast the measurement.
    study = ["iris", "--method", "neat", "--folds", "2", "--out", str(out)]
    study += ["--set", "population=20", "--set", "generations=1000000"]
    words = [*launcher(count), *PARGE, "run", *study, "--threads", "1"]
    launch = psutil.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        status = out / "status.json"
        while not (status.exists() and json.loads(status.read_text())["placement"]):
            if launch.poll() is not None:
                sys.exit("the study did not start")
            time.sleep(0.5)
        members = [member for member in launch.children(recursive=True) if "python" in member.name()]
        numbers = [int(rank_of(member)) for member in members]  # a rank's witness counts as part of it
        time.sleep(2)
        for _ in range(repeats):
            for member in members:
                member.cpu_percent()
            time.sleep(max(1, 10 * scale))
            cores = [0.0] * count
            for number, member in zip(numbers, members, strict=True):
                cores[number] += member.cpu_percent() / 100
            waiting = [cores[0], *cores[3:]]  # ranks 1 and 2 have the runs
            yield [count, len(waiting), sum(waiting), cores[0]]
    finally:
        if launch.poll() is None:
            launch.send_signal(signal.SIGUSR1)
        launch.wait()


def rank_of(process: psutil.Process) -> str:
    environment = process.environ()
    return environment.get("PMI_RANK") or environment["OMPI_COMM_WORLD_RANK"]


def master(folder: Path, scale: float, repeats: int) -> Rows:
    """Runs | Wall time on 2 ranks, s | Master with checkpoints, of both cores | Microseconds a run |
    Checkpoints, s | Gathering, s | Peak memory, MB | results.h5, MB | `status`, s"""
    data = write_rows(folder / "tiny.csv", Size(20, 2))
    for runs in round(60_000 * scale), round(600_000 * scale):
        out = folder / f"study{runs}"
        study = [data, *CHEAPEST, "--folds", 2, "--seeds", runs // 2, "--threads", 1, "--out", out]
        outcome = measured(*launcher(2), *TIMED_MASTER, "run", *study)
        spent = json.loads(re.search("^timed: (.*)", outcome.output, re.MULTILINE)[1])
        status = min(measured(*PARGE, "status", out).seconds for _ in range(3 * repeats))
        share = f"{spent['run'] / (2 * outcome.seconds):.2%}"
        memory = outcome.megabytes, (out / "results.h5").stat().st_size / 2**20
        costs = 1e6 * spent["run"] / runs, spent["save"], spent["gather"]
        yield [runs, outcome.seconds, share, *costs, *memory, status]


def main() -> None:
    parts = {part.__name__: part for part in (ranks, idle, master)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the runs, rows or ranks")
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    part = parts[arguments.part]
    print_platform()
    run_study(1, "iris", *CHEAPEST, "--folds", 2)  # fills the cache of compiled kernels
    with tempfile.TemporaryDirectory() as scratch:
        header = [column.strip() for column in part.__doc__.split("|")]
        lines = part(Path(scratch), arguments.scale, arguments.repeats)
        print_table(f"Scaling: {arguments.part}. Times are of whole commands, with start-up.", header, lines)


if __name__ == "__main__":
    main()
