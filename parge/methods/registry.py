"""The built-in stages and methods. Stored studies refer to a stage by its key here."""

from dataclasses import dataclass, field
from typing import Any

from parge.errors import unknown
from parge.methods.bounds.estimate import Estimate
from parge.methods.bounds.evolve_box import EvolveBox
from parge.methods.designs.refit import Refit
from parge.methods.designs.screen import Portfolio, Search
from parge.methods.designs.validate import Validate
from parge.methods.gradient.adam import Adam
from parge.methods.gradient.polish import Lbfgs, Polish
from parge.methods.gradient.refine import Refine
from parge.methods.gradient.rprop import Rprop
from parge.methods.gradient.tune import TuneDecay
from parge.methods.neat.stage import Neat
from parge.methods.plugins import load_trainer
from parge.methods.population.cma_es import CmaEs
from parge.methods.population.de import DifferentialEvolution
from parge.methods.population.ga import GeneticAlgorithm
from parge.methods.population.gra import GrassRoot
from parge.methods.population.l_shade import LShade
from parge.methods.population.pso import ParticleSwarm
from parge.methods.population.snes import SeparableNes
from parge.methods.recipe import Recipe, is_plugin
from parge.methods.reference import Reference
from parge.methods.stage import Stage
from parge.problems.reference import BUILT_IN, ESTIMATOR

# Each of these can be a method's `trainer`.
TRAINERS: dict[str, type[Stage]] = {
    "ga": GeneticAlgorithm,
    "gra": GrassRoot,
    "pso": ParticleSwarm,
    "de": DifferentialEvolution,
    "cma-es": CmaEs,
    "snes": SeparableNes,
    "l-shade": LShade,
    "adam": Adam,
    "rprop": Rprop,
    "lbfgs": Lbfgs,
}
_AUTO: dict[str, type[Stage]] = {
    "portfolio": Portfolio,
    "search": Search,
    "validate": Validate,
    "refit": Refit,
}
STAGES: dict[str, type[Stage]] = TRAINERS | {
    **_AUTO,
    "estimate": Estimate,
    "evolve-box": EvolveBox,
    "polish": Polish,
    "tune-decay": TuneDecay,
    "refine": Refine,
    "neat": Neat,
    "reference": Reference,
}


@dataclass(frozen=True)
class MethodDefinition:
    recipe: Recipe
    defaults: dict[str, Any] = field(default_factory=dict)  # those that differ from its stages' own
    replaceable: str | None = None  # the stage that the setting `trainer` replaces
    # For a setting that a stage chooses, the value to use if a budget cannot pay for that stage.
    fallbacks: dict[str, Any] = field(default_factory=dict)
    separable: bool = True  # whether the setting `without` may leave stages out


def alone(kind: str, model: str = "layered", **defaults: Any) -> MethodDefinition:
    """A method of one stage."""
    return MethodDefinition(Recipe({"train": kind}, model), defaults)


_EVOLUTION = {"estimate": "estimate", "box": "evolve-box", "train": "ga"}

DEFAULT_METHOD = "auto"
DEFAULT_FOR_OBJECTIVES = "cma-es"

METHODS = {
    "auto": MethodDefinition(
        Recipe({kind: kind for kind in _AUTO}, "ensemble", priority=list(_AUTO)),
        {"clip": True},
        separable=False,
    ),
    "ge-plus": MethodDefinition(
        Recipe({"tune": "tune-decay", **_EVOLUTION, "refine": "refine"}, priority=["tune", "refine"]),
        {
            "head": "softmax",
            "clip": True,
            "islands": 10,
            "migrants": 1,
            "bound": 3.0,
            "population": 20,
            "samples": 8,
            "estimate_generations": 5,
            "generations": 10,
            "migrate_every": 5,
        },
        replaceable="train",
        fallbacks={"decay": 0.3},
    ),
    "ge-bounds": MethodDefinition(
        Recipe(
            {**_EVOLUTION, "polish": "polish"},
            objective_shares={"estimate": 0.2, "box": 0.25, "train": 0.35, "polish": 0.2},
        ),
        replaceable="train",
    ),
    "ga": MethodDefinition(
        Recipe({"train": "ga", "polish": "polish"}, objective_shares={"train": 0.8, "polish": 0.2})
    ),
    "gra": alone("gra", hidden=5, head="one-hot", bound=5.0),
    "pso": alone("pso"),
    "de": alone("de"),
    "cma-es": alone("cma-es"),
    "snes": alone("snes"),
    "l-shade": alone("l-shade"),
    "adam": alone("adam"),
    "rprop": alone("rprop"),
    "lbfgs": alone("lbfgs"),
    "neat": alone("neat", "graph"),
}


REFERENCES = {name: alone("reference", ESTIMATOR, train_estimator=name) for name in BUILT_IN}


def definition_of(name: str) -> MethodDefinition:
    if is_plugin(name):
        return alone(name, ESTIMATOR, train_estimator=name) if stage_class(name) is Reference else alone(name)
    if name not in (known := METHODS | REFERENCES):
        raise unknown("method", name, known)
    return known[name]


def stage_class(kind: str) -> type[Stage]:
    return load_trainer(kind) if is_plugin(kind) else STAGES[kind]
