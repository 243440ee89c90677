"""Balls around sums with no closed form: the first terms are added, and a geometric series bounds the rest."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy as sp
from flint import acb, acb_poly, arb, ctx

from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import NO_BALL, Point, ball, ball_function
from symprob.exact.constants import is_infinite, is_nonnegative, is_positive
from symprob.exact.logic import compare
from symprob.exact.precision import working_precision
from symprob.exact.series.general_term import BOUNDED, INCOMPLETE, GeneralTerm, terms_of
from symprob.exact.series.vanishing_tails import tail_bound, with_tails
from symprob.thresholds.exact import MOST_SUMMED_TERMS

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
    if first is None or (high is not sp.oo and (last is None or last - first > MOST_SUMMED_TERMS)):
        return NO_BALL

    def between(start: int, end: int) -> Any:
        others = {symbol: value for symbol, value in point.items() if symbol != k}
        term = ball_function(body, [k, *others])
        # The rounding of a base grows with its power, and then adds up over the terms.
        with working_precision(ctx.prec + 2 * (end - start).bit_length()):
            return sum((term([arb(j), *others.values()]) for j in range(start, end)), arb(0))

    start = int(first)
    if last is not None:
        return between(start, int(last) + 1)
    if body.is_rational_function(k):
        return _rational_sum(body, k, start, point)
    within = Assumptions((compare(k, ">=", start),))
    vanishing = with_tails(body, k, within)
    terms = terms_of(vanishing, k, within)
    if vanishing != body:
        # The limits of the distribution functions would cancel, and take the digits of the terms with them.
        body = sp.Add(*(term.expression for term in terms))
    found, end = arb(0), max(start, 0) + 16
    while end - int(first) <= MOST_SUMMED_TERMS and found.is_finite():
        bounds = [_Envelopes(k, end, point).of_term(term) for term in terms]
        tail = sum((size / (1 - ratio) if ratio < 1 else NO_BALL for size, ratio in bounds), arb(0))
        # No term is added until the rest can be bounded.
        if tail.is_finite():
            found, start = found + between(start, end), end
            if not tail.upper() > found.rad() + abs(found.mid()) * arb(2) ** -ctx.prec:
                return found + arb(0, tail.upper())
        end += end - int(first)
    return NO_BALL


def _rational_sum(body: sp.Expr, k: sp.Symbol, start: int, point: Point) -> Any:
    """The sum of a rational function with simple poles, by digamma functions at them."""
    sides = (sp.Poly(side, k).all_coeffs()[::-1] for side in sp.fraction(sp.cancel(body)))
    top, bottom = (acb_poly([acb(ball(c, point)) for c in coefficients]) for coefficients in sides)
    if bottom.degree() < top.degree() + 2:
        return NO_BALL
    try:
        poles = bottom.roots(tol=arb(2) ** (20 - ctx.prec))
    except ValueError:
        return NO_BALL
    return -sum(top(pole) / bottom.derivative()(pole) * (start - pole).digamma() for pole in poles).real


def _times(first: Envelope, second: Envelope) -> Envelope:
    return first[0] * second[0], first[1] * second[1]


@dataclass(frozen=True)
class _Envelopes:
    """Geometric envelopes of functions of k from n on, with the other symbols at the point."""

    k: sp.Symbol
    n: int
    point: Point

    @property
    def ranges(self) -> Assumptions:
        return Assumptions((compare(self.k, ">=", self.n),))

    def at_start(self, expression: sp.Expr) -> Any:
        return ball(expression, {**self.point, self.k: arb(self.n)})

    def of_term(self, term: GeneralTerm) -> Envelope:
        """An upper envelope of a term of the series."""
        k, point, beyond = self.k, self.point, self.ranges
        bounds = {
            f: sp.gamma(f.args[0])
            for f in term.multipliers
            if isinstance(f, INCOMPLETE) and (ball(f.args[1], point) >= 0 or -1 not in beyond.signs(f.args[1]))
        }
        for function in term.multipliers:
            tail = tail_bound(function, k, beyond)
            if tail and self.at_start(tail.margin) > 0 and -1 not in beyond.signs(tail.margin.diff(k)):
                bounds[function] = tail.size
        if bounds:
            (larger,) = terms_of(term.enlarged(bounds), k, beyond)
            return self.of_term(larger)
        z, uppers, lowers = term.ratio
        above, below = (sorted((self.n + ball(x, point) for x in side), key=arb.mid) for side in (uppers, lowers))
        if len(above) > len(below) or not all(x > 0 for x in (*above, *below)):
            return _UNKNOWN
        # Each quotient (k + a) / (k + b) moves steadily toward 1.
        quotients = [(a / b).max(arb(1)) for a, b in zip(above, below, strict=False)]
        quotients += [1 / b for b in below[len(above) :]]
        scale = term.coefficient * sp.Mul(*(b**e for b, e in term.powers), *(sp.gamma(x) ** e for x, e in term.gammas))
        core = abs(self.at_start(scale)), reduce(arb.__mul__, quotients, abs(ball(z, point)))
        return _times(core, self.envelope(term.numerator / term.denominator * term.rest, upper=True))

    def envelope(self, node: sp.Expr, upper: bool) -> Envelope:
        """An upper or a lower envelope of any factor."""
        k, n, at = self.k, self.n, self.at_start
        base, exponent = node.as_base_exp()
        if not node.has(k):
            return abs(at(node)), arb(1)
        if node.is_Mul:
            return reduce(_times, (self.envelope(factor, upper) for factor in node.args))
        if exponent != 1 and not exponent.has(k) and (at(exponent) > 0 or at(exponent) < 0):
            size, ratio = self.envelope(base, upper == (at(exponent) > 0))
            return size ** at(exponent), ratio ** at(exponent)
        if node.is_polynomial(k):
            shifted = [at(c) for c in sp.Poly(node.xreplace({k: k + n}), k).all_coeffs()]
            if all(c >= 0 for c in shifted) or all(c <= 0 for c in shifted):
                return self._of_polynomial(shifted) if upper else (abs(shifted[-1]), arb(1))
        if exponent.has(k):
            return self._of_exponential(exponent * sp.log(abs(base)), upper)
        if node.is_Add:
            return self._of_sum(node, upper)
        if upper:
            return self._of_slow_function(node)
        return (at(node), arb(1)) if self._is_growing_factorial(node) and at(node.args[0]) > 2 else _UNKNOWN

    def _of_sum(self, node: sp.Add, upper: bool) -> Envelope:
        """An envelope of a sum: from below, by a term that outweighs all the others."""
        sizes = [self.envelope(term, upper=True) for term in node.args]
        if upper:
            return sum(size for size, _ in sizes), reduce(arb.max, (ratio for _, ratio in sizes))
        for place, (size, ratio) in enumerate(self.envelope(term, upper=False) for term in node.args):
            others = sizes[:place] + sizes[place + 1 :]
            if all(r <= ratio for _, r in others) and (room := size - sum(s for s, _ in others)) > 0:
                return room, ratio
        return arb(0), arb(1)

    def _is_growing_factorial(self, node: sp.Expr) -> bool:
        return isinstance(node, sp.gamma | sp.factorial) and is_positive(node.args[0].diff(self.k))

    def _of_polynomial(self, shifted: list[arb]) -> Envelope:
        """An upper envelope of p(n + j), from its coefficients c in j, which have one sign."""
        if len(shifted) == 2:
            return abs(shifted[1]), 1 + abs(shifted[0] / shifted[1])
        # It is at most the sum of |c| j^i, and j^i <= n^i e^(ij/n).
        size = sum(abs(c) * abs(self.n) ** i for i, c in enumerate(shifted[::-1]))
        return size, (arb(len(shifted)) / abs(self.n)).exp()

    def _of_exponential(self, exponent: sp.Expr, upper: bool) -> Envelope:
        """An envelope of e^g: from above, by g's tangent where it is concave and by its start where it falls."""
        outward, slope = 1 if upper else -1, exponent.diff(self.k)
        if outward not in self.ranges.signs(exponent.diff(self.k, 2)):
            return self.at_start(exponent).exp(), self.at_start(slope).exp()
        return (self.at_start(exponent).exp(), arb(1)) if outward not in self.ranges.signs(slope) else _UNKNOWN

    def _of_slow_function(self, node: sp.Expr) -> Envelope:
        """An upper envelope for a function that grows no faster than a polynomial."""
        k, n, argument = self.k, self.n, node.args[0]
        if isinstance(node, BOUNDED):
            return arb(2), arb(1)
        if isinstance(node, sp.Sum) and len(node.limits) == 1 and not node.function.has(k):
            j, low, _ = node.limits[0]
            first = low.xreplace({k: n})
            if -1 not in Assumptions((compare(j, ">=", first),)).signs(node.function) and is_nonnegative(low.diff(k)):
                return sum_ball(sp.Sum(node.function, (j, first, sp.oo)), self.point), arb(1)
        if isinstance(node, sp.harmonic) and len(node.args) == 1:
            return self.envelope(argument, upper=True)
        if not isinstance(node, sp.log):
            return _UNKNOWN
        if self._is_growing_factorial(argument):
            (inner,) = argument.args
            return self.envelope(inner**2, upper=True) if self.at_start(inner) > 1 else _UNKNOWN
        # A logarithm between two geometric envelopes is at most linear in j.
        sides = [self.envelope(argument, side) for side in (True, False)]
        size, slope = (abs(sides[0][part].log()).max(abs(sides[1][part].log())) for part in (0, 1))
        return size + n * slope + 1, 1 + 1 / arb(n) if n > 0 else NO_BALL
