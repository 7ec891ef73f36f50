"""A scikit-learn classifier for two classes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from alsr.errors import UserError
from alsr.estimator import fit_estimator
from alsr.lab.decision import as_decision
from alsr.protocols import Array, Rows


class SymbolicClassifier(ClassifierMixin, BaseEstimator):
    """Finds a formula that is above 0 for the second of two classes.

    Parameters
    ----------
    learner : "gp-function", which evolves formulas for their ROC area; or any of the regressor's,
        which are fitted to the classes as 0 and 1
    false_negative_weight : w in the cost w*FNR + (1 - w)*FPR, which the threshold minimises. With
        None, every error costs the same.
    operators, max_size, formulas, settings, max_seconds, n_jobs, random_state : as for
        `SymbolicRegressor`

    Attributes
    ----------
    classes_ : the two labels
    formula_, model_ : the decision function, as text and as an `alsr.Model`
    """

    def __init__(
        self,
        learner: str = "gp-function",
        *,
        false_negative_weight: float | None = None,
        operators: Sequence[str] | None = None,
        max_size: int | None = None,
        formulas: Sequence[str] | None = None,
        settings: dict[str, Any] | None = None,
        max_seconds: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.false_negative_weight = false_negative_weight
        self.operators = operators
        self.max_size = max_size
        self.formulas = formulas
        self.settings = settings
        self.max_seconds = max_seconds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            found = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise UserError(
                f"Only binary classification is supported, and y has {found}. "
                "For more than two, wrap this in sklearn.multiclass.OneVsRestClassifier."
            )
        weight = self.false_negative_weight
        if weight is not None and not 0 < weight < 1:
            raise UserError("`false_negative_weight` must lie between 0 and 1, or be None.")
        scorer = fit_estimator(self, Rows(X, labels.astype(float)), "score").model
        self.model_ = as_decision(scorer, X, labels == 1, weight)
        self.formula_ = self.model_.formula
        return self

    def decision_function(self, X: Any) -> Array:
        """Where the formula is undefined, 0, which is the first class."""
        check_is_fitted(self)
        scores = self.model_.predict(validate_data(self, X, dtype=np.float64, reset=False))
        return np.nan_to_num(scores, nan=0.0)

    def predict(self, X: Any) -> Array:
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(int)]
