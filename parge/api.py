"""Running a study from Python, and loading its results."""

import math
import os
import signal
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from parge.errors import Refusal, Unfinished
from parge.parallel.observer import Observer
from parge.store.status import Status, read_failures

if TYPE_CHECKING:
    import pandas as pd

    from parge.parallel.ranks import Ranks

PathLike = str | os.PathLike[str]
T = TypeVar("T")


def run(
    job: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    threads: int | None = None,
    max_time: float = math.inf,
    checkpoint_every: float = 30.0,
    redo: str | Iterable[str] = (),
    accept_changed_code: bool = False,
) -> "pd.DataFrame | None":
    """Run, resume or extend the study of a job file, or of a dict with a job file's keys.

    Returns its results as `load_results` does. Raises InputError for a mistake, and Unfinished if the study
    was stopped or some runs failed. Under a launcher, call it on every rank: all but rank 0 get None.
    """
    return _execute(job, out, redo, accept_changed_code, (threads, max_time, checkpoint_every))


def resume(
    folder: PathLike,
    *,
    threads: int | None = None,
    max_time: float = math.inf,
    checkpoint_every: float = 30.0,
    redo: str | Iterable[str] = (),
    accept_changed_code: bool = False,
) -> "pd.DataFrame | None":
    """As `run`, for the study in a folder."""
    return _execute(None, folder, redo, accept_changed_code, (threads, max_time, checkpoint_every))


def load_results(folder: PathLike) -> "pd.DataFrame":
    """A row for each finished run, with the columns of results.csv and `hidden`."""
    from parge.store.reading import read_results

    return read_results(Path(folder)).runs


def _execute(
    job: PathLike | Mapping[str, Any] | None,
    out: PathLike | None,
    redo: str | Iterable[str],
    accept: bool,
    limits: tuple[int | None, float, float],
) -> "pd.DataFrame | None":
    def lead(ranks: "Ranks") -> Path:
        from parge.parallel.execute import execute_study
        from parge.parallel.master import Limits
        from parge.store.revise import Revision
        from parge.study.assemble import assemble
        from parge.study.job import job_from, read_job

        folder, revision = Path(out or ""), Revision(None, [], labels, accept)
        if job is not None:
            wanted = job_from(job) if isinstance(job, Mapping) else read_job(Path(job))
            for remark in wanted.remarks:
                Warner().warn(remark)
            folder = wanted.default_folder if out is None else folder
            revision = Revision(*assemble(wanted), labels, accept)
        try:
            status = execute_study(ranks, folder, revision, Limits(*limits), Warner())[0]
        except Refusal as refusal:
            raise refusal.for_script(redo=refusal.name) from None
        _require_finished(ranks, folder, status)
        return folder

    labels = (redo,) if isinstance(redo, str) else tuple(redo)
    folder = in_launch(lead)
    return None if folder is None else load_results(folder)


class Warner(Observer):
    def warn(self, line: str) -> None:
        warnings.warn(line, stacklevel=2)

    say = warn  # a script has no other way to learn where its runs were moved


def in_launch(lead: Callable[["Ranks"], T], *, for_all: bool = False) -> T | None:
    from parge.parallel.ranks import together
    from parge.parallel.signals import stopping_on_signals
    from parge.study.fingerprint import one_blas_thread

    with stopping_on_signals() as stop, one_blas_thread():
        return together(stop, lead, for_all=for_all)


def stopped(ranks: "Ranks", rest: str) -> BaseException:
    """What a script gets when a signal or its time limit has ended the launch."""
    if ranks.stop.reason == "SIGINT":
        return KeyboardInterrupt()
    by_signal = ranks.stop.reason in signal.Signals.__members__
    return Unfinished(f"stopped by {ranks.stop.reason if by_signal else 'max_time'}; {rest}")


def _require_finished(ranks: "Ranks", folder: Path, status: Status) -> None:
    if left := status.planned - status.finished - status.failed:
        raise stopped(ranks, f"of the runs in {folder}, {left:,} are left. The same call goes on")
    if status.failed:
        first = "".join(f". The first:\n{failure['traceback']}" for failure in read_failures(folder, 1))
        raise Unfinished(f"{folder}: {status.failed:,} runs failed; see `parge status`{first}")
