"""Wording that several commands share."""

import shlex
from pathlib import Path

from parge.store.status import Status
from parge.text import counted


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60:02} min" if minutes >= 60 else f"{minutes} min {seconds:02} s"


def time_left(status: Status) -> str:
    if status.remaining_seconds is None:
        return "time remaining not yet known"
    return f"about {duration(status.remaining_seconds)} remaining"


def runs_done(status: Status) -> str:
    return f"{status.finished}/{status.planned} runs finished"


def progress_line(status: Status) -> str:
    failed = f", {status.failed:,} failed" if status.failed else ""
    oldest = "".join(f"; {run_line(run)}" for run in status.runs[:1])
    return f"{runs_done(status)}{failed} after {duration(status.seconds)}, {time_left(status)}{oldest}"


def run_name(run: dict) -> str:
    if not run["fold"]:  # a fit, whose data set has no name
        return f"{run['method']}, seed {run['seed']}"
    return f"{run['dataset']}, {run['method']}, fold {run['fold']}, seed {run['seed']}"


def run_state(run: dict) -> str:
    generation, evaluations = run["generation"], counted(run["evaluations"], "evaluation")
    best = "" if run["best"] is None else f", best loss {run['best']:.5g}"
    return f"stage {run['stage']}, {f'generation {generation:,}' if generation else evaluations}{best}"


def run_line(run: dict) -> str:
    return f"{run_name(run)}: {run_state(run)}"


def command(name: str, folder: Path) -> str:
    return f"parge {name} {shlex.quote(str(folder))}"


def failure_line(failure: dict) -> str:
    return f"failed: {run_name(failure)}, {failure_cause(failure)}"


def failure_cause(failure: dict) -> str:
    return f"on rank {failure['rank']} ({failure['host']}): {failure['traceback'].strip().splitlines()[-1]}"
