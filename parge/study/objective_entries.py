"""The entries of a job's `objectives`."""

import dataclasses
import inspect
import math
from typing import Any

import numpy as np

from parge.errors import InputError, check_keys
from parge.problems.objectives import bbob, gym
from parge.problems.objectives.definition import BBOB, GYM, Objective, is_named_objective
from parge.problems.objectives.isolation import LONGEST_TIMEOUT
from parge.user_code import current_code, load

_NAMED_KEYS = {"name": str, "timeout": (int, float)}
_KEYS = _NAMED_KEYS | {"function": str, "bounds": list, "variables": int, "vectorized": bool}
_KEYS |= {"inputs": int, "outputs": int}
_MOST_VARIABLES = 1_000_000


def objective_from(entry: Any) -> Objective:
    table = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(table, dict) or not isinstance(name := table.get("name", table.get("function")), str):
        raise InputError(f"an objective is a name, or a table with a `name` and a `function`, not {entry!r}")
    try:
        objective = _own(name, table) if "function" in table else _named(name, table)
        if not 0 < (timeout := table.get("timeout", 1)) <= LONGEST_TIMEOUT:
            raise InputError(f"'timeout' must be above 0 and at most {LONGEST_TIMEOUT:,} s, not {timeout}")
    except InputError as error:
        raise InputError(str(error) if name in str(error) else f"objective {name!r}: {error}") from error
    return dataclasses.replace(objective, timeout=table.get("timeout"))


def _named(name: str, table: dict[str, Any]) -> Objective:
    if not is_named_objective(name):
        raise InputError(f"it needs a `function`, as only names under {GYM} and {BBOB} are known")
    check_keys(table, _NAMED_KEYS | ({"episodes": int} if name.startswith(GYM) else {}), "objective key")
    if name.startswith(BBOB):
        return bbob.described(name)
    return dataclasses.replace(gym.described(name), episodes=_count(table, "episodes"))


def _own(name: str, table: dict[str, Any]) -> Objective:
    check_keys(table, _KEYS, "objective key")
    if is_named_objective(name):
        raise InputError(f"names under {GYM} and {BBOB} are taken, so {name!r} cannot have a `function`")
    reference, vectorized = table["function"], table.get("vectorized", False)
    objective = Objective(name, reference, vectorized=vectorized, noisy=_takes_rng(reference))
    if not table.keys() & {"inputs", "outputs"}:
        return dataclasses.replace(objective, bounds=_bounds(table))
    if table.keys() & {"bounds", "variables"} or vectorized or not {"inputs", "outputs"} <= table.keys():
        raise InputError(
            "a function of a network needs both `inputs` and `outputs`, and no `bounds`, `variables` or "
            "`vectorized`; the setting `bound` limits its weights"
        )
    return dataclasses.replace(objective, inputs=_count(table, "inputs"), outputs=_count(table, "outputs"))


def _count(table: dict[str, Any], key: str) -> int:
    if not 1 <= (count := table.get(key, 1)) <= _MOST_VARIABLES:
        raise InputError(f"{key!r} must be from 1 to {_MOST_VARIABLES:,}, not {count}")
    return count


def _takes_rng(reference: str) -> bool:
    if ":" not in reference:
        raise InputError(f"'function' must be module:name, not {reference!r}")
    current_code([reference])
    if not callable(function := load(reference)):
        raise InputError(f"{reference!r} is not a function")
    try:
        signature = inspect.signature(function)
    except ValueError:  # some compiled functions do not tell
        return False
    noisy = "rng" in signature.parameters
    try:
        signature.bind(None, **({"rng": None} if noisy else {}))
    except TypeError as error:
        raise InputError(f"{reference!r} must take one argument, and perhaps `rng`: {error}") from error
    return noisy


def _bounds(table: dict[str, Any]) -> list[list[float]]:
    wanted = "'bounds' must be a [low, high] for each variable, or one [low, high] beside `variables`"
    try:
        pairs = np.array(table.get("bounds", []), np.float64)
    except (ValueError, TypeError) as error:
        raise InputError(wanted) from error
    if pairs.shape == (2,) and "variables" in table:
        pairs = np.tile(pairs, (_count(table, "variables"), 1))
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise InputError(wanted)
    if len(pairs) != table.get("variables", len(pairs)):
        raise InputError(f"'bounds' has {len(pairs)} pairs for {table['variables']} variables")
    for index, (low, high) in enumerate(pairs.tolist()):
        if not (low <= high and math.isfinite(high - low)):
            raise InputError(
                f"the bounds of variable {index + 1} must be finite and in order, not [{low}, {high}]"
            )
    return pairs.T.tolist()
