"""Naming a density or a mass function from its kernel and its support.

A kernel suggests candidates, and one is accepted only if the family's own density is a constant multiple of it.
"""

from collections.abc import Iterator
from itertools import permutations

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.cases import Undecided
from symprob.exact.constants import is_infinite
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.kernel import IntegrandKernel, coefficients, coefficients_by_function, kernel_of
from symprob.exact.integrals.span import Span
from symprob.exact.integrals.standard_integrals import completed_square, match_standard_integral
from symprob.exact.logic import compare
from symprob.exact.series.factorials import gamma_arguments
from symprob.exact.tidy import tidy
from symprob.families import bounded, discrete, half_line, pareto_laws, whole_line
from symprob.families.distribution import Distribution, Family

_HALF = sp.S.Half


def recognise_family(
    kernel: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions, prefer: type | None = None
) -> Distribution | None:
    """The named law proportional to the kernel from `low` to `high`: a mass if x is an integer symbol.

    Of several names it is the simplest, unless one is of the family to `prefer`.

    >>> x = sp.Symbol("x", real=True)
    >>> recognise_family(x**2 - x**3, x, 0, 1, Assumptions())
    Beta(3, 2)
    """
    span = Span(x, sp.S(low), sp.S(high), ranges.without(x).assuming(compare(low, "<=", high)))
    try:
        candidates = _mass_candidates(kernel, span) if x.is_integer else _density_candidates(kernel, span)
        laws = [_with_tidy_parameters(law, span.ranges) for law in candidates]
    except (Undecided, Unsolved):
        return None
    laws.sort(key=lambda law: type(law) is not prefer)
    return next((law for law in laws if _is_proportional(law, kernel, span)), None)


def _with_tidy_parameters(law: Family, ranges: Assumptions) -> Family:
    return law.with_parameters(tuple(tidy(parameter, ranges) for parameter in law.parameters))


def _is_proportional(law: Family, kernel: sp.Expr, span: Span) -> bool:
    """Whether the law is valid, has the span as its support, and has a multiple of the kernel as its density."""
    ranges, x = span.ranges, span.x
    if any(p.has(sp.nan, sp.zoo, sp.I, sp.oo, -sp.oo) for p in law.parameters) or not ranges.holds(law.requirement()):
        return False
    ends = (ranges.refined(end) for end in law.bounds())
    if any(a != b and factored_fraction(a - b) != 0 for a, b in zip(ends, span.ends, strict=True)):
        return False
    if law.discrete:
        whole = all(part.is_integer for part in law.whole_parameters())
        return whole and (
            span.high == span.low or factored_fraction(_term_ratio(law.density(x), x) / _term_ratio(kernel, x)) == 1
        )
    quotient = kernel / law.density(x)
    if not quotient.has(sp.Abs, sp.Piecewise):
        return _is_constant(quotient, span)
    # The pieces of a density with a corner must have the same constant, too.
    levels = [
        factored_fraction(sp.expand_power_exp(piece)) for _, piece in resolve_branches(quotient, span.inside, [x])
    ]
    return not levels[0].has(x) and all(factored_fraction(level - levels[0]) == 0 for level in levels)


def _is_constant(function: sp.Expr, span: Span) -> bool:
    kernel = kernel_of(function, span)
    if not kernel.powers:
        weights = (weight for term, weight in coefficients_by_function(kernel.exponent, span.x).items() if term != 1)
        return all(factored_fraction(weight) == 0 or tidy(weight, span.ranges) == 0 for weight in weights)
    return not factored_fraction(kernel.function).has(span.x)


def _density_candidates(body: sp.Expr, span: Span) -> Iterator[Family]:
    """The continuous laws that a density proportional to the body might be."""
    x, (low, high) = span.x, span.ends
    corners = [node for node in body.atoms(sp.Abs) if node.has(x)]
    if corners:
        line, decay = coefficients(corners[0].args[0], x, 1), body.xreplace({corners[0]: x})
        if line and line[1] != 0 and not (rate := factored_fraction(-decay.diff(x) / decay)).has(x):
            yield whole_line.Laplace.of(-line[0] / line[1], 1 / (rate * abs(line[1])))
        return
    if body.has(sp.Add) and not body.is_rational_function(x):
        body = sp.Mul(
            *(factored_fraction(f) if f.is_Add and degree_bound(f, x) is None else f for f in sp.Mul.make_args(body))
        )
    kernel = kernel_of(body, span)
    if not (is_infinite(low) or is_infinite(high)):
        if not kernel.function.has(x):
            yield bounded.Uniform.of(low, high)
        if len(kernel.powers) == 1 and set(kernel.powers.values()) == {1} and span.ends != (0, 1):
            yield from (bounded.Triangular.of(low, mode, high) for mode in span.ends)
    elif is_infinite(high) and not is_infinite(low) and low != 0 and x in kernel.powers:
        yield pareto_laws.Pareto.of(low, -kernel.powers[x] - 1)
    yield from _by_standard_integral(kernel, span)
    yield from _by_logarithm(kernel, span)


