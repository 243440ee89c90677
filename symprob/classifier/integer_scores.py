"""A fast path for the exact posteriors of many rows whose features are all categorical, by products of integers."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symprob.classifier.features import Categorical, Feature
from symprob.classifier.fitted import Fitted
from symprob.tables.cell_values import Value
from symprob.tables.columns import Array, EncodedColumn
from symprob.thresholds.classifier import MOST_CLASSES_FOR_ONE_GCD


def categorical_posteriors(fitted: Fitted, size: int, columns: Sequence[tuple[Feature, Any]]) -> list[Any]:
    """The probability of each class in each row; None where all score zero, and for other kinds of model."""
    plain = [(f, column) for f, column in columns if isinstance(f, Categorical) and all(f.totals.values())]
    if len(plain) < len(columns) or not all(added.is_Rational for added in fitted.smoothing):
        return [None] * size
    products, constants = zip(*(_integer_scores(fitted, size, plain, label) for label in fitted.classes), strict=True)
    common = Fraction(math.lcm(*(c.denominator for c in constants)), math.gcd(*(c.numerator for c in constants)))
    scores = [(product * int(c * common)).tolist() for product, c in zip(products, constants, strict=True)]
    return list(map(_shares_in_lowest_terms, zip(*scores, strict=True)))


def _integer_scores(
    fitted: Fitted, size: int, columns: Sequence[tuple[Categorical, EncodedColumn]], label: Value
) -> tuple[Array, Fraction]:
    """The rows' scores in one class: an integer for each, times a constant."""
    added, prior_added = map(Fraction, fitted.numeric_smoothing)
    constant = fitted.prior(label).smoothed(prior_added)
    product, word, room = np.ones(size, object), np.ones(size, np.int64), 1
    for feature, column in columns:
        bottom = feature.totals[label] + len(feature.values) * added
        tops = [bottom if cell is None else feature.tallies[label][cell] + added for cell in column.cells]
        scale = math.lcm(*(top.denominator for top in tops))
        whole = [int(top * scale) for top in tops]
        constant, most = constant / (bottom * scale), max(whole, default=1) + 1
        # Factors are multiplied as machine words for as long as they fit.
        if most >= 2**63:
            product = product * column.spread(whole)
            continue
        if room * most >= 2**63:
            product, word, room = product * word.astype(object), np.ones(size, np.int64), 1
        word, room = word * column.spread(whole, np.int64), room * most
    return product * word.astype(object), constant


def _shares_in_lowest_terms(scores: tuple[int, ...]) -> list[sp.Rational] | None:
    total = sum(scores)
    if not total:
        return None
    # One greatest common divisor of long numbers holds every factor that cancels in any of the fractions.
    shared = total if len(scores) > MOST_CLASSES_FOR_ONE_GCD else math.gcd(total, math.prod(scores))
    reduced = sp.Rational.from_coprime_ints
    return [reduced(score // (common := math.gcd(shared, score)), total // common) for score in scores]
