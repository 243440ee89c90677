"""Periodic functions of a variable, which is split into a whole number of periods and a remainder."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import sympy as sp

from symprob.exact import constants
from symprob.exact.assumptions import Assumptions
from symprob.exact.degrees import degree_bound
from symprob.exact.logic import INEQUALITIES, all_of, any_of, compare
from symprob.inference.continuous.joint.fresh_names import integration_variable
from symprob.inference.continuous.joint.weighted_region import WeightedRegion

WAVES = (sp.sin, sp.cos, sp.tan)


class PeriodSplit(NamedTuple):
    """`variable = length * count + remainder`, where the count is an integer and 0 ≤ remainder < length."""

    variable: sp.Symbol
    length: sp.Expr
    count: sp.Symbol
    remainder: sp.Symbol


def period_splits(parts: list[WeightedRegion], taken: set[str], ranges: Assumptions) -> list[PeriodSplit]:
    """The split of each variable whose waves (sines, cosines and tangents) have a common period."""
    waves = {wave for part in parts for wave in part.expressions.atoms(*WAVES)}
    found = []
    for x in dict.fromkeys(x for part in parts for x in part.variables if x in part.continuous):
        if (length := _common_period([wave for wave in waves if wave.has(x)], x, ranges)) is not None:
            found.append(
                PeriodSplit(
                    x,
                    length,
                    integration_variable("k", None, taken, integer=True),
                    integration_variable("t", None, taken),
                )
            )
    return found


def _common_period(waves: list[sp.Expr], x: sp.Symbol, ranges: Assumptions) -> sp.Expr | None:
    """The least length in which each wave runs through whole periods, if the angles are linear in x."""
    if any(degree_bound(wave.args[0], x) != 1 for wave in waves):
        return None
    frequencies = [wave.args[0].diff(x) / (sp.pi if isinstance(wave, sp.tan) else 2 * sp.pi) for wave in waves]
    if not frequencies or not all(frequency.is_number and ranges.sign(frequency) for frequency in frequencies):
        return None
    unit = frequencies[0] * ranges.sign(frequencies[0])
    ratios = [frequency / unit for frequency in frequencies]
    return 1 / (unit * reduce(sp.gcd, map(abs, ratios))) if all(ratio.is_Rational for ratio in ratios) else None


def split_into_periods(part: WeightedRegion, periods: PeriodSplit, ranges: Assumptions) -> Iterator[WeightedRegion]:
    """The part in terms of the count and the remainder, of which its waves depend only on the remainder."""
    x, length, count, remainder = periods
    if x not in part.variables:
        yield part
        return
    turned = (r.reversed if r.is_Relational and r.rhs == x else r for r in part.region)
    bounds, others = sp.sift(turned, lambda relation: _is_constant_bound(relation, x), binary=True)
    waves = {wave: wave.xreplace({x: remainder}) for wave in part.expressions.atoms(*WAVES)}
    inner = replace(part, region=tuple(others)).at(waves | {x: length * count + remainder})
    one_period = compare(remainder, ">=", 0), compare(remainder, "<", length)
    inner = replace(inner, region=(*one_period, *inner.region), variables=(count, *inner.variables, remainder))
    yield from inner.where(all_of(_bound_in_periods(bound, periods) for bound in bounds), ranges)


def _is_constant_bound(relation: sp.Basic, x: sp.Symbol) -> bool:
    return isinstance(relation, INEQUALITIES) and relation.lhs == x and relation.rhs.is_number


def _bound_in_periods(bound: sp.Basic, periods: PeriodSplit) -> sp.Basic:
    """A bound on the variable as one on the count, and on the remainder only in the period where it falls."""
    _, length, count, remainder = periods
    last = constants.floor(bound.rhs / length)
    rest = bound.rhs - last * length
    if rest == 0 and bound.rel_op in (">=", "<"):
        return compare(count, bound.rel_op, last)
    partly = all_of([compare(count, "==", last), compare(remainder, bound.rel_op, rest)])
    return any_of([compare(count, bound.rel_op[0], last), partly])


def sawtooths(parts: list[WeightedRegion]) -> dict[sp.Expr, sp.Expr]:
    """Each arcsin(sin x) and the like, as the sawtooth or triangle wave that it is, written with a remainder."""
    zigzags = {}
    inverses = ((node, part) for part in parts for node in part.values.atoms(sp.asin, sp.acos, sp.atan))
    for node in (node for node, part in inverses if node.free_symbols & part.continuous):
        (wave,) = node.args
        if isinstance(node, sp.atan) and isinstance(wave, sp.tan):
            zigzags[node] = _principal_value(wave.args[0], sp.pi)
        elif not isinstance(node, sp.atan) and isinstance(wave, sp.sin | sp.cos):
            angle = wave.args[0] if isinstance(wave, sp.cos) else wave.args[0] - sp.pi / 2
            arccosine = sp.Abs(_principal_value(angle, 2 * sp.pi), evaluate=False)
            zigzags[node] = arccosine if isinstance(node, sp.acos) else sp.pi / 2 - arccosine
    return zigzags


def _principal_value(angle: sp.Expr, period: sp.Expr) -> sp.Expr:
    """The angle less the nearest multiple of the period."""
    return constants.remainder(angle + period / 2, period) - period / 2
