"""The times of `auto`, beside its peers' on one core. Each part says how long it takes.

    python benchmarks/auto_speed.py suite FOLDER [--quick]    # beside CatBoost: 140 s, or 50 s
    python benchmarks/auto_speed.py kernel [--quick]          # beside PyTorch and JAX: 40 s, or 15 s
    python benchmarks/auto_speed.py large FILE... [--quick]   # beside CatBoost: 140 s, or 120 s
    python benchmarks/auto_speed.py ranks [--quick]           # one fit on one and two cores: 120 s, or 60 s
    python benchmarks/auto_speed.py predict                   # 100,000 rows: 10 s

FOLDER is as for auto_accuracy.py. A FILE is CSV with its target first, or KEEL's format with its class last.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from support import (
    PARGE,
    Size,
    launcher,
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
from auto_accuracy import splits_in
from trials import Split

from parge import PargeClassifier, PargeRegressor
from parge.methods.designs.portfolio import FOR_CLASSES, FOR_VALUES
from parge.network.architecture import Network
from parge.network.design import Design
from parge.problems.designs import DesignProblem
from parge.problems.training_rows import TrainingRows
from parge.store.models import read_model

ROWS, INPUTS, STEPS = 2000, 12, 1000  # of the kernel's comparison


def suite(options: argparse.Namespace) -> None:
    splits = list(splits_in(options.paths[0], 1 if options.quick else 3))
    splits[0].of_parge(designs=1)  # loads the kernels
    runs = [(split.task, split.of_parge()[1], split.of_peer("CatBoost")[1]) for split in splits]
    runs = pd.DataFrame(runs, columns=["task", "auto", "catboost"])
    means = pd.concat([runs.groupby("task").mean(), runs.iloc[:, 1:].mean().to_frame("all").T])
    rows = ([name, ours, theirs, ours / theirs] for name, (ours, theirs) in means.iterrows())
    print_table("CPU seconds a fit", ["", "auto", "CatBoost", "Ratio"], rows)


def large_table(path: Path) -> tuple[str, pd.DataFrame]:
    if path.suffix == ".csv":
        table = pd.read_csv(path)
        return "regression", table[[*table.columns[1:], table.columns[0]]]
    table = pd.read_csv(path, comment="@", header=None, skipinitialspace=True)
    return "classification", table.add_prefix("x")


def large(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        PargeRegressor(designs=1).fit(*made_up(Size(50, 2, 0)))
        for path in options.paths:
            task, table = large_table(path)
            table = table.sample(frac=1, random_state=0)
            for part in [table] if options.quick else [table[: len(table) // 10], table]:
                split = Split(path.name, task, part, np.arange(len(part)) % 3 == 0)
                ours, theirs = split.of_parge(), split.of_peer("CatBoost")
                yield [path.name, len(part), f"{ours[0]:.2f}", f"{theirs[0]:.2f}", ours[1], theirs[1]]

    header = ["", "Rows", "auto's error", "CatBoost's error", "auto's seconds", "CatBoost's seconds"]
    print_table("A third of the rows test", header, rows())


def torch_steps(
    design: Design, sizes: list[int], inputs: np.ndarray, targets: np.ndarray
) -> Callable[[], Any]:
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    units = {
        "logistic": torch.sigmoid,
        "tanh": torch.tanh,
        "relu": torch.relu,
        "silu": torch.nn.functional.silu,
    }
    unit = units.get(design.activation, lambda z: torch.exp(-z * z))
    layers = torch.nn.ModuleList(map(torch.nn.Linear, sizes, sizes[1:]))
    adam = torch.optim.Adam(layers.parameters(), 1e-3, weight_decay=1e-4, fused=True)
    features, wanted = torch.tensor(inputs), torch.tensor(targets)
    loss = torch.nn.functional.cross_entropy if sizes[-1] > 1 else torch.nn.functional.mse_loss
    *hidden, last = layers

    def steps() -> None:
        for rows in torch.randint(ROWS, (STEPS, design.batch)):
            values = features[rows]
            for layer in hidden:
                values = unit(layer(values))
            adam.zero_grad()
            loss(last(values), wanted[rows]).backward()
            adam.step()

    return steps


def jax_steps(design: Design, sizes: list[int], inputs: np.ndarray, targets: np.ndarray) -> Callable[[], Any]:
    """The whole loop is one compiled scan."""
    import jax
    import jax.numpy as jnp

    units = {"logistic": jax.nn.sigmoid, "tanh": jnp.tanh, "relu": jax.nn.relu, "silu": jax.nn.silu}
    unit, rng = units.get(design.activation, lambda z: jnp.exp(-z * z)), np.random.default_rng(0)
    first = [(jnp.array(rng.normal(0, a**-0.5, (a, b))), jnp.zeros(b)) for a, b in pairwise(sizes)]
    features, wanted, zeros = jnp.array(inputs), jnp.array(targets), jax.tree.map(jnp.zeros_like, first)

    def loss(layers: Any, rows: Any) -> Any:
        values = features[rows]
        for depth, (matrix, biases) in enumerate(layers):
            values = (unit(values) if depth else values) @ matrix + biases
        errors = -wanted[rows] * jax.nn.log_softmax(values) if sizes[-1] > 1 else (values - wanted[rows]) ** 2
        return errors.sum() / design.batch

    def step(state: Any, rows: Any) -> Any:
        layers, means, squares = state
        slopes = jax.tree.map(
            lambda slope, weight: slope + 1e-4 * weight, jax.grad(loss)(layers, rows), layers
        )
        means = jax.tree.map(lambda mean, slope: 0.9 * mean + 0.1 * slope, means, slopes)
        squares = jax.tree.map(lambda square, slope: 0.95 * square + 0.05 * slope**2, squares, slopes)
        layers = jax.tree.map(lambda w, m, v: w - 1e-3 * m / (jnp.sqrt(v) + 1e-8), layers, means, squares)
        return (layers, means, squares), None

    loop = jax.jit(lambda *arguments: jax.lax.scan(step, *arguments))
    batches = rng.integers(ROWS, size=(STEPS, design.batch))
    return lambda: jax.block_until_ready(loop((first, zeros, zeros), batches))


def least_seconds(work: Callable[[], Any], repeats: int = 3) -> float:
    """The first call may compile."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def kernel_row(design: Design, classes: int) -> list[Any]:
    features, targets = made_up(Size(ROWS, INPUTS, classes))
    rows = TrainingRows(features, targets.astype(float), Network(INPUTS, 1, classes, "softmax"))
    problem, rng = DesignProblem(rows), np.random.default_rng(0)
    network = problem.padding(design).network
    sizes = [network.inputs, *network.widths, network.outputs]
    data = rng.normal(size=(ROWS, network.inputs)).astype("f4"), network.head.wanted(targets).astype("f4")
    contenders = [
        lambda: problem.train(
            design, problem.untrained(design, rng), np.arange(ROWS), range(STEPS), STEPS, 1
        ),
        *(steps(design, sizes, *data) for steps in (torch_steps, jax_steps)),
    ]
    repeats = 9, 1, 9  # PyTorch is far behind, and slow to time
    ours, *peers = (1e6 * least_seconds(*trial) / STEPS for trial in zip(contenders, repeats, strict=True))
    return [f"{'-'.join(map(str, sizes))} {design.activation}", design.batch, ours, *peers, min(peers) / ours]


