"""Numbers: their order, their decimals, and the short forms of very long ones."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import sympy as sp
from flint import fmpz

from symprob import limits
from symprob.derivation import formula as f
from symprob.derivation.formula import Formula
from symprob.errors import Unsolved
from symprob.exact.digits import decimal, is_number
from symprob.exact.numbers import integer_text, read_decimal

_LONGEST = 30
_KEPT = 6


def in_order(values: Iterable[sp.Basic]) -> list[sp.Basic]:
    """Numbers in increasing order, and tuples as in a dictionary."""

    def key(value: sp.Basic) -> tuple[Any, ...]:
        if isinstance(value, sp.Tuple):
            return 2, [key(part) for part in value]
        if isinstance(value, sp.Expr) and value.is_number:
            return 0, value if value.is_Number else sp.Rational(decimal(value, 30))
        return 1, str(value)

    return sorted(values, key=key)


def short_integer(number: sp.Integer) -> Formula:
    """A natural number or, if it is very long, its ends and its length."""
    digits = integer_text(number.p)
    if len(digits) <= _LONGEST:
        return f.Numeral(digits)
    if len(start := digits.rstrip("0")) <= _KEPT:
        power = f.Numeral("10") ** (len(digits) - len(start))
        return power if start == "1" else f.Numeral(start) * power
    return f.phrase("render.long_integer", ends=f.Numeral(f"{digits[:_KEPT]}…{digits[-_KEPT:]}"), count=len(digits))


def is_long_fraction(value: sp.Basic) -> bool:
    return bool(value.is_Rational and value.q > 1 and max(abs(value.p), value.q) >= 10**_LONGEST)


def leading_digits(fraction: sp.Rational) -> Formula:
    """The start of a positive fraction's decimal expansion, which is cut off and not rounded."""
    shift = _KEPT + 1 + len(integer_text(fraction.q)) - len(integer_text(fraction.p))
    scale = fmpz(10) ** abs(shift)
    digits = str(fraction.p * scale // fraction.q if shift >= 0 else fraction.p // (fraction.q * scale))
    magnitude, digits = len(digits) - 1 - shift, digits[:_KEPT]
    if not -5 <= magnitude < _KEPT - 1:
        return f.Numeral(f"{digits[0]}.{digits[1:]}…") * f.Numeral("10") ** magnitude
    padded = "0" * -magnitude + digits
    return f.Numeral(f"{padded[: max(magnitude, 0) + 1]}.{padded[max(magnitude, 0) + 1 :]}…")


def in_decimals(value: sp.Basic, digits: int) -> list[Formula]:
    """The decimal form of a number or a tuple of them, if that says anything new."""
    parts = value.args if isinstance(value, sp.Tuple) else (value,)
    if all(map(is_number, parts)) and not all(part.is_Integer and abs(part) < 10**15 for part in parts):
        with suppress(Unsolved):
            numerals = [_numeral(part, digits) for part in parts]
            return [f.listed(numerals, "()")] if isinstance(value, sp.Tuple) else numerals
    return []


def _numeral(number: sp.Expr, digits: int) -> Formula:
    # A few more digits are worth it if they make the decimal exact.
    text = decimal(number, min(digits + 4, limits.DECIMAL_DIGITS)) if number.is_Rational else "e"
    if "e" not in text and read_decimal(text) == number:
        return f.Numeral(text.rstrip("0").rstrip(".") if "." in text else text)
    return f.Numeral(decimal(number, digits), rounded=True)