def _by_standard_integral(kernel: IntegrandKernel, span: Span) -> Iterator[Family]:
    """The families whose densities have the kernel's standard integral: beta, gamma, normal or Student's."""
    shape = match_standard_integral(kernel, span)
    if shape is None or any(shape.slopes.values()):
        return
    if shape.name == "beta":
        yield bounded.Beta.of(shape["a"], shape["b"])
    elif shape.name == "gamma":
        yield from _gamma_laws(shape["a"], shape["r"])
    elif shape.name == "power_gamma":
        if shape["k"] == -1:
            yield half_line.InverseGamma.of(-shape["a"], shape["r"])
        if shape["k"] == 2:
            yield half_line.Rayleigh.of(1 / sp.sqrt(2 * shape["r"]))
        yield half_line.Weibull.of(shape["k"], shape["r"] ** (-1 / shape["k"]))
    elif shape.name == "beta_prime":
        yield half_line.FRatio.of(2 * shape["a"], 2 * (shape["n"] - shape["a"]))
    elif shape.name == "normal":
        yield whole_line.Normal.of(shape["m"], sp.sqrt(tidy(1 / (2 * shape["r"]), span.ranges)))
    elif shape.name == "student":
        if shape["n"] == 1:
            yield whole_line.Cauchy.of(shape["m"], sp.sqrt(shape["c"] / shape["d"]))
        yield whole_line.StudentT.of(2 * shape["n"] - 1)


def _gamma_laws(shape: sp.Expr, rate: sp.Expr) -> Iterator[Family]:
    """The names of a gamma law, the most special first."""
    if shape == 1:
        yield half_line.Exponential.of(rate)
    if rate == _HALF and (2 * shape).is_integer:
        yield half_line.ChiSquared.of(2 * shape)
    yield half_line.Gamma.of(shape, rate)


def _by_logarithm(kernel: IntegrandKernel, span: Span) -> Iterator[Family]:
    """The log-normal law, from a kernel that is normal in log x; the logistic, from a sum of exponentials."""
    x, logarithm = span.x, sp.log(span.x)
    if kernel.exponent.has(logarithm):
        exponent = kernel.exponent.xreplace({logarithm: x}) + (kernel.powers.get(x, 0) + 1) * x
        if square := completed_square(exponent, x):
            yield half_line.LogNormal.of(square[1], sp.sqrt(tidy(-1 / (2 * square[0]), span.ranges)))
    for base in kernel.powers:
        terms = coefficients_by_function(base, x)
        if len(terms) == 2 and all(term == 1 or isinstance(term, sp.exp) for term in terms):
            (first, a), (second, b) = terms.items()
            line = coefficients(sp.Add(*(s * t.exp for s, t in ((1, first), (-1, second)) if t != 1)), x, 1)
            if line and (side := span.side(line[1])):
                yield whole_line.Logistic.of((sp.expand_log(sp.log(b / a)) - line[0]) / line[1], side / line[1])


def _term_ratio(mass: sp.Expr, k: sp.Symbol) -> sp.Expr:
    """The quotient of the mass at k + 1 and at k, which is a rational function for every discrete family."""
    ratio = sp.S.One
    for factor in sp.Mul.make_args(mass):
        base, power = factor.as_base_exp()
        if not base.has(k):
            ratio *= base ** sp.expand_mul(power.xreplace({k: k + 1}) - power)
            continue
        gammas = gamma_arguments(base)
        if gammas and all(argument.diff(k).is_Integer for argument, _ in gammas):
            ratio *= sp.Mul(*(sp.rf(argument, argument.diff(k)) ** times for argument, times in gammas)) ** power
        else:
            ratio *= factor.xreplace({k: k + 1}) / factor
    return factored_fraction(ratio)


def _mass_candidates(kernel: sp.Expr, span: Span) -> Iterator[Family]:
    """The discrete laws that a mass proportional to the kernel might be, from the ratio of its successive terms."""
    k, (low, high) = span.x, span.ends
    ratio = _term_ratio(kernel, k)
    if ratio == 1:
        yield from (discrete.Die.of(high), discrete.DiscreteUniform.of(low, high))
    if not ratio.is_rational_function(k):
        return
    # Each family's ratio is a constant times (k + above) ... / ((k + 1) (k + below) ...).
    constant, above, below = sp.S.One, list[sp.Expr](), list[sp.Expr]()
    for factor in sp.Mul.make_args(factored_fraction(ratio * (k + 1))):
        base, power = factor.as_base_exp() if factor.has(k) else (factor, sp.S.One)
        if (line := coefficients(base, k, 1)) is None:
            return
        constant *= (line[1] if base.has(k) else base) ** power
        if base.has(k):
            (above if power > 0 else below).extend([line[0] / line[1]] * abs(int(power)))
    if is_infinite(high):
        yield discrete.Geometric.of(1 - constant) if low == 1 else discrete.Poisson.of(constant)
        yield from (discrete.NegativeBinomial.of(start, 1 - constant) for start in above)
        return
    odds = ratio.xreplace({k: 0}) / high
    yield from (discrete.Bernoulli.of(odds / (1 + odds)), discrete.Binomial.of(high, odds / (1 + odds)))
    if len(above) == 1 and not below:
        above, below = [*above, -high], [-high]
    for first, second in permutations(above, 2) if len(below) == 1 else ():
        yield discrete.Hypergeometric.of(below[0] - 1 - first - second, -first, -second)
        yield discrete.BetaBinomial.of(high, first, 1 - high - below[0])
