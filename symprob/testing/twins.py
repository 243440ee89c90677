"""The exact twin of a floating-point distribution: the methods of `scipy.stats`, with certified digits."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp
from flint import arb

from symprob.errors import Invalid, NoMethod, Undefined
from symprob.exact.constants import floor, is_below, is_infinite
from symprob.exact.digits import decimal
from symprob.exact.numbers import exact
from symprob.exact.unexpanded import substitute_unexpanded
from symprob.families.distribution import Family
from symprob.inference.tails import density_at, stated_cdf
from symprob.model.declarations import rv
from symprob.questions.laws import quantile
from symprob.questions.moments import E
from symprob.questions.probabilities import P
from symprob.testing.floats import binary
from symprob.testing.law_values import (
    DIGITS,
    ROUNDING,
    Constant,
    Enclosure,
    LawFormula,
    LawInLetters,
    as_ball,
    certified,
    constant,
    enclosure_of_constant,
    exact_constant,
    law_in_letters,
)

_NAN, _INFINITY = Decimal("NaN"), Decimal("Infinity")


def _is_nan(x: Any) -> bool:
    """Whether a method's argument, which must be one number, is NaN."""
    if isinstance(x, (list, tuple)) or getattr(x, "ndim", 0) > 0:
        raise Invalid("testing.one_number")
    return bool(x != x)


def _density(law: Family, x: sp.Expr) -> sp.Expr:
    return law.density(x)


def _survival(law: Family, x: sp.Expr) -> sp.Expr | None:
    below = stated_cdf(law, x)
    return None if below is None else 1 - below


def _lower_quantile(law: Family, level: sp.Expr) -> sp.Expr | None:
    return law.quantile(level)


def _upper_quantile(law: Family, level: sp.Expr) -> sp.Expr | None:
    return law.quantile(1 - level)


def _mean(law: Family, _: sp.Expr) -> sp.Expr | None:
    return law.mean()


def _variance(law: Family, _: sp.Expr) -> sp.Expr | None:
    return law.variance()


