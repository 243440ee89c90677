"""Certified digits of a named law's density, tails, quantiles and moments, from its family's formulas in letters.

A formula is prepared once for a family and then enclosed at each point, so that no sympy expression is built.
"""

import math
from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from functools import cache
from typing import Any, TypeAlias

import sympy as sp
from flint import arb

from symprob.errors import Invalid, Unsolved
from symprob.exact.balls import NO_BALL, BallFunction, ball, ball_function
from symprob.exact.logic import INEQUALITIES, Choice, conjuncts
from symprob.exact.numbers import exact
from symprob.exact.precision import working_precision
from symprob.exact.tails import Tail
from symprob.families.distribution import Family
from symprob.testing.floats import binary

DIGITS = 30
_ACCURATE_BITS = 104
_PRECISIONS = (128, 256, 512, 1280, 2560, 8192)
ROUNDING = Context(prec=DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])

LawFormula = Callable[[Family, sp.Expr], sp.Expr | None]
"""A fact about a law at a point, or None if its family has no formula for it."""
Enclosure = Callable[[], arb]
"""A ball around a value, at the working precision."""
Constant: TypeAlias = float | sp.Expr
"""A finite float or an integer, which stands for its exact value, or one of sympy's constants."""


def constant(value: Any) -> Constant:
    """Any number at its exact value. A plain float is kept, as it makes a ball far more quickly than a fraction."""
    if type(value) is int or (isinstance(value, float) and math.isfinite(value)):
        return value
    number = exact(binary(value))
    if not (isinstance(number, sp.Expr) and number.is_number):
        raise Invalid("exact.not_a_number", value=number)
    return number


def exact_constant(number: Constant) -> sp.Expr:
    return sp.Rational(number) if isinstance(number, int | float) else number


def as_ball(number: Constant) -> arb:
    return arb(number) if isinstance(number, (int, float)) else ball(number)


def certified(enclosure: Enclosure, name: str) -> Decimal:
    """The value to `DIGITS` digits, of which the last may be one out."""
    for precision in _PRECISIONS:
        with working_precision(precision):
            found = enclosure()
        if found.is_finite() and found.rel_accuracy_bits() >= _ACCURATE_BITS:
            return Decimal(0) if found.is_zero() else ROUNDING.create_decimal(found.str(DIGITS, radius=False))
    raise Unsolved("exact.no_digits", value=name)


def enclosure_of_constant(value: sp.Expr) -> Enclosure:
    return lambda: ball(value) if value.is_number else NO_BALL


class LawInLetters:
    """A law with letters for its parameters, whose formulas are functions of a ball for each and then for a point."""

    def __init__(self, member: Callable[..., Family], count: int) -> None:
        self.member = member
        self._letters = [sp.Dummy(real=True) for _ in range(count + 1)]
        self._law = law = member(*self._letters[:-1])
        self.discrete = law.discrete
        self._functions: dict[LawFormula, BallFunction | None] = {}
        self._low, self._high = map(self._compiled, law.bounds())
        self._whole = list(map(self._compiled, law.whole_parameters()))
        conditions = [part for part in conjuncts(law.requirement()) if part is not sp.true]
        self._margins = [
            self._compiled(part.gts - part.lts if isinstance(part, INEQUALITIES) else sp.S.Zero) for part in conditions
        ]

    def _compiled(self, formula: sp.Expr) -> BallFunction:
        return ball_function(formula, self._letters)

    def function(self, formula: LawFormula) -> BallFunction | None:
        """The formula, if the family has it in letters and in one piece."""
        if formula not in self._functions:
            found = formula(self._law, self._letters[-1])
            is_plain = found is not None and not found.has(sp.Piecewise, Choice, sp.nan)
            self._functions[formula] = self._compiled(_without_difference(found)) if is_plain else None
        return self._functions[formula]

    def is_clearly_valid(self, parameters: Sequence[Constant]) -> bool:
        """Whether balls show the parameters to meet the family's requirement, with room to spare."""
        balls = list(map(as_ball, parameters))
        return all(margin(balls) > 0 for margin in self._margins) and all(n(balls).is_integer() for n in self._whole)

    def is_clearly_inside(self, balls: Sequence[arb]) -> bool:
        """Whether the point is shown to be a possible value, and neither the least nor the greatest."""
        point = balls[-1]
        return bool(self._low(balls) < point < self._high(balls) and (not self.discrete or point.is_integer()))


law_in_letters = cache(LawInLetters)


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
