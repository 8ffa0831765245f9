"""Files of earlier versions, as this one would have them. No other code knows what they held."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.recfunctions import rename_fields

from parge.methods.recipe import Recipe, is_plugin
from parge.study.run import Run
from parge.study.study import RunKey, Study

# Format 1 stored no recipes, and no length for a stage that a budget stretched. These were the ones in force.
_EVOLUTION = {"estimate": "estimate", "box": "evolve-box", "train": "ga"}
_STAGES = {
    "ge-plus": {"tune": "tune-decay", **_EVOLUTION, "refine": "refine"},
    "ge-bounds": {**_EVOLUTION, "polish": "polish"},
    "ga": {"train": "ga", "polish": "polish"},
}
_LENGTHS = {"evolve-box": 200, "ga": 200, "gra": 100, "pso": 800, "de": 800, "neat": 200}
_LENGTHS |= {"adam": 200, "rprop": 100, "lbfgs": 200}
# Settings that format 1 lacked, with the values that say what it did.
_LATER_SETTINGS = {"clip_margin": 0.0, "clip_outliers": False, "mark_missing": False, "class_weight": "none"}
_LATER_SETTINGS |= {"activation": "logistic", "keep_predictions": False}


def study(saved: dict[str, Any]) -> dict[str, Any]:
    return saved | {
        "seed_ranges": [[1, saved["seeds"]]],
        "retired": [],
        "datasets": [case | {"id": _id(case)} for case in saved["datasets"]],
        "methods": [_method(method) for method in saved["methods"]],
    }


def _id(entry: dict[str, Any]) -> str:
    """The same at every reading, since the parts are rewritten before the study is."""
    return hashlib.sha256(json.dumps(entry).encode()).hexdigest()[:16]


def _method(saved: dict[str, Any]) -> dict[str, Any]:
    name, settings = saved["name"], saved["settings"] | _LATER_SETTINGS
    stages = _STAGES.get(name, {"train": name}) | (
        {"train": settings["trainer"]} if "trainer" in settings else {}
    )
    left_out = [*settings.get("without", ()), *(["tune"] if settings.get("decay") is not None else [])]
    stages = {stage: kind for stage, kind in stages.items() if stage not in left_out}
    stretched = {key.partition("_")[0] for key, value in settings.items() if value is None}
    lengths = {
        stage: _LENGTHS[kind] for stage, kind in stages.items() if stage in stretched and kind in _LENGTHS
    }
    recipe = Recipe(stages, "graph" if name == "neat" else "layered", lengths)
    planned = []
    if not any(map(is_plugin, stages.values())):  # reading a study must not run its owner's code
        from parge.methods.method import Method

        planned = Method(recipe, settings).summary()
    upgraded = {"recipe": dataclasses.asdict(recipe), "settings": settings, "planned": planned}
    return saved | upgraded | {"revision": 1, "id": _id(saved)}


def table(saved: np.ndarray) -> np.ndarray:
    """A part's table."""
    return rename_fields(saved, {"dataset": "case"})


def run(saved: dict[str, Any], owner: Study) -> dict[str, Any]:
    """The counters of a run in a checkpoint."""
    key = RunKey(*saved["key"])
    case, method = owner.cases[key.case], owner.methods[key.method]
    names = {"case": case.id, "method": method.id, "stage": list(method.recipe.stages)[saved["stage"]]}
    return saved | key._asdict() | names | {"counter": saved["tally"], "spent": []}


def island(saved: dict[str, Any]) -> dict[str, Any]:
    # All that it has used stands for its last step, which was taken to cost what its stage declared.
    return saved | {"counter": saved["tally"], "cut": False, "last_cost": saved["tally"]["evaluations"]}


def resumable(saved: Run, owner: Study) -> Run:
    """A run of NEAT starts again if its state is neat-python's, which alone has a generator's `words`."""
    is_neat = "neat" in owner.methods[saved.key.method].recipe.stages.values()
    return (
        Run(saved.key) if is_neat and any("words" in one.state for one in saved.islands.values()) else saved
    )


def model(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {**attributes, "kind": "graph" if attributes["head"] == "graph" else "layered"}