def kernel(options: argparse.Namespace) -> None:
    shapes = [(design, 3) for design in FOR_CLASSES] + [(design, 0) for design in FOR_VALUES]
    rows = [kernel_row(*shape) for shape in shapes[:: 3 if options.quick else 1]]
    header = ["Layers", "Batch", "parge", "PyTorch", "JAX", "Better peer / parge"]
    print_table("Microseconds a step. Only parge also does dropout and relevance.", header, rows)
    print(f"\nGeometric mean of the ratios: {np.exp(np.log([row[-1] for row in rows]).mean()):.2f}")


def ranks(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, model = write_rows(Path(scratch, "data.csv"), Size(6000, 30, 0)), Path(scratch, "model.h5")
        fit = [*PARGE, "fit", data, "--model", model, "--set"]
        measured(*fit, "designs=1")
        results = []
        for count, threads in (1, 1), (2, 1), (1, 2):
            designs = f"designs={600 if options.quick else 1200}"
            seconds = measured(*launcher(count), *fit, designs, "--threads", threads).seconds
            results.append((count, threads, seconds, read_model(model).weights.tobytes()))
    rows = ([*row[:3], results[0][2] / row[2], "yes" if row[3] == results[0][3] else "NO"] for row in results)
    print_table(f"`parge fit`, {designs}", ["Ranks", "Threads", "Seconds", "Speed-up", "Same weights"], rows)


def predict(options: argparse.Namespace) -> None:
    def rows() -> Iterator[list[Any]]:
        for size in Size(100_000, 10, 0), Size(100_000, 10, 3), Size(100_000, 50, 0), Size(100_000, 50, 10):
            features, targets = made_up(size)
            fitted = (PargeClassifier if size.classes else PargeRegressor)().fit(
                features[:2000], targets[:2000]
            )
            seconds = least_seconds(lambda: fitted.predict(features))  # noqa: B023
            yield [str(size), len(fitted.model_.members), len(fitted.model_.weights), seconds]

    print_table("`predict`, after a fit on 2,000 rows", ["Rows", "Networks", "Weights", "Seconds"], rows())


def main() -> None:
    parts = {part.__name__: part for part in (suite, kernel, large, ranks, predict)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if options.part in ("suite", "large") and not options.paths:
        parser.error(f"{options.part} needs its data")
    if options.part != "ranks":
        pin_to_one_core()
    print_platform()
    parts[options.part](options)


if __name__ == "__main__":
    main()
