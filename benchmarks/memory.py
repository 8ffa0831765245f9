"""What a further rank costs in memory, on a table of 500,000 x 30. Linux only.

Run: python benchmarks/memory.py [--ranks 2 6] [--methods METHOD...] [--rows 500000]
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import PARGE, Size, launcher, print_platform, print_table, write_rows

# isort: split
import psutil

# Each stage runs, but briefly: memory does not grow with the steps.
BRIEF = {
    "ge-bounds": ["generations=2", "estimate_generations=1", "population=20", "samples=5", "iterations=20"],
    "ge-plus": ["generations=2", "islands=2", "tune_iterations=2", "iterations=10"],
    "rprop": [],
    "auto": ["designs=4"],
}


def peak(ranks: int, *study: object) -> float:
    """Megabytes of all the launch's processes together. A shared page counts once."""
    with tempfile.TemporaryDirectory() as out:
        words = [*launcher(ranks), *PARGE, "run", *map(str, study), "--threads", "1", "--out", out]
        launch, most = psutil.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL), 0
        while launch.poll() is None:
            # Reading the file has a peak of its own, on rank 0 alone, which would flatter the difference.
            if Path(out, "status.json").exists():
                with contextlib.suppress(psutil.Error):
                    most = max(
                        most, sum(one.memory_full_info().pss for one in launch.children(recursive=True))
                    )
            time.sleep(0.1)
    if launch.returncode:
        sys.exit(f"`{' '.join(words)}` ended with status {launch.returncode}")
    return most / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ranks", type=int, nargs=2, default=[2, 6])
    parser.add_argument("--methods", nargs="+", choices=BRIEF, default=list(BRIEF))
    parser.add_argument("--rows", type=int, default=500_000)
    arguments = parser.parse_args()
    few, many = arguments.ranks
    print_platform()
    with tempfile.TemporaryDirectory() as scratch:
        data = write_rows(Path(scratch, "data.csv"), Size(arguments.rows, 30))

        def row(method: str) -> list[object]:
            study = [data, "--method", method, *(word for one in BRIEF[method] for word in ("--set", one))]
            costs = []
            for shape in ("--folds", 2, "--seeds", many // 2), ("--folds", many):
                costs.append((peak(many, *study, *shape) - peak(few, *study, *shape)) / (many - few))
            return [method, *costs]

        header = ["Method", f"2 folds x {many // 2} seeds", f"{many} folds, one on each rank"]
        print_table("Peak megabytes for each further rank", header, map(row, arguments.methods))


if __name__ == "__main__":
    main()
