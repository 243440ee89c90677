"""Checking a user's distribution function: it must rise from 0 to 1 and be continuous from the right."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise

import sympy as sp

from symprob.derivation.formula import applied, relation
from symprob.derivation.steps import Derived, Role, step
from symprob.errors import Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import ceiling, floor, is_infinite, is_negative, signum
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.roots.end_limits import is_singular
from symprob.families.by_formula import CDF, Mass
from symprob.families.listed_laws import Table
from symprob.inference.validation.joint_distribution_functions import JointCdf
from symprob.inference.validation.normalisation import RequiredValue
from symprob.inference.validation.positivity import nonnegativity_conditions
from symprob.model.facts import Unknown


def cdf_requirements(
    law: CDF, ranges: Assumptions, settled: bool, null_points: Collection[sp.Expr]
) -> tuple[list[sp.Basic], list[RequiredValue]]:
    """The conditions on the symbols under which the formula is a distribution function, and its two limits.

    Until the law is `settled`, with no unknown constant left, only its limits and its right continuity are required,
    and its continuity at the `null_points`, which facts give no probability.
    """
    if law.dimension > 1:
        return law.stated_ranges, JointCdf.of(law, ranges).corner_values()
    if law.region.has(*law.variables):
        raise Invalid("laws.cdf_usage")
    (x,) = law.variables
    conditions, ranges = law.stated_ranges, ranges.assuming(law.region)
    pieces = [(ranges.assuming(*held), piece) for held, piece in resolve_branches(law.formula, ranges, [x])]
    if law.formula.has(sp.ceiling, sp.Mod):
        raise Unsolved("laws.undecided", value=law.formula)
    if settled:
        conditions += _rising_conditions(pieces, x, ranges, conditions)
    ranges = ranges.assuming(*conditions)
    near = partial(_limit_from_side, pieces, x, ranges)
    ends = {_breakpoint(condition, x) for inside, _ in pieces for condition in inside.about(x)}
    totals = [_limit_total(-sp.oo, near(-sp.oo, 1)), _limit_total(sp.oo, near(sp.oo, -1))]
    if any(found.value.has(sp.Limit, sp.AccumBounds) for found in totals):
        raise Unsolved("laws.undecided", value=law.formula)
    corners = sorted(ends, key=sp.default_sort_key)
    if not settled:
        for corner in corners:
            with suppress(Unsolved):
                if corner in null_points:
                    totals += _continuity("laws.continuous_at", corner, near(corner, -1), near(corner, 1))
                else:
                    value = ranges.refined(law.cdf(corner))
                    totals += _continuity("laws.continuous_from_right", corner, value, near(corner, 1))
        return conditions, totals
    for corner in corners:
        conditions.append(_jump_condition(law, corner, near(corner, -1), near(corner, 1), ranges))
    return conditions, totals


def _limit_from_side(
    pieces: list[tuple[Assumptions, sp.Expr]], x: sp.Symbol, ranges: Assumptions, end: sp.Expr, side: int
) -> sp.Expr:
    """The limit of the function as x comes to `end` from one side."""
    # Late, because it loads the integrator, which most worksheets never need.
    from symprob.exact.regions.jumps import one_sided_limit

    piece = next(p for inside, p in pieces if all(_holds_near(c, x, end, side, ranges) for c in inside.about(x)))
    if is_infinite(end):
        return one_sided_limit(_without_floors(piece), x, end, side, ranges)
    levels = {node: _floor_near(node, x, end, side, ranges) for node in piece.atoms(sp.floor) if node.has(x)}
    return one_sided_limit(piece.xreplace(levels), x, end, side, ranges)


def _jump_condition(law: CDF, corner: sp.Expr, left: sp.Expr, right: sp.Expr, ranges: Assumptions) -> sp.Basic:
    """The condition that the function does not fall at a corner, where it must be continuous from the right."""
    where = relation(law.variables[0], "=", corner)
    if (rises := ranges.reduced(compare(right, ">=", left))) is sp.false:
        raise Invalid("laws.falls", where=where)
    if ranges.holds(compare(ranges.refined(law.cdf(corner)), "!=", right)):
        raise Invalid("laws.not_right_continuous", where=where)
    return rises


def _rising_conditions(
    pieces: list[tuple[Assumptions, sp.Expr]], x: sp.Symbol, ranges: Assumptions, stated: list[sp.Basic]
) -> list[sp.Basic]:
    """The conditions on the symbols, besides those `stated`, under which no piece falls."""
    conditions: list[sp.Basic] = []
    for inside, piece in pieces:
        slope = _without_floors(piece).diff(x)
        conditions += nonnegativity_conditions(slope, all_of(inside.about(x)), (x,), ranges, "laws.falls")
    # A function that rises on each side of a pole still falls across it.
    for inside, piece in pieces:
        divisors = (power.base for power in piece.atoms(sp.Pow) if is_negative(power.exp) and power.base.has(x))
        if any({1, -1} <= inside.assuming(*stated, *conditions).signs(divisor) for divisor in divisors):
            raise Unsolved("laws.undecided", value=piece)
    return conditions


@lru_cache(maxsize=16)
def step_function_law(law: CDF, ranges: Assumptions) -> Table | Mass | None:
    """The discrete law of a step function with numeric or integer jumps; None for any other distribution function."""
    (x,) = law.variables
    pieces = list(resolve_branches(law.formula, ranges, [x]))
    if any(piece.xreplace({floor(x): sp.Dummy()}).has(x) for _, piece in pieces):
        return None
    corners = {_breakpoint(condition, x) for held, _ in pieces for condition in held if condition.has(x)}
    if not corners or not all(corner.is_number for corner in corners):
        return None
    if not any(piece.has(x) for _, piece in pieces):
        heights = pairwise([sp.S.Zero, *map(law.cdf, sorted(corners))])
        return Table({corner: now - before for corner, (before, now) in zip(sorted(corners), heights, strict=True)})
    k, least = sp.Dummy("k", integer=True), min(corners)
    if not all(corner.is_Integer for corner in corners) or law.cdf(least - 1) != 0:
        return None
    climbing = [piece for _, piece in pieces if piece != 0]
    alone = len(climbing) == 1 and substituted(climbing[0], {x: least - 1}) == 0
    now, before = (substituted(climbing[0], {x: end}) if alone else law.cdf(end) for end in (k, k - 1))
    return Mass(k, now - before, k >= least)


def _breakpoint(condition: sp.Basic, x: sp.Symbol) -> sp.Expr:
    gap = condition.lhs - condition.rhs
    if gap.diff(x).has(x):
        raise Unsolved("laws.undecided", value=condition)
    return sp.expand(x - gap / gap.diff(x))


def _holds_near(condition: sp.Basic, x: sp.Symbol, end: sp.Expr, side: int, ranges: Assumptions) -> bool:
    """Whether a linear condition holds for x just to one side of `end`."""
    gap = condition.lhs - condition.rhs
    slope = ranges.sign(gap.diff(x)) or 0
    sign = slope * int(signum(end)) if is_infinite(end) else ranges.sign(gap.xreplace({x: end}))
    if sign is None:
        raise Unsolved("laws.undecided", value=condition)
    return compare(sign or slope * side, condition.rel_op, 0) is sp.true


def _floor_near(node: sp.floor, x: sp.Symbol, end: sp.Expr, side: int, ranges: Assumptions) -> sp.Expr:
    (inside,) = node.args
    if not (slope := ranges.sign(inside.diff(x).xreplace({x: end}))):
        raise Unsolved("laws.undecided", value=node)
    return floor(inside.xreplace({x: end})) if slope == side else ceiling(inside.xreplace({x: end})) - 1


def _limit_total(end: sp.Expr, limit: sp.Expr) -> RequiredValue:
    wanted = sp.S.One if end > 0 else sp.S.Zero
    stated = Derived(None, lambda: [step("laws.limit", relation(applied("F", end), "=", limit, "=", wanted))])
    return RequiredValue(limit, stated, wanted, "laws.wrong_limit")


def _continuity(rule: str, corner: sp.Expr, value: sp.Expr, right: sp.Expr) -> list[RequiredValue]:
    """The equation that a corner sets for the unknown constants, if it sets one."""
    if not (gap := value - right).has(Unknown) or gap.has(sp.Piecewise) or is_singular(gap):
        return []
    line = step(rule, relation(value, "=", right), corner=corner, role=Role.TO_BE_SOLVED)
    return [RequiredValue(gap, Derived(None, lambda: [line]), sp.S.Zero)]


def _without_floors(piece: sp.Expr) -> sp.Expr:
    """A staircase rises, and tends to its limits, as the curve through its corners does."""
    return piece.replace(sp.floor, lambda argument: argument)
