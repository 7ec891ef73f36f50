"""A scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from alsr.errors import UserError
from alsr.lab.fit import Fit, fit_rows
from alsr.lab.model import Model
from alsr.lab.search import Search, island_threads
from alsr.learners import DEFAULT_LEARNER, describe_learner
from alsr.protocols import Array, Rows
from alsr.tables.symbols import symbols_for


def fit_estimator(estimator: Any, rows: Rows, target: str) -> Fit:
    """Search as the parameters that our estimators share say."""
    if estimator.max_seconds is not None and not estimator.max_seconds > 0:
        raise UserError("`max_seconds` must be above 0, or None.")
    unnamed = [f"x{n}" for n in range(rows.X.shape[1])]
    names = list(getattr(estimator, "feature_names_in_", unnamed))
    template = Model("0", tuple(symbols_for(names)), tuple(names), target)
    chosen = {name: getattr(estimator, name) for name in ("operators", "max_size", "formulas")}
    given = {**(estimator.settings or {}), **{k: v for k, v in chosen.items() if v is not None}}
    # As plain values, since a grid search may give arrays and NumPy's own integers.
    plain = {key: np.asarray(value).tolist() for key, value in given.items()}
    learner = describe_learner(estimator.learner, plain)
    seed, jobs = estimator.random_state, estimator.n_jobs
    if jobs is not None and not (isinstance(jobs, Integral) and jobs):
        raise UserError("`n_jobs` must be a whole number other than 0, or None.")
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**63):
        seed = check_random_state(seed).randint(2**31)
    with island_threads(-1 if jobs is None else int(jobs)) as threads:
        search = Search(learner, template.symbols, int(seed), threads)
        return fit_rows(search, rows, template, estimator.max_seconds, validate=False)


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Finds a formula for y.

    Parameters
    ----------
    learner : "hybrid", "stackgp", "mrgp", "efs" or "bgp"
    operators : names such as "+", "*" and "sin"; None for the learner's own
    max_size : the most variables, constants and operators in a formula; None for the learner's own
    formulas : formulas to start from, over the features' symbols
    settings : any other of the learner's settings, as a dict
    max_seconds : a time budget. With None, the search runs until it settles, and `random_state`
        alone decides the result.
    n_jobs : threads; None or -1 for as many cores as the islands can use, and -2 to spare one
    random_state : a seed, a RandomState, or None

    Attributes
    ----------
    formula_ : the formula as text, over the features' symbols (x0, x1, ... for an array)
    model_ : an `alsr.Model`, which saves, exports, and renders in a notebook
    front_ : pairs of a model and its training error, each larger and more accurate than the last
    importance_ : with "efs", each feature's share of the importance, by its formula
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
        fit = fit_estimator(self, Rows(X, y, weights), target if isinstance(target, str) else "y")
        self.importance_ = fit.importance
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
