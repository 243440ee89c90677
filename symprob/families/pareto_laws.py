"""Pareto's three types of density, whose tails fall as a power. The third is the log-logistic."""

import sympy as sp

from symprob.exact.logic import compare
from symprob.exact.special_functions import finite_if
from symprob.exact.unexpanded import unexpanded_power
from symprob.families.distribution import POSITIVE, Family, Parameter
from symprob.families.half_line import OnPositiveReals


class Pareto(Family):
    """The Pareto distribution of type I. It exceeds x with probability (minimum/x)^shape.

    >>> from symprob import P, rv
    >>> X = rv("X", Pareto(1, 2))
    >>> P(X > 3).value
    1/9
    """

    convention = "families.pareto"
    minimum: Parameter = Parameter(POSITIVE)
    shape: Parameter = Parameter(POSITIVE)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return self.minimum, sp.oo

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self.shape, self.minimum**self.shape, x ** (-self.shape - 1)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - unexpanded_power(self.minimum / x, self.shape)

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.minimum * unexpanded_power(1 / (1 - level), 1 / self.shape)

    def mean(self) -> sp.Expr:
        return finite_if(compare(self.shape, ">", 1), self.shape * self.minimum / (self.shape - 1))

    def variance(self) -> sp.Expr:
        spread = self.shape * self.minimum**2 / ((self.shape - 1) ** 2 * (self.shape - 2))
        return sp.Piecewise((spread, compare(self.shape, ">", 2)), (sp.oo, compare(self.shape, ">", 1)), (sp.nan, True))


class Lomax(OnPositiveReals):
    """The Pareto distribution of type II, which starts at 0. It exceeds x with probability (1 + x/scale)^(-shape).

    >>> from symprob import P, rv
    >>> X = rv("X", Lomax(2, 3))
    >>> P(X > 3).value
    1/4
    """

    convention = "families.lomax"
    shape: Parameter = Parameter(POSITIVE)
    scale: Parameter = Parameter(POSITIVE)

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self._shifted().factors(x + self.scale)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return self._shifted().cdf(x + self.scale)

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self._shifted().quantile(level) - self.scale

    def mean(self) -> sp.Expr:
        return finite_if(compare(self.shape, ">", 1), self.scale / (self.shape - 1))

    def variance(self) -> sp.Expr:
        return self._shifted().variance()

    def _shifted(self) -> Pareto:
        """The law of the variable plus its scale."""
        return Pareto.of(self.scale, self.shape)


class LogLogistic(OnPositiveReals):
    """The exponential of a logistic variable. Its median is its scale.

    >>> from symprob import P, rv
    >>> X = rv("X", LogLogistic(shape=2, scale=3))
    >>> P(X > 6).value
    1/5
    """

    convention = "families.log_logistic"
    shape: Parameter = Parameter(POSITIVE)
    scale: Parameter = Parameter(POSITIVE)

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        scale_power = self.scale**self.shape
        return self.shape, scale_power, x ** (self.shape - 1), (scale_power + x**self.shape) ** -2

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - 1 / (1 + (x / self.scale) ** self.shape)

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.scale * (level / (1 - level)) ** (1 / self.shape)

    def entropy(self) -> sp.Expr:
        return sp.log(self.scale / self.shape) + 2

    def mean(self) -> sp.Expr:
        return finite_if(compare(self.shape, ">", 1), self._moment(1))

    def variance(self) -> sp.Expr:
        spread = self._moment(2) - self._moment(1) ** 2
        return sp.Piecewise((spread, compare(self.shape, ">", 2)), (sp.oo, compare(self.shape, ">", 1)), (sp.nan, True))

    def _moment(self, order: int) -> sp.Expr:
        """The mean of a power, which must be below the shape."""
        angle = order * sp.pi / self.shape
        return self.scale**order * angle / sp.sin(angle)
