"""The named densities on an interval."""

from typing import TYPE_CHECKING, Any, overload

import sympy as sp

from symprob.exact.constants import is_negative, is_positive
from symprob.exact.logic import Choice, all_of, compare, is_condition
from symprob.exact.special_functions import beta_function
from symprob.exact.tails import IncompleteBeta
from symprob.families.by_formula import UniformOn
from symprob.families.distribution import POSITIVE, Distribution, Family, Parameter, expression_of, has_large_shape
from symprob.thresholds.families import HIGHEST_QUANTILE_DEGREE


class Uniform(Family):
    """Uniform on an interval or, as `Uniform((x, y), condition)`, on a region. The interval runs from a to b.

    >>> from symprob import P, rv
    >>> X = rv("X", Uniform(0, 4))
    >>> P(X > 1).value
    3/4
    """

    a: Parameter = Parameter()
    b: Parameter = Parameter()

    if TYPE_CHECKING:

        @overload
        def __init__(self, a: Any, b: Any) -> None: ...
        @overload
        def __init__(self, variables: Any, condition: Any, /, *conditions: Any) -> None: ...
        def __init__(self, *values: Any, **named: Any) -> None: ...

    def __new__(cls, *values: Any, **named: Any) -> Any:
        on_region = len(values) > 1 and is_condition(expression_of(values[1]))
        return UniformOn(*values) if on_region else super().__new__(cls, *values, **named)

    def joint_requirement(self) -> sp.Basic:
        return compare(self.a, "<", self.b)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return self.a, self.b

    def density(self, x: sp.Expr) -> sp.Expr:
        return 1 / (self.b - self.a)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return (x - self.a) / (self.b - self.a)

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.a + level * (self.b - self.a)

    def mean(self) -> sp.Expr:
        return (self.a + self.b) / 2

    def variance(self) -> sp.Expr:
        return (self.b - self.a) ** 2 / 12

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Distribution | None:
        start, end = scale * self.a + shift, scale * self.b + shift
        if is_positive(scale):
            return Uniform.of(start, end)
        return Uniform.of(end, start) if is_negative(scale) else None


class Triangular(Family):
    """A density that rises in a straight line from a to the mode, and falls to b.

    >>> from symprob import E, rv
    >>> X = rv("X", Triangular(0, 1, 5))
    >>> E(X).value
    2
    """

    a: Parameter = Parameter()
    mode: Parameter = Parameter()
    b: Parameter = Parameter()

    def joint_requirement(self) -> sp.Basic:
        a, mode, b = self.parameters
        return all_of([compare(a, "<=", mode), compare(mode, "<=", b), compare(a, "<", b)])

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return self.a, self.b

    def density(self, x: sp.Expr) -> sp.Expr:
        rising, falling = (x - self.a) / (self.mode - self.a), (self.b - x) / (self.b - self.mode)
        before = sp.S(self.mode == self.b) if self.mode in self.bounds() else compare(x, "<", self.mode)
        return 2 * Choice(before, rising, falling) / (self.b - self.a)

    def mean(self) -> sp.Expr:
        return (self.a + self.mode + self.b) / 3

    def variance(self) -> sp.Expr:
        a, c, b = self.parameters
        return (a**2 + b**2 + c**2 - a * b - a * c - b * c) / 18


class Beta(Family):
    """The beta distribution on the unit interval. Its density is in proportion to x^(a - 1) (1 - x)^(b - 1).

    >>> from symprob import E, rv
    >>> X = rv("X", Beta(2, 3))
    >>> E(X).value
    2/5
    """

    a: Parameter = Parameter(POSITIVE)
    b: Parameter = Parameter(POSITIVE)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, sp.S.One

    def density(self, x: sp.Expr) -> sp.Expr:
        return x ** (self.a - 1) * (1 - x) ** (self.b - 1) / beta_function(self.a, self.b)

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return IncompleteBeta(self.a, self.b, x)

    def is_large(self) -> bool:
        return has_large_shape(self.a, self.b)

    def quantile(self, level: sp.Expr) -> sp.Expr | None:
        if self.a == 1 and self.b != 1 and not self.is_large():
            return 1 - (1 - level) ** (1 / self.b)
        polynomial = self.a.is_Integer and self.b.is_Integer and int(self.a + self.b) - 1 <= HIGHEST_QUANTILE_DEGREE
        elementary = polynomial or 1 in self.parameters or self.a == self.b == sp.S.Half
        return None if elementary and not self.is_large() else IncompleteBeta.inverse(self.a, self.b, level)

    def entropy(self) -> sp.Expr:
        a, b = self.parameters
        digammas = (a + b - 2) * sp.digamma(a + b) - (a - 1) * sp.digamma(a) - (b - 1) * sp.digamma(b)
        return sp.log(beta_function(a, b)) + digammas

    def mean(self) -> sp.Expr:
        return self.a / (self.a + self.b)

    def variance(self) -> sp.Expr:
        return self.a * self.b / ((self.a + self.b) ** 2 * (self.a + self.b + 1))
