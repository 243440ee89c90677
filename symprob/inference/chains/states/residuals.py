"""What is left of an expression once part of a path is known: relations are decided as soon as bounds settle them."""

from collections.abc import Mapping
from functools import reduce

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import SIGNS, Choice, compare, indicator, map_operands, negation, substituted

Bounds = tuple[sp.Expr, sp.Expr]
UNBOUNDED: Bounds = (-sp.oo, sp.oo)
Combination = dict[sp.Expr, sp.Expr]
"""A sum of products of future quantities, each with its constant factor."""


class Future(sp.Dummy):
    """A quantity that the path has not yet settled, and that lies within `bounds`."""

    __slots__ = ("bounds", "written")
    bounds: Bounds
    written: Formula


def bounds_of(expression: sp.Basic) -> Bounds:
    """Rational or infinite bounds, by interval arithmetic on sums, multiples and choices."""
    if expression.is_Rational:
        return expression, expression
    if isinstance(expression, Future):
        return expression.bounds
    if isinstance(expression, Choice):
        lows, highs = zip(bounds_of(expression.then), bounds_of(expression.otherwise), strict=True)
        return min(lows), max(highs)
    if expression.is_Add:
        lows, highs = zip(*map(bounds_of, expression.args), strict=True)
        return sum(lows), sum(highs)
    if expression.is_Mul and expression.args[0].is_Rational:
        factor, rest = expression.as_coeff_Mul()
        low, high = sorted(factor * end for end in bounds_of(rest))
        return low, high
    return UNBOUNDED


def residual(expression: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """The expression with these values, and with whatever they settle decided."""
    return _decided(substituted(expression, values) if values else expression)


def _decided(node: sp.Basic) -> sp.Basic:
    if not node.args:
        return node
    if isinstance(node, sp.And | sp.Or):
        return map_operands(_decided, node)
    if changes := {part: new for part in node.args if (new := _decided(part)) is not part}:
        node = substituted(node, changes)
    if isinstance(node, sp.Mod) and node.args[1].is_Integer:
        constant, rest = node.args[0].as_coeff_Add()
        return sp.Mod(rest + constant % node.args[1], node.args[1], evaluate=False)
    if isinstance(node, sp.Abs) and bounds_of(node.args[0])[0] >= 0:
        return node.args[0]
    if isinstance(node, Relational):
        return _decided_relation(node)
    return node


def _decided_relation(relation: Relational) -> sp.Basic:
    (low, high), (least, greatest) = bounds_of(relation.lhs), bounds_of(relation.rhs)
    signs = {-1} if low < greatest else set()
    signs |= {1} if high > least else set()
    signs |= {0} if low <= greatest and least <= high else set()
    allowed = SIGNS[relation.rel_op]
    return sp.true if signs <= allowed else relation if signs & allowed else sp.false


def as_constant(value: sp.Basic, ranges: Assumptions) -> sp.Basic:
    """A settled value, with any comparisons of symbols decided by their ranges."""
    if value.is_Rational:
        return value
    if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise Unsolved("chains.no_term")
    return substituted(value, {test: sp.S(happens(test, ranges)) for test in value.atoms(Relational)})


def happens(event: sp.Basic, ranges: Assumptions) -> bool:
    """Whether a settled event holds, which the symbols' ranges must decide."""
    if event in (sp.true, sp.false):
        return bool(event)
    if event.has(sp.nan, sp.zoo):
        raise Unsolved("chains.no_term")
    if (holds := ranges.holds(event)) is None:
        raise Unsolved("chains.undecided", condition=event)
    return holds


def with_constant_on_right(relation: Relational) -> sp.Basic:
    """One form for relations that differ only by what was added to both sides."""
    constant, rest = (relation.lhs - relation.rhs).as_coeff_Add()
    return compare(rest, relation.rel_op, -constant)


def as_combination(expression: sp.Expr) -> Combination:
    """The expression multiplied out, with a choice as a sum over the indicators of its cases."""
    if not expression.has(Future):
        return {sp.S.One: expression} if expression != 0 else {}
    if expression.is_Add:
        return _sum([as_combination(term) for term in expression.args])
    if expression.is_Mul:
        return reduce(_product, map(as_combination, expression.args))
    if isinstance(expression, Choice) and expression.args[1:] != (1, 0):
        cases = (expression.condition, expression.then), (negation(expression.condition), expression.otherwise)
        return _sum([_product({indicator(case): sp.S.One}, as_combination(value)) for case, value in cases])
    base, exponent = expression.as_base_exp()
    if exponent.is_Integer and exponent > 1:
        return reduce(_product, [as_combination(base)] * int(exponent))
    if not base.has(Future):
        constant, rest = sp.expand_mul(exponent).as_independent(Future, as_Add=True)
        return {base**rest: base**constant}
    return {expression: sp.S.One}


def _sum(parts: list[Combination]) -> Combination:
    total: Combination = {}
    for part in parts:
        for product, factor in part.items():
            total[product] = total.get(product, 0) + factor
    return {product: factor for product, factor in total.items() if factor != 0}


def _product(first: Combination, second: Combination) -> Combination:
    return _sum([{a * b: x * y for b, y in second.items()} for a, x in first.items()])
