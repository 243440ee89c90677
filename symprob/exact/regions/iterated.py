"""Multiple integrals as iterated ones: the region is cut into cells, each integrated one variable at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, permutations

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.derivative import derivative
from symprob.exact.infinities import NOT_FINITE, is_finite_throughout
from symprob.exact.integrals import Integration, integral
from symprob.exact.regions.decomposition import (
    Limits,
    RegionCell,
    limit_inequalities,
    merge_adjacent_cells,
    region_cells,
)
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.polar import Coordinates, PolarIntegral, in_polar
from symprob.exact.regions.root_splitting import split_roots
from symprob.exact.series import Summation, summation
from symprob.thresholds.exact import MOST_INTEGRATION_ORDERS, MOST_REGION_CELLS, POSTPONED_POWER


@dataclass(frozen=True)
class Stage:
    """The integral or sum over one variable, within an iterated one.

    The integrand is `body`. Its factor `outer` is free of the variable, and `found` integrates or sums the rest.
    """

    body: sp.Expr
    outer: sp.Expr
    found: Integration | Summation


@dataclass(frozen=True)
class CellIntegral:
    """The integral over one cell, which counts where `conditions` hold.

    Its `stages` take one variable each, innermost first, and stop at one that diverges.
    """

    conditions: Conjunction
    value: sp.Expr
    limits: tuple[Limits, ...] = ()
    stages: tuple[Stage, ...] = ()
    changes: tuple[Coordinates, ...] = ()
    divisor: sp.Expr = sp.S.One


def integrate_over_region(
    body: sp.Expr, region: Conjunction, variables: Sequence[sp.Symbol], ranges: Assumptions
) -> list[CellIntegral]:
    """The integral of `body` over the region, as terms to be added. Integer variables are summed, not integrated.

    Any order of integration must give the same: the body keeps one sign, or is absolutely integrable.
    """
    stated: list[list[CellIntegral]] = []
    failure = None
    for attempt in _attempts(body, region, variables, ranges):
        try:
            terms = attempt()
        except Unsolved as error:
            failure = failure or error
            continue
        if not any(term.value.has(sp.Integral, sp.Sum) for term in terms):
            return terms
        stated.append(terms)
    if not stated:
        raise failure or Unsolved("continuous.no_integral", body=body)
    return min(stated, key=lambda terms: sum(sp.count_ops(term.value) for term in terms))


def _attempts(
    body: sp.Expr, region: Conjunction, variables: Sequence[sp.Symbol], ranges: Assumptions
) -> Iterator[Callable[[], list[CellIntegral]]]:
    """Ways to do the integral, in the order in which a book would try them."""

    def in_new_coordinates(polar: PolarIntegral) -> list[CellIntegral]:
        terms = integrate_over_region(polar.body, polar.region, polar.variables, ranges)
        return [replace(term, changes=(polar.change, *term.changes)) for term in terms]

    def by_cells(found: list[RegionCell]) -> list[CellIntegral]:
        return [term for cell in found for term in _integrate_cell(body, cell, ranges)]

    # The antiderivative of a high power has as many terms, so that variable is best left until last.
    high = [power.base for power in body.atoms(sp.Pow) if power.exp.is_Rational and power.exp > POSTPONED_POWER]
    variables = sorted(variables, key=lambda x: not any(base.has(x) for base in high))
    polar = in_polar(body, region, variables, ranges)
    if polar is not None and polar.natural:
        yield partial(in_new_coordinates, polar)
    try:
        yield from (partial(by_cells, found) for found in _decompositions(region, variables, ranges))
    except Unsolved:
        if polar is None:
            raise
    if polar is not None and not polar.natural:
        yield partial(in_new_coordinates, polar)


def _decompositions(
    region: Conjunction, variables: Sequence[sp.Symbol], ranges: Assumptions
) -> Iterator[list[RegionCell]]:
    """The region's cells for several orders of the variables, the plainest first."""

    def awkwardness(x: sp.Symbol) -> tuple[bool, int]:
        gaps = [relation.lhs - relation.rhs for relation in region if relation.has(x)]
        return bool(x.is_integer), sum(not derivative(gap, x).is_number for gap in gaps)

    # Children are declared last, and their limits depend on their parents.
    preferred = sorted(variables, key=lambda x: (*awkwardness(x), -variables.index(x)))
    orders: Iterator[tuple[sp.Symbol, ...]] = (order[::-1] for order in permutations(preferred[::-1]))
    if len(preferred) > 3:
        orders = ((*preferred[turn:], *preferred[:turn]) for turn in range(len(preferred)))
    waiting: list[list[RegionCell]] = []
    failure, found_any = None, False
    for order in islice(orders, MOST_INTEGRATION_ORDERS):
        try:
            found = list(islice(region_cells(region, order, ranges), MOST_REGION_CELLS + 1))
        except Unsolved as error:
            failure = failure or error
            continue
        if len(found) > MOST_REGION_CELLS:
            failure = failure or Unsolved("continuous.too_many_cells", limit=MOST_REGION_CELLS)
            continue
        found, found_any = merge_adjacent_cells(found), True
        if len(variables) > 2 or _awkwardness_of_cells(found) <= 1:
            yield found
        else:
            waiting.append(found)
    yield from sorted(waiting, key=_awkwardness_of_cells)
    if failure and not found_any:
        raise failure


