"""Kill a study at random moments, resume it on random rank counts, and compare it with an undisturbed one.

Run, with the test extra: python benchmarks/kills.py [--kills 50] [--most-ranks 6] [--seed 1]
"""

import argparse
import contextlib
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from support import PARGE, launcher

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from studies import stored

import parge
from parge.store.lock import writer_is_alive

STUDY = "iris wine --method ge-bounds --method ga --folds 2 --islands 3 --set migrate_every=3"
SIZES = "--set population=60 --set generations=60 --set samples=10 --set polish_iterations=20"
LONGEST_LIFE = 0.4  # seconds after a launch's first saved progress


def launch(ranks: int, folder: Path, seeds: int) -> psutil.Popen:
    words = [*PARGE, "run", *STUDY.split(), *SIZES.split(), "--seeds", str(seeds)]
    words += ["--out", str(folder), "--checkpoint-every", "0.05"]
    return psutil.Popen([*launcher(ranks), *words], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def wait_for_saves(process: psutil.Popen, folder: Path, count: int) -> None:
    seen = set()
    while len(seen) <= count and process.poll() is None:
        with contextlib.suppress(FileNotFoundError):
            seen.add((folder / "checkpoint.h5").stat().st_mtime_ns)
        time.sleep(0.005)


def kill(process: psutil.Popen, folder: Path, rng: random.Random) -> bool:
    """All processes at once, or one rank, whose launcher must end the rest. False if it came too late."""
    with contextlib.suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        ranks = [member for member in family if member.cmdline()[1:3] == ["-m", "parge"]] or family
        for victim in family if rng.random() < 0.5 else [rng.choice(ranks)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                victim.kill()
    status = process.wait()
    while writer_is_alive(folder):
        time.sleep(0.01)
    if status in (1, 2):
        sys.exit(f"a launch failed with status {status}")
    return status != 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--most-ranks", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, kills, seeds = random.Random(arguments.seed), 0, 2
    with tempfile.TemporaryDirectory() as scratch:
        killed, undisturbed = Path(scratch, "killed"), Path(scratch, "undisturbed")
        while kills < arguments.kills:
            process = launch(rng.randint(1, arguments.most_ranks), killed, seeds)
            # Most kills wait for saved progress, and the others fall in the start-up.
            if rng.random() < 0.85:
                wait_for_saves(process, killed, 2)
                time.sleep(rng.uniform(0, LONGEST_LIFE))
            else:
                time.sleep(rng.uniform(0.2, 2))
            if kill(process, killed, rng):
                kills += 1
            else:
                seeds += 2  # it had finished, so it is extended
        for ranks, folder in (rng.randint(1, arguments.most_ranks), killed), (1, undisturbed):
            if status := launch(ranks, folder, seeds).wait():
                sys.exit(f"the {folder.name} study ended with status {status}")
        if stored(killed) != stored(undisturbed):
            sys.exit(f"after {kills} kills, the results differ from the undisturbed study's")
        print(f"after {kills} kills, all {len(parge.load_results(killed))} runs equal the undisturbed ones")


if __name__ == "__main__":
    main()
