"""Case analysis: an expression with choices, moduli and extremes in it, as disjoint cases that have none."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import RELATION_OF_SIGN, Choice, Ranked, all_of, compare, conjuncts, negation, substituted

BRANCHING = (Choice, Ranked, sp.Piecewise, sp.Abs, sp.Min, sp.Max, sp.sign)


def resolve_branches(
    expression: sp.Basic, ranges: Assumptions, symbols: Iterable[sp.Symbol] | None = None
) -> Iterator[tuple[tuple[sp.Basic, ...], sp.Basic]]:
    """Disjoint cases that cover the ranges: the relations that hold in each, and the expression there.

    Only branching on `symbols` is resolved, if they are given. A `Tuple` splits several expressions at once.
    """
    wanted = None if symbols is None else set(symbols)
    branching = (part for part in sp.postorder_traversal(expression) if isinstance(part, BRANCHING))
    node = next((part for part in branching if wanted is None or part.free_symbols & wanted), None)
    if node is None:
        yield (), expression
        return
    for condition, value in _branches(node):
        for relations in disjoint_conjunctions(condition, ranges):
            for more, result in resolve_branches(
                substituted(expression, {node: value}), ranges.assuming(*relations), wanted
            ):
                yield (*relations, *more), result


def disjoint_conjunctions(condition: sp.Basic, ranges: Assumptions) -> Iterator[tuple[sp.Basic, ...]]:
    """The condition as disjoint conjunctions of relations, less those that the ranges rule out."""
    condition = ranges.reduced(condition)
    if condition is sp.false:
        return
    parts = conjuncts(condition)
    union = next((part for part in parts if isinstance(part, sp.Or)), None)
    if union is None:
        if not parts or not ranges.assuming(*parts).empty:
            yield parts
        return
    # The plain relations go into the ranges first, where they rule out most alternatives of the unions.
    if plain := [part for part in parts if not isinstance(part, sp.Or)]:
        if not (narrowed := ranges.assuming(*plain)).empty:
            unions = all_of(part for part in parts if isinstance(part, sp.Or))
            yield from ((*plain, *more) for more in disjoint_conjunctions(unions, narrowed))
        return
    rest = [part for part in parts if part is not union]
    for place, alternative in enumerate(union.args):
        yield from disjoint_conjunctions(all_of([*rest, alternative, *map(negation, union.args[:place])]), ranges)


def _branches(node: sp.Expr) -> Iterator[tuple[sp.Basic, sp.Expr]]:
    if isinstance(node, Choice):
        yield from ((node.condition, node.then), (negation(node.condition), node.otherwise))
    elif isinstance(node, sp.Piecewise):
        for place, (value, condition) in enumerate(node.args):
            yield all_of([condition, *(negation(earlier.cond) for earlier in node.args[:place])]), value
    elif isinstance(node, sp.Abs):
        yield from ((compare(node.args[0], "<", 0), -node.args[0]), (compare(node.args[0], ">=", 0), node.args[0]))
    elif isinstance(node, sp.sign):
        yield from ((compare(node.args[0], RELATION_OF_SIGN[sign], 0), sp.S(sign)) for sign in (-1, 0, 1))
    elif isinstance(node, Ranked):
        yield from _rank_branches(tuple(node.terms), node.low, node.high)
    else:
        place = 1 if isinstance(node, sp.Min) else len(node.args)
        yield from _rank_branches(node.args, place, place)


def _rank_branches(terms: tuple[sp.Expr, ...], low: int, high: int) -> Iterator[tuple[sp.Basic, sp.Expr]]:
    """A case for each way to split the terms into those below, at and above the places; ties go by position."""
    places = range(len(terms))
    for below in combinations(places, low - 1):
        for kept in combinations([p for p in places if p not in below], high - low + 1):
            above = [p for p in places if p not in below and p not in kept]
            pairs = [*((a, b) for a in below for b in kept), *((a, b) for a in kept for b in above)]
            order = all_of(compare(terms[a], "<=" if a < b else "<", terms[b]) for a, b in pairs)
            yield order, sp.Add(*(terms[p] for p in kept))
