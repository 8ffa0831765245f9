"""The entries of a job's `methods`."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from parge.errors import InputError, check_distinct, unknown
from parge.methods.method import Method
from parge.methods.recipe import is_plugin
from parge.methods.registry import METHODS, REFERENCES, stage_class
from parge.methods.settings.resolve import fields_of, keys_of, resolve
from parge.study.study import Study, StudyMethod
from parge.study.sweeps import combinations, swept_label
from parge.user_code import current_code, digests, search_in


def own_folders(base: Path) -> tuple[str, ...]:
    """Where a job's own modules are sought."""
    return tuple(dict.fromkeys([str(base), str(Path.cwd())]))


def methods_from(
    entries: list[Any],
    layers: tuple[Mapping[str, Any], ...],
    base: Path,
    other_code: bool = False,
    for_tables: bool = True,
) -> tuple[tuple[StudyMethod, ...], tuple[str, ...]]:
    """The methods under layers of shared settings, and the folders in which their plug-ins are sought."""
    tables = [{"name": entry} if isinstance(entry, str) else entry for entry in entries]
    for table in tables:
        if not isinstance(table, dict) or not isinstance(table.get("name"), str):
            raise InputError(f"a method is a name, or a table with a `name`, not {table!r}")
    plugins = _plugins_in(tables, layers)
    folders = own_folders(base) if plugins or other_code else ()
    search_in(folders)
    current_code(plugins)  # so that one edited since its last import is read again

    valid = {key for name in [*METHODS, *REFERENCES, *plugins] for key in keys_of(name)}
    for key in itertools.chain(*layers):
        if key not in valid:
            raise unknown("setting", key, valid)
    methods = tuple(method for table in tables for method in _methods(table, layers, for_tables))
    check_distinct(
        [method.label for method in methods], "two methods are labelled {!r}; give one another `label`"
    )
    return methods, folders


def _plugins_in(tables: list[dict[str, Any]], layers: tuple[Mapping[str, Any], ...]) -> list[str]:
    swept = [values for table in tables if "sweep" in table for values in combinations(table["sweep"])]
    names = [table["name"] for table in tables] + [one.get("trainer") for one in (*tables, *layers, *swept)]
    return sorted({name for name in names if isinstance(name, str) and is_plugin(name)})


def _methods(
    table: dict[str, Any], layers: tuple[Mapping[str, Any], ...], for_tables: bool
) -> Iterator[StudyMethod]:
    own = dict(table)
    name = own.pop("name")
    label = own.pop("label", f"{name}+{own['trainer']}" if "trainer" in own else name)
    if not isinstance(label, str):
        raise InputError(f"'label' must be text, not {label!r}")
    if not isinstance(own.get("params", {}), dict):
        raise InputError(f"'params' must be a table, not {own['params']!r}")
    if (sweep := own.pop("sweep", None)) is None:
        yield _resolved(label, name, layers, own, for_tables)
        return
    keys = keys_of(name)
    for values in combinations(sweep):
        if twice := values.keys() & {*own, *own.get("params", ())}:
            raise InputError(f"{label}: {min(twice)!r} is both given and swept")
        # What a reference has no setting for is a parameter of its estimator.
        params = {key: value for key, value in values.items() if "params" in keys and key not in keys}
        chosen = own | {key: values[key] for key in values.keys() - params.keys()}
        chosen |= {"params": own.get("params", {}) | params} if params else {}
        method = _resolved(swept_label(label, values), name, layers, chosen, for_tables)
        yield replace(method, sweep=label, swept=values)


def _resolved(
    label: str, name: str, layers: tuple[Mapping[str, Any], ...], own: Mapping[str, Any], for_tables: bool
) -> StudyMethod:
    recipe, settings, given = resolve(name, layers, own)
    method = StudyMethod(label, name, recipe, settings, given, code=digests(current_code(recipe.plugins)))
    return _planned_for_tables(method) if for_tables else method


def _planned_for_tables(method: StudyMethod) -> StudyMethod:
    """Without the stages that its budget cannot pay for."""
    recipe, settings = method.recipe, dict(method.settings)
    planned = _summary(method, "table")
    stages = {stage["name"]: recipe.stages[stage["name"]] for stage in planned}
    left_out = [stage for stage in recipe.stages if stage not in stages]
    for stage in left_out:
        if chosen := stage_class(recipe.stages[stage]).chooses:
            settings[chosen] = METHODS[method.name].fallbacks[chosen]
    recipe = replace(recipe, stages=stages, left_out=left_out)
    return replace(method, recipe=recipe, settings=settings, planned=planned)


def _summary(method: StudyMethod, kind: str) -> list[dict[str, Any]]:
    try:
        return Method(method.recipe, method.settings, kind).summary()
    except InputError as error:
        raise InputError(f"{method.label}: {error}") from error


def resolved_again(method: StudyMethod) -> StudyMethod:
    """A new method with the choices that the user made for a stored one, and today's defaults and code."""
    current_code(method.recipe.plugins)
    chosen = {key: method.settings[key] for key in method.given}
    again = _resolved(method.label, method.name, (), chosen, bool(method.planned))
    return replace(again, sweep=method.sweep, swept=method.swept)


def completed(method: StudyMethod) -> StudyMethod:
    """With any settings that its plug-in has gained. Whether the new code may run is decided later."""
    if not method.recipe.plugins:
        return method
    current_code(method.recipe.plugins)
    # One that had no `bound` had no bounds.
    defaults = {
        key: None if key == "bound" else field.default for key, field in fields_of(method.recipe).items()
    }
    settings = method.settings | {key: defaults[key] for key in defaults if key not in method.settings}
    method = replace(method, settings=settings)
    return replace(method, planned=method.planned and _summary(method, "table"))


def planned_for_cases(study: Study) -> Study:
    """With each method's plan for each kind of case. A method that cannot run on a case is refused."""
    methods, kinds = [], sorted({case.kind for case in study.cases})
    for spec in study.methods:
        for plan in Method(spec.recipe, spec.settings | {"max_evaluations": None}).plans:
            for case in study.cases:
                if objection := plan.stage.objection(case, spec.setup):
                    raise InputError(f"{spec.label} cannot run on {case.name}: {objection}")
        plans = {kind: _summary(spec, kind) for kind in kinds}
        planned = plans.pop("table", [])
        methods.append(replace(spec, planned=spec.planned or planned, planned_for=plans))
    return replace(study, methods=tuple(methods))
