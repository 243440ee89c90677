"""Python's `round` and `format` for exact numbers. As with Python's own numbers, a tie goes to the even digit."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction

import sympy as sp

from symprob.errors import Invalid
from symprob.exact.constants import floor, is_number, order
from symprob.exact.digits import decimal

_GUARD_DIGITS = 10
_TIE_DIGITS = 7
_DEFAULT_PLACES = 6
_UNROUNDED = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_PRECISION_AND_TYPE = re.compile(r"(?:\.(\d+))?([eEfFgGn%]?)$")


def rounded(value: sp.Basic, places: int) -> Fraction:
    """The nearest number with so many decimal places.

    >>> rounded(sp.pi, 2), rounded(sp.Rational(5, 2), 0)
    (Fraction(157, 50), Fraction(2, 1))
    """
    if not is_number(value):
        raise Invalid("exact.not_a_number", value=value if value is not None else "None")
    shifted = value * sp.Integer(10) ** places + sp.S.Half
    nearest = int(floor(shifted))
    if nearest % 2 and order(shifted, nearest) == 0:
        nearest -= 1
    return nearest / Fraction(10) ** places


def formatted(value: sp.Basic, specification: str) -> str:
    """The number as `format` writes a `Decimal`, with every digit right.

    >>> formatted(sp.sqrt(2), ".20f"), formatted(sp.exp(-1000), ".2e")
    ('1.41421356237309504880', '5.08e-435')
    """
    ending = _PRECISION_AND_TYPE.search(specification)
    assert ending is not None
    precision, kind = ending.groups()
    if precision is None:
        specification = f"{specification.removesuffix(kind)}.{_DEFAULT_PLACES}{kind}"
    digits = int(precision or _DEFAULT_PLACES) + _GUARD_DIGITS
    if kind in ("f", "F", "%"):
        digits += max(_UNROUNDED.create_decimal(decimal(value, 1)).adjusted(), 0)
    near = _UNROUNDED.create_decimal(decimal(value, digits))
    # Digits that end in zeros may look like a tie, so one more is added on the side where the value lies.
    if near and near.is_finite() and not any(near.as_tuple().digits[-_TIE_DIGITS:]):
        side = order(value, sp.Rational(*near.as_integer_ratio()))
        near = _UNROUNDED.add(near, Decimal(side).scaleb(near.adjusted() - digits, _UNROUNDED)) if side else near
    return format(near, specification)
