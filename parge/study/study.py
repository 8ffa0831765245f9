"""A study: cases x methods x folds x seeds, with every setting resolved."""

import dataclasses
import secrets
import socket
import traceback
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from parge.data.dataset import ALL_ROWS
from parge.errors import InputError
from parge.methods.recipe import Recipe
from parge.problems.case import CaseFacts, Setup
from parge.problems.objectives.case import ObjectiveCase
from parge.problems.objectives.definition import BBOB, GYM
from parge.problems.problem import ProblemSize
from parge.problems.table_case import TableCase
from parge.study.seeds import Seeds

MOST_RUNS = 20_000_000
# Rises when a fix changes what a stored recipe and its settings compute. `store.outdated` knows the fixes.
REVISION = 3


class RunKey(NamedTuple):
    """Cases and methods are positions in the study's lists. Stored runs refer to their `id` instead."""

    case: int
    method: int
    fold: int
    seed: int


def new_id() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class StudyCase(CaseFacts):
    code: dict[str, str] = field(default_factory=dict)  # these two are as a method's
    accepted: list[dict[str, str]] = field(default_factory=list)
    id: str = field(default_factory=new_id, compare=False)

    @property
    def own_code(self) -> list[str]:
        return [self.function] if ":" in self.function and not self.function.startswith((GYM, BBOB)) else []


@dataclass(frozen=True)
class StudyMethod:
    label: str
    name: str
    recipe: Recipe
    settings: dict[str, Any]  # all of them, with defaults filled in
    given: list[str] = field(default_factory=list)  # the keys of those that the user chose
    planned: list[dict[str, Any]] = field(default_factory=list)  # `StagePlan.summary` of each stage
    planned_for: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by kind of objective
    code: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each of the user's own modules
    sweep: str = ""  # the name that the labels of one sweep share
    swept: dict[str, Any] = field(default_factory=dict)  # this label's values in it
    accepted: list[dict[str, str]] = field(default_factory=list)  # changes that the user called harmless
    revision: int = REVISION  # under which its runs began
    id: str = field(default_factory=new_id, compare=False)

    @property
    def own_code(self) -> list[str]:
        return self.recipe.plugins

    @property
    def setup(self) -> Setup:
        return Setup(self.recipe.model, self.settings)


@dataclass(frozen=True)
class Failure:
    dataset: str
    method: str
    fold: int
    seed: int
    rank: int
    host: str
    traceback: str


@dataclass(frozen=True)
class Study:
    name: str
    folds: int  # ALL_ROWS for one run on every row
    seeds: Seeds
    cases: tuple[StudyCase, ...]
    methods: tuple[StudyMethod, ...]
    plugin_folders: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()  # the ids of cases and methods whose runs have been set aside

    def __post_init__(self) -> None:
        check_size(self.planned)

    @property
    def title(self) -> str:
        """A study with no name of its own has its first case's."""
        others = len(self.cases) - 1
        return f"{self.name} and {others} more" if others and self.name == self.cases[0].name else self.name

    @property
    def fold_numbers(self) -> range:
        return range(1, self.folds + 1) or range(ALL_ROWS, ALL_ROWS + 1)

    def folds_of(self, case: CaseFacts) -> range:
        return self.fold_numbers[: case.folds]

    @property
    def runs_per_method(self) -> int:
        return sum(len(self.folds_of(case)) for case in self.cases) * len(self.seeds)

    @property
    def planned(self) -> int:
        return len(self.methods) * self.runs_per_method

    @property
    def has_foreign_code(self) -> bool:
        """Whether its runs call code that parge knows nothing about."""
        return any(method.own_code for method in self.methods) or any(
            case.is_objective for case in self.cases
        )

    @property
    def ids(self) -> set[str]:
        return {case.id for case in self.cases} | {method.id for method in self.methods}

    def problem_size(self, case: int, method: int) -> ProblemSize:
        return (ObjectiveCase if self.cases[case].is_objective else TableCase).size(
            self.cases[case], self.methods[method].setup
        )

    def describe(self, key: RunKey) -> tuple[str, str, int, int]:
        return self.cases[key.case].name, self.methods[key.method].label, key.fold, key.seed

    def origin(self, key: RunKey) -> dict[str, Any]:
        """How a run's model was trained."""
        method = self.methods[key.method]
        names = dict(zip(("dataset", "label", "fold", "seed"), self.describe(key), strict=True))
        return names | {"method": method.name, "settings": method.settings}

    def failure(self, key: RunKey, rank: int, cause: str = "") -> Failure:
        """Without a cause, the record of the exception that is being handled."""
        return Failure(*self.describe(key), rank, socket.gethostname(), cause or traceback.format_exc())

    def as_json(self) -> dict[str, Any]:
        saved = dataclasses.asdict(self) | {"seeds": len(self.seeds), "seed_ranges": self.seeds.ranges}
        saved["datasets"] = saved.pop("cases")
        return saved

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Study":
        return cls(
            saved["name"],
            saved["folds"],
            Seeds(tuple(map(tuple, saved["seed_ranges"]))),
            tuple(StudyCase(**case) for case in saved["datasets"]),
            tuple(
                StudyMethod(**method | {"recipe": Recipe(**method["recipe"])}) for method in saved["methods"]
            ),
            tuple(saved["plugin_folders"]),
            tuple(saved["retired"]),
        )


def check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"the study has {runs:,} runs, and the limit is {MOST_RUNS:,}")
