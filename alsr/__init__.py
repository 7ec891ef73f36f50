"""Active learning for symbolic regression."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that the command line starts quickly.
_EXPORTS = {
    "ActiveLearner": "alsr.lab.active_learner",
    "FusedModel": "alsr.fusion.model",
    "Model": "alsr.lab.model",
    "SymbolicClassifier": "alsr.classifier",
    "SymbolicRegressor": "alsr.estimator",
    "UserError": "alsr.errors",
    "load_models": "alsr.saved",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'alsr' has no attribute {name!r}")
    return getattr(importlib.import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_EXPORTS]
