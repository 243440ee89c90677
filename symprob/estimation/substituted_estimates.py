"""The estimate of a function of the parameters, worked out by putting in their numerical estimates."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Formula,
    Name,
    Value,
    applied,
    filled_in,
    is_rounded,
    rounded_decimal,
    show,
)
from symprob.derivation.steps import Derived, Line, Role, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.estimators import are_numbers
from symprob.estimation.parameters import EstimationProblem
from symprob.exact.roots import ImplicitRoot
from symprob.exact.special_functions import standard_normal_cdf
from symprob.families.distribution import components_of
from symprob.thresholds.sums_and_integrals import NORMAL_TABLE_DIGITS


def by_invariance(
    fit: EstimationProblem, method: Callable[[EstimationProblem], Derived[sp.Basic]]
) -> Derived[sp.Basic]:
    """The estimate of a function of the parameters, explained by putting in their estimates if those are numbers."""
    found = method(fit)

    def working() -> Iterator[Step | Derived[Any]]:
        unknowns = tuple(x for x in fit.unknowns if sp.Tuple(*fit.targets).has(x))
        plain = Derived(sp.nan)
        with suppress(Unsolved, Undefined):
            plain = method(replace(fit, targets=unknowns))
        values = dict(zip(unknowns, components_of(plain.value), strict=False))
        is_short = len(values) == len(unknowns) and not plain.value.has(sp.nan, ImplicitRoot, sp.CRootOf)
        if not (is_short and are_numbers(plain.value)):
            yield found
            return
        in_decimals = any(is_rounded(part) for formula in plain.steps[-1].formulas for part in formula.walk())
        numbers = {x: book_number(value) if in_decimals else show(value) for x, value in values.items()}
        pairs = [pair for pair in zip(fit.targets, components_of(found.value), strict=True) if not pair[0].is_Symbol]
        yield from (plain, step("estimation.invariance", *(_invariance_line(*pair, numbers) for pair in pairs)))
        if lines := [_table_line(*pair) for pair in pairs if pair[1].has(sp.erf)]:
            yield step("continuous.normal_table", *lines, role=Role.LOOK_UP)

    is_plain = all(target.is_Symbol for target in fit.targets)
    return found if is_plain or not are_numbers(found.value) else Derived(found.value, working)


def _at_estimates(target: sp.Expr) -> Formula:
    return Value(target, {x: Name(x.name, accent="hat") for x in target.free_symbols})


def _invariance_line(target: sp.Expr, value: sp.Expr, numbers: dict[sp.Symbol, Formula]) -> Line:
    """A function of the parameters at their estimates, as far as it can be worked out without a table."""
    head, filled = _at_estimates(target), filled_in(target, numbers)
    if value.has(sp.erf):
        return chain(head, filled, _with_normal_cdf(value, _at_score))
    return chain(head, filled, book_number(value) if is_rounded(filled) else value)


def _table_line(target: sp.Expr, value: sp.Expr) -> Line:
    heights = _with_normal_cdf(value, lambda z: rounded_decimal(standard_normal_cdf(z), NORMAL_TABLE_DIGITS))
    return chain(_at_estimates(target), heights, rounded_decimal(value, NORMAL_TABLE_DIGITS))


def _at_score(z: sp.Expr) -> Formula:
    return applied("Phi", book_number(z, digits=NORMAL_TABLE_DIGITS))


def _with_normal_cdf(value: sp.Expr, written: Callable[[sp.Expr], Formula]) -> Formula:
    """A number in terms of Φ, with each Φ(z) so written."""
    heights = {node: sp.Dummy() for node in sp.ordered(value.atoms(sp.erf))}
    linear = sp.expand_mul(value.xreplace({node: 2 * height - 1 for node, height in heights.items()}))
    return Value(linear, {height: written(sp.sqrt(2) * node.args[0]) for node, height in heights.items()})
