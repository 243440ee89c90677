"""Certified digits of a named law's density, tails, quantiles and moments, from its family's formulas in letters.

A formula is prepared once for a family and then enclosed at each point, so that no sympy expression is built.
"""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from functools import cache
from typing import Any

import sympy as sp
from flint import arb

from symprob.errors import Unsolved
from symprob.exact.balls import NO_BALL, ball
from symprob.exact.logic import Choice
from symprob.exact.precision import working_precision
from symprob.exact.tails import Tail
from symprob.families.distribution import Family
from symprob.inference.tails import POINT, in_letters, letter_values

DIGITS = 30
_ACCURATE_BITS = 104
_PRECISIONS = (128, 256, 512, 1280, 2560, 8192)
ROUNDING = Context(prec=DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])

LawFormula = Callable[[Family, sp.Expr], sp.Expr | None]
"""A fact about a law at a point, or None if its family has no formula for it."""
Enclosure = Callable[[], arb]
"""A ball around a value, at the working precision."""


def certified(enclosure: Enclosure, name: str) -> Decimal:
    """The value to `DIGITS` digits, of which the last may be one out."""
    for precision in _PRECISIONS:
        with working_precision(precision):
            found = enclosure()
        if found.is_zero():
            return Decimal(0)
        if _is_accurate(found):
            return ROUNDING.create_decimal(found.str(DIGITS, radius=False))
    raise Unsolved("exact.no_digits", value=name)


def _is_accurate(found: arb) -> bool:
    return bool(found.is_finite() and found.rel_accuracy_bits() >= _ACCURATE_BITS)


def enclosure_in_letters(formula: LawFormula, law: Family, x: sp.Expr) -> Enclosure | None:
    """The formula at this law and point, if the family has it in letters and in one piece."""
    family: Any = type(law)
    if (general := _general_form(formula, family)) is None:
        return None
    values = letter_values(law, x)
    return lambda: ball(general, {letter: ball(value) for letter, value in values.items()})


def enclosure_of(value: sp.Expr) -> Enclosure:
    return lambda: ball(value) if value.is_number else NO_BALL


@cache
def _general_form(formula: LawFormula, family: Any) -> sp.Expr | None:
    found = formula(in_letters(family), POINT)
    return None if found is None or found.has(sp.Piecewise, Choice, sp.nan) else _without_difference(found)


def _without_difference(value: sp.Expr) -> sp.Expr:
    """An equal form that is no sum, if there is one: 1 less a tail would lose every digit of the other tail."""
    forms = (
        value,
        value.xreplace({tail: 1 - tail.opposite(*tail.args) for tail in value.atoms(Tail)}),
        value.replace(sp.erf, lambda z: 1 - sp.erfc(z, evaluate=False)),
        value.replace(sp.erf, lambda z: sp.erfc(-z, evaluate=False) - 1),
        sp.together(value),
    )
    return next((form for form in forms if not form.is_Add), value)
