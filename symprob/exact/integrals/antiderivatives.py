"""Antiderivatives by the rules of a first course. Each is continuous wherever its integrand is."""

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp

from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.algebraic import algebraic_antiderivative, partial_fractions, rationalise_denominator
from symprob.exact.integrals.exponential import exponential_antiderivative, product_to_sum
from symprob.exact.integrals.kernel import IntegrandKernel, coefficients, kernel_of
from symprob.exact.integrals.span import Span
from symprob.exact.integrals.substitutions import factors_for_parts, substitutions


@lru_cache(maxsize=2048)
def antiderivative(body: sp.Expr, span: Span, depth: int) -> sp.Expr | None:
    """An antiderivative on the span for all but special values of the parameters, where a denominator vanishes."""
    kernel = kernel_of(body, span)
    if kernel.constant == 0:
        return sp.S.Zero
    for rule in (algebraic_antiderivative, exponential_antiderivative, _dilogarithm):
        if (found := rule(kernel, span)) is not None:
            return kernel.constant * found
    terms = next(as_simpler_sums(kernel, span), None)
    if terms is not None and (found := _termwise(terms, span, depth)) is not None:
        return found
    found = next(_by_transformations(kernel, span, depth), None) if depth > 0 and not kernel.is_huge else None
    return None if found is None else kernel.constant * found


def as_simpler_sums(kernel: IntegrandKernel, span: Span) -> Iterator[list[sp.Expr]]:
    """The ways to write the kernel as a sum of simpler terms."""
    for split in (
        lambda k: k.terms(polynomials=False),
        lambda k: rationalise_denominator(k, span),
        partial_fractions,
        product_to_sum,
    ):
        if len(terms := split(kernel)) != 1 or _has_other_sinusoids(terms[0], kernel):
            yield terms


def _has_other_sinusoids(term: sp.Expr, kernel: IntegrandKernel) -> bool:
    return bool(term.atoms(sp.sin, sp.cos) != (kernel.constant * kernel.function).atoms(sp.sin, sp.cos))


def _termwise(terms: list[sp.Expr], span: Span, depth: int) -> sp.Expr | None:
    span.effort.spend()
    found = []
    for term in terms:
        if (part := antiderivative(term, span, depth)) is None:
            return None
        found.append(part)
    return sp.Add(*found)


def _by_transformations(kernel: IntegrandKernel, span: Span, depth: int) -> Iterator[sp.Expr]:
    """Antiderivatives by substitution, by parts, and by multiplying out."""
    for change in substitutions(kernel, span):
        span.effort.spend()
        if (outer := antiderivative(change.body, change.span, depth - 1)) is not None:
            yield outer.xreplace({change.span.x: change.inner})
    if (factors := factors_for_parts(kernel)) and (v := antiderivative(factors[1], span, depth - 1)) is not None:
        u = factors[0]
        # Lowering the power of a logarithm always ends, so it is not counted against the depth.
        lowered = u.is_Pow and isinstance(u.base, sp.log) and not v.has(sp.log, sp.Ei, sp.erf)
        span.effort.spend()
        if (rest := antiderivative(v * u.diff(span.x), span, depth if lowered else depth - 1)) is not None:
            yield v * u - rest
    if len(terms := kernel.terms()) > 1 and (found := _termwise(terms, span, depth - 1)) is not None:
        yield found / kernel.constant


def _dilogarithm(kernel: IntegrandKernel, span: Span) -> sp.Expr | None:
    """An antiderivative of the logarithm of one linear function over another, by the dilogarithm."""
    x, bases = span.x, {power: base for base, power in kernel.powers.items()}
    if kernel.exponent != 0 or len(kernel.powers) != 2 or bases.keys() != {1, -1} or not isinstance(bases[1], sp.log):
        return None
    logarithm, below = bases[1], bases[-1]
    top, bottom = coefficients(logarithm.args[0], x, 1), coefficients(below, x, 1)
    if not (top and bottom) or (pole := factored_fraction(top[0] - top[1] * bottom[0] / bottom[1])) == 0:
        return None
    ratio = logarithm.args[0] / pole
    if span.is_positive(pole):
        return (sp.log(pole) * sp.log(span.modulus(below)) - sp.polylog(2, sp.expand(1 - ratio))) / bottom[1]
    return (logarithm * sp.log(sp.expand(1 - ratio)) + sp.polylog(2, ratio)) / bottom[1]
