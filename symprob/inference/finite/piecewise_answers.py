"""Questions whose answer depends on where the symbols lie are answered for each region in turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, wraps
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import ImpossibleEvidence, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ceiling, floor, is_infinite
from symprob.exact.logic import all_of, compare, negation, substituted
from symprob.inference.finite.engine.native_values import Undecided, ValueComparer, zero_crossing
from symprob.inference.finite.explanations.of_tables import pieces_working
from symprob.inference.finite.valid_priors import validity_event
from symprob.inference.rules.reductions import flatten_arguments, regroup_arguments, solve_restricted
from symprob.model.problem import Problem
from symprob.thresholds import finite as thresholds

Solver = Callable[..., Derived[Any]]


class _RegionValue(NamedTuple):
    conditions: tuple[sp.Basic, ...]
    value: sp.Expr


@dataclass(frozen=True)
class _Region:
    """A range of the symbols: where the `conditions` hold, and those of no earlier region do."""

    conditions: tuple[sp.Basic, ...]
    problem: Problem
    arguments: tuple[Any, ...]


def finite_solver(pieces_of: str | None = None) -> Callable[[Solver], Solver]:
    """Make a method restrict invalid priors and, if `pieces_of` names its question, answer in pieces."""

    def decorate(method: Solver) -> Solver:
        def answer(arguments: tuple[Any, ...], problem: Problem) -> Derived[Any]:
            try:
                return method(problem, *arguments)
            except Undecided as doubt:
                if pieces_of is None:
                    key = "finite.depends_on_zero" if doubt.sign in ("==", "!=") else "finite.depends_on_sign"
                    raise Unsolved(key, gap=-doubt.gap if doubt.gap.could_extract_minus_sign() else doubt.gap) from None
            value = _solve_in_pieces(method, problem, arguments)
            return Derived(value, lambda: pieces_working(problem, pieces_of, flatten_arguments(arguments), value))

        @wraps(method)
        def solve(problem: Problem, *arguments: Any) -> Derived[Any]:
            return solve_restricted(problem, validity_event(problem, sp.Tuple(*arguments)), partial(answer, arguments))

        return solve

    return decorate


def _solve_in_pieces(method: Solver, problem: Problem, arguments: tuple[Any, ...]) -> sp.Expr:
    """Ask again in each region, and split it whenever a comparison is undecided there."""
    pending, pieces = [_Region((), problem, arguments)], list[_RegionValue]()
    failure: Undefined = ImpossibleEvidence(problem.evidence)
    work = 0
    while len(pieces) < thresholds.MOST_REGIONS and work < thresholds.MOST_REGION_WORK:
        if not pending:
            if all(value is sp.nan for _, value in pieces):
                raise failure
            return _join_pieces(pieces)
        region = pending.pop()
        # Each condition that a split adds makes every later comparison slower.
        work += 1 + max(len(region.problem.ranges.conditions) - len(problem.ranges.conditions), 0) ** 2
        try:
            pieces.append(_RegionValue(region.conditions, method(region.problem, *region.arguments).value))
        except Undecided as doubt:
            pending += reversed(list(_split_region(region, doubt)))
        except Undefined as error:
            failure = failure if isinstance(error, ImpossibleEvidence) else error
            pieces.append(_RegionValue(region.conditions, sp.nan))
    raise Unsolved("finite.many_pieces", count=len(pieces) + len(pending))


def _split_region(region: _Region, doubt: Undecided) -> Iterator[_Region]:
    """The parts of the region in which the doubt is settled; for a line in one symbol, from left to right."""
    problem = region.problem
    if (line := zero_crossing(doubt.gap)) is None:
        test = compare(doubt.gap, doubt.sign, 0)
        yield _Region((*region.conditions, test), problem.assuming(test), region.arguments)
        yield replace(region, problem=problem.assuming(negation(test)))
        return
    (symbol, root, rising), possible = line, ValueComparer(problem.ranges).signs(doubt.gap)
    for sign, side in (("<", -rising), ("==", 0), (">", rising)):
        condition = compare(symbol, sign, root)
        if side == 0 and side in possible and (not symbol.is_integer or root.is_integer is not False):
            fixed, arguments = problem.substituted({symbol: root}, *flatten_arguments(region.arguments))
            if sp.false not in fixed.ranges.conditions:
                yield _Region((*region.conditions, condition), fixed, regroup_arguments(arguments, region.arguments))
        elif side and side in possible:
            # A bound that the new one replaces would only slow the reasoning.
            ranges = Assumptions(tuple(c for c in problem.ranges.conditions if not _is_bound(c, symbol, sign)))
            kept = [c for c in region.conditions if not _is_bound(c, symbol, sign)]
            if sign == "<":
                kept.append(condition)
            if _has_values(ranges := ranges.assuming(condition), symbol):
                yield _Region(tuple(kept), replace(problem, ranges=ranges), region.arguments)


def _is_bound(condition: sp.Basic, symbol: sp.Symbol, sign: str) -> bool:
    return getattr(condition, "rel_op", None) == sign and condition.lhs == symbol and condition.rhs.is_number


def _has_values(ranges: Assumptions, symbol: sp.Symbol) -> bool:
    interval = ranges.interval(symbol)
    if not isinstance(interval, sp.Interval):
        return interval is not sp.S.EmptySet
    if not symbol.is_integer or is_infinite(interval.measure):
        return True
    least = floor(interval.start) + 1 if interval.left_open else ceiling(interval.start)
    return interval.contains(least) is not sp.false


def _join_pieces(pieces: list[_RegionValue]) -> sp.Expr:
    """One formula from the pieces. Their regions cover the ranges, so the last needs no condition."""
    symbols = {c.lhs if c.rhs.is_number else None for conditions, _ in pieces for c in conditions}
    if len(symbols) == 1 and getattr(symbol := symbols.pop(), "is_Symbol", False):
        return _join_along_line(symbol, pieces)
    return sp.Piecewise(*((value, all_of(conditions)) for conditions, value in pieces[:-1]), (pieces[-1][1], True))


def _join_along_line(symbol: sp.Symbol, pieces: list[_RegionValue]) -> sp.Expr:
    """Pieces that follow one another along a line, with neighbours that agree made one."""
    spans: list[tuple[sp.Expr, sp.Basic]] = []
    for conditions, value in pieces:
        ends = [c for c in conditions if c.rel_op == "=="] or [c for c in conditions if c.rel_op == "<"] or [sp.true]
        end = ends[-1]
        before, last_end = spans[-1] if spans else (None, sp.false)
        follows_point = isinstance(last_end, sp.Eq) and not isinstance(end, sp.Eq)
        if before is not None and isinstance(end, sp.Eq) and substituted(before, {symbol: end.rhs}) == value:
            spans[-1] = (before, compare(symbol, "<=", end.rhs))
        elif before == value or (follows_point and substituted(value, {symbol: last_end.rhs}) == before):
            spans[-1] = (value, end)
        else:
            spans.append((value, end))
    between = {value for value, end in spans if not isinstance(end, sp.Eq)}
    if len(between) == 1:
        return sp.Piecewise(*(span for span in spans if isinstance(span[1], sp.Eq)), (between.pop(), True))
    return sp.Piecewise(*spans[:-1], (spans[-1][0], True))
