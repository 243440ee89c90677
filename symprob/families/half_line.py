"""The named densities on the positive reals, apart from Pareto's: the gamma family, its relatives, and lifetimes."""

from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, relation
from symprob.errors import Invalid
from symprob.exact.constants import is_below, is_positive
from symprob.exact.logic import compare
from symprob.exact.special_functions import beta_function, finite_if
from symprob.exact.tails import FTail, LowerGamma, UpperGamma
from symprob.families.distribution import POSITIVE, Distribution, Family, Keywords, Parameter, has_large_shape
from symprob.families.whole_line import Normal
from symprob.thresholds.families import HIGHEST_QUANTILE_ROOT

_HALF = sp.S.Half
# These quantiles are a squared normal one and a logarithm.
_ELEMENTARY_SHAPES = _HALF, 1


def _is_reciprocal(rate: sp.Expr) -> bool:
    """Whether the rate's parameters are all in its divisor, as in n/θ, so that a book would give the scale."""
    above, below = ({x for x in part.free_symbols if not x.is_integer} for part in sp.fraction(rate))
    return bool(below) and not above


class OnPositiveReals(Family, public=False):
    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return sp.S.Zero, sp.oo


class Exponential(OnPositiveReals):
    """A waiting time, by its rate or with `mean=`.

    >>> from symprob import P, rv
    >>> X = rv("X", Exponential(mean=2))
    >>> P(X > 2).value
    exp(-1)
    """

    convention = "families.exponential"
    keywords: ClassVar[Keywords] = {"mean": ("rate", lambda mean: 1 / mean)}
    rate: Parameter = Parameter(POSITIVE)

    if TYPE_CHECKING:

        @overload
        def __init__(self, rate: Any) -> None: ...
        @overload
        def __init__(self, *, mean: Any) -> None: ...
        def __init__(self, *values: Any, **named: Any) -> None: ...

    def write(self) -> Formula:
        by_mean = _is_reciprocal(self.rate)
        return applied("Exponential", relation(Name("mean"), "=", 1 / self.rate) if by_mean else self.rate)

    def with_parameters(self, parameters: tuple[sp.Basic, ...]) -> Self:
        # A law that was given by its mean is still written so.
        return self if self.spelt and parameters == self.parameters else super().with_parameters(parameters)

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self.rate, sp.exp(-self.rate * x)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - sp.exp(-self.rate * x)

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return sp.log(1 / (1 - level)) / self.rate

    def mean(self) -> sp.Expr:
        return 1 / self.rate

    def variance(self) -> sp.Expr:
        return 1 / self.rate**2

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return finite_if(compare(t, "<", self.rate), sp.together(self.rate / (self.rate - t)))

    def widened(self) -> Family:
        return Gamma.of(1, self.rate)

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Distribution | None:
        return Exponential.of(self.rate / scale) if shift == 0 and is_positive(scale) else None


class GammaLaw(OnPositiveReals, public=False):
    """The facts that the gamma and chi-squared families share, in terms of a shape and a rate."""

    shape: sp.Expr
    rate: sp.Expr

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return LowerGamma(self.shape, self.rate * x)

    def is_large(self) -> bool:
        return has_large_shape(self.shape)

    def quantile(self, level: sp.Expr) -> sp.Expr | None:
        return None if self.shape in _ELEMENTARY_SHAPES else LowerGamma.inverse(self.shape, level) / self.rate

    def entropy(self) -> sp.Expr:
        return self.shape - sp.log(self.rate) + sp.log(sp.gamma(self.shape)) + (1 - self.shape) * sp.digamma(self.shape)

    def mean(self) -> sp.Expr:
        return self.shape / self.rate

    def variance(self) -> sp.Expr:
        return self.shape / self.rate**2

    def as_chi_squared(self) -> "ChiSquared | None":
        """The law of the variable times twice its rate, if that has whole degrees of freedom."""
        return ChiSquared.of(2 * self.shape) if (2 * self.shape).is_integer else None

    def widened(self) -> Family:
        return Gamma.of(self.shape, self.rate)

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Distribution | None:
        return Gamma.of(self.shape, self.rate / scale) if shift == 0 and is_positive(scale) else None


