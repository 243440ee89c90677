"""What a model has learnt, as rows of a table: its estimates, and the most telling values of each class."""

import heapq
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import sympy as sp

from symprob.classifier.features import Discrete, Numeric
from symprob.classifier.fitted import Fitted
from symprob.errors import Invalid, Undefined
from symprob.exact.numbers import exact
from symprob.tables.cell_values import Value, cell_text


class Estimate(NamedTuple):
    """A class's `prior`, or within the class the `probability` of a value or word, a `mean` or a `variance`."""

    label: Any
    column: str
    parameter: str
    value: Value | None
    estimate: sp.Expr


class TellingValue(NamedTuple):
    """A value or word, and how many times as probable it is in a class as outside it."""

    label: Any
    column: str
    value: Value
    ratio: sp.Expr


def _probability(feature: Discrete, value: Value, label: Value, added: Any) -> Any:
    if not (feature.totals[label] or added):
        raise Undefined("classifier.no_cells", column=feature.name, label=cell_text(label))
    return feature.estimate(value, label).smoothed(added)


def estimates(fitted: Fitted) -> Iterator[Estimate]:
    """The priors, then the estimates of each column."""
    for label in fitted.classes:
        yield Estimate(label, fitted.target, "prior", None, fitted.prior(label).smoothed(fitted.smoothing.classes))
    for name, feature in fitted.features.items():
        for label in fitted.classes:
            if isinstance(feature, Numeric):
                mean, variance = map(exact, feature.moments[label])
                yield Estimate(label, name, "mean", None, mean)
                yield Estimate(label, name, "variance", None, variance)
            elif isinstance(feature, Discrete):
                for value in feature.values:
                    chance = _probability(feature, value, label, fitted.smoothing.features)
                    yield Estimate(label, name, "probability", value, chance)


def telling_values(fitted: Fitted, count: int) -> Iterator[TellingValue]:
    """For each class, the values and words of greatest likelihood ratio against the mixture of the other classes."""
    if not isinstance(count, int) or count < 1:
        raise Invalid("classifier.bad_count", value=str(count))
    added, prior_added = map(Fraction, fitted.numeric_smoothing)
    priors = {label: fitted.prior(label).smoothed(prior_added) for label in fitted.classes}
    found: dict[Value, list[tuple[Any, Fraction, str, Value]]] = {label: [] for label in priors}
    for feature in (feature for feature in fitted.features.values() if isinstance(feature, Discrete)):
        for value in feature.values:
            chances = {label: _probability(feature, value, label, added) for label in priors}
            overall = sum(priors[label] * chance for label, chance in chances.items())
            for label, chance in chances.items():
                # Only then is the value more probable in the class than outside it.
                if chance > overall:
                    outside = (overall - priors[label] * chance) / (1 - priors[label])
                    found[label].append((chance / outside if outside else math.inf, chance, feature.name, value))
    for label, candidates in found.items():
        for ratio, _, name, value in heapq.nlargest(count, candidates, key=lambda candidate: candidate[:2]):
            yield TellingValue(label, name, value, sp.oo if ratio == math.inf else exact(ratio))
