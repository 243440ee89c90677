"""The range of an expression under inequalities: by linear programming, by sign charts, or at the corners of a box."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, product
from operator import mul
from typing import Any

import sympy as sp
from flint import fmpq

from symprob.errors import Unsolved
from symprob.exact import constants, roots
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite, is_nonnegative, number_sign
from symprob.exact.equations import Solution, rational_normal_form
from symprob.exact.logic import compare
from symprob.exact.numbers import from_flint
from symprob.exact.signs import fraction_between
from symprob.exact.simplex import AffineForm, maximise_linear
from symprob.inference.facts.fact_system import Constraint
from symprob.model.facts import Unknown
from symprob.thresholds.facts import MOST_UNKNOWNS_AT_CORNERS


@dataclass(frozen=True)
class Extremum:
    """A lower or upper bound, and a point that attains or approaches it.

    `slack` proves it: the distance from the bound is a sum of constraints, each times its price in the dual program.
    """

    value: sp.Expr
    attained: bool = True
    point: Solution | None = None
    slack: tuple[tuple[sp.Expr, Constraint], ...] = ()


ValueRange = tuple[Extremum, Extremum]


def single_value(value: sp.Expr) -> ValueRange:
    return Extremum(value), Extremum(value)


def numerator_and_denominator(ratio: sp.Expr) -> Any:
    return sp.fraction(ratio) if ratio.is_Mul or ratio.is_Pow else (ratio, sp.S.One)


def value_ranges(
    target: sp.Expr, free: Sequence[sp.Symbol], constraints: Sequence[Constraint], ranges: Assumptions
) -> list[ValueRange]:
    """Intervals that together are the target's values; none if the constraints cannot be met."""
    live = []
    for constraint in dict.fromkeys(constraints):
        if not constraint.amount.free_symbols.isdisjoint(free):
            live.append(constraint)
        elif ranges.holds(_relation(constraint)) is False:
            return []
    free = [x for x in free if target.has(x) or any(x in c.amount.free_symbols for c in live)]
    if not free:
        return [single_value(target)]
    unit_box = [Constraint(side) for x in free if not isinstance(x, Unknown) for side in (x, 1 - x)]
    linear = [c for c in live if rational_row(c.amount, free) is not None]
    nonlinear = []
    if len(linear) < len(live):
        simple = ranges.assuming(*map(_relation, linear + unit_box))
        nonlinear = [c for c in live if c not in linear and not simple.holds(_relation(c))]
        linear += unit_box
    if all(not isinstance(x, Unknown) or is_nonnegative(x) for x in free) or len(free) > 1:
        program = LinearProgram(free, linear)
        if not program.is_feasible():
            return []
        if not nonlinear and (found := program.span(target)):
            return [found]
    symbolic = any(c.amount.free_symbols - set(free) for c in live)
    numeric = not symbolic and target.free_symbols <= set(free)
    if len(free) == 1 and numeric:
        return _spans_in_one_unknown(target, free[0], live)
    # With symbols, the facts are taken to hold for the values meant; without, a point must show that they can.
    is_constant = target.free_symbols.isdisjoint(free)
    if is_constant and (symbolic or any(ranges.assuming(*map(_relation, live + unit_box)).points(free, 1))):
        return [single_value(target)]
    if len(free) == 1 and not target.diff(free[0]).has(free[0]):
        return [_span_between_symbols(target, free[0], live, ranges)]
    if not numeric or len(free) > MOST_UNKNOWNS_AT_CORNERS:
        raise Unsolved("facts.not_linear")
    return [_span_at_corners(target, free, linear + unit_box, nonlinear)]


def _relation(constraint: Constraint) -> sp.Basic:
    return compare(constraint.amount, ">" if constraint.strict else ">=", 0)