def _awkwardness_of_cells(found: list[RegionCell]) -> int:
    """How awkward the cells are: their number, and that of their inner limits that are not polynomials."""
    inner = (end for cell in found for run in cell.limits[:-1] for end in run[1:] if end.free_symbols)
    return len(found) + sum(not end.is_polynomial() for end in inner)


def _integrate_cell(body: sp.Expr, cell: RegionCell, ranges: Assumptions) -> Iterator[CellIntegral]:
    """The integral over one cell; several terms if it depends on the symbols in pieces."""
    single = next((run for run in cell.limits[::-1] if run.low == run.high), None)
    if single is not None:
        at = {single.variable: single.low}
        others = (run for run in cell.limits if run != single)
        runs = (Limits(x, low.xreplace(at), high.xreplace(at)) for x, low, high in others)
        yield from _integrate_cell(body.xreplace(at), replace(cell, limits=tuple(runs)), ranges)
        return
    stages: list[Stage] = []
    for stage, (x, low, high) in enumerate(cell.limits):
        limits = cell.limits[stage:]
        inside = ranges.assuming(*cell.conditions, *limit_inequalities(limits))
        split = list(resolve_branches(body, inside))
        if len(split) > 1:
            yield from _integrate_pieces(split, replace(cell, limits=limits), ranges)
            return
        body = split_roots(split[0][1], inside) if split else sp.S.Zero
        if body in NOT_FINITE:
            break
        if not is_finite_throughout(body) or any(part.has(x) for part in body.atoms(sp.Integral, sp.Sum)):
            raise Unsolved("continuous.no_integral", body=body)
        outside = ranges.assuming(*cell.conditions, *limit_inequalities(limits[1:]))
        over = summation if x.is_integer else integral
        # Factors of the outer variables stay outside, where the next stage can still see them.
        outer, inner = body.as_independent(x, as_Add=False) if limits[1:] else (sp.S.One, body)
        found = over(inner, x, low, high, outside)
        stages.append(Stage(body, outer, found))
        body = outer * found.value if is_finite_throughout(found.value) else over(body, x, low, high, outside).value
    for more, value in resolve_branches(body, ranges.assuming(*cell.conditions)) if not body.is_Atom else [((), body)]:
        yield CellIntegral((*cell.conditions, *more), value, cell.limits, tuple(stages))


def _integrate_pieces(
    split: list[tuple[Conjunction, sp.Expr]], cell: RegionCell, ranges: Assumptions
) -> Iterator[CellIntegral]:
    """The integral of a piecewise integrand, whose conditions cut what is left of the cell into smaller cells."""
    order = [run.variable for run in cell.limits]
    for more, body in split:
        for part in region_cells([*cell.conditions, *limit_inequalities(cell.limits), *more], order, ranges):
            yield from _integrate_cell(body, part, ranges)
