"""Sums of terms that each count under a condition on the symbols, joined into one piecewise formula."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import sympy as sp
from sympy.core.relational import Relational

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import ceiling, floor
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import extended_sum, is_finite_throughout
from symprob.exact.logic import FLIPPED, all_of, compare, conjuncts, negation, substituted
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.inference.countable.index_conditions import undo_monotone_function
from symprob.thresholds.sums_and_integrals import WIDEST_LISTED_SYMBOL

Terms = Sequence[tuple[sp.Basic, sp.Expr]]
Pieces = list[tuple[sp.Expr, sp.Basic]]
Finish = Callable[[list[sp.Expr], Assumptions], sp.Expr | None]


def piecewise_total(
    totals: Sequence[Terms], finish: Finish, ranges: Assumptions, points: Sequence[sp.Basic] = ()
) -> sp.Expr | None:
    """A piecewise formula: `finish` of the totals of each list of terms, in each region, in order along the points.

    Where `finish` gives None the question is not defined, and any formula will do; None if that is everywhere.
    """
    pieces = _split_on_relations(totals, finish, ranges, points)
    return sp.Piecewise(*pieces) if pieces else None


def _split_on_relations(
    totals: Sequence[Terms], finish: Finish, ranges: Assumptions, points: Sequence[sp.Basic]
) -> Pieces:
    """The pieces, by deciding one relation at a time, and merging its two sides where one formula serves both."""
    if ranges.empty:
        return []
    totals = [[(ranges.reduced(condition), value) for condition, value in terms] for terms in totals]
    totals = [[term for term in terms if term[0] is not sp.false] for terms in totals]
    relations = {part for terms in totals for condition, _ in terms for part in conjuncts(condition)}
    if not relations:
        value = finish([extended_sum([value for _, value in terms]) for terms in totals], ranges)
        return [] if value is None else [(value, sp.true)]
    relation, test, holds = _next_relation(sorted(relations, key=sp.default_sort_key), ranges, points)
    sides = []
    for condition, truth in ((test, holds), (negation(test), not holds)):
        truths = {relation: sp.S(truth), negation(relation): sp.S(not truth)}
        decided = [[(substituted(c, truths), value) for c, value in terms] for terms in totals]
        sides.append(_split_on_relations(decided, finish, ranges.assuming(condition), points))
    yes, no = sides
    if not no or _formula_extends(yes, no, negation(test), ranges):
        return yes
    if not yes or _formula_extends(no, yes, test, ranges):
        return no
    if len(yes) == len(no) == 1 and is_finite_throughout(no[0][0]) and not is_finite_throughout(yes[0][0]):
        return [(no[0][0], negation(test)), *yes]
    return [(value, own if ranges.assuming(own).holds(test) else all_of([test, own])) for value, own in yes] + no


def _solve_for_symbol(relation: Relational, ranges: Assumptions, points: Sequence[sp.Basic]) -> Relational:
    """The relation with a point, or else some symbol, alone on its left."""
    if len(relation.free_symbols) == 1 and not (relation.lhs - relation.rhs).is_polynomial():
        with suppress(Unsolved):
            undone = ranges.reduced(undo_monotone_function(relation, next(iter(relation.free_symbols)), ranges))
            relation = undone if isinstance(undone, Relational) else relation
    gap = relation.lhs - relation.rhs
    for symbol in (*(p for p in points if p.is_Symbol), *sorted(gap.free_symbols, key=sp.default_sort_key)):
        if (slope := linear_slope(gap, symbol)) and slope.is_number:
            sign, end = relation.rel_op if slope > 0 else FLIPPED[relation.rel_op], sp.expand(symbol - gap / slope)
            if symbol.is_integer and end.is_number and sign not in ("==", "!="):
                end = ceiling(end) if sign in ("<", ">=") else floor(end)
            return compare(symbol, sign, end)
    return relation


def _next_relation(
    relations: list[Relational], ranges: Assumptions, points: Sequence[sp.Basic]
) -> tuple[sp.Basic, sp.Basic, bool]:
    """The relation to decide next, a test that bounds a symbol from above, and whether that is the relation."""
    tests = []
    for relation in relations:
        test = _solve_for_symbol(relation, ranges, points)
        holds = test.rel_op in ("<", "<=", "==")
        tests.append((relation, test if holds else negation(test), holds))
    best = min(tests, key=lambda found: (not found[1].lhs.is_Symbol, found[1].lhs not in points))
    for found in tests:
        (symbol, end), (chosen, least) = found[1].args, best[1].args
        if symbol == chosen and ranges.holds(compare(end, "<=" if found[1].rel_op == "<" else "<", least)):
            best = found
    return best


def _formula_extends(general: Pieces, special: Pieces, where: sp.Basic, ranges: Assumptions) -> bool:
    """Whether one formula is also right where another was found."""
    there = ranges.assuming(where)
    if general == special:
        return True
    # A test that takes a root or a logarithm may have no meaning there.
    if len(special) > 1 or not general or general[0][1].has(sp.log, sp.Pow) or not there.holds(general[0][1]):
        return False
    (value, _), (found, _), symbol = general[0], special[0], where.lhs
    if value == found:
        return True
    if not (symbol.is_Symbol and is_finite_throughout(value) and is_finite_throughout(found)) or value.has(sp.Sum):
        return False
    gaps = [substituted(value - found, {symbol: place}) for place in _few_values(where, there)]
    return bool(gaps) and all(
        not gap.has(sp.nan, sp.zoo) and tidy_with_factorials(gap, there.without(symbol)) == 0 for gap in gaps
    )


def _few_values(where: Relational, there: Assumptions) -> list[sp.Expr]:
    """The values that the symbol on the left can take, if they are all close to the right side."""
    symbol, end = where.args
    if there.sign(symbol - end) == 0:
        return [end]
    near = (compare(side * (symbol - end), "<=", WIDEST_LISTED_SYMBOL) for side in (1, -1))
    if not (symbol.is_integer and end.is_integer and there.holds(all_of(near))):
        return []
    places = (end + step for step in range(-WIDEST_LISTED_SYMBOL, WIDEST_LISTED_SYMBOL + 1))
    return [place for place in places if there.holds(compare(symbol, "==", place)) is not False]
