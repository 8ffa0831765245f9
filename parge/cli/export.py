"""parge export."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from parge.cli import FINISHED
from parge.errors import InputError
from parge.network.models import Model
from parge.store.definition import read_study
from parge.store.models import check_destination, read_model, read_origin, write_model, write_point
from parge.store.reading import read_run


def save_model(path: Path, model: Model, origin: dict[str, Any]) -> int:
    replaced = path.exists()
    write_model(path, model, origin)
    print(f"Model: {path}{', replacing the model that was there' if replaced else ''}")
    return FINISHED


def export(arguments: Namespace) -> int:
    source, dataset, method, fold = arguments.folder, arguments.dataset, arguments.method, arguments.fold
    if not source.is_file():
        study = read_study(source)
        fold = study.fold_numbers[0] if fold is None else fold
        found, origin = read_run(source, dataset, method, fold, arguments.seed)
        origin["dataset"] = origin["dataset"] or study.name  # a fit's data set has no name
    elif {dataset, method, fold, arguments.seed} == {None}:
        found, origin = read_model(source), read_origin(source)
    else:
        raise InputError(
            f"{source} is one model; --dataset, --method, --fold and --seed choose a study's run"
        )
    if isinstance(found, Model):
        check_destination(arguments.model)
        return save_model(arguments.model, found, origin)
    write_point(arguments.model, found)
    print(f"Point: {arguments.model}")
    return FINISHED
