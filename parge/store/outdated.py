"""Keeping runs of different code from mixing under one label, whether the user's code changed or parge's."""

import datetime
import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from parge.errors import Refusal
from parge.methods.method import Method
from parge.methods.registry import METHODS
from parge.network.architecture import is_shallow
from parge.problems.table_case import TableCase
from parge.store.folder import StudyFolder
from parge.study.method_entries import resolved_again
from parge.study.study import REVISION, Study, StudyCase, StudyMethod
from parge.user_code import SourceFile, current_code, digests


def reconciled(
    method: StudyMethod, study: Study, folder: StudyFolder, accept: bool, warn: Callable[[str], None]
) -> StudyMethod:
    """A method of `study` as it may go on in `folder`. A change is refused unless the user accepts it."""
    files, redo = current_code(method.recipe.plugins), f"--redo {shlex.quote(method.label)}"
    current = replace(method, code=digests(files), revision=REVISION)
    finished, started = folder.runs_of(method)
    fixes = _faults_of_revision_1(method, finished, folder) if method.revision == 1 else []
    if not len(finished) and not started:  # there is nothing to mix with
        if fixes:
            warn(f"{method.label!r} has no runs yet, so it takes the current rules, as with {redo}")
        return resolved_again(method) if fixes else current
    fixes += _changes_in_revision_3(method, study) if method.revision < 3 else []
    if fixes and len(finished) == study.runs_per_method:
        warn(f"{method.label!r} ran under an earlier parge, in which {fixes[0]}. {redo} runs it again")
        current, fixes = replace(current, revision=method.revision), []
    if files and not method.code and not fixes:
        warn(
            f"{method.label!r} began under an earlier parge, which kept no digest of its code, and returned "
            f"its last best point rather than its best ever. If either matters, {redo} runs it again"
        )
    edits = _edits(method, method.label, files, accept)
    if fixes and not accept:
        raise Refusal(
            f"{method.label!r} began under an earlier parge, in which {fixes[0]}. Its finished runs stay",
            "Add {redo} to run it under the current rules, or {accept} to go on regardless",
            method.label,
        )
    return replace(
        current, accepted=method.accepted + edits + _dated(f"runs begun when {fix}" for fix in fixes)
    )


def with_timeout(
    case: StudyCase, timeout: float | None, study: Study, folder: StudyFolder, accept: bool
) -> StudyCase:
    """It is free to change until an evaluation has failed, which another limit might have spared."""
    if timeout == case.timeout or not folder.keeps_runs_on(case, study, with_failures=True):
        return replace(case, timeout=timeout)
    change = f"the timeout from {case.timeout or 'none'} to {timeout or 'none'}"
    if not accept:
        raise Refusal(
            f"evaluations of {case.name!r} have failed, so changing {change} may mix results",
            "Add {redo} to run it again, or {accept} if none of them timed out",
            case.name,
        )
    return replace(case, timeout=timeout, accepted=case.accepted + _dated([f"a change of {change}"]))


def reconciled_case(case: StudyCase, study: Study, folder: StudyFolder, accept: bool) -> StudyCase:
    if not case.own_code:
        return case
    files = current_code(case.own_code)
    edits = _edits(case, case.name, files, accept) if folder.keeps_runs_on(case, study) else []
    return replace(case, code=digests(files), accepted=case.accepted + edits)


def _edits(
    entry: StudyMethod | StudyCase, name: str, files: dict[str, SourceFile], accept: bool
) -> list[dict[str, str]]:
    current = digests(files)
    edited = [
        str(files[module].path if module in files else module)
        for module in sorted(entry.code.keys() | files.keys())
        if entry.code and entry.code.get(module) != current.get(module)
    ]
    if edited and not accept:
        raise Refusal(
            f"the code of {name!r} has changed since its runs began: {', '.join(edited)}",
            "Add {redo} to run it again, or {accept} if the edit cannot affect results",
            name,
        )
    return _dated(f"an edit of {file}" for file in edited)


def _dated(changes: Iterable[str]) -> list[dict[str, str]]:
    return [{"date": datetime.date.today().isoformat(), "change": change} for change in changes]


def _changes_in_revision_3(method: StudyMethod, study: Study) -> list[str]:
    """Its settings mean what they did, so it needs no resolving again."""
    kinds, settings = method.recipe.stages.values(), method.settings
    if "gra" in kinds and method.revision == 2:
        deep = not is_shallow(settings["hidden"], settings["activation"])
        if deep or any(case.is_objective for case in study.cases):
            return ["the local search rounded its mean in another way"]
    return ["NEAT ran through neat-python"] if "neat" in kinds else []


def _faults_of_revision_1(method: StudyMethod, finished: np.ndarray, folder: StudyFolder) -> list[str]:
    """Those that show in this method's runs."""
    settings, kinds = method.settings, method.recipe.stages.values()
    budget = settings["max_evaluations"]
    fixes = []
    if budget and method.name in METHODS:
        recipe = replace(method.recipe, priority=METHODS[method.name].recipe.priority)
        if Method(recipe, settings).summary() != Method(method.recipe, settings).summary():
            fixes.append("a small budget went mostly to the box")
    if budget and (method.recipe.plugins or settings.get("train_global_stalls", 3) > 3):
        plans = Method(method.recipe, settings).plans
        # A stage may rightly stop short of its share by a generation on each island, and a polish by all.
        slack = sum(plan.islands * (plan.stage.batch if plan.open_ended else plan.budget) for plan in plans)
        if ((finished["evaluations"] > budget) | (finished["evaluations"] < budget - slack)).any():
            fixes.append("max_evaluations was not kept to")
    if settings.get("bound", True) is None:
        fixes.append("a plug-in with no population had no bounds")
    if "refine" in kinds and not settings["refine_average"] and settings["refine_relevance"]:
        fixes.append("average = false compared losses with different penalties")
    if not settings["scale"] and {"polish", "lbfgs"} & set(kinds) and _has_small_targets(folder):
        fixes.append("small unscaled targets ended L-BFGS-B early")
    return fixes


def _has_small_targets(folder: StudyFolder) -> bool:
    study = folder.study
    cases = (folder.case(index) for index, case in enumerate(study.cases) if case.task == "regression")
    sets = (case.dataset for case in cases if isinstance(case, TableCase))
    return any(data.targets[data.train_rows(fold)].var() < 1 for data in sets for fold in study.fold_numbers)
