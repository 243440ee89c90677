"""Whole parts and remainders."""

import sympy as sp
from flint import arb, ctx

from symprob import limits
from symprob.errors import Invalid
from symprob.exact.balls import ball, number_sign
from symprob.exact.digits import is_number


def whole_part(value: sp.Expr) -> sp.Expr:
    """The floor. Sympy's own gives up on an irrational number past a hundred digits, or runs on without end."""
    if value.is_Rational or not is_number(value):
        return sp.floor(value)
    with ctx.workprec(64):
        size = abs(ball(value))
        if not size.is_nan() and not size < arb(10) ** limits.DECIMAL_DIGITS:
            raise Invalid("exact.whole_part_too_large", limit=str(limits.DECIMAL_DIGITS))
    if size.is_finite():
        mantissa, exponent = size.mid().man_exp()
        with ctx.workprec(64 + max(int(exponent) + mantissa.bit_length(), 0)):
            nearest = int((ball(value) + 0.5).mid().floor().unique_fmpz())
            close = abs(ball(value) - nearest) < 1
        if close and (side := number_sign(value - nearest)) is not None:
            return sp.Integer(nearest - (side < 0))
    return sp.floor(value)


def ceiling(value: sp.Expr) -> sp.Expr:
    return -whole_part(-value) if value.is_number else sp.ceiling(value)


def remainder(dividend: sp.Expr, divisor: sp.Expr) -> sp.Expr:
    """What is left after division, with the divisor's sign."""
    if divisor == 0:
        return sp.nan
    if dividend.is_number and divisor.is_number:
        return dividend - divisor * whole_part(dividend / divisor)
    # Evaluating a symbolic remainder is slow and gains nothing.
    return sp.Mod(dividend, divisor, evaluate=False)
