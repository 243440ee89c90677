"""The named densities on the whole line."""

from typing import TYPE_CHECKING, Any, ClassVar, overload

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, relation
from symprob.exact.constants import absolute
from symprob.exact.logic import compare
from symprob.exact.special_functions import beta_function, finite_if, standard_normal_cdf, standard_normal_quantile
from symprob.exact.tails import StudentTail
from symprob.families.distribution import POSITIVE, Distribution, Family, Keywords, Parameter, has_large_shape

_HALF = sp.S.Half


class Normal(Family):
    """The normal distribution, by its `mean` or `mu`, and then its standard deviation `sigma` or `sd`, or `variance=`.

    >>> from symprob import E, rv
    >>> X = rv("X", Normal(1, variance=4))
    >>> E(X**2).value
    5
    """

    keywords: ClassVar[Keywords] = {"mean": ("mu", None), "sd": ("sigma", None), "variance": ("sigma", sp.sqrt)}
    mu: Parameter = Parameter()
    sigma: Parameter = Parameter(POSITIVE)

    if TYPE_CHECKING:

        @overload
        def __init__(self, mu: Any, sigma: Any) -> None: ...
        @overload
        def __init__(self, mu: Any = ..., *, mean: Any = ..., sd: Any) -> None: ...
        @overload
        def __init__(self, mu: Any = ..., *, mean: Any = ..., variance: Any) -> None: ...
        @overload
        def __init__(self, *, mean: Any, sigma: Any) -> None: ...
        def __init__(self, *values: Any, **named: Any) -> None: ...

    def write(self) -> Formula:
        if self.sigma.is_Symbol:
            return applied("Normal", self.mu, relation(Name("sd"), "=", self.sigma))
        variance = sp.together(square) if (square := self.variance()).is_Pow else square
        return applied("Normal", self.mu, 1 if variance == 1 else relation(Name("variance"), "=", variance))

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return 1 / (self.sigma * sp.sqrt(2 * sp.pi)), sp.exp(-((x - self.mu) ** 2) / (2 * self.sigma**2))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return standard_normal_cdf((x - self.mu) / self.sigma)

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.mu + self.sigma * standard_normal_quantile(level)

    def mean(self) -> sp.Expr:
        return self.mu

    def variance(self) -> sp.Expr:
        factors = sp.Mul.make_args(self.sigma)
        return sp.Mul(*((factor.args[0] if isinstance(factor, sp.Abs) else factor) ** 2 for factor in factors))

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return sp.exp(self.mu * t + self.sigma**2 * t**2 / 2)

    def plus(self, other: Distribution) -> Distribution | None:
        if not isinstance(other, Normal):
            return None
        return Normal.of(self.mu + other.mu, sp.sqrt(self.sigma**2 + other.sigma**2))

    def total_of_copies(self, count: sp.Expr) -> Family:
        return Normal.of(count * self.mu, sp.sqrt(count) * self.sigma)

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Distribution | None:
        return Normal.of(scale * self.mu + shift, absolute(scale) * self.sigma)


class StudentT(Family):
    """Student's t distribution with k degrees of freedom.

    >>> from symprob import Var, rv
    >>> X = rv("X", StudentT(4))
    >>> Var(X).value
    2
    """

    k: Parameter = Parameter(POSITIVE)

    def density(self, x: sp.Expr) -> sp.Expr:
        return (1 + x**2 / self.k) ** (-(self.k + 1) / 2) / (sp.sqrt(self.k) * beta_function(_HALF, self.k / 2))

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - StudentTail(self.k, x)

    def is_large(self) -> bool:
        return has_large_shape(self.k)

    def quantile(self, level: sp.Expr) -> sp.Expr | None:
        return None if self.k in (1, 2) else StudentTail.inverse(self.k, 1 - level)

    def entropy(self) -> sp.Expr:
        digammas = sp.digamma((self.k + 1) / 2) - sp.digamma(self.k / 2)
        return (self.k + 1) / 2 * digammas + sp.log(sp.sqrt(self.k) * beta_function(_HALF, self.k / 2))

    def mean(self) -> sp.Expr:
        return sp.Piecewise((0, compare(self.k, ">", 1)), (sp.nan, True))

    def variance(self) -> sp.Expr:
        spread = self.k / (self.k - 2)
        return sp.Piecewise((spread, compare(self.k, ">", 2)), (sp.oo, compare(self.k, ">", 1)), (sp.nan, True))


