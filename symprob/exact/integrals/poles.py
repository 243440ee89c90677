"""The points inside an interval where an integrand is not smooth."""

from collections.abc import Iterator

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import absolute, ceiling, floor, is_below, is_infinite, is_number, maximum, minimum
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.asymptotics import limit_at_end
from symprob.exact.integrals.kernel import coefficients, irreducible_factors, is_natural, take_apart
from symprob.exact.integrals.span import Span
from symprob.thresholds.exact import MOST_PERIODS


def singular_point(body: sp.Expr, span: Span) -> sp.Expr | None:
    """A pole, or a corner such as that of √(x²), strictly inside the span; None if it is proved that there is none."""
    x = span.x
    for node in sorted(take_apart(body, span).atoms(sp.Pow, sp.log, sp.Abs, sp.gamma), key=sp.default_sort_key):
        base, power = node.args if node.is_Pow else (node.args[0], sp.S.Half if isinstance(node, sp.log) else -sp.S.One)
        if not base.has(x) or is_natural(power) or span.side(base) == 1:
            continue
        if isinstance(node, sp.gamma):
            raise Unsolved("integrals.zeros", function=1 / node)
        factors = (factor for factor, times in irreducible_factors(base, x) if _may_matter(factor, times, power, span))
        for root in (zero for factor in factors for zero in _zeros(factor, span)):
            if is_inside_span(span, root):
                return root
    return None


def _may_matter(factor: sp.Expr, times: sp.Expr, power: sp.Expr, span: Span) -> bool:
    """Whether a zero of this factor of a power's base could lie inside the span, and make a difference there."""
    if degree_bound(factor, span.x) is None:
        return -1 in span.inside.signs(power)
    # A fractional power is real, so its base does not change sign.
    return bool(factor.has(span.x) and (times.is_even or power.is_integer))


def is_inside_span(span: Span, point: sp.Expr) -> bool:
    """Whether the point is strictly inside the span; raises `Undecided` if that depends on the parameters."""
    above = is_infinite(span.low) or span.is_positive(point - span.low)
    return bool(above and (is_infinite(span.high) or span.is_positive(span.high - point)))


def _zeros(function: sp.Expr, span: Span) -> Iterator[sp.Expr]:
    """Points among which are all the function's zeros in the span."""
    x = span.x
    if span.side(function) or isinstance(function, sp.exp):
        return
    if function.is_Pow:
        yield from _zeros(function.base, span)
    elif found := coefficients(function, x, 2):
        c, b, a = found
        if span.vanishes(a):
            yield from [] if span.vanishes(b) else [-c / b]
        elif not span.is_positive(gap := factored_fraction(4 * a * c - b**2)):
            yield from ((side * sp.sqrt(-gap) - b) / (2 * a) for side in (-1, 1))
    elif (polynomial := function.as_poly(x)) is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        yield from polynomial.real_roots()
    elif isinstance(function, sp.log | sp.erf | sp.atan | sp.asin):
        yield from _zeros(function.args[0] - int(isinstance(function, sp.log)), span)
    elif isinstance(function, sp.sin | sp.cos) and (line := coefficients(function.args[0], x, 1)):
        offset = sp.S.Half if isinstance(function, sp.cos) else sp.S.Zero
        turns = [(line[0] + line[1] * end) / sp.pi - offset for end in span.ends]
        if not all(is_number(turn) and is_below(absolute(turn), MOST_PERIODS) for turn in turns):
            raise Unsolved("integrals.zeros", function=function)
        whole = range(floor(minimum(*turns)), ceiling(maximum(*turns)) + 1)
        yield from (((k + offset) * sp.pi - line[0]) / line[1] for k in whole)
    elif not _keeps_sign(function, span):
        yield from _zeros_through_inner(function, span)


def _keeps_sign(function: sp.Expr, span: Span) -> bool:
    """Whether the function is monotone and moves away from zero, or does not reach it."""
    if not (direction := span.side(function.diff(span.x))):
        return False
    start, finish = (direction * limit_at_end(function, span, upper) for upper in (False, True))
    return not (span.is_positive(-start) and span.is_positive(finish))


def _zeros_through_inner(function: sp.Expr, span: Span) -> Iterator[sp.Expr]:
    """The zeros of a constant plus a multiple of a logarithm, an exponential or a root, by its inverse."""
    constant, varying = function.as_independent(span.x, as_Add=True)
    scale, inner = varying.as_independent(span.x, as_Add=False)
    if isinstance(inner, sp.log):
        yield from _zeros(inner.args[0] - sp.exp(-constant / scale), span)
    elif isinstance(inner, sp.exp):
        yield from _zeros(inner.exp - sp.log(-constant / scale), span) if span.is_positive(-constant / scale) else ()
    elif inner.is_Pow and not inner.exp.is_integer and not inner.exp.has(span.x):
        positive = span.is_positive(-constant / scale)
        yield from _zeros(inner.base - ((-constant / scale) ** (1 / inner.exp) if positive else 0), span)
    else:
        raise Unsolved("integrals.zeros", function=function)
