"""Users' own trainers, named as `module:name`."""

import dataclasses
import inspect

from parge.errors import InputError
from parge.methods.function_search import stage_for
from parge.methods.reference import Reference
from parge.methods.stage import Stage
from parge.user_code import load


def load_trainer(reference: str) -> type[Stage]:
    trainer = load(reference)
    is_class = isinstance(trainer, type)
    try:
        if callable(trainer) and not is_class:
            return stage_for(trainer)
        if is_class and issubclass(trainer, Stage):
            _declare_settings(trainer)
        elif is_class and hasattr(trainer, "__sklearn_tags__"):
            return Reference
        else:
            raise TypeError(
                "it must be a subclass of parge.PopulationStage or parge.Stage, "
                "a function of (problem, rng), or a scikit-learn estimator"
            )
    except TypeError as error:
        raise InputError(f"cannot use the trainer {reference!r}: {error}") from error
    defaults = {field.name: field.default for field in dataclasses.fields(trainer)}
    if trainer.length not in defaults or dataclasses.MISSING in defaults.values():
        raise InputError(
            f"the trainer {reference!r} needs a field {trainer.length!r}, and a default for each field"
        )
    return trainer


def _declare_settings(trainer: type[Stage]) -> None:
    """Do what `@dataclass` would have, in each class that lacks it."""
    for owner in reversed(trainer.__mro__):
        if not issubclass(owner, Stage):
            continue
        inherited, typed = {field.name for field in dataclasses.fields(owner)}, inspect.get_annotations(owner)
        for name, value in vars(owner).items():
            if name not in typed and (name in inherited or isinstance(value, dataclasses.Field)):
                raise TypeError(f"the setting {name!r} needs a type, as in `{name}: int = ...`")
        if "__dataclass_fields__" not in vars(owner):
            dataclasses.dataclass(owner, frozen=True)