class Twin:
    """The law of `loc + scale * X`, with the methods of a frozen `scipy.stats` distribution. `twin` makes one.

    Each method takes one number, a float at its binary value, and returns a `Decimal` of 30 certified digits, or
    raises `Unsolved`. A value that does not exist is NaN, and one below 10^(-10^18) is 0.

    >>> from symprob import Exponential
    >>> from symprob.testing import twin
    >>> twin(Exponential(2)).logsf(1e6)
    Decimal('-2000000.00000000000000000000000')
    """

    def __init__(
        self, general: LawInLetters, parameters: Sequence[Constant], loc: Constant = 0, scale: Constant = 1
    ) -> None:
        self._general = general
        self._parameters = parameters
        self._loc = loc
        self._scale = scale

    @staticmethod
    def of(law: Family, loc: Constant = 0, scale: Constant = 1) -> "Twin":
        """The twin of `loc + scale * X`, where X has a named law with numbers as parameters."""
        return Twin(law_in_letters(type(law).of, len(law.parameters)), law.parameters, loc, scale)

    @cached_property
    def law(self) -> Family:
        """The law of X. Inside the support, formulas in letters serve, and it is never built."""
        return self._general.member(*map(exact_constant, self._parameters))

    def __repr__(self) -> str:
        return f"Twin({self.law!r}, loc={self._loc}, scale={self._scale})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Twin.of, (self.law, self._loc, self._scale)

    def pdf(self, x: Any) -> Decimal:
        """The density, or the mass of a discrete law."""
        height = self._height(x)
        return height if isinstance(height, Decimal) else certified(height, "pdf")

    def logpdf(self, x: Any) -> Decimal:
        """The logarithm of the density, or of the mass of a discrete law."""
        height = self._height(x)
        return height.ln() if isinstance(height, Decimal) else _logarithm(height, "logpdf")

    pmf, logpmf = pdf, logpdf

    def cdf(self, x: Any) -> Decimal:
        """The probability of at most x."""
        return _NAN if _is_nan(x) else certified(self._tail(x, upper=False), "cdf")

    def sf(self, x: Any) -> Decimal:
        """The probability of more than x."""
        return _NAN if _is_nan(x) else certified(self._tail(x, upper=True), "sf")

    def logcdf(self, x: Any) -> Decimal:
        """The logarithm of the probability of at most x."""
        return self._log_tail(x, upper=False)

    def logsf(self, x: Any) -> Decimal:
        """The logarithm of the probability of more than x."""
        return self._log_tail(x, upper=True)

    def ppf(self, level: Any) -> Decimal:
        """The least x whose `cdf` reaches the level."""
        return self._quantile(level, upper=False)

    def isf(self, level: Any) -> Decimal:
        """The least x whose `sf` is at most the level."""
        return self._quantile(level, upper=True)

    def mean(self) -> Decimal:
        """The mean."""
        return self._summary(_mean, self._unstandardised)

    def var(self) -> Decimal:
        """The variance."""
        return self._summary(_variance, lambda variance: variance * as_ball(self._scale) ** 2)

    def std(self) -> Decimal:
        """The standard deviation."""
        return self._summary(_variance, lambda variance: variance.sqrt() * as_ball(self._scale))

    def moment(self, order: int) -> Decimal:
        """The mean of a power."""
        if order < 0 or order != int(order):
            raise Invalid("testing.order", order=str(order))
        order = int(order)
        highest = _raw_moment(self.law, order)
        if highest is sp.nan or is_infinite(highest):
            return _digits(highest)
        loc, scale = exact_constant(self._loc), exact_constant(self._scale)
        weights = {k: math.comb(order, k) * loc ** (order - k) * scale**k for k in range(order + 1)}
        return _digits(sp.Add(*(weight * _raw_moment(self.law, k) for k, weight in weights.items() if weight)))

    def support(self) -> tuple[Decimal, Decimal]:
        """The least and the greatest value."""
        low, high = (
            _digits(exact_constant(self._loc) + exact_constant(self._scale) * end) for end in self.law.bounds()
        )
        return low, high

    def _standardised(self, x: Any) -> sp.Expr:
        return (exact_constant(constant(x)) - exact_constant(self._loc)) / exact_constant(self._scale)

    def _unstandardised(self, z: arb) -> arb:
        return as_ball(self._loc) + as_ball(self._scale) * z

    def _inside(self, formula: LawFormula, x: Any) -> Enclosure | None:
        """The family's formula in letters, if it has one and x is clearly inside the support."""
        function, point = self._general.function(formula), constant(x)

        def balls() -> list[arb]:
            z = (as_ball(point) - as_ball(self._loc)) / as_ball(self._scale)
            return [*map(as_ball, self._parameters), z]

        return (lambda: function(balls())) if function and self._general.is_clearly_inside(balls()) else None

    def _in_letters(self, formula: LawFormula, z: sp.Expr) -> Enclosure | None:
        function = self._general.function(formula)
        return (lambda: function(list(map(as_ball, (*self._parameters, z))))) if function else None

    def _enclosure(self, formula: LawFormula, z: sp.Expr, ask: Callable[[Any], Any]) -> Enclosure:
        """By the family's formula in letters, or else in numbers, or else by asking about a variable."""
        if general := self._in_letters(formula, z):
            return general
        value = formula(self.law, z)
        return enclosure_of_constant(ask(rv("X", self.law)).derived.value if value is None else value)

    def _height(self, x: Any) -> Enclosure | Decimal:
        if _is_nan(x):
            return _NAN
        height = self._inside(_density, x) or self._standard_height(self._standardised(x))
        return height if isinstance(height, Decimal) else lambda: height() / as_ball(self._scale)

    def _standard_height(self, z: sp.Expr) -> Enclosure | Decimal:
        low, high = self.law.bounds()
        if is_infinite(z) or is_below(z, low) or is_below(high, z) or (self.law.discrete and not z.is_Integer):
            return Decimal(0)
        if self.law.discrete or z not in (low, high):
            return self._in_letters(_density, z) or enclosure_of_constant(self.law.density(z))
        # A density may have any value at one point. At an end it is the formula's, or 0 if that has none.
        at_end = density_at(self.law, z)
        if at_end.has(sp.nan):
            return Decimal(0)
        return _INFINITY if at_end.has(sp.zoo) else enclosure_of_constant(at_end)

    def _tail(self, x: Any, *, upper: bool) -> Enclosure:
        if inside := self._inside(_survival if upper else stated_cdf, x):
            return inside
        z, (low, high) = self._standardised(x), self.law.bounds()
        z = floor(z) if self.law.discrete else z
        if not is_below(z, high):
            return enclosure_of_constant(sp.Integer(int(not upper)))
        if is_below(z, low) or (z == low and not self.law.discrete):
            return enclosure_of_constant(sp.Integer(int(upper)))
        if upper:
            return self._enclosure(_survival, z, lambda variable: P(variable > z))
        return self._enclosure(stated_cdf, z, lambda variable: P(variable <= z))

    def _log_tail(self, x: Any, *, upper: bool) -> Decimal:
        if _is_nan(x):
            return _NAN
        name, tail, other = "logsf" if upper else "logcdf", self._tail(x, upper=upper), self._tail(x, upper=not upper)
        if certified(tail, name) < Decimal("0.5"):
            return _logarithm(tail, name)
        return certified(lambda: (-other()).log1p(), name)

    def _quantile(self, level: Any, *, upper: bool) -> Decimal:
        if _is_nan(level) or not 0 <= level <= 1:
            return _NAN
        tail = exact(binary(level))
        below = 1 - tail if upper else tail
        if below in (0, 1):
            # scipy puts the quantile of 0 one step below a discrete law.
            return self.support()[1] if below else ROUNDING.subtract(self.support()[0], int(self.law.discrete))
        formula = _upper_quantile if upper else _lower_quantile
        z = self._enclosure(formula, tail, lambda variable: quantile(variable, below))
        return certified(lambda: self._unstandardised(z()), "isf" if upper else "ppf")

    def _summary(self, formula: LawFormula, rescaled: Callable[[arb], arb]) -> Decimal:
        if not (found := self._in_letters(formula, sp.S.Zero)):
            value = formula(self.law, sp.S.Zero)
            if value is None:
                raise NoMethod()
            if value is sp.nan or is_infinite(value):
                return _digits(value)
            found = enclosure_of_constant(value)
        return certified(lambda: rescaled(found()), formula.__name__.lstrip("_"))


def _raw_moment(law: Family, order: int) -> sp.Expr:
    """The mean of a power. It is asked with letters for fractions, since sympy cannot raise to a long one."""
    pairs = list(zip(law.declared, law.parameters, strict=True))
    letters = {sp.Symbol(parameter.name): value for parameter, value in pairs if not value.is_Integer}
    general = law.of(*(value if value.is_Integer else sp.Symbol(parameter.name) for parameter, value in pairs))
    return substitute_unexpanded(_mean_of_power(general, order), letters)


@lru_cache(maxsize=256)
def _mean_of_power(law: Family, order: int) -> sp.Expr:
    try:
        return E(rv("X", law) ** order).derived.value
    except Undefined:
        return sp.nan


def _logarithm(enclosure: Enclosure, name: str) -> Decimal:
    return -_INFINITY if enclosure().is_zero() else certified(lambda: enclosure().log(), name)


def _digits(value: sp.Expr) -> Decimal:
    return _NAN if value is sp.nan else ROUNDING.create_decimal(decimal(value, DIGITS))
