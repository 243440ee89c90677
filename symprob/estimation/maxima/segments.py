"""Cutting the domain of one unknown into points and open intervals, on each of which a function has one formula."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import declared_signs
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import INEQUALITIES, SIGNS, Choice, all_of, as_choices, compare, conjuncts, substituted
from symprob.exact.roots import sign_chart
from symprob.exact.roots.deciding import exceeds, sign_of

Bound = tuple[sp.Expr, bool]
"""An end of an interval, and whether it is excluded."""


@dataclass(frozen=True)
class Segment:
    """An open interval, or a point if `low is high`, with the function's formula on it."""

    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr

    @property
    def is_point(self) -> bool:
        return self.low is self.high


def segments(formula: sp.Expr, x: sp.Symbol, domain: Iterable[sp.Basic], ranges: Assumptions) -> list[Segment]:
    """The domain from left to right, cut wherever the formula changes."""
    (low, left_open), (high, right_open), rest = _linear_bounds(x, [*domain, *declared_signs(x)], ranges)
    # A pending cell holds a pair: the condition for being in the domain, and the formula. The leftmost cell is last.
    state = sp.Tuple(all_of(rest), as_choices(formula, x))
    if exceeds(high, low, ranges):
        pending = [Segment(low, high, state)] if right_open else [Segment(high, high, state), Segment(low, high, state)]
    elif right_open or left_open or exceeds(low, high, ranges):
        return []
    else:
        pending = []
    if not left_open:
        pending.append(Segment(low, low, state))
    found = []
    while pending:
        cell = pending.pop()
        condition, piece = cell.formula
        if condition is sp.false:
            continue
        if (node := _next_undecided(cell.formula, x)) is None:
            found.append(Segment(cell.low, cell.high, piece))
        else:
            parts = list(_split_by_sign(cell, node, x, ranges))
            if not parts and condition is sp.true and node.has(sp.log):
                raise Unsolved("roots.no_sign", expression=node)
            pending += parts[::-1]
    return found


def _linear_bounds(x: sp.Symbol, domain: list[sp.Basic], ranges: Assumptions) -> tuple[Bound, Bound, list[sp.Basic]]:
    """The interval that the linear conditions leave, and the other conditions."""
    ends: dict[int, Bound] = {1: (-sp.oo, True), -1: (sp.oo, True)}
    rest = []
    for condition in dict.fromkeys(part for whole in domain for part in conjuncts(whole)):
        room = condition.gts - condition.lts if isinstance(condition, INEQUALITIES) else sp.S.Zero
        slope = sp.S.Zero if room.has(sp.Abs, Choice, sp.Min, sp.Max) else derivative(room, x)
        if slope.has(x) or not (side := sign_of(slope, ranges)):
            rest.append(condition)
            continue
        new = factored_fraction(-room.xreplace({x: sp.S.Zero}) / slope), "=" not in condition.rel_op
        # On a tie the excluded end wins.
        weak, strong = sorted((ends[side], new), key=lambda bound: bound[1])
        ends[side] = weak if exceeds(side * weak[0], side * strong[0], ranges) else strong
    inside = ranges.assuming(compare(ends[1][0], "<=", x), compare(x, "<=", ends[-1][0])) if rest else ranges
    # A chart settles a rational condition in the unknown alone sooner than the ranges do.
    return ends[1], ends[-1], [c if _is_rational(c, x) else inside.reduced(c) for c in rest]


def _is_rational(condition: sp.Basic, x: sp.Symbol) -> bool:
    alone = isinstance(condition, Relational) and condition.free_symbols == {x}
    return alone and all(side.is_rational_function(x) for side in condition.args)


def _next_undecided(state: sp.Basic, x: sp.Symbol, *, deciding: bool = True) -> sp.Basic | None:
    """The next relation, modulus or sign to settle: an innermost one, in a condition before what it chooses."""
    if not (deciding or state.has(x)) or isinstance(state, sp.Sum | sp.Integral) or state.is_number:
        return None
    for place, part in enumerate(state.args):
        is_test = place == 0 if isinstance(state, Choice | sp.Tuple) else deciding
        if (node := _next_undecided(part, x, deciding=is_test)) is not None:
            return node
    return state if isinstance(state, Relational) or (isinstance(state, sp.Abs | sp.sign) and state.has(x)) else None


