"""The working for the limit of a formula: the standard limits of its parts, and then the rules of limits."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symprob.derivation.formula import Formula, function, relation, show
from symprob.derivation.steps import Step, chain, step
from symprob.errors import SymprobError
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.exact.cases import Undecided
from symprob.exact.constants import is_infinite, is_positive
from symprob.exact.roots.end_limits import is_singular
from symprob.exact.tidy import tidy


def tends(first: object, second: object) -> Formula:
    return relation(first, "to", second)


def _limit_if_any(node: sp.Expr, growth: GrowingSymbol) -> sp.Expr:
    try:
        return growth.limit(node)
    except (SymprobError, Undecided):
        return sp.nan


def _basic_parts(node: sp.Expr, growth: GrowingSymbol) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """The parts, with their limits, from which the limit of the whole follows by continuity."""
    if not node.has(growth.n):
        return
    parts = node.args if node.is_Add or node.is_Mul or node.is_Pow or node.is_Function else ()
    limits = [_limit_if_any(part, growth) for part in parts]
    if parts and not any(map(is_singular, limits)) and not is_singular(node.func(*limits)):
        for part in parts:
            yield from _basic_parts(part, growth)
    elif node.is_Mul and len(moving := [part for part in parts if part.has(growth.n)]) == 1:
        yield from _basic_parts(moving[0], growth)
    else:
        yield node, _limit_if_any(node, growth)


def _reason(node: sp.Expr, value: sp.Expr, growth: GrowingSymbol) -> Step:
    n, line = growth.n, tends(node, value)
    if isinstance(node, sp.Sum):
        whole = sp.Sum(node.function, (*node.limits[0][:2], sp.oo))
        return step("convergence.partial_sums", chain(whole, value))
    if node.is_Mul and (joined := growth.with_powers_joined(node)) != node:
        scale, power = joined.as_independent(n, as_Add=False)
        if power.is_Pow and power.base.has(n):
            reason = _reason(power, value / scale, growth)
            return replace(reason, lines=(relation(node / scale, "=", power, "to", value / scale),))
    if node.is_Pow and node.exp.has(n) and not node.base.has(n) and value == 0 and is_positive(node.exp.diff(n)):
        return step("convergence.geometric", line, base=function("abs", node.base))
    if node.is_Pow and node.exp.has(n) and node.base.has(n) and _limit_if_any(node.base, growth) == 1:
        small = tidy(node.base - 1, growth.ranges)
        exponent = tends(show(node.exp) * show(small), _limit_if_any(node.exp * small, growth))
        return step("convergence.compound", line, small=tends(small, 0), exponent=exponent)
    if node.is_Function and len(node.args) == 1 and is_infinite(end := _limit_if_any(node.args[0], growth)):
        return step("convergence.argument", line, argument=tends(node.args[0], end))
    top, bottom = sp.fraction(sp.together(node))
    if node.is_rational_function(n) and top.has(n) and bottom.has(n):
        power = n ** sp.degree(bottom, n)
        divided = show(sp.expand(top / power)) / show(sp.expand(bottom / power))
        return step("convergence.highest_power", relation(node, "=", divided, "to", value), power=power)
    if node.is_rational_function(n) or node.is_Pow:
        return step("convergence.plainly", line, growth=tends(n, sp.oo))
    has_factorials = node.has(sp.gamma, sp.factorial, sp.binomial, sp.beta)
    return step("convergence.stirling" if has_factorials else "convergence.leading", line, growth=tends(n, sp.oo))


def limit_steps(formula: sp.Expr, growth: GrowingSymbol, where: Formula | None = None) -> Iterator[Step]:
    """The reasons for the limits of the formula's parts, `where` its other symbols are in some range."""
    plain = growth.piece(formula)
    if plain != formula and where:
        yield step("convergence.large_enough_in", show(plain), symbol=growth.n, case=where)
    elif plain != formula:
        yield step("convergence.large_enough", show(plain), symbol=growth.n)
    for node, value in dict.fromkeys(_basic_parts(plain, growth)):
        if node != growth.n and value is not sp.nan:
            yield _reason(node, value, growth)
