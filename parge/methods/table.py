"""The methods. A method is a sequence of named stages, and the defaults in which it differs."""

from dataclasses import dataclass, field
from typing import Any

from parge.methods.adam import Adam
from parge.methods.de import DifferentialEvolution
from parge.methods.estimate import Estimate
from parge.methods.evolve_box import EvolveBox
from parge.methods.ga import GeneticAlgorithm
from parge.methods.gra import GrassRoot
from parge.methods.neat import Neat
from parge.methods.polish import Lbfgs, Polish
from parge.methods.pso import ParticleSwarm
from parge.methods.refine import Refine
from parge.methods.rprop import Rprop
from parge.methods.stage import Stage
from parge.methods.tune import TuneDecay


@dataclass(frozen=True)
class Recipe:
    stages: dict[str, type[Stage]]
    defaults: dict[str, Any] = field(default_factory=dict)
    layered: bool = True  # False if the method builds a network of its own shape


DEFAULT_METHOD = "ge-plus"

METHODS = {
    "ge-plus": Recipe(
        {
            "tune": TuneDecay,
            "estimate": Estimate,
            "box": EvolveBox,
            "train": GeneticAlgorithm,
            "refine": Refine,
        },
        {
            "head": "softmax",
            "clip": True,
            "islands": 10,
            "migrants": 1,
            "bound": 3.0,
            "population": 20,
            "samples": 8,
        }
        | {"estimate_generations": 5, "generations": 10, "migrate_every": 5},
    ),
    "ge-bounds": Recipe(
        {"estimate": Estimate, "box": EvolveBox, "train": GeneticAlgorithm, "polish": Polish}
    ),
    "ga": Recipe({"train": GeneticAlgorithm, "polish": Polish}),
    "gra": Recipe({"train": GrassRoot}, {"hidden": 5, "head": "one-hot", "bound": 5.0}),
    "pso": Recipe({"train": ParticleSwarm}),
    "de": Recipe({"train": DifferentialEvolution}),
    "adam": Recipe({"train": Adam}),
    "rprop": Recipe({"train": Rprop}),
    "lbfgs": Recipe({"train": Lbfgs}),
    "neat": Recipe({"train": Neat}, layered=False),
}
