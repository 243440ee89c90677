"""Tail probabilities and quantiles where the point or a parameter is a long fraction, as a float's exact value is.

sympy never finishes a power with such a fraction, so the numbers are put into the family's formula unexpanded.
"""

from functools import cache
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Value, show
from symprob.derivation.steps import Derived, chain, step
from symprob.exact.constants import is_below, is_number
from symprob.exact.logic import INEQUALITIES
from symprob.exact.special_functions import with_small_tails
from symprob.exact.unexpanded import substitute_unexpanded
from symprob.families.distribution import Family
from symprob.inference.tails import POINT, has_float_digits, in_letters, letter_values, stated_cdf, unconditional_law
from symprob.model.law_questions import QuantileOf
from symprob.model.problem import Problem


@cache
def _general_cdf(family: Any) -> sp.Expr | None:
    return _in_one_piece(stated_cdf(in_letters(family), POINT))


@cache
def _general_quantile(family: Any) -> sp.Expr | None:
    return _in_one_piece(in_letters(family).quantile(POINT))


def _in_one_piece(formula: sp.Expr | None) -> sp.Expr | None:
    """The formula, or None if it is piecewise: other rules take those, and prove which piece applies."""
    return None if formula is None or formula.has(sp.Piecewise) else formula


def _law_with_long_fraction(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Family | None:
    """The law of a single continuous variable with no evidence, if it or the point holds a long fraction."""
    law = unconditional_law(problem, (quantity,)) if is_number(point) else None
    return law if law is not None and not law.discrete and has_float_digits(point, *law.parameters) else None


def _at_numbers(key: str, head: Formula, formula: sp.Expr, law: Family, point: sp.Expr) -> Derived[sp.Expr]:
    numbers = letter_values(law, point)
    value = with_small_tails(substitute_unexpanded(formula, numbers))
    written = Value(formula, {letter: show(number) for letter, number in numbers.items()})
    return Derived(value, lambda: [step(key, chain(head, written, value), law=law)])


def tail_by_formula(problem: Problem, event: sp.Basic, head: Formula, *_: sp.Symbol) -> Derived[sp.Expr] | None:
    """F(x) or 1 - F(x), if the event puts a single continuous variable on one side of a number inside its support."""
    if not isinstance(event, INEQUALITIES):
        return None
    is_lower = event.lts.is_Symbol
    variable, point = (event.lts, event.gts) if is_lower else (event.gts, event.lts)
    law = _law_with_long_fraction(problem, variable, point)
    family: Any = type(law)
    if law is None or (cdf := _general_cdf(family)) is None:
        return None
    low, high = law.bounds()
    if not (is_below(low, point) and is_below(point, high)):
        value = sp.Integer(int(is_below(low, point) == is_lower))
        return Derived(value, lambda: [step("tails.outside", chain(head, value), law=law, point=point)])
    return _at_numbers("tails.by_cdf", head, cdf if is_lower else 1 - cdf, law, point)


def quantile_by_formula(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr] | None:
    """The inverse of the cdf of a single continuous variable, at a number strictly between 0 and 1."""
    law = _law_with_long_fraction(problem, quantity, level)
    family: Any = type(law)
    if law is None or level in (0, 1) or (inverse := _general_quantile(family)) is None:
        return None
    return _at_numbers("tails.by_inverse", QuantileOf(quantity, at=[level]).head(problem), inverse, law, level)
