"""An objective, as plain data that a study stores."""

from dataclasses import dataclass

OBJECTIVE = "objective"  # the task
GYM, BBOB = "gym/", "bbob/"
# A vectorized function gets fixed blocks of rows, since its values may depend on what else is in the block.
BLOCK = 64
FRESH_EVALUATIONS = 100  # of a noisy function's chosen point, for its test error; outside any budget


@dataclass(frozen=True)
class Objective:
    """A function of a vector has `bounds`, and one of a network has `inputs` and `outputs`."""

    name: str
    function: str  # module:name, or a name under GYM or BBOB
    bounds: list[list[float]] | None = None  # the lower bounds, then the upper
    inputs: int = 0
    outputs: int = 0
    choices: bool = False  # whether the network's largest output picks one of that many actions
    vectorized: bool = False
    noisy: bool = False
    timeout: float | None = None
    episodes: int = 1
    state: str = ""  # of a function that a script passed: a digest of the values that it had bound


def is_named_objective(name: str) -> bool:
    return name.startswith((GYM, BBOB))
