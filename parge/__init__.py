"""Train small neural networks by evolution, with the same results on any number of MPI ranks."""

import importlib
from typing import Any

from parge.errors import require_supported_system

__version__ = "2.0.0"

# Imported on first use, so that `parge --help` and idle ranks load none of the heavy libraries.
_HOMES = {
    "run": "parge.api",
    "resume": "parge.api",
    "minimize": "parge.optimize",
    "load_results": "parge.api",
    "PargeClassifier": "parge.estimators",
    "PargeRegressor": "parge.estimators",
    "Stage": "parge.methods.stage",
    "PopulationStage": "parge.methods.stage",
    "setting": "parge.methods.settings.fields",
    "InputError": "parge.errors",
    "Unfinished": "parge.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'parge' has no attribute {name!r}")
    require_supported_system()
    return getattr(importlib.import_module(_HOMES[name]), name)
