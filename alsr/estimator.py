"""A scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from alsr.errors import UserError
from alsr.lab.fit import fit_rows
from alsr.lab.model import Model
from alsr.lab.search import Search, island_threads
from alsr.learners import DEFAULT_LEARNER, describe_learner
from alsr.protocols import Array, Rows
from alsr.tables.symbols import symbols_for


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Finds a formula for y.

    Parameters
    ----------
    learner : "hybrid" or "stackgp"
    operators : names such as "+", "*" and "sin"; None for the learner's own
    max_size : the most variables, constants and operators in a formula; None for the learner's own
    formulas : formulas to start from, over the features' symbols
    settings : any other of the learner's settings, as a dict
    max_seconds : a time budget. With None, the search runs until it settles, and `random_state`
        alone decides the result.
    n_jobs : threads; None or -1 for as many as the islands can use
    random_state : a seed, a RandomState, or None

    Attributes
    ----------
    formula_ : the formula as text, over the features' symbols (x0, x1, ... for an array)
    model_ : an `alsr.Model`, which saves, exports, and renders in a notebook
    front_ : pairs of a model and its training error, each larger and more accurate than the last
    """

    def __init__(
        self,
        learner: str = DEFAULT_LEARNER,
        *,
        operators: Sequence[str] | None = None,
        max_size: int | None = None,
        formulas: Sequence[str] | None = None,
        settings: dict[str, Any] | None = None,
        max_seconds: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.operators = operators
        self.max_size = max_size
        self.formulas = formulas
        self.settings = settings
        self.max_seconds = max_seconds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, errors: Any = None) -> Self:
        """`errors` are the responses' standard errors, by whose inverse the rows are weighed."""
        target = getattr(y, "name", None)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        y, weights = y.astype(float), None
        if errors is not None:
            errors = np.asarray(errors, float)
            if errors.shape != y.shape or not (np.isfinite(errors) & (errors > 0)).all():
                raise UserError("`errors` must be a positive number for each row.")
            weights = 1 / errors
        if self.max_seconds is not None and not self.max_seconds > 0:
            raise UserError("`max_seconds` must be above 0, or None.")
        names = list(getattr(self, "feature_names_in_", [f"x{n}" for n in range(X.shape[1])]))
        template = Model(
            "0", tuple(symbols_for(names)), tuple(names), target if isinstance(target, str) else "y"
        )
        # As plain values, since a grid search may give arrays and NumPy's own integers.
        chosen = {name: getattr(self, name) for name in ("operators", "max_size", "formulas")}
        given = {**(self.settings or {}), **{k: v for k, v in chosen.items() if v is not None}}
        learner = describe_learner(
            self.learner, {k: np.asarray(v).tolist() for k, v in given.items()}
        )
        seed = int(check_random_state(self.random_state).randint(2**31))
        with island_threads(self.n_jobs if self.n_jobs and self.n_jobs > 0 else None) as threads:
            search = Search(learner, template.symbols, seed, threads)
            fit = fit_rows(search, Rows(X, y, weights), template, self.max_seconds, validate=False)
        self.model_, self.formula_ = fit.model, fit.model.formula
        self.front_ = [(model, error.rmse) for model, error in fit.front]
        self._fallback = float(y.mean())
        return self

    def predict(self, X: Any) -> Array:
        """Where the formula is undefined, the mean of the training responses, with a warning."""
        check_is_fitted(self)
        predictions = self.model_.predict(validate_data(self, X, dtype=np.float64, reset=False))
        if (undefined := ~np.isfinite(predictions)).any():
            message = (
                f"the formula is undefined in {undefined.sum()} rows, which get the training mean"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
            predictions[undefined] = self._fallback
        return predictions

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """Once fitted, a notebook shows the formula."""
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**options)
        return {
            "text/plain": f"{self!r}: {self.formula_}",
            "text/latex": self.model_._repr_latex_(),
        }

    @property
    def _repr_html_(self) -> Any:
        if hasattr(self, "model_"):  # a notebook would show HTML in place of the formula
            raise AttributeError("_repr_html_")
        return super()._repr_html_
