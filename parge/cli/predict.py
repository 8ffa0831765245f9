"""parge predict."""

import csv
import io
from argparse import Namespace
from collections.abc import Iterable

import numpy as np

from parge.cli import FINISHED, complain
from parge.cli.data import source_of
from parge.data.load import read_for_model
from parge.data.summary import cells_by_column
from parge.errors import InputError, StorageError
from parge.network.models import Model, Predictions
from parge.store.models import read_model
from parge.text import counted, spreadsheet_text

_ROWS_AT_ONCE = 1 << 16


def predict(arguments: Namespace) -> int:
    model = read_model(arguments.model)
    if arguments.probabilities and not model.schema.classes:
        raise InputError(f"{arguments.model} is a regression model, which has no probabilities")
    features, copies = read_for_model(source_of(arguments), model.schema)
    # A column in other words, codes or units than the model knows would otherwise pass in silence.
    if (gaps := np.isnan(features)).any():
        where = cells_by_column(gaps, model.schema)
        complain(f"note: {counted(gaps.sum(), 'cell')} missing, or of a category new to the model: {where}")
    if (beyond := model.preparation.beyond_training(features)).any():
        rows, where = counted(beyond.any(axis=1).sum(), "row"), cells_by_column(beyond, model.schema)
        complain(f"note: {rows} outside the training range, where predictions are less sure: {where}")
    try:
        _write(model, features, copies, arguments.probabilities)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StorageError(f"cannot write the predictions: {error.strerror}") from error
    return FINISHED


def _write(
    model: Model, features: np.ndarray, copies: list[tuple[str, np.ndarray]], probabilities: bool
) -> None:
    classes = model.schema.classes
    labels = np.array([spreadsheet_text(label) for label in classes], object)
    if guarded := [label for label in labels if label not in classes]:
        complain(f"note: a spreadsheet would run some labels, so they get an apostrophe, as in {guarded[0]}")
    values = 1 if classes else model.output_head.outputs
    names = ["prediction"] if values == 1 else [f"prediction_{index + 1}" for index in range(values)]
    copied = [spreadsheet_text(name) for name, _ in copies]
    _print_rows([[*copied, *names, *(f"probability_{label}" for label in classes if probabilities)]])
    for start in range(0, len(features), _ROWS_AT_ONCE):
        span = slice(start, start + _ROWS_AT_ONCE)
        rows = features[span]
        found = model.predictions(rows) if probabilities else Predictions(model.predict(rows))
        columns = [list(map(spreadsheet_text, texts[span])) for _, texts in copies]
        columns += (labels[found.values] if classes else found.values).reshape(len(rows), -1).T.tolist()
        if found.probabilities is not None:
            columns += found.probabilities.T.tolist()
        _print_rows(zip(*columns, strict=True))


def _print_rows(rows: Iterable[Iterable[object]]) -> None:
    """In one piece, since containers often leave the output unbuffered."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    print(text.getvalue(), end="", flush=True)
