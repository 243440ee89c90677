"""The classifier as a scikit-learn estimator, which returns floats. It needs the `sklearn` extra."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from symprob.classifier import NaiveBayes
from symprob.classifier.options import KINDS
from symprob.errors import SymprobError
from symprob.tables.sources import Columns

_CLASS, _WEIGHT = "(class)", "(weight)"


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):
    """`NaiveBayes` with scikit-learn's interface. Columns are named or numbered from 0, or `"all"` of them.

    `model_` is the exact model, whose classes are the places in `classes_`. A tie goes to the first class.

    >>> X, y = [["sun"], ["sun"], ["rain"], ["rain"]], ["yes", "yes", "yes", "no"]
    >>> NaiveBayesClassifier().fit(X, y).predict_proba([["rain"]]).round(6).tolist()
    [[0.5, 0.5]]
    """

    def __init__(
        self,
        smoothing: Any = 0,
        *,
        prior_smoothing: Any = None,
        ignore: Any = None,
        numeric: Any = None,
        categorical: Any = None,
        words: Any = None,
        presence: Any = None,
        ddof: int = 0,
        missing: Any = None,
        unseen: str = "error",
        case: str | None = None,
        tokenizer: Any = None,
    ) -> None:
        self.smoothing, self.prior_smoothing, self.ddof = smoothing, prior_smoothing, ddof
        self.ignore, self.numeric, self.categorical = ignore, numeric, categorical
        self.words, self.presence, self.tokenizer = words, presence, tokenizer
        self.missing, self.unseen, self.case = missing, unseen, case

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)]))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows; a weight is a frequency."""
        X, y = validate_data(self, X, y, dtype=None, ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        names, options = self._names, self.get_params()
        for kind in (*KINDS, "ignore"):
            if (chosen := options[kind]) is not None:
                chosen = (names if chosen == "all" else [chosen]) if isinstance(chosen, str) else chosen
                options[kind] = [column if isinstance(column, str) else names[column] for column in chosen]
        columns = {**dict(zip(names, X.T, strict=True)), _CLASS: labels}
        if sample_weight is not None:
            options["weight"], columns[_WEIGHT] = _WEIGHT, _check_sample_weight(sample_weight, X, dtype=float)
        try:
            self.model_ = NaiveBayes(**options).fit(columns, target=_CLASS)
        except SymprobError as error:
            raise ValueError(str(error)) from error
        return self

    def _of_rows(self, X: Any, conclude: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=None, ensure_all_finite=False, reset=False)
        try:
            (found,) = self.model_.each_batch(Columns(self._names, list(X.T), len(X)), conclude)
        except SymprobError as error:
            raise ValueError(str(error)) from error
        return found

    def predict(self, X: Any) -> Any:
        """The most probable class of each row, decided exactly."""
        best = self._of_rows(X, lambda rows: rows.winners())
        return self.classes_[best.spread([min(c) if isinstance(c, frozenset) else c or 0 for c in best.cells], int)]

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class in `classes_`, for each row."""
        found = self._of_rows(X, lambda rows: rows.floats())
        # A class whose rows all have weight zero is not in the exact model.
        shares = np.zeros((len(found), len(self.classes_)))
        shares[:, self.model_.classes] = found
        return shares
