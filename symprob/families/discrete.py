"""The named distributions on the integers."""

import sympy as sp

from symprob.exact.constants import maximum, minimum
from symprob.exact.logic import all_of, compare
from symprob.exact.special_functions import finite_if
from symprob.exact.tails import IncompleteBeta, UpperGamma
from symprob.exact.unexpanded import unexpanded_power
from symprob.exact.urn_tails import BetaBinomialTail, HypergeometricTail
from symprob.families.distribution import NONNEGATIVE, POSITIVE, PROBABILITY, Family, Parameter
from symprob.thresholds.families import MOST_EXPANDED_TRIALS

_ZERO, _ONE = sp.S.Zero, sp.S.One


class DiscreteFamily(Family, public=False):
    """A named distribution on the integers; on 0, 1, 2, ... unless it states other bounds."""

    discrete = True

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return _ZERO, sp.oo


class Bernoulli(DiscreteFamily):
    """1 with probability p, else 0.

    >>> from symprob import Var, rv
    >>> X = rv("X", Bernoulli(0.3))
    >>> Var(X).value
    21/100
    """

    p: Parameter = Parameter(PROBABILITY)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return _ZERO, _ONE

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self.p**x, (1 - self.p) ** (1 - x)

    def mean(self) -> sp.Expr:
        return self.p

    def variance(self) -> sp.Expr:
        return self.p * (1 - self.p)

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return 1 - self.p + self.p * sp.exp(t)

    def widened(self) -> Family:
        return Binomial.of(1, self.p)


class Binomial(DiscreteFamily):
    """Successes in n independent trials. Each succeeds with probability p.

    >>> from symprob import P, rv
    >>> X = rv("X", Binomial(4, 0.5))
    >>> P(X == 2).value
    3/8
    """

    n: Parameter = Parameter(NONNEGATIVE, whole=True)
    p: Parameter = Parameter(PROBABILITY)
    additive = ("n",)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return _ZERO, self.n

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return sp.binomial(self.n, x, evaluate=not x.is_Dummy), self.p**x, (1 - self.p) ** (self.n - x)

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return IncompleteBeta(self.n - x, x + 1, 1 - self.p)

    def mean(self) -> sp.Expr:
        return self.n * self.p

    def variance(self) -> sp.Expr:
        return self.n * self.p * (1 - self.p)

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return (1 - self.p + self.p * sp.exp(t)) ** self.n


class EquallyLikely(DiscreteFamily, public=False):
    """Every integer between the bounds, with one probability."""

    def size(self) -> sp.Expr:
        low, high = self.bounds()
        return high - low + 1

    def density(self, x: sp.Expr) -> sp.Expr:
        return 1 / self.size()

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return (x - self.bounds()[0] + 1) / self.size()

    def mean(self) -> sp.Expr:
        return sp.Add(*self.bounds()) / 2

    def variance(self) -> sp.Expr:
        return (self.size() ** 2 - 1) / 12


class Die(EquallyLikely):
    """A fair die with faces 1 to n.

    >>> from symprob import E, rv
    >>> X = rv("X", Die(6))
    >>> E(X).value
    7/2
    """

    n: Parameter = Parameter(sp.Interval(1, sp.oo), whole=True)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return _ONE, self.n


class DiscreteUniform(EquallyLikely):
    """The integers from a to b, equally likely.

    >>> from symprob import P, rv
    >>> X = rv("X", DiscreteUniform(0, 9))
    >>> P(X >= 7).value
    3/10
    """

    a: Parameter = Parameter(whole=True)
    b: Parameter = Parameter(whole=True)

    def joint_requirement(self) -> sp.Basic:
        return compare(self.a, "<=", self.b)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return self.a, self.b


class Geometric(DiscreteFamily):
    """Trials up to and including the first success. Each succeeds with probability p.

    >>> from symprob import E, rv
    >>> X = rv("X", Geometric(0.25))
    >>> E(X).value
    4
    """

    convention = "families.geometric"
    p: Parameter = Parameter(sp.Interval.Lopen(0, 1))

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return _ONE, sp.oo

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self.p, (1 - self.p) ** (x - 1)

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - (1 - self.p) ** x

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return 1 - unexpanded_power(1 - self.p, x)

    def mean(self) -> sp.Expr:
        return 1 / self.p

    def variance(self) -> sp.Expr:
        return (1 - self.p) / self.p**2

    def mgf(self, t: sp.Expr) -> sp.Expr:
        ratio = (1 - self.p) * sp.exp(t)
        top, bottom = sp.fraction(self.p)
        return finite_if(compare(ratio, "<", 1), top * sp.exp(t) / (bottom - bottom * ratio))


class NegativeBinomial(DiscreteFamily):
    """Failures before success r. Each trial succeeds with probability p.

    >>> from symprob import E, rv
    >>> X = rv("X", NegativeBinomial(3, 0.25))
    >>> E(X).value
    9
    """

    convention = "families.negative_binomial"
    r: Parameter = Parameter(POSITIVE)
    p: Parameter = Parameter(sp.Interval.Lopen(0, 1))
    additive = ("r",)

    def density(self, x: sp.Expr) -> sp.Expr:
        return sp.binomial(x + self.r - 1, x) * self.p**self.r * (1 - self.p) ** x

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return IncompleteBeta(self.r, x + 1, self.p)

    def mean(self) -> sp.Expr:
        return self.r * (1 - self.p) / self.p

    def variance(self) -> sp.Expr:
        return self.r * (1 - self.p) / self.p**2

    def mgf(self, t: sp.Expr) -> sp.Expr:
        ratio = (1 - self.p) * sp.exp(t)
        return finite_if(compare(ratio, "<", 1), (self.p / (1 - ratio)) ** self.r)


