"""The law that has a given moment generating function, which determines it."""

from collections.abc import Iterator

import sympy as sp

from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.kernel import coefficients_by_function
from symprob.families.discrete import Binomial, Geometric, NegativeBinomial, Poisson
from symprob.families.distribution import Family
from symprob.families.half_line import ChiSquared, Exponential, Gamma
from symprob.families.listed_laws import Table
from symprob.families.whole_line import Laplace, Normal


def family_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> Family | None:
    """The named law with this function. Two that are 1 at 0 are equal if their logarithmic derivatives are."""
    slope = _logarithmic_derivative(mgf, t)
    at_zero, mean, variance = (factored_fraction(part.xreplace({t: 0})) for part in (mgf, slope, slope.diff(t)))
    if at_zero != 1 or variance == 0 or sp.Tuple(mean, variance).has(sp.nan, sp.zoo):
        return None
    for law in _laws_with_moments(mean, variance):
        if any(p.has(sp.nan, sp.zoo, sp.I) for p in law.parameters) or law.requirement() is sp.false:
            continue
        whole = all(part.is_Integer or part.is_Symbol for part in law.whole_parameters())
        own = sp.S(law.mgf(t))
        near_zero = own.args[0].expr if isinstance(own, sp.Piecewise) else own
        if whole and factored_fraction(slope - _logarithmic_derivative(near_zero, t)) == 0:
            return law
    return None


def table_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> Table | None:
    """The law of a finite sum of exponentials, in which the coefficient of e^(xt) is the probability of x."""
    chances: dict[sp.Expr, sp.Expr] = {}
    for term, chance in coefficients_by_function(mgf, t).items():
        value = _logarithmic_derivative(term, t)
        if not value.is_number:
            return None
        chances[value] = chances.get(value, 0) + chance * term.xreplace({t: 0})
    return Table(dict(sorted(chances.items()))) if chances else None


def _logarithmic_derivative(function: sp.Expr, t: sp.Symbol) -> sp.Expr:
    terms = []
    for factor in sp.Mul.make_args(function):
        base, power = factor.as_base_exp()
        terms.append(power.diff(t) * sp.log(base) + power * base.diff(t) / base)
    return sp.Add(*terms)


def _laws_with_moments(mean: sp.Expr, variance: sp.Expr) -> Iterator[Family]:
    """The one member of each family that could have this mean and variance, the simplest names first."""
    rate = factored_fraction(mean / variance)
    chance = factored_fraction(1 - variance / mean)
    yield Poisson.of(mean)
    yield Geometric.of(1 / mean)
    yield Binomial.of(factored_fraction(mean / chance), chance)
    yield NegativeBinomial.of(factored_fraction(mean * rate / (1 - rate)), rate)
    yield Exponential.of(rate)
    yield ChiSquared.of(mean)
    yield Gamma.of(factored_fraction(mean * rate), rate)
    yield Normal.of(mean, sp.sqrt(variance))
    yield Laplace.of(mean, sp.sqrt(variance / 2))
