"""Numbers as statistical working writes them."""

from collections.abc import Collection

import sympy as sp

from symprob.derivation.formula import Formula, Numeral, quotient, short_decimal, show
from symprob.exact.constants import is_number
from symprob.exact.digits import decimal
from symprob.exact.numbers import read_decimal
from symprob.thresholds.estimation import AWKWARD_FRACTION
from symprob.thresholds.statistics import DIGITS_SHOWN, LARGEST_DENOMINATOR_SHOWN


def is_awkward_fraction(value: sp.Basic) -> bool:
    """Whether it is a fraction such as 317/15, with which measurements are not worked."""
    if not value.is_Rational or value.q == 1 or short_decimal(value):
        return False
    return bool(abs(value.p) * value.q >= AWKWARD_FRACTION)


def in_one_form(values: Collection[sp.Expr]) -> list[Formula]:
    """The entries of a vector, which are all fractions if one of them has no short decimal."""
    fractions = [value for value in values if value.is_Rational and value.q > 1]
    is_mixed = 0 < sum(not short_decimal(value) for value in fractions) < len(fractions)
    return [quotient(x.p, x.q) if is_mixed and x in fractions and short_decimal(x) else show(x) for x in values]


def book_number(
    value: sp.Expr, *, rounded: bool = False, fractions: bool = True, digits: int = DIGITS_SHOWN
) -> Formula:
    """A value as statistical working has it: a decimal, unless it is whole, a simple proper fraction or a formula."""
    if not is_number(value) or (value.is_Integer and not rounded):
        return show(value)
    text = decimal(value, digits + 2)
    if value.is_Rational and read_decimal(text.lstrip("-")) == abs(value) and "e" not in text:
        text = text.rstrip("0").rstrip(".") if "." in text else text
    elif fractions and value.is_Rational and abs(value.p) < value.q <= LARGEST_DENOMINATOR_SHOWN and not rounded:
        return show(value)
    else:
        text, rounded = decimal(value, digits), True
    return -Numeral(text[1:], rounded) if text[0] == "-" else Numeral(text, rounded)
