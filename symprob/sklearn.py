"""The classifier as a scikit-learn estimator, which returns floats. It needs the `sklearn` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from symprob.classifier import NaiveBayes
from symprob.classifier.options import KINDS, FitOptions
from symprob.errors import SymprobError
from symprob.tables.cell_values import Value, cell_text, cell_value, label_key, tidy_text
from symprob.tables.opening import MemoryTable

_CLASS, _WEIGHT, _TEXT = "(class)", "(weight)", "text"


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except SymprobError as error:
        raise ValueError(str(error)) from error


def _validation_options(X: Any) -> dict[str, Any]:
    """How to validate rows so that each cell stays as it is: among texts, numpy would make NaN the word nan."""
    return {
        "dtype": object if isinstance(X, list | tuple) else None,
        "ensure_all_finite": False,
        "accept_sparse": "csr",
    }


def _is_measured(column: Any) -> bool:
    """Whether floats are measurements, and not codes such as 0, 1, 2, which scikit-learn's encoders write as floats."""
    values = np.unique(column[np.isfinite(column)])
    if not len(values):
        return False
    return bool((values % 1).any() or abs(values[0]) > 1 or values[-1] > 2 * len(values))


def _texts_of(counts: Any) -> list[str]:
    """Each row of a matrix of word counts as a text, whose word x3 stands for column 3."""
    matrix = csr_array(counts, dtype=float)
    if not (np.isfinite(matrix.data).all() and (matrix.data >= 0).all()) or (matrix.data % 1).any():
        raise ValueError("A sparse matrix must hold word counts. For other numbers, convert it with toarray().")
    words = [f"x{place} " * int(count) for place, count in zip(matrix.indices, matrix.data, strict=True)]
    # The full stop keeps a text with no words from being a missing cell.
    return ["".join(words[start:end]) + "." for start, end in pairwise(matrix.indptr)]


def _class_labels(classes: Any, options: FitOptions) -> list[Value]:
    """The classes as the exact model's labels. They are numbered too if it would skip, merge or misread any."""
    labels: list[Any] = list(map(cell_value, classes.tolist()))
    plain = all(isinstance(label, int) or cell_text(label)[:1].isalpha() for label in labels)
    distinct = len({label_key(cell_text(label)) for label in labels}) == len(labels)
    if plain and distinct and not any(map(options.is_missing, labels)):
        return labels
    return [tidy_text(f"{name} (number {place})") for place, name in enumerate(classes.tolist())]


