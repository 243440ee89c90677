"""The values of the symbols, within their ranges, at which a formula is zero."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact import roots
from symprob.exact.assumptions import Assumptions
from symprob.exact.derivative import derivative
from symprob.exact.equations import Solution
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import all_of, compare, strictly, substituted
from symprob.exact.numbers import Label
from symprob.exact.tidy import tidy


def equations_of(values: Solution) -> sp.Basic:
    """The condition that the symbols have these values."""
    return all_of(compare(symbol, "==", value) for symbol, value in values.items())


def value_at_solution(formula: sp.Expr, values: Mapping[sp.Basic, sp.Basic]) -> sp.Expr:
    """The formula at these values. sympy raises where it would have to compare or divide what has no value."""
    try:
        return substituted(formula, values)
    except (TypeError, ValueError, ZeroDivisionError):
        return sp.nan


def agrees_at(general: sp.Basic, values: Mapping[sp.Basic, sp.Basic], special: sp.Basic, ranges: Assumptions) -> bool:
    """Whether a general formula is proved to give, at special values of its symbols, the result found there."""
    there = value_at_solution(general, values)
    if there == special:
        return True
    are_numbers = all(isinstance(side, sp.Expr) and not side.has(Label) for side in (there, special))
    if not are_numbers or there.has(sp.nan, sp.zoo):
        return False
    gap = factored_fraction(there - special)
    # Quadrature cannot prove that a gap is 0, and is slow to give up.
    if gap.has(sp.Integral):
        return False
    return ranges.sign(tidy(gap, ranges) if gap.has(sp.Piecewise, sp.gamma, sp.factorial) else gap) == 0


def zero_condition(expression: sp.Expr, ranges: Assumptions) -> sp.Basic:
    """The equation that makes the expression 0, solved for a symbol if it is linear in one."""
    root = linear_root(expression, ranges)
    return equations_of(root) if root else compare(expression, "==", 0)


def symbol_zeros(expression: sp.Expr, ranges: Assumptions) -> Iterator[Solution]:
    """Values of the symbols that cover all the expression's zeros in the ranges; `Unsolved` if some may be missing."""
    possible = ranges.signs(expression)
    if possible == {0} or expression.has(sp.nan, sp.zoo):
        yield {}
    elif 0 in possible:
        for factor in sp.Mul.make_args(sp.numer(sp.factor(expression))):
            base = factor.base if factor.is_Pow else factor
            yield from _zeros_of_factor(base, ranges) if 0 in ranges.signs(base) else ()


def _zeros_of_factor(factor: sp.Expr, ranges: Assumptions) -> Iterator[Solution]:
    edges = [c for c in ranges.about(*factor.free_symbols) if strictly(c) != c and linear_root(c.lhs - c.rhs, ranges)]
    if 0 not in ranges.assuming(*map(strictly, edges)).signs(factor):
        for end in boundary_values(edges, ranges):
            for more in symbol_zeros(value_at_solution(factor, end), ranges.at(end)):
                yield {symbol: value.xreplace(more) for symbol, value in end.items()} | more
    elif root := linear_root(factor, ranges):
        yield from [root] if _is_possible(root, ranges) else []
    elif len(factor.free_symbols) == 1:
        (symbol,) = factor.free_symbols
        found = ({symbol: root} for root in roots.real_roots(factor, symbol, ranges.interval(symbol), ranges))
        yield from (root for root in found if _is_possible(root, ranges))
    else:
        raise Unsolved("finite.depends_on_zero", gap=factor)


def linear_root(expression: sp.Expr, ranges: Assumptions) -> Solution | None:
    """The zero as a value for one symbol, if the expression is linear in it with a slope that is never zero."""
    for symbol in sorted(expression.free_symbols, key=lambda s: (bool(s.is_integer), s.name)):
        if not expression.is_polynomial(symbol):
            continue
        slope = derivative(expression, symbol)
        if not slope.has(symbol) and 0 not in ranges.signs(slope):
            root = sp.expand(-expression.xreplace({symbol: 0}) / slope)
            if not symbol.is_integer or root.is_integer or root.is_Rational:
                return {symbol: root}
    return None


def boundary_values(edges: Sequence[sp.Basic], ranges: Assumptions) -> list[Solution]:
    """The values at which one of these weak inequalities becomes an equation."""
    found = (linear_root(edge.lhs - edge.rhs, ranges) for edge in edges if strictly(edge) != edge)
    return [end for end in found if end and _is_possible(end, ranges)]


def _is_possible(values: Solution, ranges: Assumptions) -> bool:
    if any(symbol.is_integer and value.is_Rational and not value.is_Integer for symbol, value in values.items()):
        return False
    return not ranges.at(values).empty


def most_general_values(found: Iterable[Solution]) -> list[Solution]:
    """The values, less those that repeat others or are special cases of them."""
    kept: list[Solution] = []
    for values in sorted(found, key=len):
        if not any(earlier.items() <= values.items() for earlier in kept):
            kept.append(values)
    return kept
