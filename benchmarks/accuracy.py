"""The figures of docs/results.md: every method on the bounds paper's splits, scikit-learn, and the ablations.

    python benchmarks/accuracy.py OUT

It runs or resumes everything in OUT, prints the summary, and writes each set's errors to OUT/paper.csv.
Under mpirun, the studies use every rank.
"""

import argparse
from pathlib import Path

from support import print_table

# isort: split
import pandas as pd
from trials import errors_of, summary

import parge
from parge.data.catalogue import paper
from parge.data.load import load, source_for

METHODS = ["auto", "ge-plus", "ge-bounds", "ga", "gra", "pso", "de", "cma-es", "snes", "l-shade", "neat"]
METHODS += ["adam", "rprop", "lbfgs", "forest", "boosting"]
ABLATIONS = {
    "ge-bounds without step 2": {"name": "ge-bounds", "without": ["box"]},
    "ge-plus without evolution": {"name": "ge-plus", "without": ["estimate", "box", "train"]},
    "ge-plus without the evolved box": {"name": "ge-plus", "without": ["estimate", "box"]},
    "ge-plus without migration": {"name": "ge-plus", "topology": "none"},
    "ge-plus without tuning (decay 0.1)": {"name": "ge-plus", "decay": 0.1},
    "ge-plus without weight decay": {"name": "ge-plus", "decay": 0.0},
    "ge-plus without relevance": {"name": "ge-plus", "relevance": 0.0},
    "ge-plus without averaging": {"name": "ge-plus", "average": False},
    "ge-plus without its head (scalar)": {"name": "ge-plus", "head": "scalar"},
    "ge-plus without clipping": {"name": "ge-plus", "clip": False},
    "ge-plus without gradients": {"name": "ge-plus", "without": ["tune", "refine"]},
}
PUBLISHED = {"ge-bounds": "proposed", "ga": "genetic", "adam": "adam", "rprop": "rprop", "neat": "neat"}
MLP = {"hidden_layer_sizes": [10], "activation": "logistic", "solver": "lbfgs", "alpha": 0.5}


def studies() -> dict[str, tuple[list[str], list]]:
    """Their sets and methods. scikit-learn's network has a class for each task."""
    sets = [paper.PREFIX + name for name in paper.NAMES]
    tasks = {name: load(source_for(name), 10)[0].schema.task for name in sets}
    found = {"methods": (sets, METHODS)}
    for task, kind in {"classification": "Classifier", "regression": "Regressor"}.items():
        network = {"name": f"sklearn.neural_network:MLP{kind}", "label": "MLP", "params": MLP}
        found[f"mlp-{task}"] = [name for name in sets if tasks[name] == task], [network]
    return found | {"ablations": (sets, [table | {"label": label} for label, table in ABLATIONS.items()])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    frames = [
        parge.run({"datasets": sets, "methods": methods}, out / name, threads=1)
        for name, (sets, methods) in studies().items()
    ]
    if frames[0] is None:
        return
    runs, published = pd.concat(frames), paper.published()
    runs["dataset"] = runs.dataset.str.removeprefix(paper.PREFIX)
    theirs = [
        {
            "task": task,
            "dataset": name,
            "method": f"{method}, published",
            "test_error": published[name][column],
        }
        for task, name in runs[["task", "dataset"]].drop_duplicates().to_numpy()
        for method, column in PUBLISHED.items()
    ]
    runs = pd.concat([runs, pd.DataFrame(theirs)])
    errors_of(runs).to_csv(out / "paper.csv", float_format="%.5g")
    scores = summary(runs, errors_of(runs)["ge-bounds, published"].droplevel("task"))
    print_table("Regression is relative to the paper's ge-bounds", ["", *scores.columns], scores.itertuples())


if __name__ == "__main__":
    main()