class Pascal(DiscreteFamily):
    """Trials up to and including success r. Each succeeds with probability p.

    >>> from symprob import E, rv
    >>> E(rv("X", Pascal(3, 0.25))).value
    12
    """

    convention = "families.pascal"
    r: Parameter = Parameter(POSITIVE, whole=True)
    p: Parameter = Parameter(sp.Interval.Lopen(0, 1))
    additive = ("r",)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return self.r, sp.oo

    def density(self, x: sp.Expr) -> sp.Expr:
        return sp.binomial(x - 1, self.r - 1) * self.p**self.r * (1 - self.p) ** (x - self.r)

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return IncompleteBeta(self.r, x - self.r + 1, self.p)

    def mean(self) -> sp.Expr:
        return self.r / self.p

    def variance(self) -> sp.Expr:
        return self.r * (1 - self.p) / self.p**2

    def mgf(self, t: sp.Expr) -> sp.Expr:
        ratio = (1 - self.p) * sp.exp(t)
        return finite_if(compare(ratio, "<", 1), (self.p * sp.exp(t) / (1 - ratio)) ** self.r)


class Poisson(DiscreteFamily):
    """The count of events that occur at a given rate.

    >>> from symprob import P, rv
    >>> X = rv("X", Poisson(2))
    >>> P(X == 1).value
    2*exp(-2)
    """

    rate: Parameter = Parameter(NONNEGATIVE)
    additive = ("rate",)

    def factors(self, x: sp.Expr) -> tuple[sp.Expr, ...]:
        return self.rate**x, sp.exp(-self.rate), 1 / sp.factorial(x)

    def named_cdf(self, x: sp.Expr) -> sp.Expr:
        return UpperGamma(x + 1, self.rate)

    def mean(self) -> sp.Expr:
        return self.rate

    def variance(self) -> sp.Expr:
        return self.rate

    def mgf(self, t: sp.Expr) -> sp.Expr:
        return sp.exp(self.rate * (sp.exp(t) - 1))


class Hypergeometric(DiscreteFamily):
    """Successes among draws without replacement.

    The `population` holds so many `successes`, and so many `draws` are made.

    >>> from symprob import P, rv
    >>> X = rv("X", Hypergeometric(population=5, successes=2, draws=2))
    >>> P(X == 2).value
    1/10
    """

    convention = "families.hypergeometric"
    population: Parameter = Parameter(sp.Interval(1, sp.oo), whole=True)
    successes: Parameter = Parameter(NONNEGATIVE, whole=True)
    draws: Parameter = Parameter(NONNEGATIVE, whole=True)

    def joint_requirement(self) -> sp.Basic:
        return all_of(compare(part, "<=", self.population) for part in (self.successes, self.draws))

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return maximum(0, self.draws + self.successes - self.population), minimum(self.successes, self.draws)

    def support(self, x: sp.Expr) -> sp.Basic:
        slack = x, self.successes - x, self.draws - x, self.population - self.successes - self.draws + x
        return all_of(compare(0, "<=", room) for room in slack)

    def density(self, x: sp.Expr) -> sp.Expr:
        ways = sp.binomial(self.successes, x) * sp.binomial(self.population - self.successes, self.draws - x)
        return ways / sp.binomial(self.population, self.draws)

    def named_cdf(self, x: sp.Expr) -> sp.Expr | None:
        return HypergeometricTail(*self.parameters, x) if x.is_Integer else None

    def mean(self) -> sp.Expr:
        return self.draws * self.successes / self.population

    def variance(self) -> sp.Expr:
        if self.population == 1:
            return _ZERO
        correction = (self.population - self.draws) / (self.population - 1)
        return self.mean() * (1 - self.successes / self.population) * correction


class BetaBinomial(DiscreteFamily):
    """Successes in n trials whose common chance has a beta distribution. That distribution is Beta(a, b).

    >>> from symprob import E, rv
    >>> X = rv("X", BetaBinomial(10, 2, 3))
    >>> E(X).value
    4
    """

    n: Parameter = Parameter(NONNEGATIVE, whole=True)
    a: Parameter = Parameter(POSITIVE)
    b: Parameter = Parameter(POSITIVE)

    def bounds(self) -> tuple[sp.Expr, sp.Expr]:
        return _ZERO, self.n

    def density(self, x: sp.Expr) -> sp.Expr:
        return sp.binomial(self.n, x) * sp.rf(self.a, x) * sp.rf(self.b, self.n - x) / sp.rf(self.a + self.b, self.n)

    def named_cdf(self, x: sp.Expr) -> sp.Expr | None:
        return BetaBinomialTail(*self.parameters, x) if x.is_Integer else None

    def is_large(self) -> bool:
        return self.n.is_Integer and int(self.n) > MOST_EXPANDED_TRIALS

    def mean(self) -> sp.Expr:
        return self.n * self.a / (self.a + self.b)

    def variance(self) -> sp.Expr:
        weight = self.a + self.b
        return self.n * self.a * self.b * (weight + self.n) / (weight**2 * (weight + 1))
