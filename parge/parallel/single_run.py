"""The one run behind `fit` and `minimize`, in memory or in a folder from which it can resume."""

from pathlib import Path

from parge.parallel.execute import execute_run, execute_study
from parge.parallel.master import Limits
from parge.parallel.observer import Observer
from parge.parallel.ranks import Ranks
from parge.store.revise import Revision
from parge.store.status import read_failures
from parge.study.results import ResultBatch
from parge.study.study import Failure


def execute_single(
    ranks: Ranks, out: Path | None, revision: Revision, limits: Limits, observer: Observer
) -> ResultBatch | Failure | None:
    """None if it was stopped."""
    wanted = revision.wanted
    assert wanted
    if out is None:
        return execute_run(ranks, wanted, revision.cases[0], limits, observer)
    status, parts = execute_study(ranks, out, revision, limits, observer)
    # The folder may also hold other methods and seeds, from earlier calls.
    case = [case.name for case in parts.study.cases].index(wanted.cases[0].name)
    method = [spec.label for spec in parts.study.methods].index(wanted.methods[0].label)
    (seed,) = wanted.seeds.numbers()
    for batch in parts.batches():
        table = batch.table
        if (own := (table["case"] == case) & (table["method"] == method) & (table["seed"] == seed)).any():
            return batch.only(own)
    if status.finished + status.failed < status.planned:
        return None
    return Failure(**read_failures(out, 1)[0])