class Gamma(GammaLaw):
    """The gamma distribution, with `rate=` or `scale=`. The `shape` comes first.

    >>> from symprob import E, rv
    >>> X = rv("X", Gamma(3, scale=2))
    >>> E(X).value
    6
    """

    keywords: ClassVar[Keywords] = {"scale": ("rate", lambda scale: 1 / scale)}
    shape: Parameter = Parameter(POSITIVE)
    rate: Parameter = Parameter(POSITIVE)
    additive = ("shape",)

    @overload
    def __init__(self, shape: Any, *, rate: Any) -> None: ...
    @overload
    def __init__(self, shape: Any, *, scale: Any) -> None: ...
    def __init__(self, *values: Any, **named: Any) -> None:
        if len(values) > 1:
            raise Invalid("families.gamma_keyword")
        super().__init__(*values, **named)

    def write(self) -> Formula:
        keyword, value = ("scale", 1 / self.rate) if _is_reciprocal(self.rate) else ("rate", self.rate)
        return applied("Gamma", self.shape, relation(Name(keyword), "=", value))

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self.rate**self.shape, 1 / sp.gamma(self.shape), x ** (self.shape - 1), sp.exp(-self.rate * x)

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return finite_if(compare(t, "<", self.rate), sp.together(self.rate / (self.rate - t)) ** self.shape)


class ChiSquared(GammaLaw):
    """The sum of the squares of k independent standard normal variables.

    >>> from symprob import Var, rv
    >>> X = rv("X", ChiSquared(3))
    >>> Var(X).value
    6
    """

    k: Parameter = Parameter(POSITIVE)
    additive = ("k",)
    shape = property(lambda self: self.k / 2)
    rate = _HALF

    if TYPE_CHECKING:

        def __init__(self, k: Any) -> None: ...

    def density(self, x: sp.Expr) -> sp.Expr:
        return Gamma.of(self.shape, self.rate).density(x)

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return finite_if(compare(t, "<", _HALF), (1 - 2 * t) ** (-self.k / 2))


class InverseGamma(OnPositiveReals):
    """The reciprocal of a gamma variable whose rate is this scale. They have the same `shape`.

    >>> from symprob import E, rv
    >>> X = rv("X", InverseGamma(3, 4))
    >>> E(X).value
    2
    """

    convention = "families.inverse_gamma"
    shape: Parameter = Parameter(POSITIVE)
    scale: Parameter = Parameter(POSITIVE)

    def density(self, x: sp.Expr) -> sp.Expr:
        return self.scale**self.shape * x ** (-self.shape - 1) * sp.exp(-self.scale / x) / sp.gamma(self.shape)

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return UpperGamma(self.shape, self.scale / x)

    def is_large(self) -> bool:
        return has_large_shape(self.shape)

    def quantile(self, level: sp.Expr) -> sp.Expr | None:
        return None if self.shape in _ELEMENTARY_SHAPES else self.scale / UpperGamma.inverse(self.shape, level)

    def entropy(self) -> sp.Expr:
        shape = self.shape
        return shape + sp.log(self.scale) + sp.log(sp.gamma(shape)) - (1 + shape) * sp.digamma(shape)

    def mean(self) -> sp.Expr:
        return finite_if(compare(self.shape, ">", 1), self.scale / (self.shape - 1))

    def variance(self) -> sp.Expr:
        spread = self.scale**2 / ((self.shape - 1) ** 2 * (self.shape - 2))
        return sp.Piecewise((spread, compare(self.shape, ">", 2)), (sp.oo, compare(self.shape, ">", 1)), (sp.nan, True))


class LogNormal(OnPositiveReals):
    """The exponential of a normal variable with mean mu and standard deviation sigma.

    >>> from symprob import E, rv
    >>> X = rv("X", LogNormal(0, 2))
    >>> E(X).value
    exp(2)
    """

    convention = "families.lognormal"
    mu: Parameter = Parameter()
    sigma: Parameter = Parameter(POSITIVE)

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return 1 / x, *Normal.of(self.mu, self.sigma).factors(sp.log(x))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return Normal.of(self.mu, self.sigma).cdf(sp.log(x))

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return sp.exp(Normal.of(self.mu, self.sigma).quantile(level))

    def mean(self) -> sp.Expr:
        return sp.exp(self.mu + self.sigma**2 / 2)

    def variance(self) -> sp.Expr:
        return (sp.exp(self.sigma**2) - 1) * sp.exp(2 * self.mu + self.sigma**2)