class NaiveBayesClassifier(ClassifierMixin, BaseEstimator):
    """`NaiveBayes` with scikit-learn's interface. Columns are named or numbered from 0, or `"all"` of them.

    With no `smoothing`, 1 is added to the counts of features and nothing to those of classes, as scikit-learn does.
    `priors` are in the order of `classes_`. `model_` is the exact model. A tie goes to the first class.

    >>> X, y = [["sun"], ["sun"], ["rain"], ["rain"]], ["yes", "yes", "yes", "no"]
    >>> NaiveBayesClassifier(smoothing=0).fit(X, y).predict_proba([["rain"]]).round(6).tolist()
    [[0.5, 0.5]]
    """

    def __init__(
        self,
        smoothing: Any = None,
        *,
        prior_smoothing: Any = None,
        priors: Any = None,
        var_smoothing: Any = 0,
        ignore: Any = None,
        numeric: Any = None,
        categorical: Any = None,
        words: Any = None,
        presence: Any = None,
        ddof: int = 0,
        missing: Any = None,
        unseen: str = "ignore",
        case: str | None = None,
        tokenizer: Any = None,
    ) -> None:
        self.smoothing, self.prior_smoothing, self.ddof = smoothing, prior_smoothing, ddof
        self.priors, self.var_smoothing = priors, var_smoothing
        self.ignore, self.numeric, self.categorical = ignore, numeric, categorical
        self.words, self.presence, self.tokenizer = words, presence, tokenizer
        self.missing, self.unseen, self.case = missing, unseen, case

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The tag for sparse input would promise any numbers, and only counts are taken.
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)]))

    def _columns(self, X: Any) -> dict[str, Any]:
        if self._reads_counts:
            return {_TEXT: _texts_of(X)}
        return dict(zip(self._names, (X.toarray() if issparse(X) else X).T, strict=True))

    def _column_kinds(self, X: Any, dtypes: Any) -> dict[str, list[str]]:
        """The columns of each kind: those that the options list, and floats that are measurements."""
        names, kinds = self._names, dict[str, list[str]]()
        for kind in (*KINDS, "ignore"):
            chosen = getattr(self, kind)
            if isinstance(chosen, str):
                chosen = names if chosen == "all" else [chosen]
            kinds[kind] = [] if chosen is None else [c if isinstance(c, str) else names[c] for c in chosen]
        listed = {label_key(name) for chosen in kinds.values() for name in chosen}
        if self._reads_counts:
            if listed and not any(kinds[kind] == names for kind in ("words", "presence")):
                raise ValueError('A sparse matrix is one text. List no columns, or choose presence="all".')
            return {"presence" if kinds["presence"] else "words": [_TEXT]}
        for name, column, dtype in zip(names, X.T, dtypes, strict=True):
            is_float = isinstance(dtype, np.dtype) and dtype.kind == "f"
            if is_float and label_key(name) not in listed and _is_measured(column.astype(float)):
                kinds["numeric"].append(name)
        return kinds

    def _new_model(self, X: Any, dtypes: Any) -> NaiveBayes:
        options = self.get_params() | dict.fromkeys(KINDS) | self._column_kinds(X, dtypes) | {"priors": None}
        if self.smoothing is None:
            options |= {"smoothing": 1, "prior_smoothing": self.prior_smoothing or 0}
        if self._reads_counts:
            options["tokenizer"] = None
        self._labels = _class_labels(self.classes_, NaiveBayes(**options).options)
        if self.priors is not None:
            priors = [Fraction(cell_value(chance) or 0) for chance in self.priors]
            if len(priors) != len(self._labels) or not np.isclose(float(sum(priors)), 1):
                raise ValueError("priors must list a probability for each class, and add up to 1.")
            # Floats seldom add up to exactly 1.
            options["priors"] = {c: chance / sum(priors) for c, chance in zip(self._labels, priors, strict=True)}
        return NaiveBayes(**options, target=_CLASS)

    def _learn(self, X: Any, y: Any, classes: Any, sample_weight: Any, *, first: bool, least_rows: int = 1) -> None:
        dtypes = list(X.dtypes) if hasattr(X, "columns") and hasattr(X, "iloc") else None
        X, y = validate_data(self, X, y, reset=first, ensure_min_samples=least_rows, **_validation_options(X))
        check_classification_targets(y)
        weights = {}
        if sample_weight is not None:
            weights[_WEIGHT] = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            check_consistent_length(X, weights[_WEIGHT])
            if not weights[_WEIGHT].any():
                raise ValueError("Every sample weight is zero.")
        if first:
            self.classes_, self._reads_counts = np.unique(y if classes is None else classes), issparse(X)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as on the first call: {self.classes_.tolist()}.")
        if len(unknown := np.setdiff1d(y, self.classes_)):
            raise ValueError(f"The first call to partial_fit did not list {unknown.tolist()} in classes.")
        model = self._new_model(X, dtypes or [X.dtype] * X.shape[1]) if first else self.model_
        model.options = replace(model.options, weight=_WEIGHT if weights else None)
        labels = np.array(self._labels, object)[self.classes_.searchsorted(y)]
        self.model_: NaiveBayes = model.partial_fit({**self._columns(X), _CLASS: labels, **weights})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows; a weight is a frequency."""
        with _as_value_errors():
            self._learn(X, y, None, sample_weight, first=True, least_rows=2)
            # What would stop every prediction is said now. After `partial_fit`, more rows may still mend it.
            _ = self.model_.fitted.ready.numeric_smoothing
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. The first call settles the kinds of the columns, and lists all the `classes`."""
        with _as_value_errors():
            self._learn(X, y, classes, sample_weight, first=not hasattr(self, "model_"))
        return self

    def _classify(self, X: Any, conclude: Any) -> Any:
        check_is_fitted(self, "model_")
        X = validate_data(self, X, reset=False, **_validation_options(X))
        columns = self._columns(X)
        with _as_value_errors():
            (found,) = self.model_.each_batch(MemoryTable(columns, list(columns.values()), X.shape[0]), conclude)
        return found

    def predict(self, X: Any) -> Any:
        """The most probable class of each row, decided exactly."""
        best = self._classify(X, lambda rows: rows.winners())
        place = {label: place for place, label in enumerate(self._labels)} | {None: 0}
        places = [min(place[label] for label in c) if isinstance(c, frozenset) else place[c] for c in best.cells]
        return self.classes_[best.spread(places, int)]

    def _for_every_class(self, found: Any, absent: float) -> Any:
        """The exact model's columns in the order of `classes_`. It lacks a class with no rows of positive weight."""
        every = np.full((len(found), len(self.classes_)), absent)
        every[:, list(map(self._labels.index, self.model_.fitted.classes))] = found
        return every

    def predict_proba(self, X: Any) -> Any:
        """The probability of each class in `classes_`, for each row."""
        return self._for_every_class(self._classify(X, lambda rows: rows.floats()), 0.0)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithms of the probabilities, also of those that are too small for a float."""
        return self._for_every_class(self._classify(X, lambda rows: rows.log_floats()), -np.inf)
