"""Balls around stated sums: the first terms are added, and the rest are bounded by a geometric series."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import sympy as sp
from flint import acb, acb_poly, arb, ctx

from symprob.exact.balls import NO_BALL, ball
from symprob.exact.constants import is_infinite, is_nonnegative, is_positive
from symprob.exact.logic import compare
from symprob.exact.ranges import Ranges
from symprob.exact.series.remainders import tail_bound, with_tails
from symprob.exact.series.terms import BOUNDED, INCOMPLETE, Term, terms_of

_MOST_TERMS = 200_000
Point = Mapping[sp.Basic, Any]
Envelope = tuple[arb, arb]
"""M and r such that the modulus at k = n + j is at most, or at least, M r^j for every j from 0."""
_UNKNOWN = NO_BALL, NO_BALL


def sum_ball(series: sp.Sum, point: Point) -> Any:
    """A ball around the sum at the working precision, with its symbols at the point."""
    *inner, (k, low, high) = series.limits
    body = sp.Sum(series.function, *inner) if inner else series.function
    if low is -sp.oo and high is sp.oo:
        halves = sp.Sum(body, (k, 0, sp.oo)), sp.Sum(body.xreplace({k: -k}), (k, 1, sp.oo))
        return sum(sum_ball(half, point) for half in halves)
    first, last = (ball(end, point).unique_fmpz() if not is_infinite(end) else None for end in (low, high))
    if first is None or (high is not sp.oo and (last is None or last - first > _MOST_TERMS)):
        return NO_BALL

    def between(start: int, end: int) -> Any:
        return sum((ball(body, {**point, k: arb(j)}) for j in range(start, end)), arb(0))

    start = int(first)
    if last is not None:
        return between(start, int(last) + 1)
    if body.is_rational_function(k):
        return _rational(body, k, start, point)
    within = Ranges((compare(k, ">=", start),))
    vanishing = with_tails(body, k, within)
    terms = terms_of(vanishing, k, within)
    if vanishing != body:
        # The limits of the distribution functions would cancel, and take the digits of the terms with them.
        body = sp.Add(*(term.expression for term in terms))
    found, end = arb(0), max(start, 0) + 16
    while end - int(first) <= _MOST_TERMS and found.is_finite():
        bounds = [_term_envelope(term, end, point) for term in terms]
        tail = sum((size / (1 - ratio) if ratio < 1 else NO_BALL for size, ratio in bounds), arb(0))
        # No term is added until the rest can be bounded.
        if tail.is_finite():
            found, start = found + between(start, end), end
            if not tail.upper() > found.rad() + abs(found.mid()) * arb(2) ** -ctx.prec:
                return found + arb(0, tail.upper())
        end += end - int(first)
    return NO_BALL


def _rational(body: sp.Expr, k: sp.Symbol, start: int, point: Point) -> Any:
    """A rational function with simple poles sums to digamma functions at them."""
    top, bottom = (
        acb_poly([acb(ball(c, point)) for c in sp.Poly(p, k).all_coeffs()[::-1]]) for p in sp.fraction(sp.cancel(body))
    )
    if bottom.degree() < top.degree() + 2:
        return NO_BALL
    try:
        poles = bottom.roots(tol=arb(2) ** (20 - ctx.prec))
    except ValueError:
        return NO_BALL
    return -sum(top(pole) / bottom.derivative()(pole) * (start - pole).digamma() for pole in poles).real


def _times(first: Envelope, second: Envelope) -> Envelope:
    return first[0] * second[0], first[1] * second[1]


def _term_envelope(term: Term, n: int, point: Point) -> Envelope:
    k = term.k
    beyond = Ranges((compare(k, ">=", n),))
    bounds = {
        f: sp.gamma(f.args[0])
        for f in term.multipliers
        if isinstance(f, INCOMPLETE) and (ball(f.args[1], point) >= 0 or -1 not in beyond.signs(f.args[1]))
    }
    for function in term.multipliers:
        tail = tail_bound(function, k, beyond)
        if tail and ball(tail.margin, {**point, k: arb(n)}) > 0 and -1 not in beyond.signs(tail.margin.diff(k)):
            bounds[function] = tail.size
    if bounds:
        (larger,) = terms_of(term.enlarged(bounds), k, beyond)
        return _term_envelope(larger, n, point)
    z, uppers, lowers = term.ratio
    above, below = (sorted((n + ball(x, point) for x in side), key=arb.mid) for side in (uppers, lowers))
    if len(above) > len(below) or not all(x > 0 for x in (*above, *below)):
        return _UNKNOWN
    # Each quotient (k + a) / (k + b) moves steadily toward 1.
    quotients = [(a / b).max(arb(1)) for a, b in zip(above, below, strict=False)] + [1 / b for b in below[len(above) :]]
    scale = term.coefficient * sp.Mul(*(b**e for b, e in term.powers), *(sp.gamma(x) ** e for x, e in term.gammas))
    core = abs(ball(scale, {**point, k: arb(n)})), reduce(arb.__mul__, quotients, abs(ball(z, point)))
    return _times(core, _envelope(term.numerator / term.denominator * term.rest, k, n, point, True))


def _envelope(node: sp.Expr, k: sp.Symbol, n: int, point: Point, upper: bool) -> Envelope:
    def at(expression: sp.Expr, place: int = n) -> Any:
        return ball(expression, {**point, k: arb(place)})

    def of(part: sp.Expr, side: bool = upper) -> Envelope:
        return _envelope(part, k, n, point, side)

    base, exponent = node.as_base_exp()
    if not node.has(k):
        return abs(at(node)), arb(1)
    if node.is_Mul:
        return reduce(_times, map(of, node.args))
    if exponent != 1 and not exponent.has(k) and (at(exponent) > 0 or at(exponent) < 0):
        size, ratio = of(base, upper == (at(exponent) > 0))
        return size ** at(exponent), ratio ** at(exponent)
    if node.is_polynomial(k):
        shifted = [at(c) for c in sp.Poly(node.xreplace({k: k + n}), k).all_coeffs()]
        if all(c >= 0 for c in shifted) or all(c <= 0 for c in shifted):
            slope = abs(shifted[-2] / shifted[-1]) if len(shifted) == 2 else None
            # With coefficients of one sign, p(n + j) is at most the sum of |c| j^i, and j^i <= n^i e^(ij/n).
            growth = (arb(len(shifted)) / abs(n)).exp() if slope is None else 1 + slope
            size = (
                abs(shifted[-1])
                if slope is not None
                else sum(abs(c) * abs(n) ** i for i, c in enumerate(shifted[::-1]))
            )
            return (size, growth) if upper else (abs(shifted[-1]), arb(1))
    if exponent.has(k):
        return _exponential(exponent * sp.log(abs(base)), k, n, point, upper)
    if node.is_Add:
        sizes = [of(term, True) for term in node.args]
        if upper:
            return sum(size for size, _ in sizes), reduce(arb.max, (ratio for _, ratio in sizes))
        for place, (size, ratio) in enumerate(of(term, False) for term in node.args):
            others = sizes[:place] + sizes[place + 1 :]
            if all(r <= ratio for _, r in others) and (room := size - sum(s for s, _ in others)) > 0:
                return room, ratio
        return arb(0), arb(1)
    if (
        isinstance(node, sp.gamma | sp.factorial)
        and not upper
        and is_positive(node.args[0].diff(k))
        and at(node.args[0]) > 2
    ):
        return at(node), arb(1)
    return _slow(node, k, n, point) if upper else _UNKNOWN


def _exponential(exponent: sp.Expr, k: sp.Symbol, n: int, point: Point, upper: bool) -> Envelope:
    """e^g lies below its tangent in the exponent where g is concave, and below 1 where g is negative."""
    beyond = Ranges((compare(k, ">=", n),))
    bend = beyond.signs(exponent.diff(k, 2))
    if (1 if upper else -1) not in bend:
        return ball(exponent, {**point, k: arb(n)}).exp(), ball(exponent.diff(k), {**point, k: arb(n)}).exp()
    if (1 if upper else -1) not in beyond.signs(exponent.diff(k)):
        return ball(exponent, {**point, k: arb(n)}).exp(), arb(1)
    return _UNKNOWN


def _slow(node: sp.Expr, k: sp.Symbol, n: int, point: Point) -> Envelope:
    """An upper envelope for a function that grows no faster than a polynomial."""
    argument = node.args[0]
    if isinstance(node, BOUNDED):
        return arb(2), arb(1)
    if isinstance(node, sp.Sum) and len(node.limits) == 1 and not node.function.has(k):
        j, low, _ = node.limits[0]
        if -1 not in Ranges((compare(j, ">=", low.xreplace({k: n})),)).signs(node.function) and is_nonnegative(
            low.diff(k)
        ):
            return sum_ball(sp.Sum(node.function, (j, low.xreplace({k: n}), sp.oo)), point), arb(1)
    if isinstance(node, sp.harmonic) and len(node.args) == 1:
        return _envelope(argument, k, n, point, True)
    if (
        isinstance(node, sp.log)
        and isinstance(argument, sp.factorial | sp.gamma)
        and is_positive(argument.args[0].diff(k))
    ):
        return (
            _envelope(argument.args[0] ** 2, k, n, point, True)
            if ball(argument.args[0], {**point, k: arb(n)}) > 1
            else _UNKNOWN
        )
    if isinstance(node, sp.log):
        # A logarithm between two geometric envelopes is at most linear in j.
        sides = [_envelope(argument, k, n, point, side) for side in (True, False)]
        size, slope = (abs(sides[0][part].log()).max(abs(sides[1][part].log())) for part in (0, 1))
        return size + n * slope + 1, 1 + 1 / arb(n) if n > 0 else NO_BALL
    return _UNKNOWN
