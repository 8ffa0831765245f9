"""Minimising a function from Python."""

import contextlib
import math
import numbers
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parge.api import PathLike, Warner, in_launch, stopped
from parge.errors import InputError, Refusal, Unfinished
from parge.user_code import reference_to

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

    from parge.parallel.master import Limits
    from parge.parallel.ranks import Ranks
    from parge.store.revise import Revision
    from parge.study.results import ResultBatch

_NAME = "objective"  # it seeds the run, so the function's own name must not


def minimize(
    function: Callable[..., Any],
    bounds: Any,
    method: str | Callable[..., Any] = "cma-es",
    max_evaluations: int | None = None,
    seed: int = 1,
    out: PathLike | None = None,
    *,
    vectorized: bool = False,
    timeout: float | None = None,
    max_time: float = math.inf,
    checkpoint_every: float = 30.0,
    redo: bool = False,
    accept_changed_code: bool = False,
    **settings: Any,
) -> "OptimizeResult":
    """The lowest point that `method` finds. `bounds` is a (low, high) for each variable, or SciPy's `Bounds`.

    Under a launcher, call it on every rank, and each gets the result. With `out`, the same call resumes.
    """
    from scipy.optimize import OptimizeResult

    if not callable(function):
        raise InputError(f"the first argument must be a function, not {function!r}")
    if "sweep" in settings:
        raise InputError("minimize returns one result, so it takes no `sweep`; parge.run does")
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral):
        raise InputError(f"`seed` must be a whole number, not {seed!r}")
    objective = {
        "name": _NAME,
        "function": reference_to(function, _NAME),
        "bounds": list(zip(bounds.lb, bounds.ub, strict=True)) if hasattr(bounds, "lb") else bounds,
        "vectorized": vectorized,
    }
    if timeout is not None:
        objective["timeout"] = timeout
    if max_evaluations is not None:
        settings["max_evaluations"] = max_evaluations
    entry = _method_entry(method, settings)
    job = {"objectives": [objective], "methods": [entry], "first_seed": int(seed)}

    def lead(ranks: "Ranks") -> dict[str, Any]:
        from parge.parallel.master import Limits
        from parge.store.revise import Revision
        from parge.study.assemble import assemble
        from parge.study.job import job_from

        redone = (entry["label"], _NAME) if redo else ()
        revision = Revision(*assemble(job_from(job)), redone, accept_changed_code)
        folder = None if out is None else Path(out)
        return _summary(_execute(ranks, folder, revision, Limits(1, max_time, checkpoint_every)))

    return OptimizeResult(in_launch(lead, for_all=True))


def _method_entry(method: str | Callable[..., Any], settings: dict[str, Any]) -> dict[str, Any]:
    name = method if isinstance(method, str) else reference_to(method, "method")
    named = {key: reference_to(value, key) if callable(value) else value for key, value in settings.items()}
    return {"name": name, "label": name.rpartition(":")[2].strip("<>")} | named


def _execute(ranks: "Ranks", out: Path | None, revision: "Revision", limits: "Limits") -> "ResultBatch":
    from parge.parallel.single_run import execute_single
    from parge.store.bound_values import same_function
    from parge.study.study import Failure

    checked = same_function(out, revision, Warner().warn) if out else contextlib.nullcontext(revision)
    try:
        with checked as revision:
            outcome = execute_single(ranks, out, revision, limits, Warner())
    except Refusal as refusal:
        raise refusal.for_script(redo=True) from None
    if isinstance(outcome, Failure):
        raise Unfinished(f"the run failed:\n{outcome.traceback}")
    if outcome is None:
        raise stopped(ranks, "the same call goes on" if out else "only a run with `out` can resume")
    return outcome


def _summary(result: "ResultBatch") -> dict[str, Any]:
    ((row, arrays),) = result.runs()
    failed = int(row["failed_evaluations"])
    return {
        "x": arrays["weights"],
        "fun": float(row["test_error"]),
        "nfev": int(row["evaluations"]),
        "success": True,
        "status": 0,
        "message": "The method ran to its end" + (f"; {failed:,} evaluations failed" if failed else ""),
        "failed_evaluations": failed,
        "curve": arrays["curve"].reshape(-1, 2),
    }
