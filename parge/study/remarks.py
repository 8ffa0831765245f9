"""What is worth saying about a job's methods, though it is no mistake."""

from collections.abc import Iterable

from parge.methods.settings.resolve import keys_of
from parge.study.study import StudyMethod


def remarks_on(methods: tuple[StudyMethod, ...], shared_keys: Iterable[str]) -> tuple[str, ...]:
    return (
        unused_settings(methods, shared_keys) + _unaffordable_stages(methods) + _shrunk_populations(methods)
    )


def unused_settings(methods: tuple[StudyMethod, ...], keys: Iterable[str]) -> tuple[str, ...]:
    """A remark for each shared setting that no method has. One list may serve many jobs."""
    used = {key for method in methods for key in keys_of(method.name, method.settings.get("trainer"))}
    labels = " or ".join(method.label for method in methods)
    return tuple(f"the setting {key!r} does not apply to {labels}" for key in sorted(set(keys) - used))


def _unaffordable_stages(methods: tuple[StudyMethod, ...]) -> tuple[str, ...]:
    short = {method.label: ", ".join(method.recipe.left_out) for method in methods if method.recipe.left_out}
    return tuple(
        f"{label} leaves out {stages}: the budget is better spent on the rest"
        for label, stages in short.items()
    )


def _shrunk_populations(methods: tuple[StudyMethod, ...]) -> tuple[str, ...]:
    return tuple(
        f"{method.label}: the budget shrinks {key} from {method.settings[key]:,} to {stage['population']:,}"
        for method in methods
        for stage in method.planned
        if (key := f"{stage['name']}_population") in method.given
        and stage["population"] != method.settings[key]
    )
