"""Decimals whose every digit is certified."""

import sympy as sp
from flint import arb, ctx, fmpz

from symprob import limits
from symprob.errors import Invalid, Unsolved
from symprob.exact.balls import ball
from symprob.exact.constants import is_number, number_sign
from symprob.exact.precision import working_precision
from symprob.thresholds.exact import DIGIT_DOUBLINGS


def decimal(value: sp.Basic, digits: int = 15) -> str:
    """The number rounded to `digits` significant digits.

    >>> decimal(sp.sqrt(2), 5), decimal(sp.Rational(1, 8), 4), decimal(sp.exp(-100), 3)
    ('1.4142', '0.1250', '3.72e-44')
    """
    if not isinstance(digits, int) or not 1 <= digits <= limits.DECIMAL_DIGITS:
        raise Invalid("exact.digits_range", digits=str(digits), limit=str(limits.DECIMAL_DIGITS))
    if value in (sp.oo, -sp.oo):
        return "inf" if value > 0 else "-inf"
    if not is_number(value):
        raise Invalid("exact.not_a_number", value=value if value is not None else "None")
    if value.is_Rational:
        return _decimal_text(*_leading_digits(fmpz(value.p), fmpz(value.q), digits), digits) if value else "0"
    precision = int(digits * 3.33) + 30
    for attempt in range(DIGIT_DOUBLINGS):
        with working_precision(precision << attempt):
            enclosure = ball(value)
            if enclosure.is_finite() and enclosure.rel_accuracy_bits() > 1:
                low = _leading_digits_of_end(enclosure, enclosure.lower(), digits)
                high = _leading_digits_of_end(enclosure, enclosure.upper(), digits)
                # A value exactly halfway between two decimals never settles, and either of them is right.
                if low == high or enclosure.rel_accuracy_bits() > 4 * precision:
                    return _decimal_text(*high, digits)
        # Quadrature that fails does so for want of a bound, and more precision only makes it slower.
        if attempt and not enclosure.is_finite() and value.has(sp.Integral):
            break
        if attempt == 2 and enclosure.is_finite() and enclosure.contains(0) and number_sign(value) == 0:
            return "0"
    raise Unsolved("exact.no_digits", value=value)


def _leading_digits_of_end(enclosure: arb, end: arb, digits: int) -> tuple[fmpz, int]:
    # Scaling first keeps the integers small for a value such as exp(-10^9). The power of ten is about as
    # long as the binary exponent, and has to be held exactly.
    with working_precision(ctx.prec + end.man_exp()[1].bit_length()):
        scale = int((abs(enclosure).log() / arb(10).log()).mid().floor().unique_fmpz())
        scaled = end * arb(10) ** -scale
        mantissa, exponent = (scaled.lower() if end < enclosure.mid() else scaled.upper()).man_exp()
    numerator, denominator = mantissa * fmpz(2) ** max(exponent, 0), fmpz(2) ** max(-exponent, 0)
    rounded, magnitude = _leading_digits(numerator, denominator, digits)
    return rounded, magnitude + scale


def _leading_digits(numerator: fmpz, denominator: fmpz, digits: int) -> tuple[fmpz, int]:
    """A fraction's leading digits, rounded half away from zero, and the power of ten of the first."""
    size, ten = abs(numerator), fmpz(10)
    magnitude = (size.bit_length() - denominator.bit_length() - 1) * 30103 // 100000 - 2
    while True:
        shift = digits - 1 - magnitude
        top, bottom = size * ten ** max(shift, 0), denominator * ten ** max(-shift, 0)
        rounded = (2 * top + bottom) // (2 * bottom)
        if rounded < ten**digits:
            return (rounded if numerator > 0 else -rounded), magnitude
        magnitude += 1


def _decimal_text(rounded: fmpz, magnitude: int, digits: int) -> str:
    sign, text = "-" if rounded < 0 else "", str(abs(rounded))
    if not -5 <= magnitude < digits:
        return f"{sign}{text[0]}{'.' if digits > 1 else ''}{text[1:]}e{magnitude}"
    if magnitude < 0:
        return f"{sign}0.{'0' * (-magnitude - 1)}{text}"
    return f"{sign}{text[: magnitude + 1]}.{text[magnitude + 1 :]}".rstrip(".")
