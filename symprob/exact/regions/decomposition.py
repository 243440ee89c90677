"""Cylindrical decomposition: a region as disjoint cells, on each of which an iterated integral has plain limits."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ceiling, floor
from symprob.exact.derivative import derivative
from symprob.exact.logic import SIGNS, compare
from symprob.exact.regions.inequalities import nonzero_divisors, solve_inequalities, without_null_boundary
from symprob.exact.regions.inverses import Conjunction


class Limits(NamedTuple):
    """The limits of one variable: of an integral or, for an integer, of a sum."""

    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr

    @property
    def relations(self) -> Conjunction:
        sign = "<=" if self.variable.is_integer else "<"
        ends = compare(self.low, sign, self.variable), compare(self.variable, sign, self.high)
        return tuple(end for end in ends if end is not sp.true)


@dataclass(frozen=True)
class RegionCell:
    """Limits of integration, innermost first, that hold when the other symbols satisfy `conditions`."""

    limits: tuple[Limits, ...]
    conditions: Conjunction


def limit_inequalities(limits: Iterable[Limits]) -> Conjunction:
    """The inequalities that the limits state."""
    return tuple(relation for run in limits for relation in run.relations)


def region_cells(
    relations: Iterable[sp.Basic], order: Sequence[sp.Symbol], ranges: Assumptions
) -> Iterator[RegionCell]:
    """The region where the relations hold, up to a null set, for variables taken innermost first.

    >>> x, y = sp.symbols("x y", real=True)
    >>> [tuple(map(tuple, cell.limits)) for cell in region_cells([x > 0, y > 0, x + y < 1], [y, x], Assumptions())]
    [((y, 0, 1 - x), (x, 0, 1))]
    """
    if not order:
        if (conditions := undecided_relations(relations, ranges)) is not None:
            yield from (RegionCell((), case) for case in _as_intervals(conditions, ranges))
        return
    x, outer = order[0], order[1:]
    continuous = frozenset(variable for variable in order if not variable.is_integer)
    for case in solve_inequalities(relations, x, ranges, continuous):
        free = [relation for relation in case if not relation.has(x)]
        bounds = [relation for relation in case if relation.has(x)]
        if not x.is_integer and any(bound.rel_op == "==" for bound in bounds):
            continue
        if x.is_integer and any(bound.free_symbols & continuous for bound in bounds):
            raise Unsolved("continuous.boundary", relation=bounds[0], variable=x)
        context = ranges.assuming(*free)
        for low, above in _tightest_ends(_ends(bounds, x, 1), 1, context, continuous):
            for high, below in _tightest_ends(_ends(bounds, x, -1), -1, context.assuming(*above), continuous):
                room = compare(low, "<=" if x.is_integer else "<", high)
                for cell in region_cells([*free, *above, *below, room], outer, ranges):
                    yield RegionCell((Limits(x, low, high), *cell.limits), cell.conditions)


def merge_adjacent_cells(found: list[RegionCell]) -> list[RegionCell]:
    """The cells, with any two that lie side by side along one variable as one."""
    for first, second in permutations(found, 2):
        apart = [(a, b) for a, b in zip(first.limits, second.limits, strict=True) if a != b]
        if len(apart) == 1 and first.conditions == second.conditions:
            ((a, b),) = apart
            if a.high + int(bool(a.variable.is_integer)) == b.low:
                limits = tuple(Limits(a.variable, a.low, b.high) if run == a else run for run in first.limits)
                return merge_adjacent_cells(
                    [RegionCell(limits, c.conditions) if c is first else c for c in found if c is not second]
                )
    return found


def undecided_relations(
    relations: Iterable[sp.Basic], ranges: Assumptions, continuous: frozenset[sp.Symbol] = frozenset()
) -> Conjunction | None:
    """The relations less those that follow from the ones before, or None if they cannot all hold."""
    kept: list[sp.Basic] = []
    for given in relations:
        relation = ranges.reduced(without_null_boundary(given, continuous, ranges))
        if relation is sp.false:
            return None
        if needed := nonzero_divisors(given, continuous, ranges) if relation is sp.true else (relation,):
            kept += needed
            ranges = ranges.assuming(*needed)
    return tuple(kept)


def _as_intervals(conditions: Conjunction, ranges: Assumptions) -> list[Conjunction]:
    """Conditions on a single symbol as bounds on it, from which more signs can be told."""
    symbols = sp.Tuple(*conditions).free_symbols
    if len(symbols) == 1 and not all(derivative(r.lhs - r.rhs, *symbols).is_number for r in conditions):
        with suppress(Unsolved):
            return list(solve_inequalities(conditions, symbols.pop(), ranges))
    return [conditions]


def _ends(bounds: Iterable[sp.Basic], x: sp.Symbol, side: int) -> list[sp.Expr]:
    """The lower limits, for side 1, or the upper ones."""
    ends = []
    for bound in bounds:
        allowed = SIGNS[bound.rel_op]
        if -side not in allowed and x.is_integer:
            inward, outward = (ceiling, floor)[::side]
            ends.append(inward(bound.rhs) if 0 in allowed else outward(bound.rhs) + side)
        elif -side not in allowed:
            ends.append(bound.rhs)
    return list(dict.fromkeys(ends))


def _tightest_ends(
    ends: list[sp.Expr], side: int, ranges: Assumptions, continuous: frozenset[sp.Symbol]
) -> Iterator[tuple[sp.Expr, Conjunction]]:
    """The greatest of the ends, for side 1, or the least, with the case in which it is so."""
    ends = sorted(ends, key=lambda end: bool(end.is_number))
    ends = ranges.extremes(ends[::-1], greatest=side == 1)[::-1]
    weak, strict = (">=", ">") if side == 1 else ("<=", "<")
    if not ends:
        yield -side * sp.oo, ()
    for place, end in enumerate(ends):
        beats = (compare(end, strict if i < place else weak, other) for i, other in enumerate(ends) if i != place)
        if (case := undecided_relations(beats, ranges, continuous)) is not None:
            yield end, case
