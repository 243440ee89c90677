"""A point at which an expression is negative, or a proof that there is none."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb

from symprob.errors import Unsolved
from symprob.exact import roots
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import NO_BALL, ball
from symprob.exact.constants import first_integer_from, floor, is_below, is_infinite, number_sign
from symprob.exact.logic import INEQUALITIES, all_of, compare, substituted
from symprob.exact.precision import working_precision
from symprob.exact.roots.isolation import inner_point
from symprob.exact.signs import fraction_between
from symprob.thresholds.exact import MOST_ARGUED_BOXES, MOST_BOXES

Point = dict[sp.Symbol, sp.Expr]
Side = tuple[sp.Expr, sp.Expr]
Box = dict[sp.Symbol, Side]


def negative_point(expression: sp.Expr, ranges: Assumptions) -> Point | None:
    """A point of the ranges where the expression is negative; None if there is proved to be none, else `Unsolved`.

    >>> x, y = sp.symbols("x y", real=True)
    >>> square = Assumptions().assuming(0 < x, x < 1, 0 < y, y < 1)
    >>> negative_point(sp.cos(x * y) - x / 2, square) is None
    True
    """
    doubtful = _doubtful_part(expression, ranges)
    if _is_nonnegative(doubtful, ranges):
        return None
    if len(doubtful.free_symbols) == 1 and expression.free_symbols == doubtful.free_symbols:
        with suppress(Unsolved):
            return _by_sign_chart(doubtful, expression, ranges)
    return _by_branch_and_bound(doubtful, expression, _relevant_ranges(expression, ranges))


def _doubtful_part(expression: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The product of the factors that may be negative, which has the expression's sign wherever that is not zero."""
    written = sp.Mul(*(factor for factor in sp.Mul.make_args(expression) if not _is_nonnegative(factor, ranges)))
    factors = [factor for factor in sp.Mul.make_args(sp.factor(written)) if not _is_nonnegative(factor, ranges)]
    return sp.Mul(*(factor.base if factor.is_Pow and factor.exp.is_odd else factor for factor in factors))


def _is_nonnegative(expression: sp.Expr, ranges: Assumptions) -> bool:
    """Whether the sign prover shows it, of the expression itself or of a polynomial that stands for it."""
    if -1 not in ranges.signs(expression):
        return True
    relaxed, wider = _with_bounded_letters(expression, ranges)
    if relaxed != expression and -1 not in wider.signs(relaxed):
        return True
    return any(_is_nonnegative_quadratic(relaxed, x, wider) for x in sp.ordered(relaxed.free_symbols))


def _with_bounded_letters(expression: sp.Expr, ranges: Assumptions) -> tuple[sp.Expr, Assumptions]:
    """The expression with a new symbol for each bounded function in it, and the ranges with their bounds."""
    least = dict.fromkeys(expression.atoms(sp.sin, sp.cos, sp.erf, sp.tanh), -1)
    least |= {decay: 0 for decay in expression.atoms(sp.exp) if 1 not in ranges.signs(decay.exp)}
    letters = {function: sp.Dummy(real=True) for function in sp.ordered(least) if function.free_symbols}
    for function, letter in letters.items():
        ranges = ranges.assuming(compare(least[function], "<=", letter), compare(letter, "<=", 1))
    return expression.xreplace(letters), ranges


def _is_nonnegative_quadratic(expression: sp.Expr, x: sp.Symbol, ranges: Assumptions) -> bool:
    """Whether the expression is a quadratic in x that opens upward and whose discriminant is not positive."""
    if not expression.is_Add or not expression.is_polynomial(x) or sp.degree(expression, x) != 2:
        return False
    a, b, c = sp.Poly(expression, x).all_coeffs()
    return ranges.sign(a) == 1 and _is_nonnegative(sp.expand(4 * a * c - b**2), ranges)


def _relevant_ranges(expression: sp.Expr, ranges: Assumptions) -> Assumptions:
    """The conditions that bear on the expression's symbols, directly or through one another."""
    near = Assumptions(ranges.about(*expression.free_symbols))
    wider = sp.Tuple(expression, *near.conditions)
    return near if wider.free_symbols == expression.free_symbols else _relevant_ranges(wider, ranges)


def _bounds(symbol: sp.Symbol, ranges: Assumptions) -> Side:
    """The least and greatest values that the ranges allow a symbol, rounded inward for an integer."""
    interval = ranges.interval(symbol)
    if interval is sp.S.EmptySet:
        raise Unsolved("laws.undecided", value=symbol)
    if not symbol.is_integer:
        return interval.inf, interval.sup
    low, high = interval.inf, interval.sup
    if not is_infinite(low):
        low = first_integer_from(low, not getattr(interval, "left_open", False), 1)
    if not is_infinite(high):
        high = first_integer_from(high, not getattr(interval, "right_open", False), -1)
    return low, high