def rational_row(amount: sp.Expr, free: Sequence[sp.Symbol]) -> AffineForm | None:
    """The constant and the coefficients of an amount that is linear over the rationals; None for any other."""
    terms = amount.as_coefficients_dict()
    if not terms.keys() <= {1, *free} or not all(value.is_Rational for value in terms.values()):
        return None
    return [fmpq(terms[x].p, terms[x].q) if x in terms else fmpq(0) for x in (sp.S.One, *free)]


class LinearProgram:
    """Linear constraints with rational coefficients. A constant that may be negative is a difference of two."""

    def __init__(self, free: Sequence[sp.Symbol], constraints: list[Constraint]) -> None:
        self.free, self.constraints = free, constraints
        self.signed = [i for i, x in enumerate(free, 1) if isinstance(x, Unknown)]
        self.width = len(free) + len(self.signed)
        self.rows = [self.row(constraint.amount) or [] for constraint in constraints]

    def row(self, amount: sp.Expr) -> AffineForm | None:
        row = rational_row(amount, self.free)
        return row and [*row, *(-row[i] for i in self.signed)]

    def is_feasible(self, *equal: AffineForm, positive: AffineForm | None = None) -> bool:
        """Whether some point meets the strict constraints strictly, and makes the `equal` rows zero."""
        rows = [[*row, -fmpq(c.strict)] for row, c in zip(self.rows, self.constraints, strict=True)]
        rows += [[*(sign * entry for entry in row), fmpq(0)] for row in equal for sign in (1, -1)]
        rows += [[*positive, fmpq(-1)]] if positive else []
        zeros = [fmpq(0)] * self.width
        best = maximise_linear([fmpq(0), *zeros, fmpq(1)], [*rows, [fmpq(1), *zeros, fmpq(-1)]])
        return best is not None and best.value is not None and best.value > 0

    def span(self, target: sp.Expr) -> ValueRange | None:
        """The range of a ratio of linear forms whose denominator keeps its sign; None for any other target."""
        above, below = (self.row(sp.expand(part)) for part in numerator_and_denominator(target))
        if above is None or below is None:
            return None
        if any(below[1:]) and self.is_feasible(positive=[-entry for entry in below]):
            if self.is_feasible(positive=below):
                return None
            above, below = [-entry for entry in above], [-entry for entry in below]
        return self._end(-1, above, below), self._end(1, above, below)

    def _end(self, side: int, above: AffineForm, below: AffineForm) -> Extremum:
        # Scaling every point so that the denominator is 1 makes the ratio linear (Charnes and Cooper).
        scaled = [[fmpq(0), *row] for row in self.rows] + [[fmpq(-1), *below], [fmpq(1), *(-entry for entry in below)]]
        best = maximise_linear([fmpq(0), *(side * entry for entry in above)], scaled)
        if best is None:
            raise Unsolved("facts.not_linear")
        if best.value is None:
            return Extremum(side * sp.oo, False)
        gap = [side * a - best.value * b for a, b in zip(above, below, strict=True)]
        scale, *scaled_point = best.point
        point = [y / scale for y in scaled_point] if scale else None
        strict = (row for row, constraint in zip(self.rows, self.constraints, strict=True) if constraint.strict)
        if point is not None and any(sum(map(mul, row, [1, *point])) == 0 for row in strict):
            point = None
        proof = maximise_linear(gap, self.rows)
        assert proof is not None
        attained = point is not None or self.is_feasible(gap, positive=below)
        return self.end_at(side * from_flint(best.value), attained, point, proof.prices)

    def end_at(self, value: sp.Expr, attained: bool, point: AffineForm | None, prices: AffineForm) -> Extremum:
        """The bound, from a point that attains it and the prices that prove it."""
        if self.signed:
            return Extremum(value, attained)
        amounts = [*map(Constraint, self.free), *self.constraints]
        slack = tuple((from_flint(price), amount) for price, amount in zip(prices, amounts, strict=True) if price)
        place = None if point is None else dict(zip(self.free, map(from_flint, point), strict=True))
        return Extremum(value, attained, place, slack)


