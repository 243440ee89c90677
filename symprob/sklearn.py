"""The classifier as a scikit-learn estimator, which returns floats. It needs the `sklearn` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from symprob.classifier import NaiveBayes
from symprob.classifier.options import KINDS
from symprob.errors import SymprobError
from symprob.tables.opening import MemoryTable

_CLASS, _WEIGHT = "(class)", "(weight)"


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except SymprobError as error:
        raise ValueError(str(error)) from error


def _validation_options(X: Any) -> dict[str, Any]:
    """How to validate rows so that each cell stays as it is: among texts, numpy would make NaN the word nan."""
    return {"dtype": object if isinstance(X, list | tuple) else None, "ensure_all_finite": False}


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):
    """`NaiveBayes` with scikit-learn's interface. Columns are named or numbered from 0, or `"all"` of them.

    `model_` is the exact model, whose classes spell their places in `classes_`. A tie goes to the first class.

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
        X, y = validate_data(self, X, y, **_validation_options(X))
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        names, options = self._names, self.get_params()
        for kind in (*KINDS, "ignore"):
            if (chosen := options[kind]) is not None:
                chosen = (names if chosen == "all" else [chosen]) if isinstance(chosen, str) else chosen
                options[kind] = [column if isinstance(column, str) else names[column] for column in chosen]
        # As numbers, the places could be mistaken for markers of missing cells.
        labels = np.array([f"{place:010}" for place in range(len(self.classes_))], object)
        columns = {**dict(zip(names, X.T, strict=True)), _CLASS: labels[places]}
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            check_consistent_length(X, weights)
            if not weights.any():
                raise ValueError("Every sample weight is zero.")
            options["weight"], columns[_WEIGHT] = _WEIGHT, weights
        with _as_value_errors():
            self.model_ = NaiveBayes(**options).fit(columns, target=_CLASS)
        return self

    def _classify(self, X: Any, conclude: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_validation_options(X))
        with _as_value_errors():
            (found,) = self.model_.each_batch(MemoryTable(self._names, list(X.T), len(X)), conclude)
        return found

    def predict(self, X: Any) -> Any:
        """The most probable class of each row, decided exactly."""
        best = self._classify(X, lambda rows: rows.winners())
        places = [int(min(c) if isinstance(c, frozenset) else c or 0) for c in best.cells]
        return self.classes_[best.spread(places, int)]

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class in `classes_`, for each row."""
        found = self._classify(X, lambda rows: rows.floats())
        # A class whose rows all have weight zero is not in the exact model.
        shares = np.zeros((len(found), len(self.classes_)))
        shares[:, list(map(int, self.model_.classes))] = found
        return shares
