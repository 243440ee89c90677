"""The roots of a function of one variable whose constants are numbers, isolated with ball arithmetic."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import sympy as sp
from flint import arb, fmpq, fmpq_poly, fmpz

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball, ball_centre
from symprob.exact.constants import is_below, is_infinite, number_sign, signum
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction, factorisation
from symprob.exact.precision import working_precision
from symprob.exact.roots.end_limits import limit_at
from symprob.exact.roots.implicit_root import implicit_roots
from symprob.exact.roots.newton import ball_sign
from symprob.thresholds.exact import (
    APPROACH_HALVINGS,
    END_CUT_TRIES,
    LARGEST_EXACT_EXPONENT,
    LARGEST_SIGNED_WHOLE,
    LARGEST_SIMPLE_DENOMINATOR,
    LONG_POINT_BITS,
    MOST_MONOTONE_PIECES,
)

_PRECISION = 128


def inner_point(low: sp.Expr, high: sp.Expr) -> sp.Rational:
    """A short decimal near the middle of an interval whose ends are numbers or infinite."""
    if low is -sp.oo and high is sp.oo:
        return sp.S.Zero
    for precision in (64, 512, 4096):
        with working_precision(precision):
            left = ball(high) - 3 if low is -sp.oo else ball(low)
            right = left + 3 if high is sp.oo else ball(high)
            if left < right:
                start, width = ball_centre(left.upper()), ball_centre(right.lower()) - ball_centre(left.upper())
                magnitude = ball(sp.Rational(width)).log() / arb(10).log()
                scale = Fraction(10) ** int(magnitude.mid().floor().unique_fmpz())
                choices = (round((start + width / 2) / unit) * unit for unit in (10 * scale, scale, scale / 10))
                return sp.Rational(next(c for c in choices if width / 4 <= c - start <= 3 * width / 4))
    raise Unsolved("roots.no_sign", expression=high - low)


def sign_at(expression: sp.Expr, x: sp.Symbol, point: sp.Expr) -> int | None:
    """The certified sign at a number; None where there is no value or it cannot be told."""
    for precision in (64, 512):
        with working_precision(precision):
            value = ball(expression, {x: ball(point)})
        if not value.is_finite() and precision > 64:
            return None
        if ball_sign(value) or value.is_zero():
            return ball_sign(value)
    return number_sign(expression.xreplace({x: point})) if _is_cheap_to_evaluate(expression, x, point) else None


def _is_cheap_to_evaluate(expression: sp.Expr, x: sp.Symbol, point: sp.Expr) -> bool:
    """Whether exact arithmetic at the point is affordable."""
    if any(abs(ball(node.exp, {x: ball(point)})) > LARGEST_EXACT_EXPONENT for node in expression.atoms(sp.exp)):
        return False
    return not point.is_Rational or fmpz(point.p * point.q).bit_length() < LONG_POINT_BITS


def _points_toward(start: sp.Rational, end: sp.Expr) -> Iterator[sp.Rational]:
    """Fractions that move from a point toward an end, ever faster."""
    for halvings in APPROACH_HALVINGS:
        if is_infinite(end):
            yield start + signum(end) * max(abs(start), 1) * (2**halvings - 1)
        else:
            far = end + (start - end) / 2 ** (halvings - 1)
            yield inner_point(*((end, far) if number_sign(start - end) == 1 else (far, end)))


def simple_value(enclosure: arb) -> sp.Expr | None:
    """A simple fraction, or its logarithm or square root, that lies in a tight ball; it may yet not be the root."""
    images = [(enclosure, sp.S)]
    if abs(enclosure) < 9:
        images.append((enclosure.exp(), sp.log))
    if enclosure > 0:
        images.append((enclosure**2, sp.sqrt))
    for image, back in images:
        fraction = sp.Rational(ball_centre(image).limit_denominator(LARGEST_SIMPLE_DENOMINATOR))
        if image.overlaps(ball(fraction)):
            return back(fraction)
    return None


def _root_between(expression: sp.Expr, x: sp.Symbol, low: sp.Rational, high: sp.Rational) -> sp.Expr:
    (root,) = implicit_roots([expression], [x], [sp.Interval.open(low, high)])
    with working_precision(80):
        simple = simple_value(root.enclosure())
    inside = simple is not None and is_below(low, simple) and is_below(simple, high)
    return simple if inside and sign_at(expression, x, simple) == 0 else root


def monotone_roots(
    expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, direction: int | None
) -> list[sp.Expr]:
    """The root, if any, strictly inside an interval where the sign changes at most once, and then to `direction`."""
    middle = inner_point(low, high)
    sign = sign_at(expression, x, middle)
    if sign is None:
        raise Unsolved("roots.not_isolated", expression=expression)
    if sign == 0:
        return [middle]
    ends = {side: end for side, end in ((1, low), (-1, high)) if direction in (None, sign * side)}
    ends = {side: end for side, end in ends.items() if is_infinite(end) or sign_at(expression, x, end) not in (0, sign)}
    latest = dict.fromkeys(ends, middle)
    for points in zip(*(_points_toward(middle, end) for end in ends.values()), strict=True):
        for side, point in zip(ends, points, strict=True):
            found = sign_at(expression, x, point)
            if found == 0:
                return [point]
            if found == -sign:
                return [_root_between(expression, x, *sorted((latest[side], point)))]
            latest[side] = point if found else latest[side]
    for side, end in ends.items():
        limit = limit_at(expression, x, end, side, Assumptions())
        if Assumptions().sign(limit) not in (0, sign):
            raise Unsolved("roots.not_isolated", expression=expression)
    return []


def constant_sign(expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> int | None:
    """The strict sign that the expression is proved to keep inside an interval, or None."""
    inside = ranges.inside(x, low, high)
    digammas, trigammas = ([node for node in expression.atoms(sp.polygamma) if node.args[0] == k] for k in (0, 1))
    long = sp.count_ops(expression) > LARGEST_SIGNED_WHOLE
    if long and expression.is_Add and not trigammas:
        first, *others = expression.args
        sign = inside.sign(first)
        return sign if sign and all(inside.sign(term) == sign for term in others) else None
    if not long and len(digammas) == 2 and all(inside.sign(node.args[1]) == 1 for node in digammas):
        first, second = sp.ordered(digammas)
        # The digamma function rises.
        if order := inside.sign(second.args[1] - first.args[1]):
            expression = factored_fraction(expression.xreplace({second: first + order * sp.Dummy(positive=True)}))
    for sign in (1, -1):
        bound = expression
        for node in trigammas:
            bound = _with_trigamma_bound(bound, node, sign, inside)
        if (_rational_sign(bound, x, low, high) if long and trigammas else inside.sign(bound)) == sign:
            return sign
    return None


def _rational_sign(expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> int | None:
    """The sign of a rational function that has no zero or pole in the interval."""
    if sp.Tuple(expression, low, high).free_symbols != {x}:
        return None
    factors = factorisation(expression)[1] if expression.is_rational_function(x) else ()
    if not factors or factors[0].letters != (x,):
        return None
    for factor in factors:
        polynomial = fmpq_poly([fmpq(c.p, c.q) for c in factor.coefficients(x)])
        for root, _ in polynomial.complex_roots():
            if root.imag.contains(0) and not (root.real <= ball(low) or root.real >= ball(high)):
                return None
    return sign_at(expression, x, inner_point(low, high))


def _with_trigamma_bound(expression: sp.Expr, node: sp.Expr, side: int, ranges: Assumptions) -> sp.Expr:
    """A lower (`side` 1) or upper bound with no trigamma, from its recurrence and its enveloping series."""
    letter, z = sp.Dummy(), node.args[1]
    slope = expression.xreplace({node: letter}).diff(letter)
    if slope.has(letter) or not (sign := ranges.sign(slope)) or ranges.sign(z) != 1:
        return expression
    w = z + 1
    upper = 1 / z**2 + 1 / w + 1 / (2 * w**2) + 1 / (6 * w**3)
    return expression.xreplace({node: upper - 1 / (30 * w**5) if sign == side else upper})


def monotone_pieces(
    expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr
) -> list[tuple[sp.Expr, sp.Expr, int]]:
    """Intervals on which the function is monotone, each with its direction; it has no root outside their closures."""
    slope, middle = derivative(expression, x), inner_point(low, high)
    pieces, core = [], []
    for end in (low, high):
        if not is_infinite(end) and sign_at(expression, x, end) and sign_at(slope, x, end) is not None:
            core.append(end)
            continue
        for cut in islice(_points_toward(middle, end), END_CUT_TRIES):
            tail = (end, cut) if end is low else (cut, end)
            if constant_sign(expression, x, *tail, Assumptions()):
                break
            if direction := constant_sign(slope, x, *tail, Assumptions()):
                pieces.append((*tail, direction))
                break
        else:
            raise Unsolved("roots.not_isolated", expression=expression)
        core.append(cut)
    pending = [(core[0], core[1])]
    inner: list[arb] = []
    for _ in range(MOST_MONOTONE_PIECES):
        if not pending:
            return pieces + inner
        left, right = pending.pop()
        with working_precision(_PRECISION):
            whole = ball(left).union(ball(right))
            steepness = ball(slope, {x: whole})
            value = ball(expression, {x: whole.mid()}) + steepness * (whole - whole.mid())
            if ball_sign(value) or ball_sign(ball(expression, {x: whole})):
                continue
        if direction := ball_sign(steepness):
            joins = inner and inner[-1][1] == left
            inner.append((inner.pop()[0] if joins else left, right, direction))
        else:
            cut = inner_point(left, right)
            pending += [(cut, right), (left, cut)]
    raise Unsolved("roots.not_isolated", expression=expression)
