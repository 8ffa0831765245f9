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

<<<<<<< HEAD
METHODS = ["auto", "ge-plus", "ge-bounds", "ga", "gra", "pso", "de", "cma-es", "l-shade", "neat"]
METHODS += ["adam", "rprop", "lbfgs", "forest", "boosting"]
=======
METHODS = ["ge-plus", "ge-bounds", "ga", "gra", "pso", "de", "adam", "rprop", "lbfgs", "neat"]
>>>>>>> w-neat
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


<<<<<<< HEAD
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
=======
def show(title, table):
    print(f"\n### {title}\n\n| | " + " | ".join(table.columns) + " |\n|---|" + "--:|" * len(table.columns))
    for name, row in table.iterrows():
        cells = ("" if np.isnan(value) else f"{value:.2f}" if value >= 1 else f"{value:.3g}" for value in row)
        print(f"| {name.removeprefix(paper.PREFIX)} | " + " | ".join(cells) + " |")


def report(runs, reference, name_of_reference, published):
    errors = runs.groupby(["task", "dataset", "method"]).test_error.mean().unstack().join(published)
    ratios = errors.loc["regression"].div(errors.loc["regression"][reference], axis=0)
    summary = {
        "Classification, mean %": errors.loc["classification"].mean(),
        f"Regression, geometric mean of MSE / {name_of_reference}": np.exp(np.log(ratios).mean()),
        "CPU seconds a run": runs.groupby("method").seconds.mean(),
    }
    main = [name for name in (*METHODS, "forest", "MLP") if name in errors]
    rest = [name for name in (*published.columns, *ABLATIONS) if name in errors]
    show("Summary", pd.DataFrame(summary).loc[main + rest])
    paired = [column for name in PUBLISHED for column in (name, f"{name}, published") if column in errors]
    for task in "classification", "regression":
        if paired:
            show(f"The paper's methods: {task}", errors.loc[task][paired])
        show(f"Other methods: {task}", errors.loc[task][[name for name in main if name not in PUBLISHED]])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", nargs="+", metavar="FILE")
    options = parser.parse_args()
    sets = options.data or [paper.PREFIX + name for name in paper.NAMES]
    ablations = [table | {"label": label} for label, table in ABLATIONS.items()]
    studies = {"methods": (sets, METHODS, 10), "ablations": (sets, ablations, 10)}
    if options.data:
        studies = {"methods": (sets, ["ge-plus"], 5)}
    studies |= references(sets, folds=studies["methods"][2])
>>>>>>> w-neat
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