class SymmetricLocationScale(Family, public=False):
    """The laws of `location + scale * Z`, for one Z that is symmetric about 0."""

    location: Parameter = Parameter()
    scale: Parameter = Parameter(POSITIVE)

    def mean(self) -> sp.Expr:
        return self.location

    def affine(self, scale: sp.Expr, shift: sp.Expr) -> Distribution | None:
        return self.of(scale * self.location + shift, absolute(scale) * self.scale)


class Cauchy(SymmetricLocationScale):
    """The Cauchy distribution, which has no mean. Its median is `location`, and its quartiles are `scale` from there.

    >>> from symprob import P, rv
    >>> X = rv("X", Cauchy(0, 2))
    >>> P(X > 2).value
    1/4
    """

    additive = ("location", "scale")

    def density(self, x: sp.Expr) -> sp.Expr:
        return self.scale / (sp.pi * (self.scale**2 + (x - self.location) ** 2))

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return _HALF + sp.atan((x - self.location) / self.scale) / sp.pi

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.location + self.scale * sp.tan(sp.pi * (level - _HALF))

    def mean(self) -> sp.Expr:
        return sp.nan

    def variance(self) -> sp.Expr:
        return sp.nan


class Laplace(SymmetricLocationScale):
    """The double exponential distribution. Its density falls by a factor of e with each `scale` from its `location`.

    >>> from symprob import Var, rv
    >>> X = rv("X", Laplace(0, 3))
    >>> Var(X).value
    18
    """

    def density(self, x: sp.Expr) -> sp.Expr:
        return sp.exp(-absolute(x - self.location) / self.scale) / (2 * self.scale)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        z = (x - self.location) / self.scale
        return sp.Piecewise((sp.exp(z) / 2, compare(x, "<", self.location)), (1 - sp.exp(-z) / 2, True))

    def quantile(self, level: sp.Expr) -> sp.Expr:
        z = sp.Piecewise((sp.log(2 * level), compare(level, "<", _HALF)), (-sp.log(2 - 2 * level), True))
        return self.location + self.scale * z

    def is_large(self) -> bool:
        return has_large_shape(absolute(self.location / self.scale))

    def entropy(self) -> sp.Expr:
        return 1 + sp.log(2 * self.scale)

    def variance(self) -> sp.Expr:
        return 2 * self.scale**2

    def mgf(self, t: sp.Expr) -> sp.Expr:
        converges = compare(absolute(t) * self.scale, "<", 1)
        return finite_if(converges, sp.exp(self.location * t) / (1 - self.scale**2 * t**2))


class Logistic(SymmetricLocationScale):
    """The distribution whose distribution function is the logistic curve. That is 1/(1 + exp(-(x - location)/scale)).

    >>> from symprob import Var, rv
    >>> X = rv("X", Logistic(0, 3))
    >>> Var(X).value
    3*pi**2
    """

    def density(self, x: sp.Expr) -> sp.Expr:
        odds = sp.exp(-(x - self.location) / self.scale)
        return odds / (self.scale * (1 + odds) ** 2)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 / (1 + sp.exp(-(x - self.location) / self.scale))

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return self.location + self.scale * sp.log(level / (1 - level))

    def is_large(self) -> bool:
        return has_large_shape(absolute(self.location / self.scale))

    def entropy(self) -> sp.Expr:
        return 2 + sp.log(self.scale)

    def variance(self) -> sp.Expr:
        return (sp.pi * self.scale) ** 2 / 3
