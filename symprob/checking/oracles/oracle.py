"""An oracle is a method of checking: it estimates functions of means under the model, each with a margin of error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, float_value
from symprob.checking.plans.subject import Subject
from symprob.exact.constants import number_sign
from symprob.exact.logic import all_equal, indicator
from symprob.thresholds.checking import LIKELIEST_VALUES

Point = tuple[sp.Expr, ...]

LOG_TOTAL = sp.Dummy("log_total")
"""In a statistic, the logarithm of the evidence's probability."""


class OracleMean(sp.Expr):
    """The expectation of its argument, given the evidence."""

    is_commutative = True
    is_number = False


def mean_indicator(event: sp.Basic) -> OracleMean:
    return OracleMean(indicator(event))


def means_in(statistics: Sequence[sp.Expr]) -> list[OracleMean]:
    return sorted(set().union(*(statistic.atoms(OracleMean) for statistic in statistics)), key=sp.default_sort_key)


@dataclass(frozen=True)
class OracleEstimate:
    """A value that is within `margin` of the truth, and is `exact` if that is set. A divergent value is infinite."""

    value: float
    margin: float = 0.0
    exact: sp.Expr | None = None

    def widened(self, bias: float) -> "OracleEstimate":
        return OracleEstimate(self.value, self.margin + bias)

    @property
    def sign(self) -> int | None:
        """The sign, if it is beyond doubt."""
        if self.exact is not None:
            return number_sign(self.exact)
        return int(np.sign(self.value)) if abs(self.value) > 2 * self.margin else None


@dataclass(frozen=True)
class EmpiricalLaw:
    """An empirical distribution: real `values` of the targets, a row for each target, and their probabilities.

    `log_total` is the logarithm of the evidence's probability, which is 0 if there is none.
    """

    values: Array
    weights: Array
    log_total: float

    def rows_at_quantiles(self, place: int, levels: Array) -> Array:
        """The joint values at which one target has its quantiles, a row for each level."""
        order = np.argsort(self.values[place])
        running = np.cumsum(self.weights[order])
        return self.values.T[order[np.searchsorted(running[:-1], np.asarray(levels) * running[-1])]]

    def quantiles(self, place: int, levels: Array) -> Array:
        return self.rows_at_quantiles(place, levels)[:, place]

    def spread(self, place: int) -> float:
        """One target's interquartile range, or a wider measure if that is zero."""
        low, high = self.quantiles(place, [0.25, 0.75])
        return float(high - low or np.ptp(self.quantiles(place, [0.001, 0.999])) or 1)


class Oracle:
    """The joint law of some targets, for which expressions use the symbols `names`.

    An oracle that meets no outcome that fits the evidence raises `NothingFits`.
    """

    method: ClassVar[str]
    exact: ClassVar[bool] = False
    missable_error: float = 1e-12
    """The relative error that the margin may miss, since the outcomes tried can all step over a small event."""
    accepted_margin: float = 0.01
    """The largest relative margin at which its agreement is accepted."""
    conclusive: bool = True
    """Whether its refutation needs no second opinion."""
    resolution: float = 0.0
    """The least probability that it can measure closely."""

    def __init__(self, subject: Subject) -> None:
        self.problem, self.targets, self.effort = subject.problem, subject.targets, subject.effort
        self.names = [sp.Dummy(f"y{place}", real=True) for place in range(len(self.targets))]

    def estimates(self, statistics: Sequence[sp.Expr]) -> list[OracleEstimate]:
        """The values of expressions in `OracleMean`s."""
        raise NotImplementedError

    @property
    def empirical(self) -> EmpiricalLaw:
        raise NotImplementedError

    def log_total(self) -> float:
        """The logarithm of the evidence's probability, unless the outcomes were cut off too soon to give it."""
        return self.estimates([LOG_TOTAL])[0].value

    @property
    def atomic_share(self) -> float:
        """The probability that every target is at one of its atoms."""
        return 1.0

    @property
    def discrete(self) -> bool:
        return self.atomic_share > 0.98

    def mass_at(self, point: Point) -> sp.Expr:
        """The probability that the targets take these values."""
        return mean_indicator(all_equal(self.names, point))

    def exact_value(self, number: float) -> sp.Expr:
        """A float among the typical values as an exact number: a simple fraction, if one is that near."""
        simple = sp.Rational(number).limit_denominator(10**6)
        return simple if abs(float_value(simple) - number) <= 1e-14 * abs(number) else sp.Rational(number)

    def centred_targets(self) -> list[sp.Expr]:
        """Each target less its median."""
        return [name - self.exact_value(self.empirical.quantiles(k, [0.5])[0]) for k, name in enumerate(self.names)]

    def likeliest_values(self) -> list[tuple[Point, float]]:
        """The likeliest joint values, in order, with their probabilities."""
        values = self.empirical.values
        _, first, inverse = np.unique(values.round(11), axis=1, return_index=True, return_inverse=True)
        shares = np.bincount(inverse.ravel(), self.empirical.weights)
        likeliest = np.argsort(-shares)[:LIKELIEST_VALUES]
        return [(tuple(map(self.exact_value, values[:, first[k]])), shares[k]) for k in likeliest]