class FRatio(OnPositiveReals):
    """The F distribution with d1 and d2 degrees of freedom.

    >>> from symprob import E, rv
    >>> X = rv("X", FRatio(5, 10))
    >>> E(X).value
    5/4
    """

    d1: Parameter = Parameter(POSITIVE)
    d2: Parameter = Parameter(POSITIVE)

    def density(self, x: sp.Expr) -> sp.Expr:
        a, b, ratio = self.d1 / 2, self.d2 / 2, self.d1 / self.d2
        return ratio**a * x ** (a - 1) * (1 + ratio * x) ** (-a - b) / beta_function(a, b)

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - FTail(self.d1, self.d2, x)

    def is_large(self) -> bool:
        return has_large_shape(self.d1 / 2, self.d2 / 2)

    def quantile(self, level: sp.Expr) -> sp.Expr | None:
        # With d2 = 2 the quantile holds a root of order d1, and a high one is less use than the tabulated point.
        high_root = self.d1.is_number and is_below(HIGHEST_QUANTILE_ROOT, self.d1)
        elementary = 2 in self.parameters and not high_root
        return None if elementary and not self.is_large() else FTail.inverse(self.d1, self.d2, 1 - level)

    def entropy(self) -> sp.Expr:
        a, b = self.d1 / 2, self.d2 / 2
        digammas = (1 - a) * sp.digamma(a) - (1 + b) * sp.digamma(b) + (a + b) * sp.digamma(a + b)
        return sp.log(b / a) + sp.log(beta_function(a, b)) + digammas

    def mean(self) -> sp.Expr:
        return finite_if(compare(self.d2, ">", 2), self.d2 / (self.d2 - 2))

    def variance(self) -> sp.Expr:
        spread = 2 * self.d2**2 * (self.d1 + self.d2 - 2) / (self.d1 * (self.d2 - 2) ** 2 * (self.d2 - 4))
        return sp.Piecewise((spread, compare(self.d2, ">", 4)), (sp.oo, compare(self.d2, ">", 2)), (sp.nan, True))


class Rayleigh(OnPositiveReals):
    """The length of a pair of independent centred normal variables. Each has the standard deviation sigma.

    >>> from symprob import E, rv
    >>> X = rv("X", Rayleigh(3))
    >>> E(X**2).value
    18
    """

    sigma: Parameter = Parameter(POSITIVE)

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return x, 1 / self.sigma**2, sp.exp(-(x**2) / (2 * self.sigma**2))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - sp.exp(-(x**2) / (2 * self.sigma**2))

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.sigma * sp.sqrt(2 * sp.log(1 / (1 - level)))

    def mean(self) -> sp.Expr:
        return self.sigma * sp.sqrt(sp.pi / 2)

    def variance(self) -> sp.Expr:
        return (4 - sp.pi) * self.sigma**2 / 2


class Weibull(OnPositiveReals):
    """A lifetime whose hazard is a power of its age. It exceeds x with probability exp(-(x/scale)^shape).

    >>> from symprob import P, rv
    >>> X = rv("X", Weibull(2, 3))
    >>> P(X > 6).value
    exp(-4)
    """

    convention = "families.weibull"
    shape: Parameter = Parameter(POSITIVE)
    scale: Parameter = Parameter(POSITIVE)

    def density(self, x: sp.Expr) -> sp.Expr:
        age = x / self.scale
        return self.shape / self.scale * age ** (self.shape - 1) * sp.exp(-(age**self.shape))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - sp.exp(-((x / self.scale) ** self.shape))

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.scale * sp.log(1 / (1 - level)) ** (1 / self.shape)

    def is_large(self) -> bool:
        return has_large_shape(self.shape)

    def entropy(self) -> sp.Expr:
        return sp.EulerGamma * (1 - 1 / self.shape) + sp.log(self.scale / self.shape) + 1

    def mean(self) -> sp.Expr:
        return self.scale * sp.gamma(1 + 1 / self.shape)

    def variance(self) -> sp.Expr:
        return self.scale**2 * (sp.gamma(1 + 2 / self.shape) - sp.gamma(1 + 1 / self.shape) ** 2)
