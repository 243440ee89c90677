"""A distribution function as the stretches on which it is smooth, and the jumps between them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.cases import cases
from symprob.exact.constants import is_infinite
from symprob.exact.integrals.asymptotics import limit
from symprob.exact.integrals.span import Span, Undecided
from symprob.exact.ranges import Ranges
from symprob.exact.regions.cells import Cell, cells
from symprob.exact.regions.inverses import Case
from symprob.exact.regions.rows import value_at
from symprob.exact.roots.ends import limit_at


@dataclass(frozen=True)
class Stretch:
    """Under `conditions`, a distribution function is `formula` from `low` to `high`, after a `jump` at `low`."""

    conditions: Case
    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr
    jump: sp.Expr


def stretches(function: sp.Expr, x: sp.Symbol, ranges: Ranges) -> Iterator[Stretch]:
    """The intervals on which a distribution function is smooth, in no particular order."""
    if any(node.has(x) for node in function.atoms(sp.floor, sp.ceiling, sp.Mod)):
        raise Unsolved("continuous.endless_jumps")
    runs = [(cell, formula) for case, formula in cases(function, ranges, [x]) for cell in cells(case, [x], ranges)]
    for cell, formula in runs:
        _, low, high = cell.limits[0]
        if low is -sp.oo:
            yield Stretch(cell.conditions, low, high, formula, sp.S.Zero)
            continue
        inside = ranges.assuming(*cell.conditions)
        before = [(other, earlier) for other, earlier in runs if _ends_at(other, low, inside)]
        if not before:
            raise Unsolved("continuous.endless_jumps")
        for other, earlier in before:
            jump = sp.expand(approached(formula, x, low, 1, inside) - approached(earlier, x, low, -1, inside))
            conditions = (*cell.conditions, *other.conditions)
            yield Stretch(conditions, low, high, formula, sp.S.Zero if inside.sign(jump) == 0 else jump)


def _ends_at(cell: Cell, point: sp.Expr, ranges: Ranges) -> bool:
    end = cell.limits[0].high
    return end is not sp.oo and ranges.sign(end - point) == 0 and not ranges.assuming(*cell.conditions).empty


def approached(formula: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, ranges: Ranges) -> sp.Expr:
    """The limit of a formula that is smooth beside `end`, from above (`side` 1) or from below (-1)."""
    if not is_infinite(end) and not (value := value_at(formula, x, end)).has(sp.nan, sp.zoo, sp.AccumBounds):
        return value
    gap = sp.Dummy(positive=True)
    near = formula.xreplace({x: -side * gap if is_infinite(end) else end + side * gap})
    with suppress(Unsolved, Undecided):
        return limit(near, Span(gap, sp.S.Zero, sp.oo, ranges.without(x)), is_infinite(end))
    return limit_at(formula, x, end, side, ranges.without(x))
