"""Conditions on an integer index, rewritten until they are linear in it."""

from collections.abc import Sequence
from itertools import count

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import first_integer_from, floor, signum
from symprob.exact.derivative import linear_slope
from symprob.exact.logic import FLIPPED, INEQUALITIES, SIGNS, all_of, any_of, compare, negation


def integrality_condition(value: sp.Expr) -> sp.Basic:
    """The condition that the value is an integer."""
    if value.is_integer:
        return sp.true
    numerator, denominator = sp.fraction(sp.together(value))
    if numerator.is_integer and denominator.is_Integer and numerator.free_symbols:
        return compare(sp.Mod(numerator, denominator, evaluate=False), "==", 0)
    return compare(value, "==", floor(value))


def without_floor(relation: sp.Basic) -> sp.Basic:
    """A comparison of a floor or a ceiling with an integer, as a condition on what is rounded."""
    if not isinstance(relation, Relational) or not relation.has(sp.floor, sp.ceiling):
        return relation
    gap = relation.lhs - relation.rhs
    for term in sp.Add.make_args(gap):
        sign, rounded = term.as_coeff_Mul()
        if isinstance(rounded, sp.floor | sp.ceiling) and abs(sign) == 1 and (level := (term - gap) * sign).is_integer:
            inside, down = rounded.args[0], isinstance(rounded, sp.floor)
            above, below = (">=", "<") if down else (">", "<=")
            low, high = (level, level + 1) if down else (level - 1, level)
            at_least, at_most = without_floor(compare(inside, above, low)), without_floor(compare(inside, below, high))
            less, more = without_floor(compare(inside, below, low)), without_floor(compare(inside, above, high))
            outcomes = {"<": less, "<=": at_most, ">": more, ">=": at_least}
            outcomes |= {"==": all_of([at_least, at_most]), "!=": any_of([less, more])}
            return outcomes[relation.rel_op if sign > 0 else FLIPPED[relation.rel_op]]
    return relation


def _cases_by_sign(factor: sp.Expr, positive: sp.Basic, zero: sp.Basic, negative: sp.Basic) -> sp.Basic:
    """The condition that is one of three, as the factor is positive, zero or negative."""
    tests = ((">=", 1), ("==", 0), ("<=", -1)) if factor.is_integer else ((">", 0), ("==", 0), ("<", 0))
    outcomes = zip(tests, (positive, zero, negative), strict=True)
    return any_of(all_of([compare(factor, *test), then]) for test, then in outcomes)


def nearer_to_linear(relation: Relational, k: sp.Symbol, within: Assumptions) -> sp.Basic:
    """An equivalent condition that is nearer to linear in k; the relation itself if it is linear already."""
    gap, sign = relation.lhs - relation.rhs, relation.rel_op
    if (slope := linear_slope(gap, k)) is not None:
        if not within.sign(slope):
            return _cases_by_sign(slope, relation, compare(sp.expand(gap - slope * k), sign, 0), relation)
        return any_of([compare(gap, "<", 0), compare(gap, ">", 0)]) if sign == "!=" else relation
    factors = _sign_factors(gap, k)
    if len(factors) > 1 or factors[0] != gap:
        first, rest = factors[0], sp.Mul(*factors[1:])
        return _cases_by_sign(first, compare(rest, sign, 0), sp.S(0 in SIGNS[sign]), compare(rest, FLIPPED[sign], 0))
    return undo_monotone_function(relation, k, within)


def _sign_factors(gap: sp.Expr, k: sp.Symbol) -> list[sp.Expr]:
    """Factors whose product has the sign of the gap wherever that is defined."""
    constant, varying = sp.factor(gap).as_independent(k, as_Add=False)
    parts = [factor.as_base_exp() for factor in sp.Mul.make_args(varying)]
    factors = []
    for base, power in parts:
        if power.is_Integer:
            factors += [base] if power.is_odd else [base, base]
        else:
            factors.append(base**power)
    if len(factors) > 1 or (parts[0][1].is_Integer and parts[0][1] != 1):
        return [*factors, constant]
    polynomial = gap.as_poly(k)
    if polynomial is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
        # The roots are irrational, so at integers a half-integer beside each will do.
        return [*(k - floor(root) - sp.S.Half for root in polynomial.real_roots()), signum(polynomial.LC())]
    return [gap]


