"""The law that has a given moment generating function, which determines it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

import sympy as sp

from symprob.errors import Invalid
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.kernel import coefficients_by_function
from symprob.families.bounded import Uniform
from symprob.families.by_formula import Mass
from symprob.families.discrete import Binomial, Geometric, NegativeBinomial, Poisson
from symprob.families.distribution import Distribution, Family
from symprob.families.half_line import ChiSquared, Exponential, Gamma
from symprob.families.listed_laws import Table
from symprob.families.whole_line import Laplace, Normal


def family_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> Family | None:
    """The named law with this function. Two that are 1 at 0 are equal if their logarithmic derivatives are."""
    if uniform := _uniform_with_mgf(mgf, t):
        return uniform
    slope = _logarithmic_derivative(mgf, t)
    at_zero, mean, variance = (factored_fraction(part.xreplace({t: sp.S.Zero})) for part in (mgf, slope, slope.diff(t)))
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
        chances[value] = chances.get(value, 0) + chance * term.xreplace({t: sp.S.Zero})
    return Table(dict(sorted(chances.items()))) if chances else None


def _uniform_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> Uniform | None:
    """The law with the function (e^(bt) − e^(at))/((b − a)t), which as a formula has no value at 0."""
    numerator = factored_fraction(mgf * t) if mgf.xreplace({t: sp.S.Zero}) is sp.nan else sp.S.Zero
    terms = {_logarithmic_derivative(term, t): c for term, c in coefficients_by_function(numerator, t).items()}
    for a, b in permutations(terms) if len(terms) == 2 else ():
        is_plain = not sp.Tuple(a, b).has(t) and Uniform.of(a, b).requirement() is not sp.false
        if is_plain and factored_fraction(numerator - (sp.exp(b * t) - sp.exp(a * t)) / (b - a)) == 0:
            return Uniform.of(a, b)
    return None


def mass_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> Mass | None:
    """A law on 1, 2, … for which k·p(k) is in proportion to a geometric mass. The derivative generates k·p(k)."""
    slope, k = mgf.diff(t), sp.Symbol("k", integer=True)
    mean = slope.xreplace({t: sp.S.Zero})
    if not mgf.has(sp.log) or mean == 0 or mean.has(sp.nan, sp.zoo):
        return None
    weighted = family_with_mgf(factored_fraction(slope / mean), t)
    if not isinstance(weighted, Geometric):
        return None
    ratio = 1 - weighted.p
    # What is left of the total is the mass at 0, which the derivative does not see.
    if factored_fraction(mgf.xreplace({sp.exp(t): sp.S.Zero})) != 0:
        return None
    return Mass(k, factored_fraction(mean * weighted.p / ratio) * ratio**k / k, k >= 1)


def law_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> Distribution | None:
    return family_with_mgf(mgf, t) or table_with_mgf(mgf, t) or mass_with_mgf(mgf, t)


def independent_summands(mgf: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, list[tuple[sp.Expr, Distribution]]] | None:
    """The constant and the multiples of independent variables whose sum has this function, one for each factor."""
    factors = []
    for factor in sp.Mul.make_args(sp.factor_terms(mgf)):
        exponents = sp.Add.make_args(sp.expand_mul(factor.exp)) if isinstance(factor, sp.exp) else ()
        factors += [*map(sp.exp, exponents)] or [factor]
    shift, summands = sp.S.Zero, []
    for factor in (factor for factor in factors if factor.has(t)):
        if not (slope := _logarithmic_derivative(factor, t)).has(t):
            shift += slope
        elif found := _multiple_with_mgf(_normalised(factor, t), t):
            summands.append(found)
        else:
            return None
    return (shift, summands) if summands else None


def mixed_laws(mgf: sp.Expr, t: sp.Symbol) -> list[tuple[sp.Expr, Distribution]] | None:
    """The weights and the laws of the mixture that has this function, one for each term."""
    terms = coefficients_by_function(mgf, t)
    weights = [coefficient * term.xreplace({t: sp.S.Zero}) for term, coefficient in terms.items()]
    if len(terms) < 2 or not all(weight.is_Rational and weight > 0 for weight in weights):
        return None
    laws = [law for term in terms if (law := law_with_mgf(_normalised(term, t), t))]
    return list(zip(weights, laws, strict=True)) if len(laws) == len(terms) else None


def _multiple_with_mgf(mgf: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, Distribution] | None:
    """The a and the law of Y, if aY has this function. A count's multiple is the step between the exponents."""
    steps = [step for power in sp.ordered(mgf.atoms(sp.exp)) if (step := power.exp / t).is_Rational]
    for scale in (sp.S.One, *steps, -sp.S.One):
        # A factor may have a negative coefficient although the product has none.
        with suppress(Invalid):
            if law := law_with_mgf(mgf.xreplace({t: t / scale}), t):
                return scale, law
    return None


def _normalised(function: sp.Expr, t: sp.Symbol) -> sp.Expr:
    return function / function.xreplace({t: sp.S.Zero})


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
