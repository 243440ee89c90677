"""The values of one unknown that a domain allows, as points and open intervals with one formula on each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.estimation.branching import own_range
from symprob.exact.factors import cancelled
from symprob.exact.logic import SIGNS, Choice, all_of, as_choices, compare, conjuncts, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.roots import sign_chart
from symprob.exact.roots.deciding import exceeds, sign_of
from symprob.exact.slopes import slope_of

Bound = tuple[sp.Expr, bool]
"""An end of an interval, and whether it is excluded."""


@dataclass(frozen=True)
class Cell:
    """An open interval or, if its ends are one, a point."""

    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr

    @property
    def is_point(self) -> bool:
        return self.low is self.high


def cells(formula: sp.Expr, x: sp.Symbol, domain: Iterable[sp.Basic], ranges: Ranges) -> list[Cell]:
    """The domain from left to right, cut wherever the formula changes."""
    (low, left_open), (high, right_open), rest = _bounds(x, [*domain, *own_range(x)], ranges)
    state = sp.Tuple(all_of(rest), as_choices(formula, x))
    if exceeds(high, low, ranges):
        pending = (
            [(high, high, state)] * (not right_open) + [(low, high, state)] + [(low, low, state)] * (not left_open)
        )
    else:
        pending = [] if left_open or right_open or exceeds(low, high, ranges) else [(low, low, state)]
    found = []
    while pending:
        low, high, state = pending.pop()
        if state[0] is sp.false:
            continue
        if (node := _branching(state, x)) is None:
            found.append(Cell(low, high, state[1]))
        else:
            parts = [(a, b, _resolved(state, node, sign)) for a, b, sign in _signs(node, x, low, high, ranges)]
            if not parts and state[0] is sp.true and node.has(sp.log):
                raise Unsolved("roots.no_sign", expression=node)
            pending += parts[::-1]
    return found


def _bounds(x: sp.Symbol, domain: list[sp.Basic], ranges: Ranges) -> tuple[Bound, Bound, list[sp.Basic]]:
    """The interval that the linear conditions leave, and the other conditions."""
    ends: dict[int, Bound] = {1: (-sp.oo, True), -1: (sp.oo, True)}
    rest = []
    for condition in dict.fromkeys(part for whole in domain for part in conjuncts(whole)):
        ordering = getattr(condition, "rel_op", "==") not in ("==", "!=")
        room = condition.gts - condition.lts if ordering else sp.S.Zero
        slope = sp.S.Zero if room.has(sp.Abs, Choice, sp.Min, sp.Max) else slope_of(room, x)
        if slope.has(x) or not (side := sign_of(slope, ranges)):
            rest.append(condition)
            continue
        new = cancelled(-room.xreplace({x: sp.S.Zero}) / slope), "=" not in condition.rel_op
        # On a tie the excluded end wins.
        weak, strong = sorted((ends[side], new), key=lambda bound: bound[1])
        ends[side] = weak if exceeds(side * weak[0], side * strong[0], ranges) else strong
    inside = ranges.assuming(compare(ends[1][0], "<=", x), compare(x, "<=", ends[-1][0])) if rest else ranges
    # A chart settles a rational condition in the unknown alone sooner than the ranges do.
    return ends[1], ends[-1], [c if _is_rational(c, x) else inside.reduced(c) for c in rest]


def _is_rational(condition: sp.Basic, x: sp.Symbol) -> bool:
    alone = isinstance(condition, Relational) and condition.free_symbols == {x}
    return alone and all(side.is_rational_function(x) for side in condition.args)


def _branching(state: sp.Basic, x: sp.Symbol, *, deciding: bool = True) -> sp.Basic | None:
    """The next relation, modulus or sign to settle: an innermost one, in a condition before what it chooses."""
    if not (deciding or state.has(x)) or isinstance(state, sp.Sum | sp.Integral) or state.is_number:
        return None
    for place, part in enumerate(state.args):
        is_test = place == 0 if isinstance(state, Choice | sp.Tuple) else deciding
        if (node := _branching(part, x, deciding=is_test)) is not None:
            return node
    return state if isinstance(state, Relational) or (isinstance(state, sp.Abs | sp.sign) and state.has(x)) else None


def _signs(
    node: sp.Basic, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Ranges
) -> Iterator[tuple[sp.Expr, sp.Expr, int]]:
    gap = node.lhs - node.rhs if isinstance(node, Relational) else node.args[0]
    if low is high:
        if not (value := cancelled(gap.xreplace({x: low}))).has(sp.zoo, sp.nan):
            yield low, low, sign_of(value, ranges)
        return
    chart = sign_chart(gap, x, low, high, ranges)
    for (left, right), sign in zip(pairwise((low, *chart.points, high)), chart.signs, strict=True):
        yield left, right, sign
        if right is not high and right not in chart.poles:
            yield right, right, 0


def _resolved(state: sp.Tuple, node: sp.Basic, sign: int) -> sp.Tuple:
    if isinstance(node, Relational):
        return substituted(state, {node: sp.S(sign in SIGNS[node.rel_op])})
    return substituted(state, {node: sign * node.args[0] if isinstance(node, sp.Abs) else sp.Integer(sign)})


def span(found: Sequence[Cell]) -> sp.Set | None:
    """The interval that the cells fill, if they leave no gap."""
    if not found or any(a.is_point == b.is_point or a.high != b.low for a, b in pairwise(found)):
        return None
    return sp.Interval(found[0].low, found[-1].high, not found[0].is_point, not found[-1].is_point)


def _divided(condition: sp.Basic, ranges: Ranges) -> sp.Basic:
    """A condition on the sign of a product in several symbols, less the factors whose signs the others fix."""
    if not (isinstance(condition, Relational) and condition.lhs.is_Mul and condition.rhs == 0):
        return condition
    if len(condition.free_symbols) < 2 or not condition.lhs.is_polynomial():
        return condition
    others = Ranges(tuple(other for other in ranges.conditions if other is not condition))
    return compare(sp.Mul(*(others.sign(factor) or factor for factor in condition.lhs.args)), condition.rel_op, 0)


def as_bounds(ranges: Ranges) -> Ranges:
    """The ranges with the conditions in one symbol alone, such as p(1 - p) ≥ 0, as the interval that they leave."""
    ranges = Ranges().assuming(*(_divided(condition, ranges) for condition in ranges.conditions))
    by_symbol: dict[sp.Symbol, list[sp.Basic]] = {}
    for condition in ranges.conditions:
        if len(condition.free_symbols) == 1 and isinstance(condition, Relational):
            by_symbol.setdefault(next(iter(condition.free_symbols)), []).append(condition)
    for x, conditions in by_symbol.items():
        gaps = [condition.lhs - condition.rhs for condition in conditions]
        if any(slope_of(gap, x).has(x) for gap in gaps) and all(_is_rational(c, x) for c in conditions):
            interval = span(cells(sp.S.Zero, x, conditions, Ranges()))
            if isinstance(interval, sp.Interval):
                ranges = Ranges(tuple(c for c in ranges.conditions if c not in conditions)).assuming(*held(x, interval))
    return ranges


def real_where(expression: sp.Basic) -> Iterator[sp.Basic]:
    """The conditions under which an expression has a real value, but for those that its pieces need."""
    if isinstance(expression, sp.log):
        yield compare(expression.args[0], ">", 0)
    elif expression.is_Pow and expression.exp.is_Rational and not (expression.exp.is_Integer and expression.exp > 0):
        yield compare(expression.base, "!=" if expression.exp.is_Integer else ">=" if expression.exp > 0 else ">", 0)
    if not (expression.is_number or isinstance(expression, Choice | sp.Piecewise | sp.Sum | sp.Integral)):
        for part in expression.args:
            yield from real_where(part)


def held(x: sp.Symbol, interval: sp.Interval) -> list[sp.Basic]:
    """The conditions that keep a symbol in an interval."""
    return [
        compare(interval.start, "<" if interval.left_open else "<=", x),
        compare(x, "<" if interval.right_open else "<=", interval.end),
    ]
