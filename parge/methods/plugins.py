"""Users' own trainers, named as `module:name`."""

import dataclasses
import importlib
import sys
from collections.abc import Iterable

from parge.errors import InputError
from parge.methods.stage import Stage


def search_in(folders: Iterable[str]) -> None:
    """Last on the path, so that a user's file never hides a library."""
    sys.path.extend(folder for folder in folders if folder not in sys.path)


def load_trainer(reference: str) -> type[Stage]:
    module, _, name = reference.partition(":")
    try:
        trainer = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(f"cannot load the trainer {reference!r}: {type(error).__name__}: {error}") from error
    if not (isinstance(trainer, type) and issubclass(trainer, Stage)):
        raise InputError(
            f"the trainer {reference!r} must be a subclass of parge.PopulationStage or parge.Stage"
        )
    defaults = {field.name: field.default for field in dataclasses.fields(trainer)}
    if trainer.length not in defaults or dataclasses.MISSING in defaults.values():
        raise InputError(
            f"the trainer {reference!r} needs a field {trainer.length!r}, and a default for each field"
        )
    return trainer