def _split_by_sign(cell: Segment, node: sp.Basic, x: sp.Symbol, ranges: Assumptions) -> Iterator[Segment]:
    """The parts of a cell on which a relation, a modulus or a sign is decided, each with its value put in."""

    def part(low: sp.Expr, high: sp.Expr, sign: int) -> Segment:
        if isinstance(node, Relational):
            decided = sp.S(sign in SIGNS[node.rel_op])
        else:
            decided = sign * node.args[0] if isinstance(node, sp.Abs) else sp.Integer(sign)
        return Segment(low, high, substituted(cell.formula, {node: decided}))

    gap = node.lhs - node.rhs if isinstance(node, Relational) else node.args[0]
    if cell.is_point:
        if not (value := factored_fraction(gap.xreplace({x: cell.low}))).has(sp.zoo, sp.nan):
            yield part(cell.low, cell.low, sign_of(value, ranges))
        return
    chart = sign_chart(gap, x, cell.low, cell.high, ranges)
    for (left, right), sign in zip(pairwise((cell.low, *chart.points, cell.high)), chart.signs, strict=True):
        yield part(left, right, sign)
        if right is not cell.high and right not in chart.poles:
            yield part(right, right, 0)


def covered_interval(found: Sequence[Segment]) -> sp.Set | None:
    """The interval that the cells fill, if they leave no gap."""
    if not found or any(a.is_point == b.is_point or a.high != b.low for a, b in pairwise(found)):
        return None
    return sp.Interval(found[0].low, found[-1].high, not found[0].is_point, not found[-1].is_point)


def _without_signed_factors(condition: sp.Basic, ranges: Assumptions) -> sp.Basic:
    """A condition on the sign of a product in several symbols, less the factors whose signs the others fix."""
    if not (isinstance(condition, Relational) and condition.lhs.is_Mul and condition.rhs == 0):
        return condition
    if len(condition.free_symbols) < 2 or not condition.lhs.is_polynomial():
        return condition
    others = Assumptions(tuple(other for other in ranges.conditions if other is not condition))
    return compare(sp.Mul(*(others.sign(factor) or factor for factor in condition.lhs.args)), condition.rel_op, 0)


def solve_for_bounds(ranges: Assumptions) -> Assumptions:
    """The ranges with the conditions in one symbol alone, such as p(1 - p) ≥ 0, as the interval that they leave."""
    ranges = Assumptions().assuming(*(_without_signed_factors(condition, ranges) for condition in ranges.conditions))
    by_symbol: dict[sp.Symbol, list[sp.Basic]] = {}
    for condition in ranges.conditions:
        if len(condition.free_symbols) == 1 and isinstance(condition, Relational):
            by_symbol.setdefault(next(iter(condition.free_symbols)), []).append(condition)
    for x, conditions in by_symbol.items():
        gaps = [condition.lhs - condition.rhs for condition in conditions]
        if any(derivative(gap, x).has(x) for gap in gaps) and all(_is_rational(c, x) for c in conditions):
            interval = covered_interval(segments(sp.S.Zero, x, conditions, Assumptions()))
            if isinstance(interval, sp.Interval):
                ranges = Assumptions(tuple(c for c in ranges.conditions if c not in conditions)).assuming(
                    *interval_conditions(x, interval)
                )
    return ranges


def conditions_to_be_real(expression: sp.Basic) -> Iterator[sp.Basic]:
    """The conditions under which an expression has a real value, but for those that its pieces need."""
    if isinstance(expression, sp.log):
        yield compare(expression.args[0], ">", 0)
    elif expression.is_Pow and expression.exp.is_Rational and not (expression.exp.is_Integer and expression.exp > 0):
        yield compare(expression.base, "!=" if expression.exp.is_Integer else ">=" if expression.exp > 0 else ">", 0)
    if not (expression.is_number or isinstance(expression, Choice | sp.Piecewise | sp.Sum | sp.Integral)):
        for part in expression.args:
            yield from conditions_to_be_real(part)


def interval_conditions(x: sp.Symbol, interval: sp.Interval) -> list[sp.Basic]:
    """The conditions that keep a symbol in an interval."""
    return [
        compare(interval.start, "<" if interval.left_open else "<=", x),
        compare(x, "<" if interval.right_open else "<=", interval.end),
    ]
