"""One run on all rows, without ranks or a folder."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from parge.data.dataset import ALL_ROWS, Dataset
from parge.network.models import Model
from parge.problems.table_case import TableCase
from parge.study.advance import PauseRule, advance
from parge.study.assemble import single_run
from parge.study.fingerprint import one_blas_thread
from parge.study.loaded_study import LoadedStudy
from parge.study.memory import check_memory
from parge.study.remarks import unused_settings
from parge.study.results import RunResult
from parge.study.run import Run
from parge.study.study import RunKey


class Fitted(NamedTuple):
    model: Model
    settings: dict[str, Any]
    result: RunResult


def fit_in_this_thread(
    dataset: Dataset,
    method: str,
    settings: Mapping[str, Any],
    seed: int,
    threads: int,
    warn: Callable[[str], None],
) -> Fitted:
    case = TableCase(dataset)
    study = single_run(case, method, settings, seed)
    for remark in unused_settings(study.methods, settings):
        warn(remark)
    check_memory(study)
    run, loaded, spec = Run(RunKey(0, 0, ALL_ROWS, seed)), LoadedStudy(study, threads), study.methods[0]
    loaded.cases[0] = case
    with one_blas_thread():
        result = advance(run, loaded, PauseRule())
    assert result, "this rule never pauses"
    model = case.model(ALL_ROWS, spec.setup, run.given)
    assert isinstance(model, Model)
    return Fitted(model, spec.settings, result)
