"""Active learning for symbolic regression."""

from alsr.lazy import exports

__version__ = "0.1.0"

# Imported on first use, so that the command line starts quickly.
_EXPORTS = {
    "ActiveLearner": "lab.active_learner",
    "FusedModel": "fusion.model",
    "Model": "lab.model",
    "SymbolicClassifier": "classifier",
    "SymbolicRegressor": "estimator",
    "UserError": "errors",
    "load_models": "saved",
}
__all__ = list(_EXPORTS)
__getattr__, __dir__ = exports(__name__, _EXPORTS)
