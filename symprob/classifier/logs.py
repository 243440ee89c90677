"""Floating-point logarithms of the scores of many rows, with a bound on their error.

Each term is computed by a few operations whose errors are a few units in the last place of numbers no larger than
its `size`, and adding n terms errs by at most n such units of the total size. So the error of a row's score is below
(n + _OPERATIONS) * _UNIT * the total size. A score of zero is exactly -inf; what cannot be bounded is not a number.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from symprob.classifier.features import Categorical, Estimate, Feature, Numeric, Presence, Words
from symprob.classifier.fitted import Fitted
from symprob.tables.cells import simplest
from symprob.tables.table import Array, Coded

if TYPE_CHECKING:
    from symprob.tables.series import Measured

_UNIT = 2.0**-51
_OPERATIONS = 32
_JOINT_ROWS = 2000
# Between these, no product or quotient below loses digits to underflow or overflow.
_LEAST, _MOST = 1e-90, 1e90


@dataclass(frozen=True)
class Terms:
    """For each observation and class, a sum of up to `count` logarithms whose sizes total at most `size`."""

    logs: Array
    size: float
    count: int = 1


def _float(number: Any) -> float:
    return float(number) if abs(number) < _MOST else math.nan


def _log(number: Any) -> tuple[float, float]:
    """The logarithm of a rational of any size, and the size of its parts."""
    if not number:
        return -math.inf, 0.0
    top, bottom = math.log(number.numerator), math.log(number.denominator)
    return top - bottom, top + bottom + 1


def _estimates(rows: Iterable[Iterable[Estimate]], smoothing: Any, classes: int) -> Terms:
    added, estimates = simplest(Fraction(smoothing.p, smoothing.q)), list(chain.from_iterable(rows))
    logs, size = {}, 0.0
    for estimate in set(estimates):
        (top, above), (bottom, below) = map(_log, estimate.terms(added))
        logs[estimate], size = top - bottom, max(size, above + below)
    return Terms(np.array([logs[estimate] for estimate in estimates], float).reshape(-1, classes), size)


class Scorer:
    """Scores batches of rows, and keeps the logarithms for each vocabulary between them."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._classes = fitted, fitted.classes
        self._vocabularies: dict[str, tuple[dict[Any, int], Terms, Terms | None]] = {}

    def scores(self, size: int, columns: Iterable[tuple[Feature, Coded]]) -> tuple[Array, float]:
        """The logarithm of each row's score in each class, and the bound. The cells are observations, or None."""
        fitted = self._fitted
        prior = _estimates([map(fitted.prior, self._classes)], fitted.options.prior_smoothing, len(self._classes))
        logs, total, count = np.zeros((size, len(self._classes))), prior.size, 1
        joint = prior.logs
        codes: Array = np.zeros(size, np.int16)
        with np.errstate(all="ignore"):
            for feature, column in columns:
                there, terms = self._terms(feature, column.cells)
                table = np.zeros((len(there), len(self._classes)))
                table[there] = terms.logs
                # Small tables are added to one another first, so that each row looks up several columns at once.
                if len(joint) * len(table) > _JOINT_ROWS:
                    logs += joint.take(codes, axis=0)
                    joint, codes = table, column.codes
                else:
                    joint = (joint[:, None] + table).reshape(-1, len(self._classes))
                    codes = codes.astype(np.int16) * len(table) + column.codes
                total, count = total + terms.size, count + terms.count
            logs += joint.take(codes, axis=0)
        return logs, (count + _OPERATIONS) * _UNIT * total

    def _terms(self, feature: Feature, cells: "list[Any] | Measured") -> tuple[Array, Terms]:
        """Which cells are observations, and their terms."""
        if isinstance(cells, list):
            there = np.array([cell is not None for cell in cells], bool)
            observed: Any = [cell for cell in cells if cell is not None]
            if isinstance(feature, Words):
                return there, self._text(feature, observed)
            if isinstance(feature, Categorical):
                return there, self._table(feature.estimate, observed)
            points = np.array(list(map(_float, observed)), float)
        else:
            there, points = cells.floats(_float)
        assert isinstance(feature, Numeric)
        return there, self._normal(feature, points[:, None])

    def _table(self, estimate: Any, values: Iterable[Any]) -> Terms:
        rows = ([estimate(value, label) for label in self._classes] for value in values)
        return _estimates(rows, self._fitted.options.smoothing, len(self._classes))

    def _normal(self, feature: Numeric, points: Array) -> Terms:
        means, variances = (np.array([_float(feature.moments[c][part]) for c in self._classes]) for part in (0, 1))
        variances[variances < _LEAST] = np.nan
        gaps, reach = points - means, abs(points) + abs(means)
        logs = -(gaps**2 / variances + np.log(variances)) / 2
        # A gap errs by a unit of `reach`, however small the gap is.
        sizes = (abs(gaps) + _UNIT * reach) * reach / variances + abs(np.log(variances)) + 1
        return Terms(logs, float(np.fmax.reduce(sizes, axis=None, initial=0)))

    def _text(self, feature: Words, texts: Sequence[Any]) -> Terms:
        if feature.name not in self._vocabularies:
            absence = self._table(feature.absence, feature.values) if isinstance(feature, Presence) else None
            numbered = {word: place for place, word in enumerate(feature.values)}
            self._vocabularies[feature.name] = numbered, self._table(feature.estimate, feature.values), absence
        places, present, absent = self._vocabularies[feature.name]
        texts = texts if absent is None else list(map(set, texts))
        lengths = list(map(len, texts))
        words = np.fromiter(map(places.get, chain.from_iterable(texts), repeat(-1)), np.intp)
        owners, words = np.repeat(np.arange(len(texts)), lengths)[words >= 0], words[words >= 0]

        def totals(table: Array) -> Array:
            return np.stack([np.bincount(owners, part[words], len(texts)) for part in table.T], axis=1).astype(float)

        longest = max(lengths, default=0)
        if absent is None:
            return Terms(totals(present.logs), longest * present.size, longest)
        # Every word is first taken as absent. Zeros are counted apart, as -inf cannot be taken away again.
        zero = np.isneginf(absent.logs)
        finite = np.where(zero, 0, absent.logs)
        logs = np.array(list(map(math.fsum, finite.T))) + totals(present.logs - finite)
        logs[totals(zero) < zero.sum(axis=0)] = -np.inf
        return Terms(logs, (len(places) + longest) * absent.size + longest * present.size, longest + 2)
