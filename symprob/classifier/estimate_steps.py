"""The steps that estimate each feature's probabilities or normal density in each class, with counts left unreduced."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import sympy as sp

from symprob.classifier.counts import ROWS, SQUARES, SUM
from symprob.classifier.features import Discrete, Frequency, Numeric, Presence, Words
from symprob.classifier.training_steps import write_cell
from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    abridged,
    applied,
    function,
    listed,
    quotient,
    relation,
    rounded_decimal,
    show,
)
from symprob.derivation.steps import Chain, Step, chain, grid, step
from symprob.exact.numbers import exact
from symprob.tables.cell_values import Value
from symprob.thresholds.classifier import MOST_CLASSES_TABULATED, MOST_ESTIMATE_LINES, MOST_ESTIMATE_ROWS

Classes = Sequence[tuple[Value, Formula]]
"""Classes, each with the event that it is the class."""


def write_estimate(estimate: Frequency, smoothing: sp.Expr) -> Formula:
    """The estimate with its smoothing added in, but not reduced."""
    if not smoothing.is_Rational:
        return _smoothing_formula(estimate, smoothing)
    return quotient(*estimate.terms(smoothing))


def _smoothing_formula(estimate: Frequency, smoothing: sp.Expr) -> Formula:
    if smoothing == 0:
        return quotient(estimate.part, estimate.whole)
    return quotient(show(estimate.part) + smoothing, show(estimate.whole) + show(estimate.size) * smoothing)


def estimate_line(head: Formula, estimate: Frequency, smoothing: sp.Expr) -> Chain:
    return chain(head, _smoothing_formula(estimate, smoothing), write_estimate(estimate, smoothing))


def first_lines(lines: list[Any], classes: int) -> list[Any]:
    """The lines or, if they are many, those of the first few values in every class."""
    kept = max(MOST_ESTIMATE_LINES // 2 // classes, 1) * classes
    return lines if len(lines) <= MOST_ESTIMATE_LINES else [*lines[: min(kept, MOST_ESTIMATE_LINES)], Dots()]


def frequency_step(observed: Sequence[tuple[Discrete, Value, Formula]], classes: Classes, smoothing: sp.Expr) -> Step:
    """The estimates for values of categorical columns, each with its event: a line for each, or a table of many."""
    lines: list[Any]
    if len(observed) * len(classes) > MOST_ESTIMATE_LINES // 2 and len(classes) <= MOST_CLASSES_TABULATED:
        rows = [
            [event, *(_smoothing_formula(feature.estimate(value, label), smoothing) for label, _ in classes)]
            for feature, value, event in observed[:MOST_ESTIMATE_ROWS]
        ]
        if len(observed) > MOST_ESTIMATE_ROWS:
            rows.append([Dots()] * (len(classes) + 1))
        lines = [grid([Name("A"), *(applied("P", Name("A"), given=event) for _, event in classes)], rows)]
    else:
        lines = [
            estimate_line(applied("P", event, given=given), feature.estimate(value, label), smoothing)
            for feature, value, event in observed
            for label, given in classes
        ]
    if smoothing == 0:
        return step("classifier.frequencies", *first_lines(lines, len(classes)))
    return step("classifier.frequencies_smoothed", *first_lines(lines, len(classes)), smoothing=smoothing)


def _known_words(feature: Words, words: Sequence[str]) -> Counter[str]:
    return Counter(word for word in words if word in feature.vocabulary)


def text_steps(feature: Words, words: Sequence[str], classes: Classes, smoothing: sp.Expr) -> Iterator[Step]:
    """The estimates for the words of a text."""
    known, name = _known_words(feature, words), Name(feature.name)
    if unknown := [word for word in dict.fromkeys(words) if word not in known]:
        yield step("classifier.unknown_words", column=name, words=listed(abridged(unknown, 40)))
    by_presence = isinstance(feature, Presence)
    absent = [word for word in feature.values[:MOST_ESTIMATE_LINES] if word not in known] if by_presence else []
    lines = [
        estimate_line(applied("P", word, given=event), feature.estimate(word, label), smoothing)
        for word in [*known, *absent]
        for label, event in classes
    ]
    rule = "classifier.presence" if by_presence else "classifier.words"
    yield step(rule, *first_lines(lines, len(classes)), column=name, size=len(feature.values), smoothing=smoothing)


def normal_steps(feature: Numeric, point: Any, classes: Classes) -> Iterator[Step]:
    """The mean and the variance of a normal column in each class, and the density at a point."""
    name, ddof = Name(feature.name), feature.options.ddof
    moments, densities = [], []
    for label, event in classes:
        sums, (mean, variance) = feature.tallies[label], feature.moments[label]
        rows, total = write_cell(sums[ROWS]), write_cell(sums[SUM])
        spread = (write_cell(sums[SQUARES]) - total**2 / rows) / (rows - ddof if ddof else rows)
        if feature.added_variance:
            spread += write_cell(feature.added_variance)
        moments.append(chain(Name("mu", show(label)), total / rows, write_cell(mean)))
        moments.append(chain(Name("sigma", show(label)) ** 2, spread, write_cell(variance)))
        exponent = -((write_cell(point) - write_cell(mean)) ** 2 / (show(2) * write_cell(variance)))
        formula = function("exp", exponent) / function("sqrt", show(2) * sp.pi * write_cell(variance))
        head = applied("f", relation(name, "=", write_cell(point)), given=event)
        value = normal_density(feature, point, label)
        densities.append(chain(head, formula, rounded_decimal(value)) if value.is_number else chain(head, formula))
    divisor = Name("n") - ddof if ddof else Name("n")
    yield step("classifier.moments", *first_lines(moments, 2), column=name, n=Name("n"), divisor=divisor)
    yield step("classifier.densities", *first_lines(densities, 1), column=name)


def normal_density(feature: Numeric, point: Any, label: Value) -> sp.Expr:
    """The exact normal density at a point."""
    mean, variance = map(exact, feature.moments[label])
    return sp.exp(-((exact(point) - mean) ** 2) / (2 * variance)) / sp.sqrt(2 * sp.pi * variance)


def write_factors(feature: Discrete, observed: Any, label: Value, smoothing: sp.Expr) -> list[Formula]:
    """The factors of a discrete column's likelihood, in the order of the words."""
    if not isinstance(feature, Words):
        return [write_estimate(feature.estimate(observed, label), smoothing)]
    known = _known_words(feature, observed)
    if not isinstance(feature, Presence):
        powers = [(write_estimate(feature.estimate(word, label), smoothing), times) for word, times in known.items()]
    else:
        absent = Counter(feature.estimate(word, label) for word in feature.values if word not in known)
        powers = [(write_estimate(feature.estimate(word, label), smoothing), 1) for word in known]
        powers += [(show(1) - write_estimate(estimate, smoothing), times) for estimate, times in absent.items()]
    return [factor**times if times > 1 else factor for factor, times in powers]