def _spans_in_one_unknown(target: sp.Expr, x: sp.Symbol, constraints: list[Constraint]) -> list[ValueRange]:
    """Between the zeros of the constraints and of the target's slope, each constraint keeps its truth."""
    slope = rational_normal_form(target.diff(x))
    amounts = [slope, *(constraint.amount for constraint in constraints)]
    parts = {part for amount in amounts for part in sp.fraction(sp.together(amount)) if part.has(x)}
    edges = sorted(
        {root for part in parts for root in roots.real_roots(part, x, sp.Interval(-sp.oo, sp.oo), Assumptions())}
    )

    def allowed(point: sp.Expr) -> bool:
        values = [rational_normal_form(c.amount.xreplace({x: point})) for c in constraints]
        if any(value.has(sp.nan, sp.zoo) for value in (*values, target.xreplace({x: point}))):
            return False
        signs = list(map(number_sign, values))
        if None in signs:
            raise Unsolved("facts.not_linear")
        return all(sign == 1 or (sign == 0 and not c.strict) for sign, c in zip(signs, constraints, strict=True))

    def end(point: sp.Expr, side: str) -> Extremum:
        reached = not is_infinite(point) and allowed(point)
        value = sp.radsimp(target.xreplace({x: point})) if reached else sp.limit(target, x, point, side)
        return Extremum(sp.expand(value), reached or slope == 0, {x: point} if reached else None)

    found = [(end(point, "+"),) * 2 for point in edges if allowed(point)]
    for low, high in pairwise([-sp.oo, *edges, sp.oo]):
        if allowed(fraction_between(low, high)):
            ends = end(low, "+"), end(high, "-")
            found.append(ends if ends[0].value <= ends[1].value else ends[::-1])
    return found


def _span_between_symbols(
    target: sp.Expr, x: sp.Symbol, constraints: list[Constraint], ranges: Assumptions
) -> ValueRange:
    """The range of a linear target when each constraint is a symbolic bound on the one unknown."""
    rising = ranges.sign(target.diff(x))
    bounds: dict[int, list[sp.Expr]] = {1: [], -1: []}
    for constraint in constraints:
        slope = constraint.amount.diff(x)
        if not rising or slope.has(x) or not (side := ranges.sign(slope)) or constraint.strict:
            raise Unsolved("facts.not_linear")
        bounds[side * rising].append(rational_normal_form(target.xreplace({x: x - constraint.amount / slope})))
    return Extremum(ranges.refined(constants.maximum(*bounds[1]))), Extremum(
        ranges.refined(constants.minimum(*bounds[-1]))
    )


def _span_at_corners(
    target: sp.Expr, free: Sequence[sp.Symbol], linear: list[Constraint], nonlinear: list[Constraint]
) -> ValueRange:
    """A function that is linear in each unknown is extreme, on a box, at corners or on whole faces."""
    box, constraints = Assumptions().assuming(*map(_relation, linear)), linear + nonlinear
    sides = [box.interval(x) for x in free]
    curved = any(amount.diff(x).has(x) for amount in (target, *(c.amount for c in nonlinear)) for x in free)
    if curved or not all(isinstance(side, sp.Interval) and not is_infinite(side.measure) for side in sides):
        raise Unsolved("facts.not_linear")

    def points(*choices: Sequence[sp.Expr]) -> Iterator[Solution]:
        return (dict(zip(free, values, strict=True)) for values in product(*choices))

    corners = list(points(*(side.args[:2] for side in sides)))
    if not all(c.amount.xreplace(corner) >= 0 for c in constraints for corner in corners):
        raise Unsolved("facts.not_linear")

    def end(value: sp.Expr) -> Extremum:
        centres = points(*((side.start, side.end, (side.start + side.end) / 2) for side in sides))
        reaching = (point for point in chain(corners, centres) if target.xreplace(point) == value)
        point = next((p for p in reaching if all(c.amount.xreplace(p) > 0 for c in constraints if c.strict)), None)
        return Extremum(value, point is not None, point)

    values = sorted(target.xreplace(corner) for corner in corners)
    return end(values[0]), end(values[-1])
