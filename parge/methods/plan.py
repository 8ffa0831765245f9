"""How one stage of a method is to run."""

import math
from dataclasses import dataclass
from typing import Any

from parge.methods.stage import Stage
from parge.problems.problem import ProblemSize


@dataclass(frozen=True)
class StagePlan:
    name: str
    stage: Stage
    islands: int
    migrate_every: int  # 0 if nothing migrates
    most_steps: int  # `stage.steps` is how many a budget is expected to pay for
    open_ended: bool = False  # whether it lasts as long as its budget
    budget: float = math.inf  # evaluations for each island

    @property
    def wanted(self) -> int:
        """About how many evaluations all its islands would use without a budget."""
        return self.stage.nominal * self.islands

    @property
    def least(self) -> int:
        """The evaluations that it needs to start."""
        return self.stage.within(0).batch * self.islands

    def seconds(self, size: ProblemSize) -> float:
        """A guess for one island. A stage that sizes itself as it runs knows nothing of the budget."""
        return self.stage.seconds(size) * min(1, self.budget / self.stage.nominal)

    def summary(self) -> dict[str, Any]:
        """For the report, which cannot count on loading the stage."""
        return {
            "name": self.name,
            "islands": self.islands,
            "population": getattr(self.stage, "population", None),
            "steps": None if self.open_ended else self.most_steps,
            "budget": self.budget * self.islands if self.budget < math.inf else None,
        }
