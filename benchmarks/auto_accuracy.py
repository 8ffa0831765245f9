"""The errors of `auto` in docs/auto.md.

    python benchmarks/auto_accuracy.py FOLDER [--set KEY=VALUE]... [--folds 3]

FOLDER has a CSV file for each set, with its target last, and peers.csv with the columns name, task and
catboost. Row i tests fold i mod 3.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import print_table

# isort: split
import numpy as np
import pandas as pd
from trials import Split, summary


def splits_in(folder: Path, folds: int) -> Iterator[Split]:
    for name, task in pd.read_csv(folder / "peers.csv")[["name", "task"]].to_numpy():
        table = pd.read_csv(folder / f"{name}.csv")
        for fold in range(folds):
            yield Split(name, task, table, np.arange(len(table)) % 3 == fold)


def on_suite(folder: Path, settings: dict[str, Any], folds: int) -> tuple[pd.DataFrame, pd.Series]:
    splits = list(splits_in(folder, folds))
    splits[0].of_parge(designs=1)  # loads the kernels
    runs = [(split.name, split.task, "", *split.of_parge(**settings)) for split in splits]
    reference = pd.read_csv(folder / "peers.csv", index_col="name").catboost
    return pd.DataFrame(runs, columns=["dataset", "task", "method", "test_error", "seconds"]), reference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--folds", type=int, choices=(1, 2, 3), default=3)
    options = parser.parse_args()
    pairs = (text.split("=") for text in options.set)
    settings = {key: int(value) if value.isdigit() else value for key, value in pairs}
    scores = summary(*on_suite(options.folder, settings, options.folds))
    print_table(" ".join(options.set) or "Defaults", scores.columns, scores.itertuples(index=False))


if __name__ == "__main__":
    main()
