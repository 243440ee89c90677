"""Antiderivatives of an exponential or a sinusoid times a polynomial or a power."""

import sympy as sp
from sympy.simplify.fu import TR8

from symprob.exact.constants import is_infinite
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.algebraic import in_powers_of
from symprob.exact.integrals.kernel import IntegrandKernel, coefficients, coefficients_by_function, is_natural
from symprob.exact.integrals.span import Span
from symprob.exact.integrals.standard_integrals import completed_square
from symprob.exact.unexpanded import unexpanded_power
from symprob.thresholds.exact import HIGHEST_TERMWISE_DEGREE


def exponential_antiderivative(kernel: IntegrandKernel, span: Span) -> sp.Expr | None:
    """An antiderivative of the kernel, less its constant, if its exponent is linear or quadratic."""
    x, core, polynomial = span.x, kernel.other_powers, kernel.polynomial
    if kernel.is_huge or (kernel.exponent == 0 and not core):
        return None
    if not core and (square := completed_square(kernel.exponent, x)):
        low = (degree_bound(polynomial, x) or 0) <= HIGHEST_TERMWISE_DEGREE
        return _gaussian(polynomial, kernel.exponent, square, span) if low else None
    if (line := coefficients(kernel.exponent, x, 1)) is None or len(core) > 1:
        return None
    rate = sp.expand_mul(line[1])
    if not core and (degree_bound(polynomial, x) or 0) > HIGHEST_TERMWISE_DEGREE and len(kernel.powers) == 1:
        core, polynomial = kernel.powers, sp.S.One
    if not core:
        return _polynomial_factor(polynomial, rate, sp.S.Zero, x)[0] * sp.exp(kernel.exponent) if rate != 0 else None
    ((base, power),) = core.items()
    if isinstance(base, sp.sin | sp.cos) and power == 1 and (angle := coefficients(base.args[0], x, 1)):
        real, imaginary = _polynomial_factor(polynomial, rate, angle[1], x)
        turned = -sp.sin(base.args[0]) if isinstance(base, sp.cos) else sp.cos(base.args[0])
        return (real * base + imaginary * turned) * sp.exp(kernel.exponent)
    if degree_bound(base, x) != 1 or rate == 0 or power.has(x):
        return None
    slope, start = base.diff(x), base.xreplace({x: 0})
    total = sp.S.Zero
    for k, weight in in_powers_of(base, polynomial, x).items():
        if (term := _incomplete_gamma(power + k + 1, -rate / slope, base, span)) is None:
            return None
        total += weight * term
    return total * sp.exp(line[0] - rate * start / slope) / slope


def _polynomial_factor(polynomial: sp.Expr, rate: sp.Expr, frequency: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """By undetermined coefficients, the real and imaginary parts of Q in Q' + (rate + i frequency) Q = polynomial."""
    terms, real, imaginary = in_powers_of(x, polynomial, x), [], []
    u = v = sp.S.Zero
    for k in range(max(terms, default=0), -1, -1):
        u, v = terms.get(k, 0) - (k + 1) * u, -(k + 1) * v
        if frequency == 0:
            u = sp.Add(*(term / rate for term in sp.Add.make_args(u)))
        else:
            norm = rate**2 + frequency**2
            u, v = (
                factored_fraction((u * rate + v * frequency) / norm),
                factored_fraction((v * rate - u * frequency) / norm),
            )
        real.append(u * x**k)
        imaginary.append(v * x**k)
    return sp.Add(*real), sp.Add(*imaginary)


def _gaussian(polynomial: sp.Expr, exponent: sp.Expr, square: tuple[sp.Expr, ...], span: Span) -> sp.Expr | None:
    """An antiderivative of a polynomial times e^(quadratic), by parts down to the error function."""
    width, centre, peak = square
    z = span.x - centre
    terms, outside = in_powers_of(z, polynomial, span.x), sp.S.Zero
    for k in range(max(terms, default=0), 0, -1):
        weight = terms.get(k, 0) / (2 * width)
        outside += weight * z ** (k - 1)
        terms[k - 2] = terms.get(k - 2, 0) - (k - 1) * weight
    total = outside * sp.exp(exponent)
    if terms.get(0, 0) == 0:
        return total
    falling = span.is_positive(-width)
    root = span.inside.refined(sp.sqrt(-width if falling else width))
    return total + terms[0] * sp.exp(peak) * sp.sqrt(sp.pi) / (2 * root) * (sp.erf if falling else sp.erfi)(root * z)


def _incomplete_gamma(s: sp.Expr, rate: sp.Expr, u: sp.Expr, span: Span) -> sp.Expr | None:
    """An antiderivative of u^(s - 1) exp(-rate u) with respect to u."""
    if s == 0:
        return sp.Ei(-rate * u)
    if s.is_Rational and s < 0:
        higher = _incomplete_gamma(s + 1, rate, u, span)
        return None if higher is None else (u**s * sp.exp(-rate * u) + rate * higher) / s
    if span.side(u) != 1 and not is_natural(s):
        return None
    if span.is_positive(rate):
        lower = span.side(s) == 1 and not is_infinite(span.high)
        return (sp.lowergamma(s, rate * u) if lower else -sp.uppergamma(s, rate * u)) / unexpanded_power(rate, s)
    if s == sp.S.Half:
        return sp.sqrt(-sp.pi / rate) * sp.erfi(sp.sqrt(-rate * u))
    if s.is_Rational and s.q <= 2 and s > 1:
        lesser = _incomplete_gamma(s - 1, rate, u, span)
        return None if lesser is None else ((s - 1) * lesser - u ** (s - 1) * sp.exp(-rate * u)) / rate
    return -sp.exp(-rate * u) / rate if s == 1 else None


def product_to_sum(kernel: IntegrandKernel) -> list[sp.Expr]:
    """The product-to-sum formulas: the kernel as terms with one sine or cosine each."""
    waves = {base: n for base, n in kernel.other_powers.items() if isinstance(base, sp.sin | sp.cos)}
    if waves != kernel.other_powers or not all(map(is_natural, waves.values())):
        return [kernel.constant * kernel.function]
    total = sp.S.One
    for wave in (base for base, n in waves.items() for _ in range(n)):
        total = sp.Add(
            *(weight * TR8(term * wave) for term, weight in coefficients_by_function(total, kernel.x).items())
        )
    rest = kernel.constant * kernel.polynomial * sp.exp(kernel.exponent)
    return [rest * weight * term for term, weight in coefficients_by_function(total, kernel.x).items()]
