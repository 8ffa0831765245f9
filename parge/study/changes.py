"""What a study becomes when it is extended, redone, pruned or merged. Nothing here touches a file."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from parge.data.dataset import ALL_ROWS
from parge.errors import InputError, unknown
from parge.study.study import Study, StudyCase, StudyMethod, new_id


class Conflict(InputError):
    """One name means two things."""

    def __init__(self, message: str, *, case: str | None = None, label: str | None = None) -> None:
        super().__init__(message)
        self.case, self.label = case, label


def extended(stored: Study, wanted: Study) -> Study:
    """With whatever `wanted` adds. A default that has changed since is no conflict, and is not taken."""
    if (wanted.folds == ALL_ROWS) != (stored.folds == ALL_ROWS):
        raise Conflict("a fit cannot share a folder with a cross-validation")
    if wanted.folds != stored.folds:
        raise Conflict(f"folds changed from {stored.folds} to {wanted.folds}")
    cases = {case.name: case for case in stored.cases}
    for case in wanted.cases:
        _require_same_case(cases.setdefault(case.name, case), case)
    methods = {method.label: method for method in stored.methods}
    for method in wanted.methods:
        kept = methods.setdefault(method.label, method)
        _require_same_settings(kept, method, {*kept.given, *method.given})
    return replace(
        stored,
        seeds=stored.seeds | wanted.seeds,
        cases=tuple(cases.values()),
        methods=tuple(methods.values()),
        plugin_folders=tuple(dict.fromkeys(wanted.plugin_folders + stored.plugin_folders)),
    )


def merged(one: Study, other: Study) -> Study:
    """The union. Unlike a job, a stored study has computed with all its settings, so all must agree."""
    union, theirs = extended(one, other), {method.label: method for method in other.methods}
    methods = []
    for position, method in enumerate(union.methods):
        twin = theirs.get(method.label, method)
        _require_same_settings(method, twin, method.settings.keys() | twin.settings.keys())
        if (method.recipe, method.code, method.revision) != (twin.recipe, twin.code, twin.revision):
            older = method.revision != twin.revision
            what = "version of parge (resume the older study first)" if older else "code"
            raise Conflict(f"{method.label!r} ran with other stages or another {what}", label=method.label)
        accepted = method.accepted + [change for change in twin.accepted if change not in method.accepted]
        # An id from elsewhere may be one that this study has retired.
        own_id = method.id if position < len(one.methods) else new_id()
        methods.append(replace(method, accepted=accepted, id=own_id))
    twins = {case.name: case for case in other.cases}
    for case in one.cases:
        same = twins.get(case.name, case)
        if (same.code, same.timeout) != (case.code, case.timeout):
            raise Conflict(f"{case.name!r} ran with other code or another timeout", case=case.name)
    added = (replace(case, id=new_id()) for case in union.cases[len(one.cases) :])
    return replace(union, cases=(*one.cases, *added), methods=tuple(methods))


def redone(study: Study, methods: list[StudyMethod], cases: list[StudyCase]) -> Study:
    """With these in place of those that have their labels or names."""
    labelled, named = {method.label: method for method in methods}, {case.name: case for case in cases}
    return replace(
        study,
        methods=tuple(labelled.get(method.label, method) for method in study.methods),
        cases=tuple(named.get(case.name, case) for case in study.cases),
    )


def pruned(study: Study, labels: Collection[str], names: Collection[str]) -> Study:
    gone = {method_labelled(label, study).label for label in labels}
    for name in names:
        if name not in (known := [case.name for case in study.cases]):
            raise unknown("data set", name, known)
    cases = tuple(case for case in study.cases if case.name not in names)
    methods = tuple(method for method in study.methods if method.label not in gone)
    if not cases or not methods:
        raise InputError(f"that would leave no {'method' if cases else 'data set'}; use a new folder instead")
    name = cases[0].name if study.name == study.cases[0].name else study.name
    return replace(study, name=name, cases=cases, methods=methods)


def method_labelled(label: str, study: Study) -> StudyMethod:
    methods = {method.label: method for method in study.methods}
    if label not in methods:
        raise unknown("label", label, methods)
    return methods[label]


def _require_same_case(old: StudyCase, new: StudyCase) -> None:
    if old.digest == new.digest:
        return
    if old.is_objective:
        what, otherwise = f"the objective {old.name!r}", "its bounds or form differ"
    else:
        what = f"the data of {old.name!r}" if old.name else "the data"  # a fit's has no name
        otherwise = "its values, their order, its target or its folds differ"
    changes = _changes(vars(old), vars(new), ("task", "rows", "features", "classes", "function"))
    raise Conflict(f"{what} changed: {changes or otherwise}", case=old.name)


def _require_same_settings(old: StudyMethod, new: StudyMethod, keys: Iterable[str]) -> None:
    changes = _changes({"method": old.name}, {"method": new.name}, ["method"])
    if changes := changes or _changes(old.settings, new.settings, sorted(keys)):
        raise Conflict(f"the settings of {old.label!r} changed: {changes}", label=old.label)


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], keys: Iterable[str]) -> str:
    changed = [key for key in keys if old.get(key) != new.get(key)]
    return ", ".join(
        f"{key} from {json.dumps(old.get(key))} to {json.dumps(new.get(key))}" for key in changed
    )