def undo_monotone_function(relation: Relational, k: sp.Symbol, within: Assumptions) -> sp.Basic:
    """A comparison of a logarithm, factorial, exponential or power of k with a constant, with that function undone."""
    constant, varying = (relation.lhs - relation.rhs).as_independent(k, as_Add=True)
    scale, function = varying.as_independent(k, as_Add=False)
    base, exponent = function.as_base_exp()
    if side := within.sign(scale):
        level, sign = -constant / scale, relation.rel_op if side > 0 else FLIPPED[relation.rel_op]
        above = sp.S(1 in SIGNS[sign])
        if isinstance(function, sp.log):
            return compare(function.args[0], sign, sp.exp(level))
        if isinstance(function, sp.factorial) and level.is_Rational and level > 1:
            first = next(j for j in count() if sp.factorial(j) >= level)
            return compare(function.args[0], sign, first if sp.factorial(first) == level else first - sp.S.Half)
        if not base.has(k) and within.sign(base) == 1 and (rising := within.sign(base - 1)):
            undone = above
            if 1 in within.signs(level):
                undone = compare(exponent, sign if rising > 0 else FLIPPED[sign], sp.log(level) / sp.log(base))
            return _cases_by_sign(level, undone, above, above)
        if not exponent.has(k) and exponent != 1 and (rising := within.sign(exponent)):
            if {1, -1} <= within.signs(base):
                at_zero = compare(constant, relation.rel_op, 0) if rising > 0 else sp.false
                return _cases_by_sign(base, relation, at_zero, relation)
            negative = -1 in within.signs(base)
            if not negative or exponent.is_even:
                reached = within.reduced(compare(level, ">=" if rising > 0 else ">", 0))
                if reached is sp.false:
                    return above
                size = -base if negative else base
                undone = compare(size, sign if rising > 0 else FLIPPED[sign], level ** (1 / exponent))
                return any_of([all_of([reached, undone]), all_of([negation(reached), above])])
    raise Unsolved("countable.condition", condition=relation)


def summation_limits(
    relations: list[Relational], k: sp.Symbol, within: Assumptions
) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The lower and the upper limits of summation that linear inequalities put on k."""
    lows: list[sp.Expr] = []
    highs: list[sp.Expr] = []
    for relation in relations:
        gap = relation.lhs - relation.rhs
        slope = linear_slope(gap, k)
        value = sp.expand(-gap.xreplace({k: sp.S.Zero}) / slope)
        sign = relation.rel_op if within.sign(slope) == 1 else FLIPPED[relation.rel_op]
        ends, inward = (lows, 1) if ">" in sign else (highs, -1)
        ends.append(first_integer_from(value, sign not in ("<", ">"), inward))
    below, above = (list(dict.fromkeys(_with_known_roundings(end, within) for end in ends)) for ends in (lows, highs))
    return below, above


def _with_known_roundings(end: sp.Expr, within: Assumptions) -> sp.Expr:
    """The limit with a number for each floor or ceiling that the ranges keep to one small value."""
    values = {
        node: sp.Integer(value)
        for node in end.atoms(sp.floor, sp.ceiling)
        for value in (-1, 0, 1)
        if within.holds(without_floor(compare(node, "==", value)))
    }
    return end.xreplace(values)


def integer_interval(
    relations: Sequence[sp.Basic], k: sp.Symbol, ranges: Assumptions
) -> tuple[sp.Expr, sp.Expr] | None:
    """The least and the greatest k that satisfy the relations, if they say just that and there is a least."""
    for part in relations:
        if not isinstance(part, INEQUALITIES) or linear_slope(part.lhs - part.rhs, k) not in (1, -1):
            return None
    below, above = summation_limits(list(relations), k, ranges)
    lows, highs = ranges.without(k).extremes(below, greatest=True), ranges.without(k).extremes(above, greatest=False)
    return (lows[0], highs[0] if highs else sp.oo) if len(lows) == 1 and len(highs) <= 1 else None
