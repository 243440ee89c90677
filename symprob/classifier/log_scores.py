"""Floating-point logarithms of the scores of many rows, with bounds on their errors.

Each term is computed by a few operations whose errors are a few units in the last place of numbers no larger than
its `size`, and adding n terms errs by at most n such units of the total size. So the error of a score is below
(n + _OPERATIONS) * _UNIT * the total size. A score of zero is exactly -inf; what cannot be bounded is not a number.
Arrays have a row for each class.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from symprob.classifier.features import Categorical, Feature, Frequency, Numeric, Presence, Words
from symprob.classifier.fitted import Fitted
from symprob.tables.cell_values import Value, nearest_float
from symprob.tables.columns import Array, EncodedColumn
from symprob.thresholds.classifier import MOST_COLUMNS_ADDED_IN_TURN, MOST_COMBINED_CELLS

if TYPE_CHECKING:
    from symprob.tables.polars_columns import NumericColumn

_UNIT = 2.0**-51
_OPERATIONS = 32
# Above this, the root of a variance and its reciprocal lose no digits to underflow.
_LEAST_VARIANCE = 1e-200


@dataclass(frozen=True)
class LogTerms:
    """For each class and observation, a sum of up to `count` logarithms whose sizes total at most `size`."""

    logs: Array
    size: float
    count: int = 1


def _log(number: Any) -> tuple[float, float]:
    """The logarithm of a rational of any size, and the size of its parts."""
    if not number:
        return -math.inf, 0.0
    top, bottom = math.log(number.numerator), math.log(number.denominator)
    return top - bottom, top + bottom + 1


def _log_estimate(estimate: Frequency, smoothing: Any) -> tuple[float, float]:
    (top, above), (bottom, below) = map(_log, estimate.terms(smoothing))
    return top - bottom, above + below


class LogScorer:
    """Computes the floating-point log scores of batches of rows; it keeps each vocabulary's logarithms."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._classes = fitted, fitted.classes
        # For each text column: the place of each word, and the terms for its presence and for its absence.
        self._vocabularies: dict[str, tuple[dict[Any, int], LogTerms, LogTerms | None]] = {}

    def scores(
        self, size: int, columns: "Sequence[tuple[Feature, EncodedColumn | NumericColumn]]"
    ) -> tuple[Array, Any]:
        """The logarithm of each class's score in each row, and the bound on each error, or one for all."""
        with np.errstate(all="ignore"):
            discrete = [(f, c) for f, c in columns if isinstance(c, EncodedColumn) and f.kind != "numeric"]
            terms = self._discrete_terms(size, discrete)
            normals = [(f, _as_floats(c)) for f, c in columns if isinstance(f, Numeric)]
            additions = 2 * min(len(normals), MOST_COLUMNS_ADDED_IN_TURN) + len(normals).bit_length()
            units = (terms.count + additions + _OPERATIONS) * _UNIT
            if not normals:
                return terms.logs, units * terms.size
            densities, squares, reach, roots = self._normal_terms(size, normals)
            # Rounding a point and a mean moves their gap by a unit of the mean, however small the gap is. In standard
            # deviations the means have the length `reach`, and the inequality of Cauchy and Schwarz does the rest.
            moved = _UNIT * reach * (np.sqrt(squares) + _UNIT * reach)
            return terms.logs + densities, units * (squares + (terms.size + roots)) + moved

    def _discrete_terms(self, size: int, columns: Iterable[tuple[Feature, EncodedColumn]]) -> LogTerms:
        """The terms of the prior and of the columns that are not normal, for each row."""
        fitted, classes, added = self._fitted, len(self._classes), self._fitted.numeric_smoothing.classes
        priors, sizes = zip(*(_log_estimate(fitted.prior(c), added) for c in self._classes), strict=True)
        logs = np.zeros((size, classes))
        joint = np.array([priors])
        total = max(sizes)
        count = 1
        codes: Array = np.zeros(size, np.int16)
        for feature, column in columns:
            terms = self._cell_terms(feature, column.cells)
            # Small tables are added to one another first, so that each row looks up several columns at once.
            if len(joint) * len(column.cells) > MOST_COMBINED_CELLS:
                logs += joint.take(codes, axis=0)
                joint, codes = np.ascontiguousarray(terms.logs.T), column.codes
            else:
                joint = (joint[:, None] + terms.logs.T).reshape(-1, classes)
                codes = codes.astype(np.int16) * len(column.cells) + column.codes.astype(np.int16)
            total, count = total + terms.size, count + terms.count
        logs += joint.take(codes, axis=0)
        return LogTerms(np.ascontiguousarray(logs.T), total, count)

    def _cell_terms(self, feature: Feature, cells: list[Any]) -> LogTerms:
        if isinstance(feature, Words):
            return self._text_terms(feature, cells)
        assert isinstance(feature, Categorical)
        terms = self._value_terms(feature, feature.estimate, cells)
        terms.logs[:, [cell is None for cell in cells]] = 0
        return terms

    def _normal_terms(self, size: int, columns: Sequence[tuple[Numeric, Array]]) -> tuple[Array, Array, Array, Array]:
        """For each class: the log densities, the squared standard scores, `reach`, and the size of the constants."""
        if len(columns) > MOST_COLUMNS_ADDED_IN_TURN:
            # Summed by halves, each term takes part in few additions, and so the bound stays tight in a wide table.
            half = len(columns) // 2
            left, right = self._normal_terms(size, columns[:half]), self._normal_terms(size, columns[half:])
            return left[0] + right[0], left[1] + right[1], np.hypot(left[2], right[2]), left[3] + right[3]
        (logs, squares), gaps = np.zeros((2, len(self._classes), size)), np.empty(size)
        reach, roots, constants = np.zeros((3, len(logs), 1))
        for feature, points in columns:
            absent = np.flatnonzero(np.isnan(points))
            for k, label in enumerate(self._classes):
                mean, variance = map(nearest_float, feature.moments[label])
                deviation = math.sqrt(variance) if _LEAST_VARIANCE < variance < 1 / _LEAST_VARIANCE else math.nan
                np.multiply(np.subtract(points, mean, out=gaps), 1 / deviation, out=gaps)
                gaps[absent] = 0
                squares[k] += np.square(gaps, out=gaps)
                # The constant factor of the density is taken for every row, and given back where the cell is missing.
                constants[k] += (root := math.log(deviation))
                logs[k, absent] += root
                reach[k], roots[k] = np.hypot(reach[k], mean / deviation), roots[k] + 2 * abs(root) + 1
        logs -= squares / 2 + constants
        return logs, squares, reach, roots

    def _value_terms(
        self, feature: Feature, estimate: Callable[[Value, Value], Frequency], values: list[Value]
    ) -> LogTerms:
        """The terms of the values' estimates. Within a class, values with the same count have the same one."""
        logs, size = np.empty((len(self._classes), len(values))), 0.0
        for row, label in zip(logs, self._classes, strict=True):
            counts, by_count = list(map(feature.tallies[label].get, values)), {}
            for count, value in dict(zip(counts, values, strict=True)).items():
                by_count[count], own = _log_estimate(estimate(value, label), self._fitted.numeric_smoothing.features)
                size = max(size, own)
            row[:] = list(map(by_count.get, counts))
        return LogTerms(logs, size)

    def _text_terms(self, feature: Words, cells: Sequence[Any]) -> LogTerms:
        if feature.name not in self._vocabularies:
            words = feature.values
            absence = self._value_terms(feature, feature.absence, words) if isinstance(feature, Presence) else None
            numbered = {word: place for place, word in enumerate(words)}
            self._vocabularies[feature.name] = numbered, self._value_terms(feature, feature.estimate, words), absence
        places, present, absent = self._vocabularies[feature.name]
        found: list[int] = []
        lengths = np.zeros(len(cells), np.intp)
        there = np.zeros(len(cells), bool)
        for index, text in enumerate(map(feature.read, cells)):
            if text is not None:
                distinct = text if absent is None else set(text)
                found.extend(map(places.get, distinct, repeat(-1)))
                there[index], lengths[index] = True, len(distinct)
        numbers = np.array(found, np.intp)
        owners, known = np.repeat(np.arange(len(cells)), lengths)[numbers >= 0], numbers[numbers >= 0]

        def totals(table: Array) -> Array:
            return np.array([np.bincount(owners, part.take(known), len(cells)) for part in table], float)

        longest = int(lengths.max(initial=0))
        if absent is None:
            return LogTerms(totals(present.logs), longest * present.size, longest)
        # Every word is first taken as absent. Zeros are counted apart, as -inf cannot be taken away again.
        zero = np.isneginf(absent.logs)
        finite = np.where(zero, 0, absent.logs)
        logs = np.array([[math.fsum(part)] for part in finite]) + totals(present.logs - finite)
        logs[totals(zero) < zero.sum(axis=1, keepdims=True)] = -np.inf
        size = (len(places) + longest) * absent.size + longest * present.size
        return LogTerms(np.where(there, logs, 0), size, longest + 2)


def _as_floats(column: "EncodedColumn | NumericColumn") -> Array:
    return (
        column.spread(list(map(nearest_float, column.cells)), float)
        if isinstance(column, EncodedColumn)
        else column.floats
    )
