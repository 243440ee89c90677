"""Questions whose answer depends on where the symbols lie are answered for each region in turn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.errors import ImpossibleEvidence, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided, split_and_rerun
from symprob.exact.constants import first_integer_from, is_infinite
from symprob.exact.logic import all_of, compare, substituted
from symprob.inference.finite.engine.native_values import ValueComparer, zero_crossing
from symprob.inference.finite.explanations.of_tables import pieces_working
from symprob.inference.finite.valid_priors import valid_prior_event
from symprob.inference.rule import Kind, Rule, call_with_parts
from symprob.inference.rules.reductions import solve_restricted
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.thresholds import finite as thresholds

Solver = Callable[[Problem, Question[Any]], Derived[Any]]


class _RegionValue(NamedTuple):
    conditions: tuple[sp.Basic, ...]
    value: sp.Expr


@dataclass(frozen=True)
class _Region:
    """A range of the symbols: where the `conditions` hold, and those of no earlier region do."""

    conditions: tuple[sp.Basic, ...]
    problem: Problem
    question: Question[Any]


def finite_method(
    kind: Kind,
    function: Callable[..., Derived[Any]],
    *,
    when: Callable[[Problem, Any], bool] | None = None,
    in_pieces: bool = False,
) -> Rule:
    """The rule of a method, with invalid priors restricted. An open comparison gives pieces, or else `Unsolved`."""
    solve = partial(call_with_parts, function)

    def answer(question: Question[Any], problem: Problem) -> Derived[Any]:
        try:
            return solve(problem, question)
        except Undecided as doubt:
            if not in_pieces:
                key = (
                    "finite.depends_on_zero" if isinstance(doubt.cases[0], sp.Eq | sp.Ne) else "finite.depends_on_sign"
                )
                raise Unsolved(key, gap=-doubt.gap if doubt.gap.could_extract_minus_sign() else doubt.gap) from None
        value = _solve_in_pieces(solve, problem, question)
        return Derived(value, lambda: pieces_working(problem, question, value))

    def attempt(problem: Problem, question: Question[Any]) -> Derived[Any]:
        return solve_restricted(problem, valid_prior_event(problem, *question.parts), partial(answer, question))

    return Rule((kind,), attempt, when)


def _solve_in_pieces(solve: Solver, problem: Problem, question: Question[Any]) -> sp.Expr:
    """Ask again in each region, and split it whenever a comparison is undecided there."""
    pending, pieces = [_Region((), problem, question)], list[_RegionValue]()
    failure: Undefined = ImpossibleEvidence(problem.evidence)
    work = 0

    def attempt(region: _Region) -> _RegionValue:
        nonlocal work, failure
        if len(pieces) >= thresholds.MOST_REGIONS or work >= thresholds.MOST_REGION_WORK:
            raise Unsolved("finite.many_pieces", count=len(pieces) + len(pending) + 1)
        # Each condition that a split adds makes every later comparison slower.
        work += 1 + max(len(region.problem.ranges.conditions) - len(problem.ranges.conditions), 0) ** 2
        try:
            return _RegionValue(region.conditions, solve(region.problem, region.question).value)
        except Undefined as error:
            failure = failure if isinstance(error, ImpossibleEvidence) else error
            return _RegionValue(region.conditions, sp.nan)

    for piece in split_and_rerun(pending, attempt, _split_region):
        pieces.append(piece)
    if all(value is sp.nan for _, value in pieces):
        raise failure
    return _join_pieces(pieces)


def _split_region(region: _Region, doubt: Undecided) -> Iterator[_Region]:
    """The parts of the region in which the doubt is settled; for a line in one symbol, from left to right."""
    if isinstance(doubt, Unsolved):
        raise doubt
    problem = region.problem
    if (line := zero_crossing(doubt.gap)) is None:
        test, opposite = doubt.cases
        yield _Region((*region.conditions, test), problem.assuming(test), region.question)
        yield replace(region, problem=problem.assuming(opposite))
        return
    (symbol, root, rising), possible = line, ValueComparer(problem.ranges).signs(doubt.gap)
    for sign, side in (("<", -rising), ("==", 0), (">", rising)):
        condition = compare(symbol, sign, root)
        if side == 0 and side in possible and (not symbol.is_integer or root.is_integer is not False):
            fixed, parts = problem.substituted({symbol: root}, *region.question.parts)
            if sp.false not in fixed.ranges.conditions:
                yield _Region((*region.conditions, condition), fixed, region.question.with_parts(parts))
        elif side and side in possible:
            # A bound that the new one replaces would only slow the reasoning.
            ranges = Assumptions(tuple(c for c in problem.ranges.conditions if not _is_bound(c, symbol, sign)))
            kept = [c for c in region.conditions if not _is_bound(c, symbol, sign)]
            if sign == "<":
                kept.append(condition)
            if _has_values(ranges := ranges.assuming(condition), symbol):
                yield _Region(tuple(kept), replace(problem, ranges=ranges), region.question)


def _is_bound(condition: sp.Basic, symbol: sp.Symbol, sign: str) -> bool:
    return getattr(condition, "rel_op", None) == sign and condition.lhs == symbol and condition.rhs.is_number


def _has_values(ranges: Assumptions, symbol: sp.Symbol) -> bool:
    interval = ranges.interval(symbol)
    if not isinstance(interval, sp.Interval):
        return interval is not sp.S.EmptySet
    if not symbol.is_integer or is_infinite(interval.measure):
        return True
    least = first_integer_from(interval.start, not interval.left_open, 1)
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
