"""A distribution function as the stretches on which it is smooth, and the jumps between them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.cases import Undecided
from symprob.exact.constants import is_infinite
from symprob.exact.integrals.asymptotics import limit_at_end
from symprob.exact.integrals.span import Span
from symprob.exact.regions.decomposition import RegionCell, region_cells
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.piecewise_rows import formula_at_point
from symprob.exact.roots.end_limits import limit_at


@dataclass(frozen=True)
class SmoothInterval:
    """Under `conditions`, a distribution function is `formula` from `low` to `high`, after a `jump` at `low`."""

    conditions: Conjunction
    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr
    jump: sp.Expr


def smooth_intervals(function: sp.Expr, x: sp.Symbol, ranges: Assumptions) -> Iterator[SmoothInterval]:
    """The intervals on which a distribution function is smooth, in no particular order."""
    if any(node.has(x) for node in function.atoms(sp.floor, sp.ceiling, sp.Mod)):
        raise Unsolved("continuous.endless_jumps")
    runs = [
        (cell, formula)
        for case, formula in resolve_branches(function, ranges, [x])
        for cell in region_cells(case, [x], ranges)
    ]
    for cell, formula in runs:
        _, low, high = cell.limits[0]
        if low is -sp.oo:
            yield SmoothInterval(cell.conditions, low, high, formula, sp.S.Zero)
            continue
        inside = ranges.assuming(*cell.conditions)
        before = [(other, earlier) for other, earlier in runs if _ends_at(other, low, inside)]
        if not before:
            raise Unsolved("continuous.endless_jumps")
        for other, earlier in before:
            jump = sp.expand(one_sided_limit(formula, x, low, 1, inside) - one_sided_limit(earlier, x, low, -1, inside))
            conditions = (*cell.conditions, *other.conditions)
            yield SmoothInterval(conditions, low, high, formula, sp.S.Zero if inside.sign(jump) == 0 else jump)


def _ends_at(cell: RegionCell, point: sp.Expr, ranges: Assumptions) -> bool:
    end = cell.limits[0].high
    return end is not sp.oo and ranges.sign(end - point) == 0 and not ranges.assuming(*cell.conditions).empty


def one_sided_limit(formula: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, ranges: Assumptions) -> sp.Expr:
    """The limit of a formula that is smooth beside `end`, from above (`side` 1) or from below (-1)."""
    if not is_infinite(end) and not (value := formula_at_point(formula, x, end)).has(sp.nan, sp.zoo, sp.AccumBounds):
        return value
    gap = sp.Dummy(positive=True)
    near = formula.xreplace({x: -side * gap if is_infinite(end) else end + side * gap})
    with suppress(Unsolved, Undecided):
        return limit_at_end(near, Span(gap, sp.S.Zero, sp.oo, ranges.without(x)), is_infinite(end))
    return limit_at(formula, x, end, side, ranges.without(x))