def _is_negative_at(point: Point, expression: sp.Expr, ranges: Assumptions) -> bool:
    inside = substituted(all_of(ranges.about(*point)), point) is sp.true
    return inside and number_sign(substituted(expression, point)) == -1


def _by_sign_chart(doubtful: sp.Expr, expression: sp.Expr, ranges: Assumptions) -> Point | None:
    """A negative point in one symbol, sought between the certified zeros and poles."""
    (x,) = expression.free_symbols
    (low, high), real = _bounds(x, ranges), sp.Dummy(real=True)
    if not is_below(low, high):
        raise Unsolved("laws.undecided", value=expression)
    chart = roots.sign_chart(doubtful.xreplace({x: real}), real, low, high, Assumptions())
    suspects = [end for end in (low, high) if x.is_integer and not is_infinite(end)]
    suspects = [end for end in suspects if number_sign(expression.xreplace({x: end})) not in (0, 1)]
    for sign, (start, end) in zip(chart.signs, pairwise([low, *chart.points, high]), strict=True):
        if sign == -1:
            inside = fraction_between(start, end) if x.is_integer else inner_point(start, end)
            if inside.is_Integer or not x.is_integer:
                suspects.append(inside)
    for suspect in suspects:
        if _is_negative_at({x: suspect}, expression, ranges):
            return {x: suspect}
    if suspects:
        raise Unsolved("laws.undecided", value=expression)
    return None


def _by_branch_and_bound(doubtful: sp.Expr, expression: sp.Expr, ranges: Assumptions) -> Point | None:
    """Branch and bound: halve the boxes, largest first, until each is outside the ranges or not negative."""
    symbols = list(sp.ordered(expression.free_symbols.union(*(c.free_symbols for c in ranges.conditions))))
    edges = [c.gts - c.lts for c in ranges.conditions if isinstance(c, INEQUALITIES)]
    moving = doubtful.free_symbols.union(*(edge.free_symbols for edge in edges if len(edge.free_symbols) > 1))
    pending = deque([(0, {x: _bounds(x, ranges) for x in symbols})])
    with working_precision(64):
        for examined in range(MOST_BOXES):
            if not pending:
                return None
            depth, box = pending.popleft()
            balls = {x: _enclosure(*side) for x, side in box.items()}
            if ball(doubtful, balls) >= 0 or any(ball(edge, balls) < 0 for edge in edges):
                continue
            # Balls cannot clear a box that has no end, or one in which the expression touches zero.
            if examined < MOST_ARGUED_BOXES and _is_nonnegative(doubtful, _ranges_in_box(box, ranges)):
                continue
            centre = {x: _middle(x, *side) for x, side in box.items()}
            height = ball(doubtful, {x: ball(value) for x, value in centre.items()})
            if height < 0 and _is_negative_at(centre, expression, ranges):
                return centre
            wide = [x for x in symbols if box[x][0] != box[x][1] and x in moving]
            if not wide:
                fixed = {x: centre[x] for x in moving}
                if _ranges_in_box(box, ranges).empty or _is_nonnegative(substituted(expression, fixed), ranges):
                    continue
                break
            pending += ((depth + 1, half) for half in _halves(box, wide[depth % len(wide)], centre))
    raise Unsolved("laws.undecided", value=doubtful)


def _enclosure(low: sp.Expr, high: sp.Expr) -> Any:
    return NO_BALL if is_infinite(low) or is_infinite(high) else arb.union(ball(low), ball(high))


def _ranges_in_box(box: Box, ranges: Assumptions) -> Assumptions:
    return ranges.assuming(*(all_of([compare(low, "<=", x), compare(x, "<=", high)]) for x, (low, high) in box.items()))


def _middle(x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """A rational point of the side; of one with no end, a point twice as far out as its start."""
    if low == high:
        return low
    if is_infinite(low) or is_infinite(high):
        if is_infinite(low) and is_infinite(high):
            return sp.S.Zero
        start = floor(high if is_infinite(low) else low)
        return start + (-1 if is_infinite(low) else 1) * (abs(start) + 2)
    middle = (low + high) / 2
    if x.is_integer:
        return floor(middle)
    return middle if middle.is_Rational else inner_point(low, high)


def _halves(box: Box, x: sp.Symbol, centre: Point) -> Iterator[Box]:
    low, high = box[x]
    yield box | {x: (low, centre[x])}
    yield box | {x: (centre[x] + 1 if x.is_integer else centre[x], high)}
