"""parge predict."""

import csv
import sys
from argparse import Namespace

import numpy as np

from parge.cli import FINISHED
from parge.data.load import read_features
from parge.errors import InputError
from parge.store.models import read_model
from parge.text import spreadsheet_text

_ROWS_AT_ONCE = 1 << 16


def predict(arguments: Namespace) -> int:
    model = read_model(arguments.model)
    classes = model.schema.classes
    if arguments.probabilities and not classes:
        raise InputError(f"{arguments.model} is a regression model, which has no probabilities")
    features = read_features(arguments.data, model.schema)
    labels = np.array([spreadsheet_text(label) for label in classes], object)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["prediction", *(f"probability_{label}" for label in classes if arguments.probabilities)])
    for start in range(0, len(features), _ROWS_AT_ONCE):
        rows = features[start : start + _ROWS_AT_ONCE]
        predictions = model.predict(rows)
        columns = [(labels[predictions] if classes else predictions).tolist()]
        if arguments.probabilities:
            columns += model.probabilities(rows).T.tolist()
        writer.writerows(zip(*columns, strict=True))
    return FINISHED
